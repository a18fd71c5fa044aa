"""Runs pytest on a library whose host-side C is compiled with sanitizers.

    python tests/sanitized.py address|thread FOLDER [PYTEST_ARGUMENT...]

`address` is AddressSanitizer with UBSan, and `thread` is ThreadSanitizer.

zig has no runtime for them, so the system's gcc compiles native/host and native/ttyrec,
and links them with the game's usual objects from the object cache. The build goes into FOLDER.
A game's block is one mapping, so an overflow from one part of it into another is not seen.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from nlectl.artifacts import line_table, native
from nlectl.artifacts.lookup import cache_folder
from nlectl.artifacts.manifest import read_manifest, write_manifest
from nlectl.artifacts.profiles import RELEASE
from nlectl.artifacts.targets import host_target
from nlectl.builder import debug_lines, plan
from nlectl.builder.compiler import Compiler
from nlectl.builder.downloads import downloads_folder, fetch_source
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.toolchain import Toolchain
from nlectl.machine import usable_cores
from nlectl.progress import silently

#: Each kind's compiler flag and runtime.
SANITIZERS = {
    "address": ("-fsanitize=address,undefined,float-cast-overflow", "libasan.so"),
    "thread": ("-fsanitize=thread", "libtsan.so"),
}
FLAGS = (
    "-fno-sanitize-recover=all",
    *("-std=gnu11", "-O1", "-fPIC", "-fvisibility=hidden", "-fno-omit-frame-pointer"),
    "-gdwarf-5",  # the line table's reader knows only clang's DWARF 4, and skips other versions
)
ASAN_OPTIONS = (
    "abort_on_error=1",  # so that pytest's faulthandler names the test
    "detect_leaks=0",  # Python does not free everything at exit
    *("quarantine_size_mb=32", "malloc_context_size=8"),  # Python allocates all the time
    "allocator_may_return_null=1",  # the library reports a failed allocation itself
    # The library has its own handlers and signal stacks, and tests look at what it passes on.
    *("handle_segv=0", "handle_sigbus=0", "handle_sigfpe=0", "use_sigaltstack=0"),
)
TSAN_OPTIONS = (
    *("halt_on_error=1", "report_signal_unsafe=0"),
    "die_after_fork=0",  # the recorders' thread outlives an earlier test by a moment
)


def gcc(*arguments, folder=None):
    command = ["gcc", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def build(work, flags):
    """Make the release build in an empty folder, link its library anew, and return its folder."""
    toolchain = Toolchain(work, lambda line: None, usable_cores(), silently)
    compiler = Compiler(toolchain, ObjectCache(cache_folder() / "objects"))
    source = fetch_source(downloads_folder())
    artifact = read_manifest(plan.build(source, host_target(), RELEASE, compiler))

    def compile_host(path):
        result = path.with_suffix(".sanitized.o")
        macros = ("-D_GNU_SOURCE", f'-DHEADER_HASH="{native.header_hash()}"')
        gcc(*flags, *macros, "-Inative", "-c", path.relative_to(work), "-o", result, folder=work)
        return result

    patterns = ("native/host/*.c", "native/ttyrec/*.c", "objects/layout.c")
    host = toolchain.each("", compile_host, (p for each in patterns for p in work.glob(each)))
    # The game's objects are those that were made from IR.
    game = sorted(path for path in work.glob("objects/*.o") if path.with_suffix(".ll").exists())
    gcc(*flags, "-shared", "-Wl,--no-undefined", *game, *host, "-o", artifact.library)
    (artifact.folder / line_table.FILE_NAME).write_bytes(debug_lines.from_elf(artifact.library))
    write_manifest(artifact.folder, artifact.manifest)
    return artifact.folder


def main(kind, folder, *arguments):
    if not shutil.which("gcc"):
        sys.exit("The sanitizers need gcc. On Debian and Ubuntu, run `apt install g++`.")
    flag, runtime = SANITIZERS[kind]
    work = Path(folder).absolute()
    work.mkdir()
    # The runtime must be loaded first, and must find libstdc++ then for nle's exceptions.
    runtimes = (gcc(f"-print-file-name={name}").strip() for name in (runtime, "libstdc++.so"))
    environment = os.environ | {
        "NLECTL_LIBRARY": str(build(work, (flag, *FLAGS))),
        "LD_PRELOAD": " ".join(runtimes),
        "ASAN_OPTIONS": ":".join(ASAN_OPTIONS),
        "TSAN_OPTIONS": ":".join(TSAN_OPTIONS),
        "UBSAN_OPTIONS": "abort_on_error=1:print_stacktrace=1",
        "PYTHONMALLOC": "malloc",  # so that even the smallest of cffi's buffers has guarded ends
    }
    # By default pytest captures the descriptors, and a report would be lost with its process.
    command = [sys.executable, "-m", "pytest", "--capture=sys", *arguments]
    os.execve(sys.executable, command, environment)


if __name__ == "__main__":
    main(*sys.argv[1:])
