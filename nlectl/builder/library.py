"""Compiles the game's files and the host's, lays out the globals, and links the library."""

import os
from pathlib import Path

from nlectl.artifacts import line_table, native
from nlectl.artifacts.profiles import Profile
from nlectl.artifacts.targets import Target
from nlectl.builder import debug_lines, own_source
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.game_compiler import COMMON_FLAGS, GameCompiler
from nlectl.builder.passes.calls import check_calls
from nlectl.builder.passes.ir import Module
from nlectl.builder.passes.linkage import check_self_contained, check_signatures, set_apart
from nlectl.builder.passes.per_game import layout_source
from nlectl.builder.passes.placement import place_globals
from nlectl.builder.toolchain import BUILD_DATE, zig_folder
from nlectl.builder.units import Unit, game_units, lay_out_headers

#: It is nearly half of the library, which every installation of nlectl-binary holds.
_COMPRESS_DEBUGGING = "-Wl,--compress-debug-sections=zlib"


def build_library(
    compiler: Compiler, target: Target, profile: Profile, own: own_source.OwnSource | None
) -> Path:
    folder, each = compiler.folder, compiler.toolchain.each
    lay_out_headers(folder)
    (folder / "objects").mkdir()
    compiler.scan_sources()
    game = GameCompiler(compiler, target, profile, own)

    units = game_units(folder, profile, own)
    modules = each("Translating NetHack", game.translate, units)
    check_self_contained({unit.path: m for unit, m in zip(units, modules, strict=True)})
    check_signatures(modules)
    if target.system == "Darwin":
        check_calls(modules)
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
    units: list[Unit], modules: list[Module], pinned: list[Module], folder: Path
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
    is_dylib = target.system == "Darwin"
    debugging = ("-g0", "-Wl,--no-gc-sections") if is_dylib else ("-g", _COMPRESS_DEBUGGING)
    flags = ("-target", target.zig_triple, "-O2", *debugging, "-fno-sanitize=undefined", "-shared")
    compiler.link(flags, objects, target.library_name)
