"""Compiles the library: preprocess, fix the argument order, emit IR, rewrite it, optimise, link."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from nlectl.artifacts import line_table, native
from nlectl.artifacts.profiles import Profile
from nlectl.artifacts.targets import Target
from nlectl.builder import debug_lines, own_source
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.game_data import CONFIGURATION
from nlectl.builder.passes.argument_order import fix_argument_order
from nlectl.builder.passes.arithmetic import define_arithmetic
from nlectl.builder.passes.debug_locations import locate_globals
from nlectl.builder.passes.inlining import add_copies, copies_source
from nlectl.builder.passes.ir import Module
from nlectl.builder.passes.linkage import check_self_contained, check_signatures, relink, set_apart
from nlectl.builder.passes.loop_budget import add_loop_budget
from nlectl.builder.passes.per_game import layout_source, make_per_game
from nlectl.builder.passes.placement import Placement, place_globals
from nlectl.builder.passes.shortcuts import apply_edits
from nlectl.builder.toolchain import BUILD_DATE, zig_folder
from nlectl.errors import BuildError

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
    *("-Inative/game/include/nle", "-Inative/game/libc/include", "-Iheader-names"),
    *("-isystem", "nethack/include", "-isystem", "compiler-headers", "-D__STDC_HOSTED__=0"),
    "-Wno-builtin-macro-redefined",
)
_HEADER_NAMES = (
    "assert ctype errno fcntl locale_impl signal stdio stdlib string strings sys/stat sys/types "
    "sys/wait time unistd wchar wctype"
)
_COMPILER_HEADERS = ("limits.h", "std[abdi]*.h", "__std*.h")
#: native/game/ does their jobs.
_NOT_COMPILED = {"nethack/src/nle.c", "nethack/src/nlernd.c", "nethack/src/dlb.c"}
_SAMPLES = "native/samples.txt"  # from bench/sampling.py


@dataclass(frozen=True)
class _Unit:
    name: str
    path: str
    flags: tuple[str, ...] = ()
    is_ours: bool = False
    is_added: bool = False  # by a user's own source

    @property
    def is_nethacks(self) -> bool:
        return self.path.startswith("nethack/")

    @property
    def preprocessor_flags(self) -> tuple[str, ...]:
        """Our own headers would hide any of the same name that a user's source has."""
        ours = () if self.is_nethacks else ("-Inative", "-Inative/game/include")
        return *ours, *_PREPROCESSOR_FLAGS, *self.flags


def build_library(
    compiler: Compiler, target: Target, profile: Profile, own: own_source.OwnSource | None
) -> Path:
    folder, each = compiler.folder, compiler.toolchain.each
    _lay_out_headers(folder)
    (folder / "objects").mkdir()
    compiler.scan_sources()
    game = _GameCompiler(compiler, target, profile, own)

    units = _game_units(folder, profile, own)
    modules = each("Translating NetHack", game.translate, units)
    check_self_contained({unit.path: m for unit, m in zip(units, modules, strict=True)})
    check_signatures(modules)
    ours = {unit.name for unit in units if unit.is_ours}
    pinned = None
    if own:
        pairs = zip(units, modules, strict=True)
        pinned = each("Comparing", lambda pair: game.pinned_version(*pair), pairs)
        modules = _with_new_names_apart(units, modules, pinned, folder)
    placement = place_globals(modules, ours, native.block_layout()["GLOBALS_START"], pinned)
    layout = layout_source((module.name for module in modules), placement)
    (folder / "objects/layout.c").write_text(layout, "utf-8")

    objects = each("Compiling", lambda module: game.compile(module, placement), modules)
    objects.append(game.compile_tables())
    host_paths = (*folder.glob("native/host/*.c"), *folder.glob("native/ttyrec/*.c"))
    host = sorted(str(path.relative_to(folder)) for path in host_paths)
    objects += each(
        "Compiling the engine",
        lambda source: _compile_host(compiler, source, target, profile),
        [*host, "objects/layout.c"],
    )
    each("Linking", lambda files: _link(compiler, files, target), [objects])
    library = folder / target.library_name
    (folder / line_table.FILE_NAME).write_bytes(
        debug_lines.from_mach_o(library, [folder / name for name in objects])
        if target.system == "Darwin"
        else debug_lines.from_elf(library)
    )
    return library


