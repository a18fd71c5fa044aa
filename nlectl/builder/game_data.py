"""Builds NetHack's own tools, and with them its generated headers and its data archive."""

import re
from collections.abc import Sequence
from pathlib import Path

from nlectl.artifacts.targets import Target
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.level_compiler import SERVER, edit_source, gather_state
from nlectl.builder.passes.calls import check_calls, define_calls
from nlectl.builder.passes.ir import Module
from nlectl.errors import BuildError

#: The configuration that nle builds NetHack with.
CONFIGURATION = (
    "-DGCC_WARN",
    "-DNOCLIPPING",
    "-DNOMAIL",
    "-DNOTPARMDECL",
    "-DNOCWD_ASSUMPTIONS",
    '-DDEFAULT_WINDOW_SYS="rl"',
    '-DHACKDIR="."',
)
#: For the programs that the build makes, which do too little work to be worth optimising.
PROGRAM_FLAGS = ("-O0", "-g0", "-s", "-fno-sanitize=undefined")
_TOOL_FLAGS = (
    *(*PROGRAM_FLAGS, "-std=gnu11", "-fsigned-char", "-fno-strict-aliasing"),
    *("-fPIC", "-fstack-protector-strong"),
)
_TOOL_PREPROCESSOR_FLAGS = (
    *CONFIGURATION,
    *("-DDLB", "-DREPRODUCIBLE_BUILD", "-Inethack/include", "-Inethack/sys/share"),
    *("-include", "native/tools/as_linux.h"),
    # Each statement of a block stays on the parser's stack, which by default holds only 500.
    f"-DYYSTACKSIZE={1 << 20}",
)
_TOOLS = {
    "makedefs": "util/makedefs src/monst src/objects",
    "lev_comp": "util/lev_main util/panic src/alloc src/decl src/drawing src/monst src/objects "
    f"sys/share/lev_yacc sys/share/lev_lex {SERVER}",
    "dgn_comp": "util/dgn_main util/panic src/alloc sys/share/dgn_yacc sys/share/dgn_lex",
    "dlb": "util/dlb_main util/panic src/alloc src/dlb",
    "tilemap": "win/share/tilemap",
}
_TEXTS = (
    "help hh cmdhelp keyhelp history opthelp wizhelp dungeon tribute bogusmon data engrave "
    "epitaph oracles options quest.dat rumors"
)
#: What makedefs turns into the rest of those.
_TEXT_SOURCES = (
    "bogusmon.txt data.base dungeon.def engrave.txt epitaph.txt oracles.txt quest.txt rumors.fal "
    "rumors.tru"
)
DATA = "nethack/dat"


def build_tools(compiler: Compiler, stage: str, names: Sequence[str], target: Target) -> list[Path]:
    """Build those of these tools that this build has not yet made for the target."""
    folder = f"tools/{target.name}"
    (compiler.folder / folder).mkdir(parents=True, exist_ok=True)
    missing = [name for name in names if not (compiler.folder / folder / name).exists()]
    units = sorted({unit for name in missing for unit in _units(name)})

    compiler.scan_sources()
    results = compiler.toolchain.each(
        stage, lambda unit: _compile_tool_source(compiler, *unit, target, folder), units
    )
    compiled = dict(zip(units, results, strict=True))
    for name in missing:
        modules, objects = zip(*(compiled[unit] for unit in _units(name)), strict=True)
        if target.system == "Darwin":
            check_calls(modules)
        compiler.link(("-target", target.zig_triple, *PROGRAM_FLAGS), objects, f"{folder}/{name}")
    return [compiler.folder / folder / name for name in names]


def _units(tool: str) -> list[tuple[str, bool]]:
    """Each source, and whether it is compiled to run under the level server."""
    return [(source, tool == "lev_comp" and source != SERVER) for source in _TOOLS[tool].split()]


def _compile_tool_source(
    compiler: Compiler, source: str, is_served: bool, target: Target, folder: str
) -> tuple[Module, str]:
    """Its IR, and its object's path."""
    stem = Path(source).name + "_served" * is_served
    with_libc = ("-target", target.zig_triple, *_TOOL_FLAGS, *_TOOL_PREPROCESSOR_FLAGS)
    file, warnings = (f"{source}.c", WARNINGS) if source == SERVER else (f"nethack/{source}.c", ())
    text = compiler.preprocess("cc", with_libc, file, f"tool_{stem}", warnings)
    zeroing = ("-ftrivial-auto-var-init=zero",) if is_served else ()
    flags, ir = ("-target", target.llvm_triple, *_TOOL_FLAGS, *zeroing), f"{folder}/tool_{stem}.ll"
    if is_served:
        path = compiler.folder / text
        path.write_bytes(edit_source(source, path.read_bytes()))

    def read() -> Module:
        return Module(Path(source).name, (compiler.folder / ir).read_text("utf-8"))

    def translate() -> None:
        compiler.toolchain.zig("clang", *flags, "-w", "-S", "-emit-llvm", text, "-o", ir)
        code = define_calls(read()).text
        (compiler.folder / ir).write_text(
            gather_state(code, target) if is_served else code, "utf-8"
        )

    compiler.run_passes(translate, [text], flags, [ir])
    return read(), compiler.compile("clang", flags, ir, f"{folder}/tool_{stem}.o")


def _check_levels_distinct(folder: Path, names: Sequence[str]) -> None:
    """Or a copy of a file that a user left in their tree would hide their edit."""
    files: dict[bytes, str] = {}
    for path in (f"{DATA}/{name}" for name in names):
        for level in re.findall(
            rb'(?m)^\s*(?:LEVEL|MAZE)\s*:\s*"(.*?)"', (folder / path).read_bytes()
        ):
            if level in files:
                raise BuildError(
                    f"{files[level]} and {path} both define the level {level.decode('latin-1')!r}",
                    "Every des file in dat/ is compiled, so remove one or rename its level.",
                )
            files[level] = path


def build_game_data(compiler: Compiler, machine: Target) -> list[str]:
    """Leaves date.h, onames.h, pm.h, tile.c and nhdat in the source tree. Returns the paths of
    the data files that went into them.

    The tools run in every build, as all of them together take a fraction of a second.
    """

    def run(tool: Path, *arguments: str) -> None:
        compiler.toolchain.run(str(tool), *arguments, subfolder=DATA)

    def in_data(pattern: str) -> list[str]:
        return sorted(path.name for path in (compiler.folder / DATA).glob(pattern))

    (makedefs,) = build_tools(compiler, "Generating headers", ["makedefs"], machine)
    for option in "vopsdrqhe":  # one at a time: they share a temporary file
        run(makedefs, f"-{option}")
    tilemap, dgn_comp, lev_comp, dlb = build_tools(
        compiler, "Building data tools", ["tilemap", "dgn_comp", "lev_comp", "dlb"], machine
    )
    run(tilemap)
    run(dgn_comp, "dungeon.pdf")
    _check_levels_distinct(compiler.folder, in_data("*.des"))
    run(lev_comp, *in_data("*.des"))
    run(dlb, "cf", "nhdat", *_TEXTS.split(), *in_data("*.lev"))
    return [f"{DATA}/{name}" for name in (*f"{_TEXTS} {_TEXT_SOURCES}".split(), *in_data("*.des"))]
