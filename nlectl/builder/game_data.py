"""Builds NetHack's own tools, and with them its generated headers and its data archive."""

from pathlib import Path

from nlectl.builder.targets import Target
from nlectl.builder.toolchain import Toolchain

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
_TOOL_FLAGS = (
    *CONFIGURATION,
    *("-DDLB", "-DREPRODUCIBLE_BUILD", "-Inethack/include", "-Inethack/sys/share"),
    *("-include", "native/tools/as_linux.h", "-std=gnu11", "-w", "-O0", "-g0", "-s"),
    *("-fno-sanitize=undefined", "-fsigned-char", "-fno-strict-aliasing"),
)
_TOOLS = {
    "makedefs": "util/makedefs src/monst src/objects",
    "lev_comp": "util/lev_main util/panic src/alloc src/decl src/drawing src/monst src/objects "
    "sys/share/lev_yacc sys/share/lev_lex",
    "dgn_comp": "util/dgn_main util/panic src/alloc sys/share/dgn_yacc sys/share/dgn_lex",
    "dlb": "util/dlb_main util/panic src/alloc src/dlb",
    "tilemap": "win/share/tilemap",
}
_TEXTS = (
    "help hh cmdhelp keyhelp history opthelp wizhelp dungeon tribute bogusmon data engrave "
    "epitaph oracles options quest.dat rumors"
)
DATA = "nethack/dat"


def build_tool(toolchain: Toolchain, name: str, target: Target) -> Path:
    path = Path("tools", target.name, name)
    if (toolchain.folder / path).exists():
        return toolchain.folder / path
    (toolchain.folder / path).parent.mkdir(parents=True, exist_ok=True)
    sources = [f"nethack/{source}.c" for source in _TOOLS[name].split()]
    toolchain.cc("-target", target.zig_triple, *_TOOL_FLAGS, *sources, "-o", str(path))
    return toolchain.folder / path


def build_game_data(toolchain: Toolchain, machine: Target) -> None:
    """Leaves date.h, onames.h, pm.h, tile.c and nhdat in the source tree."""

    def run(tool: str, *arguments: str) -> None:
        path = toolchain.folder / "tools" / machine.name / tool
        toolchain.run(str(path), *arguments, subfolder=DATA)

    def in_data(pattern: str) -> list[str]:
        return sorted(path.name for path in (toolchain.folder / DATA).glob(pattern))

    def make_headers(name: str) -> None:
        build_tool(toolchain, name, machine)
        for option in "vopsdrqhe":  # one at a time: they share a temporary file
            run(name, f"-{option}")

    toolchain.each("Generating headers", make_headers, ["makedefs"])
    others = [name for name in _TOOLS if name != "makedefs"]
    toolchain.each("Building data tools", lambda name: build_tool(toolchain, name, machine), others)
    run("tilemap")
    run("dgn_comp", "dungeon.pdf")
    run("lev_comp", *in_data("*.des"))
    run("dlb", "cf", "nhdat", *_TEXTS.split(), *in_data("*.lev"))