def _with_new_names_apart(
    units: list[_Unit], modules: list[Module], pinned: list[Module], folder: Path
) -> list[Module]:
    new, old, ours, used_by_us = set[str](), set[str](), set[str](), set[str]()
    for unit, module, before in zip(units, modules, pinned, strict=True):
        if unit.is_nethacks:
            new |= module.exports
            old |= before.exports
        else:
            ours |= module.exports
            used_by_us |= module.variable_names | module.functions("declare")
    new -= old | (used_by_us - ours)  # the latter may have moved here from a file that is gone
    result = []
    for unit, module in zip(units, modules, strict=True):
        result.append(set_apart(module, new) if unit.is_nethacks else module)
        if result[-1] is not module:
            (folder / f"objects/{unit.name}.ll").write_text(result[-1].text, "utf-8")
    return result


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


def _game_units(folder: Path, profile: Profile, own: own_source.OwnSource | None) -> list[_Unit]:
    def paths(*patterns: str) -> list[Path]:
        found = (path for pattern in patterns for path in folder.glob(pattern))
        return sorted(path.relative_to(folder) for path in found)

    def long_name(path: Path) -> str:
        return re.sub(r"(?a)\W", "_", str(path.with_suffix(""))).removeprefix("native_")

    def nethacks(path: Path) -> _Unit:
        is_added = bool(own and str(path.relative_to("nethack")) in own.added)
        return _Unit(long_name(path) if is_added else path.stem, str(path), is_added=is_added)

    nethack = paths("nethack/src/*.c", "nethack/win/tty/*.c", "nethack/sys/share/posixregex.c")
    matcher = paths("musl/reg*.c", "musl/tre-mem.c")
    ours = paths("native/game/*.c", "native/game/libc/*.c")
    switches = (f"-DTAKES_SHORTCUTS={profile.takes_shortcuts:d}", *own_source.edit_macros(own))
    if own:
        ours += paths("native/game/libc/own_source/*.c")
    if profile.takes_shortcuts:
        ours += paths("native/game/shortcuts/*.c")
    return [
        *(nethacks(path) for path in nethack if str(path) not in _NOT_COMPILED),
        *(_Unit(long_name(path), str(path), ("-DBUILDING_MATCHER",)) for path in matcher),
        *(_Unit(long_name(path), str(path), switches, is_ours=True) for path in ours),
    ]


