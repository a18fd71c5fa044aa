"""Compiles the library: preprocess, fix the argument order, emit IR, rewrite it, optimise, link."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from nlectl.builder import line_table, native
from nlectl.builder.game_data import CONFIGURATION
from nlectl.builder.passes.argument_order import fix_argument_order
from nlectl.builder.passes.debug_locations import locate_globals
from nlectl.builder.passes.inlining import add_copies, copies_source
from nlectl.builder.passes.ir import Module
from nlectl.builder.passes.linkage import check_self_contained, relink
from nlectl.builder.passes.loop_budget import add_loop_budget
from nlectl.builder.passes.per_game import layout_source, make_per_game
from nlectl.builder.passes.placement import place_globals
from nlectl.builder.passes.shortcuts import apply_edits
from nlectl.builder.profiles import Profile
from nlectl.builder.targets import Target
from nlectl.builder.toolchain import BUILD_DATE, Toolchain, zig_folder

WARNINGS = ("-Wall", "-Wextra", "-Werror")

#: For all code in the library.
COMMON_FLAGS = (
    *("-std=gnu11", "-fPIC", "-fvisibility=hidden", "-fno-stack-protector"),
    *("-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"),  # backtraces follow them
    "-fno-optimize-sibling-calls",  # or a function that ends in a call would be missing from one
    *("-gdwarf-4", "-fdebug-compilation-dir=."),
    "-fdebug-info-for-profiling",  # names every function, for the line table
)

#: These give one meaning, on every target, to what C leaves open and NetHack relies on.
#: Run the parity corpus after any change: with -fno-finite-loops and no noundef analysis, LLVM
#: 20 to 22 drop a loop's exit in selection_do_grow.
GAME_FLAGS = (
    *("-fsigned-char", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off"),
    *("-fno-delete-null-pointer-checks", "-ftrivial-auto-var-init=zero"),
)

# The game is preprocessed as for x86-64 Linux, whatever the target: on macOS it would differ.
_PREPROCESSOR_FLAGS = (
    *("-target", "x86_64-linux-gnu", "-std=gnu11", "-nostdinc", *CONFIGURATION),
    *("-Inative", "-Inative/game/include", "-Inative/game/libc/include", "-Iheader-names"),
    *("-isystem", "nethack/include", "-isystem", "compiler-headers", "-D__STDC_HOSTED__=0"),
    "-Wno-builtin-macro-redefined",
)
_HEADER_NAMES = (
    "assert ctype errno fcntl locale_impl signal stdio stdlib string strings sys/stat sys/types "
    "sys/wait time unistd wchar wctype"
)
_COMPILER_HEADERS = ("limits.h", "std[abdi]*.h", "__std*.h")
_NOT_COMPILED = {"nle.c", "nlernd.c", "dlb.c"}  # native/game/ does their jobs


@dataclass(frozen=True)
class _Unit:
    name: str
    path: str
    flags: tuple[str, ...] = ()
    is_ours: bool = False


def build_library(toolchain: Toolchain, target: Target, profile: Profile) -> Path:
    folder = toolchain.folder
    _lay_out_headers(folder)
    (folder / "objects").mkdir()
    block = native.block_layout()
    flags = ("-target", target.llvm_triple, *COMMON_FLAGS, *profile.flags, "-w")
    if profile.takes_shortcuts:
        flags += ("-fprofile-sample-use=native/samples.txt",)  # from bench/sampling.py

    copies = _inline_copies(toolchain) if profile.takes_shortcuts else None

    def translate(unit: _Unit) -> Module:
        module = _emit_ir(toolchain, unit, (*flags, *profile.checks), copies)
        return add_loop_budget(relink(module, profile.takes_shortcuts), block)

    modules = toolchain.each("Translating NetHack", translate, _game_units(folder, profile))
    check_self_contained(modules)
    placement = place_globals(modules, block["GLOBALS_START"])
    layout = layout_source((module.name for module in modules), placement)
    (folder / "objects/layout.c").write_text(layout, "utf-8")

    def compile_module(module: Module) -> str:
        ir = make_per_game(module, placement, block)
        if profile.describes_variables:
            offsets = placement.offsets_seen_from(module)
            ir = locate_globals(ir, offsets, block["BLOCK_SIZE"], target.processor)
        return _optimise(toolchain, module.name, ir, flags)

    objects = toolchain.each("Compiling", compile_module, modules)
    tables = _emit_ir(toolchain, _Unit("tables", "native/tables.c", is_ours=True), flags)
    objects.append(_optimise(toolchain, tables.name, tables.text, flags))
    host_paths = (*folder.glob("native/host/*.c"), *folder.glob("native/ttyrec/*.c"))
    host = sorted(str(path.relative_to(folder)) for path in host_paths)
    objects += toolchain.each(
        "Compiling the engine",
        lambda source: _compile_host(toolchain, source, target, profile),
        [*host, "objects/layout.c"],
    )
    toolchain.each("Linking", lambda files: _link(toolchain, files, target), [objects])
    library = folder / target.library_name
    (folder / line_table.FILE_NAME).write_bytes(
        line_table.from_mach_o(library, [folder / name for name in objects])
        if target.system == "Darwin"
        else line_table.from_elf(library)
    )
    return library


def _lay_out_headers(folder: Path) -> None:
    """Copy in what the build takes from the toolchain, so that no path of this machine is used."""
    for name in _HEADER_NAMES.split():
        alias = folder / "header-names" / f"{name}.h"
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.write_text('#include "libc.h"\n', "utf-8")
    (folder / "compiler-headers").mkdir()
    for pattern in _COMPILER_HEADERS:
        for path in (zig_folder() / "lib/include").glob(pattern):
            shutil.copyfile(path, folder / "compiler-headers" / path.name)
    shutil.copytree(zig_folder() / "lib/libc/musl/src/regex", folder / "musl")


def _game_units(folder: Path, profile: Profile) -> list[_Unit]:
    def paths(*patterns: str) -> list[Path]:
        found = (path for pattern in patterns for path in folder.glob(pattern))
        return sorted(path.relative_to(folder) for path in found)

    def long_name(path: Path) -> str:
        return re.sub(r"\W", "_", str(path.with_suffix(""))).removeprefix("native_")

    nethack = paths("nethack/src/*.c", "nethack/win/tty/*.c", "nethack/sys/share/posixregex.c")
    matcher = paths("musl/reg*.c", "musl/tre-mem.c")
    ours = paths("native/game/*.c", "native/game/libc/*.c")
    switch = f"-DTAKES_SHORTCUTS={profile.takes_shortcuts:d}"
    if profile.takes_shortcuts:
        ours += paths("native/game/shortcuts/*.c")
    return [
        *(_Unit(path.stem, str(path)) for path in nethack if path.name not in _NOT_COMPILED),
        *(_Unit(long_name(path), str(path), ("-DBUILDING_MATCHER",)) for path in matcher),
        *(_Unit(long_name(path), str(path), (switch,), is_ours=True) for path in ours),
    ]


def _inline_copies(toolchain: Toolchain) -> bytes:
    folder, path = toolchain.folder, "objects/inline_copies"
    source = copies_source(lambda name: (folder / name).read_text("latin-1"))
    (folder / f"{path}.c").write_text(source, "latin-1")
    toolchain.clang(*_PREPROCESSOR_FLAGS, "-w", "-E", f"{path}.c", "-o", f"{path}.i")
    return (folder / f"{path}.i").read_bytes()


def _emit_ir(
    toolchain: Toolchain, unit: _Unit, flags: tuple[str, ...], copies: bytes | None = None
) -> Module:
    source, ir = f"objects/{unit.name}.i", f"objects/{unit.name}.ll"
    if unit.is_ours:
        toolchain.clang(*_PREPROCESSOR_FLAGS, *unit.flags, *WARNINGS, "-fsyntax-only", unit.path)
    toolchain.clang(*_PREPROCESSOR_FLAGS, *unit.flags, "-w", "-E", unit.path, "-o", source)
    path = toolchain.folder / source
    if unit.path.startswith("nethack/"):
        text = path.read_bytes()
        if copies is not None:
            text = add_copies(apply_edits(text, unit.name), unit.name, copies)
        path.write_bytes(fix_argument_order(text, unit.path))
    elif copies is not None and "/shortcuts/" in unit.path:
        path.write_bytes(add_copies(path.read_bytes(), unit.name, copies))
    toolchain.clang(
        *(*flags, *GAME_FLAGS),
        *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source, "-o", ir),
    )
    return Module(unit.name, (toolchain.folder / ir).read_text("utf-8"))


def _optimise(toolchain: Toolchain, name: str, ir: str, flags: tuple[str, ...]) -> str:
    source, result = f"objects/{name}.final.ll", f"objects/{name}.o"
    (toolchain.folder / source).write_text(ir, "utf-8")
    toolchain.clang(*flags, "-c", source, "-o", result)
    return result


def _compile_host(toolchain: Toolchain, source: str, target: Target, profile: Profile) -> str:
    result = f"objects/host_{Path(source).stem}.o"
    toolchain.cc(
        *("-target", target.zig_triple, *COMMON_FLAGS, *profile.flags, *WARNINGS),
        *("-fno-sanitize=undefined", f"-ffile-prefix-map={zig_folder().resolve()}=zig"),
        *("-D_GNU_SOURCE", f'-DHEADER_HASH="{native.header_hash()}"', "-Inative"),
        *("-c", source, "-o", result),
    )
    return result


def _link(toolchain: Toolchain, objects: list[str], target: Target) -> None:
    # A dylib's debugging information is the objects' paths and times, even with -g0. Its line
    # table is made from the objects instead, and for that it must keep all their functions.
    for name in objects:
        os.utime(toolchain.folder / name, (BUILD_DATE, BUILD_DATE))
    flags = ("-g0", "-Wl,--no-gc-sections") if target.system == "Darwin" else ("-g",)
    toolchain.cc(
        *("-target", target.zig_triple, "-O2", *flags, "-fno-sanitize=undefined", "-shared"),
        *(*objects, "-o", target.library_name),
    )
