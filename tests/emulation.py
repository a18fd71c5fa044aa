"""Runs arm64 code under qemu-user: Linux's as it is, and a Mac's inside an ELF file.

That file holds the Mach-O file's segments unchanged, but for the pointers that dyld would fill in.
Its imports lead to the stand-in for libSystem in native/testing/.
"""

import itertools
import re
import shlex
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from nlectl.artifacts.lookup import cache_folder
from nlectl.artifacts.manifest import PROGRAMS, write_manifest
from nlectl.artifacts.targets import TARGETS
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.game_data import PROGRAM_FLAGS
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.toolchain import Toolchain
from nlectl.machine import usable_cores
from nlectl.progress import silently

MAC, ARM = TARGETS["macos-arm64"], TARGETS["linux-arm64"]
MAC_PAGE_SIZE = 16384
STAND_IN = Path(__file__).parent.parent / "native/testing"
_QEMU, _SYSTEM = shutil.which("qemu-aarch64"), Path("/usr/aarch64-linux-gnu")

needs_qemu = pytest.mark.skipif(
    not (_QEMU and shutil.which("llvm-objdump") and (_SYSTEM / "lib/libstdc++.so.6").exists()),
    reason="needs Debian's qemu-user, llvm and libstdc++6-arm64-cross",
)

#: These imports lead to glibc. Any other that the stand-in lacks fails the link.
_SAME_IN_GLIBC = frozenset(
    """
    abort alarm asctime atof atoi bzero calloc chdir clearerr close exit fclose feof ferror fflush
    fgetc fgets fileno fmemopen fopen fputc fputs fread free freopen fseek ftell fwrite getc getenv
    gmtime isatty lseek malloc memchr memcmp memcpy memmove memset mktime mprotect munmap perror
    pthread_atfork pthread_getspecific pthread_join pthread_setspecific qsort read realloc
    sched_yield strcasecmp strchr strcmp strcspn strdup strlen strncasecmp strncmp strncpy strnlen
    strpbrk strrchr strspn strstr strtod strtok_r strtol strtoul time tolower unlink write
    """.split()
)
_SEGMENT = re.compile(
    r"segname (?!__PAGEZERO|__LINKEDIT)\w+\s+vmaddr (\w+)\s+vmsize (\w+)\s+fileoff (\d+)\s+"
    r"filesize (\d+)\s+maxprot \S+\s+initprot (\S+)"
)
#: As the library is linked, so that the object cache has zig's runtime.
_LIBRARY_FLAGS = ("-O2", "-g", "-fno-sanitize=undefined", "-shared")


def new_compiler(folder, toolchain_type=Toolchain):
    toolchain = toolchain_type(folder, lambda line: None, usable_cores(), silently)
    return Compiler(toolchain, ObjectCache(cache_folder() / "objects"))


def write_launcher(path, program, page_size=MAC_PAGE_SIZE):
    """A script that stands in for an arm64 program, so that an emulated one can start it too."""
    qemu = shlex.join([_QEMU, "-L", str(_SYSTEM), "-p", str(page_size)])
    dirty_heap = "MALLOC_PERTURB_=165"  # so that no result can depend on what glibc leaves there
    program = shlex.quote(str(program))
    command = f'{qemu} -E {dirty_heap} -0 "$0" {program} "$@"'
    path.write_text(f"#!/bin/sh\nulimit -c 0\nexec {command}\n")
    path.chmod(0o755)
    return path


