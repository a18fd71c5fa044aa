"""A short game that a new library must play as nle does, where the build can run it."""

from pathlib import Path
from typing import Any

from nlectl.artifacts.targets import Target, host_target
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.game_data import PROGRAM_FLAGS
from nlectl.errors import BuildError

OPTIONS = ("role:val", "race:hum", "align:law", "gender:fem", "nolegacy")
SEED = 7
#: A walk, a meal and the inventory, then level teleports, which make levels from the data.
KEYS = b"\x1b" * 2 + b"llljjhhhkkyubn20s" * 3 + b"i\x1bed\x1b" + b"\x165\r\x1b\x1625\r\x1b\x1b20s"
OBSERVATION_KEYS = ("glyphs", "blstats", "message", "tty_chars")
#: The CRC-32 of those observations, after the reset and after each key.
CHECKSUM = "237e7ff3"


def can_play(target: Target) -> bool:
    return target.runs_on(host_target())


def play(compiler: Compiler, artifact: Path, target: Target, is_modified: bool) -> dict[str, Any]:
    """The manifest's field. A modified game may differ, and has no checksum if it crashes."""
    toolchain, flags = compiler.toolchain, ("-target", host_target().zig_triple, *PROGRAM_FLAGS)
    source = "native/tools/known_game.c"
    text = compiler.preprocess("cc", (*flags, "-Inative"), source, "known_game", WARNINGS)
    compiler.link(flags, [compiler.compile("cc", flags, text, "known_game.o")], "known_game")
    files = str(artifact / target.library_name), str(artifact / "nhdat")
    output = toolchain.run(
        str(toolchain.folder / "known_game"), *files, str(SEED), KEYS.decode(), *OPTIONS
    )
    found = None if output.endswith("none\n") else output.split()[-1]  # the game may print too
    if found != CHECKSUM and not is_modified:
        raise BuildError(
            f"the new library plays another game: its checksum is {found}, not {CHECKSUM}",
            "Please report this, with the output of `nlectl env-report`.",
        )
    return {"checksum": found, "is_nles": found == CHECKSUM}