class _GameCompiler:
    """Takes the code that runs in a game's block through objects/NAME.i and NAME.ll to NAME.o."""

    def __init__(
        self, compiler: Compiler, target: Target, profile: Profile, own: own_source.OwnSource | None
    ) -> None:
        self._compiler = compiler
        self._folder = compiler.folder
        self._target = target
        self._profile = profile
        self._is_pinned = own is None
        self._block = native.block_layout()
        self._flags = ("-target", target.llvm_triple, *COMMON_FLAGS, *profile.flags)
        self._source_macro = f"-DOWN_SOURCE={own is not None:d}"
        self._samples = [_SAMPLES] if profile.is_optimised else []
        self._flags += tuple(f"-fprofile-sample-use={path}" for path in self._samples)
        self._copies = self._inline_copies() if profile.takes_shortcuts else None

    def translate(self, unit: _Unit) -> Module:
        try:
            return self._translate(unit)
        except BuildError:
            # If it is the source that is wrong, say so of the text as it was written.
            flags = (*unit.preprocessor_flags, self._source_macro, "-w")
            self._compiler.check("clang", flags, unit.path, unit.name)
            raise

    def pinned_version(self, unit: _Unit, module: Module) -> Module:
        """The module as it was before a user's edits, for the variables that it had."""
        name, path = f"pinned_{unit.name}", unit.path.replace("nethack", own_source.PINNED, 1)
        if unit.is_added:
            return Module(unit.name, "")
        if not unit.is_nethacks or not (self._folder / path).exists():
            return module
        try:
            flags = (*unit.preprocessor_flags, self._source_macro)
            source = self._compiler.preprocess("clang", flags, path, name)
            ir = f"preprocessed/{name}.ll"
            self._compiler.run_passes(
                lambda: self._emit_ir(source, ir), [source, *self._samples], self._flags, [ir]
            )
        except BuildError:  # it does not fit the user's headers
            return module
        return relink(Module(unit.name, (self._folder / ir).read_text("utf-8")), False)

    def _translate(self, unit: _Unit) -> Module:
        source, ir = self._rewrite_source(unit), f"objects/{unit.name}.ll"

        def step() -> None:
            self._emit_ir(source, ir, self._profile.checks)
            module = relink(self._read(unit.name), self._profile.takes_shortcuts)
            module = add_loop_budget(module, self._block, self._profile.takes_shortcuts)
            module = define_arithmetic(module, self._is_pinned)
            (self._folder / ir).write_text(module.text, "utf-8")

        settings = self._flags, self._profile, self._block, self._is_pinned
        self._compiler.run_passes(step, [source, *self._samples], settings, [ir])
        return self._read(unit.name)

    def compile(self, module: Module, placement: Placement) -> str:
        # The only part of the whole program's layout that this object depends on.
        offsets = placement.offsets_used_by(module)
        final, result = f"objects/{module.name}.final.ll", f"objects/{module.name}.o"

        def step() -> None:
            ir = make_per_game(module, offsets, self._block)
            if self._profile.describes_variables:
                ir = locate_globals(ir, offsets, self._block["BLOCK_SIZE"], self._target.processor)
            (self._folder / final).write_text(ir, "utf-8")
            # Cached in its own right, so an edit to a pass optimises only the IR that it changes.
            self._compiler.compile("clang", self._flags, final, result, self._samples)

        reads = [f"objects/{module.name}.ll", *self._samples]
        settings = self._flags, self._profile, self._block, offsets
        self._compiler.run_passes(step, reads, settings, [result])
        return result

    def compile_tables(self) -> str:
        """native/tables.c reads NetHack's headers, but runs outside any game."""
        source = self._rewrite_source(_Unit("tables", "native/tables.c", is_ours=True))
        ir, samples = "objects/tables.ll", self._samples
        self._compiler.run_passes(
            lambda: self._emit_ir(source, ir), [source, *samples], self._flags, [ir]
        )
        return self._compiler.compile("clang", self._flags, ir, "objects/tables.o", samples)

    def _inline_copies(self) -> bytes:
        path = "objects/inline_copies.c"
        source = copies_source(lambda name: (self._folder / name).read_text("latin-1"))
        (self._folder / path).write_text(source, "latin-1")
        return self._preprocess(_Unit("inline_copies", path))

    def _preprocess(self, unit: _Unit) -> bytes:
        flags = (*unit.preprocessor_flags, self._source_macro)
        warnings = WARNINGS if unit.is_ours else ()
        path = self._compiler.preprocess("clang", flags, unit.path, unit.name, warnings)
        return (self._folder / path).read_bytes()

    def _rewrite_source(self, unit: _Unit) -> str:
        """Preprocess a file and run the passes over C. The result is the same for every target."""
        text, result = self._preprocess(unit), f"objects/{unit.name}.i"
        path, is_nethacks = self._folder / result, unit.is_nethacks
        if self._copies is not None and is_nethacks:
            text = apply_edits(text, unit.name)
        if self._copies is not None and (is_nethacks or "/shortcuts/" in unit.path):
            text = add_copies(text, unit.name, self._copies)
        path.write_bytes(text)
        if is_nethacks:
            self._compiler.run_passes(
                lambda: path.write_bytes(fix_argument_order(text, unit.path)),
                reads=[result],
                settings="argument order",
                writes=[result],
            )
        return result

    def _emit_ir(self, source: str, result: str, checks: tuple[str, ...] = ()) -> None:
        self._compiler.toolchain.zig(
            "clang",
            *(*self._flags, "-w", *checks, *GAME_FLAGS),
            *("-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", source, "-o", result),
        )

    def _read(self, name: str) -> Module:
        return Module(name, (self._folder / f"objects/{name}.ll").read_text("utf-8"))


def _compile_host(compiler: Compiler, source: str, target: Target, profile: Profile) -> str:
    name = f"{Path(source).parent.name}_{Path(source).stem}"
    flags = (
        *("-target", target.zig_triple, *COMMON_FLAGS, *profile.flags),
        *("-fno-sanitize=undefined", f"-ffile-prefix-map={zig_folder().resolve()}=zig"),
    )
    macros = ("-D_GNU_SOURCE", f'-DHEADER_HASH="{native.header_hash()}"')
    text = compiler.preprocess("cc", (*flags, *macros, "-Inative"), source, name, WARNINGS)
    return compiler.compile("cc", flags, text, f"objects/{name}.o")


def _link(compiler: Compiler, objects: list[str], target: Target) -> None:
    # A dylib's debugging information is the objects' paths and times, even with -g0. Its line
    # table is made from the objects instead, and for that it must keep all their functions.
    for name in objects:
        os.utime(compiler.folder / name, (BUILD_DATE, BUILD_DATE))
    debugging = ("-g0", "-Wl,--no-gc-sections") if target.system == "Darwin" else ("-g",)
    flags = ("-target", target.zig_triple, "-O2", *debugging, "-fno-sanitize=undefined", "-shared")
    compiler.link(flags, objects, target.library_name)
