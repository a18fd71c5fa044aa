"""nlectl wizlevelport"""

from pathlib import Path
from typing import Annotated

import typer

from nlectl.cli.common import (
    CharacterFlag,
    DesFlag,
    JsonFlag,
    LibraryFlag,
    game_settings,
    print_json,
)
from nlectl.errors import SettingsError


def command(
    level: Annotated[
        str | None,
        typer.Argument(
            help="A depth, or a level such as mines:7 or oracle.", show_default="1, with --des"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The game's seed.")] = 0,
    character: CharacterFlag = None,
    des: DesFlag = None,
    reveal: Annotated[bool, typer.Option("--reveal", help="Map the whole level.")] = False,
    png: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also save the screen as a picture.")
    ] = None,
    play: Annotated[bool, typer.Option("--play", help="Play on from there.")] = False,
    _library: LibraryFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Teleport a seeded game to a level, and show it.

    Example: nlectl wizlevelport mines:7 --seed 3 --reveal
    """
    from nlectl.portable.navigation.level_names import BRANCHES, parse_level

    if level is None and des is None:
        raise SettingsError("no level was named", "Give one, such as 10 or oracle, or --des FILE.")
    level = "1" if level is None else level
    goal = parse_level(level)
    if play and as_json:
        raise SettingsError("--play takes over the terminal, so it cannot go with --json")

    from nlectl import tables
    from nlectl.engine.controls import GameControls
    from nlectl.engine.game import Game
    from nlectl.outputs import Outputs
    from nlectl.portable.navigation.teleport import reveal_map
    from nlectl.screen.ansi import print_screen, to_text

    if png:
        Outputs(des).named(png)
    shown = ("tty_chars", "tty_colors", "blstats")
    game = Game(observation_keys=shown, wizard=True, **game_settings(character, des))
    game.reset(seed)
    screen = game.teleport(level)
    if reveal:
        reveal_map(GameControls(game))
    if png:
        from nlectl.screen.picture import save_png, to_picture

        save_png(to_picture(screen["tty_chars"], screen["tty_colors"]), png)
    if play:
        from nlectl.play.session import play_from_reproducer

        play_from_reproducer(game.reproducer())
        return
    if not as_json:
        print_screen(screen["tty_chars"], screen["tty_colors"])
        return
    stats = screen["blstats"].tolist()
    print_json(
        {
            "level": str(goal),
            "branch": BRANCHES[stats[tables.NLE_BL_DNUM]].name,
            "number": stats[tables.NLE_BL_DLEVEL],
            "depth": stats[tables.NLE_BL_DEPTH],
            "screen": to_text(screen["tty_chars"]).split("\n"),
            "reproducer": game.reproducer(),
        }
    )