class Wrapper:
    """Turns Mach-O files into ELF files in a folder of its own."""

    def __init__(self, folder):
        shutil.copytree(STAND_IN, folder / "native")
        self._folder, self._compiler = folder, new_compiler(folder)
        self._compiler.scan_sources()
        self._numbers, self._launchers = itertools.count(), {}
        self._flags = ("-target", ARM.zig_triple, "-O1", "-g0", "-fPIC", "-fvisibility=hidden")
        self._flags += ("-fno-sanitize=undefined", "-D_GNU_SOURCE")
        self._stand_in = [self._compile(path) for path in sorted(STAND_IN.glob("*.c"))]

    def _compile(self, path):
        source = f"native/{path.name}"
        text = self._compiler.preprocess("cc", self._flags, source, path.stem, WARNINGS)
        return self._compiler.compile("cc", self._flags, text, f"{path.stem}.o")

    def wrap(self, path):
        name, is_library = f"{path.stem}-{next(self._numbers)}", path.suffix == ".dylib"
        (self._folder / f"{name}.s").write_text(_assembly(path, self._folder / f"{name}.image"))
        image = f"{name}.image.o"
        self._compiler.toolchain.zig(
            "clang", "-target", ARM.llvm_triple, "-c", f"{name}.s", "-o", image
        )
        flags = ("-target", ARM.zig_triple, *(_LIBRARY_FLAGS if is_library else PROGRAM_FLAGS))
        self._compiler.link(flags, [*self._stand_in, image], name)
        return self._folder / name

    def program(self, path):
        """A launcher for a Mac's program."""
        if path not in self._launchers:
            self._launchers[path] = write_launcher(path.with_suffix(".sh"), self.wrap(path))
        return self._launchers[path]


def runnable_copy(artifact, folder, wrapper):
    """An arm64 artifact, for Linux or macOS, as one that an emulated Python can load."""
    shutil.copytree(artifact.folder, folder)
    wrap = wrapper.wrap if artifact.target == MAC else Path
    shutil.copyfile(wrap(artifact.library), folder / ARM.library_name)
    for name in PROGRAMS:
        write_launcher(folder / name, wrap(artifact.folder / name))
    facts = {name: value for name, value in artifact.manifest.items() if name != "files"}
    write_manifest(folder, facts | {"target": ARM.name})
    return folder


def _assembly(path, image_path):
    """Writes the file's memory to `image_path`, and returns the assembly that includes it."""

    def dump(*flags):
        return subprocess.check_output(["llvm-objdump", "--macho", *flags, path], text=True)

    content, headers = path.read_bytes(), dump("--private-headers")
    segments = [([int(n, 0) for n in row[:4]], row[4]) for row in _SEGMENT.findall(headers)]
    base, image, table = segments[0][0][0], bytearray(), []
    for (address, size, offset, stored), letters in segments:
        image += bytes(address - base - len(image)) + content[offset : offset + stored]
        image += bytes(size - stored + -size % MAC_PAGE_SIZE)
        protection = sum(1 << bit for bit, letter in enumerate(letters) if letter != "-")
        table.append(f".quad image + {address - base}, {size}, {protection}")
    image_path.write_bytes(image)

    pointers = {}
    for address in re.findall(r"(0x\w+) +pointer", dump("--rebase")):
        at = int(address, 0) - base
        pointers[at] = f"image + {struct.unpack_from('<Q', image, at)[0] - base}"
    for address, name in re.findall(r"(0x\w+) .*libSystem +_?(\S+)", dump("--bind", "--lazy-bind")):
        pointers[int(address, 0) - base] = name if name in _SAME_IN_GLIBC else f"apple_{name}"
    if entry := re.search(r"entryoff (\d+)", headers):
        exports = [(entry[1], "main")]
    else:
        exports = re.findall(r"(0x\w+) +_(nlectl_\w+)", dump("--exports-trie"))

    ours = ["image", "image_end", "segments"]
    stood_in = sorted(name for name in pointers.values() if name.startswith("apple_"))
    lines = [*(f".globl {name}" for name in ours), *(f".hidden {n}" for n in (*ours, *stood_in))]
    lines += [".data", ".balign 8", "segments:", *table, ".quad 0, 0, 0"]
    lines += ['.section .mach_o, "awx"', f".balign {MAC_PAGE_SIZE}", "image:"]
    lines += [f'.incbin "{image_path.name}"', "image_end:"]
    lines += [f".reloc image + {at}, R_AARCH64_ABS64, {value}" for at, value in pointers.items()]
    for offset, name in exports:
        lines += [f".globl {name}", f".type {name}, %function", f".set {name}, image + {offset}"]
    return "\n".join(lines) + "\n"
