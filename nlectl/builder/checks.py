"""What a build checks: that the compiler can run here, and its own output, by reading it."""

import io
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile
from elftools.elf.gnuversions import GNUVerNeedSection
from elftools.elf.sections import SymbolTableSection

from nlectl.artifacts import native
from nlectl.artifacts.manifest import PROGRAMS, files_in
from nlectl.artifacts.targets import Target
from nlectl.builder import mach_o
from nlectl.builder.toolchain import BUILD_DATE
from nlectl.errors import BuildError

_SYSTEM_LIBRARIES = {
    "Linux": {"libc.so.6", "libdl.so.2", "libpthread.so.0"}
    | {"ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"},
    "Darwin": {"/usr/lib/libSystem.B.dylib"},
}
_ELF_PROCESSORS = {"EM_X86_64": "x86_64", "EM_AARCH64": "aarch64"}
#: The compiler's wheel installs on macOS 12, but its program is built for this version.
_COMPILERS_MACOS = 13


@dataclass(frozen=True)
class Binary:
    system: str
    processor: str
    #: The version of its newest glibc symbol, or the oldest macOS that it runs on.
    needs_version: tuple[int, ...]
    libraries: set[str]
    exports: set[str]
    is_signed: bool = False
    holds_a_time: bool = False


def check_machine() -> None:
    version = platform.mac_ver()[0]  # empty on other systems
    if version and int(version.partition(".")[0]) < _COMPILERS_MACOS:
        raise BuildError(
            f"the compiler needs macOS {_COMPILERS_MACOS} or later, and this is macOS {version}",
            "The library itself runs on macOS 11. Install the wheel of nlectl-binary, "
            "or build it with `nlectl build --docker`.",
        )


def check_artifact(folder: Path, target: Target, private_paths: Sequence[Path]) -> None:
    if found := list(_problems(folder, target, private_paths)):
        raise BuildError("\n  ".join([f"the build for {target.name} failed its checks:", *found]))


def read_binary(path: Path) -> Binary:
    content = path.read_bytes()
    return _read_mach_o(content) if content.startswith(mach_o.MAGIC) else _read_elf(content)


def _problems(folder: Path, target: Target, private_paths: Sequence[Path]) -> Iterator[str]:
    for name in (target.library_name, *PROGRAMS):
        binary = read_binary(folder / name)
        if (binary.system, binary.processor) != (target.system, target.processor):
            yield f"{name} is for {binary.system} on {binary.processor}"
        if not binary.needs_version:
            yield f"{name} names no version of its system"
        if binary.needs_version > target.oldest_version:
            version = ".".join(map(str, binary.needs_version))
            yield f"{name} needs {'macOS' if binary.system == 'Darwin' else 'glibc'} {version}"
        if unexpected := binary.libraries - _SYSTEM_LIBRARIES[binary.system]:
            yield f"{name} needs {', '.join(sorted(unexpected))}"
        if binary.system == "Darwin" and not binary.is_signed:
            yield f"{name} has no valid signature"
        if binary.holds_a_time:
            yield f"{name} holds the time of its build"
        if name == target.library_name:
            if missing := native.functions() - binary.exports:
                yield f"{name} does not export {', '.join(sorted(missing))}"
            if extra := binary.exports - native.functions():
                yield f"{name} should not export {', '.join(sorted(extra))}"
    for name, path in files_in(folder).items():
        content = _uncompressed(path.read_bytes())
        yield from (f"{name} holds the path {p}" for p in private_paths if bytes(p) in content)


def _uncompressed(content: bytes) -> bytes:
    sections = ELFFile(io.BytesIO(content)).iter_sections() if content[:4] == b"\x7fELF" else ()
    return content + b"".join(section.data() for section in sections if section.compressed)


def _read_mach_o(content: bytes) -> Binary:
    file = mach_o.MachO(content)
    return Binary(
        system="Darwin",
        processor="arm64" if file.processor == mach_o.ARM64 else hex(file.processor),
        needs_version=file.minimum_version(),
        libraries=file.needed_libraries(),
        exports=file.exports(),
        is_signed=file.is_validly_signed(),
        holds_a_time=not file.object_times() <= {BUILD_DATE},
    )


def _read_elf(content: bytes) -> Binary:
    file = ELFFile(io.BytesIO(content))
    versions: list[tuple[int, ...]] = []
    libraries, exports = set(), set()
    for section in file.iter_sections():
        if isinstance(section, DynamicSection):
            libraries = {vars(tag)["needed"] for tag in section.iter_tags("DT_NEEDED")}
        elif isinstance(section, GNUVerNeedSection):
            names = (need.name for _, needs in section.iter_versions() for need in needs)
            versions = [tuple(map(int, name.removeprefix("GLIBC_").split("."))) for name in names]
        elif isinstance(section, SymbolTableSection) and section.name == ".dynsym":
            exports = {s.name for s in section.iter_symbols() if s["st_shndx"] != "SHN_UNDEF"}
    processor = _ELF_PROCESSORS.get(file["e_machine"], file["e_machine"])
    return Binary("Linux", processor, max(versions, default=()), libraries, exports)
