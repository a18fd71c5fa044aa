"""nlectl play"""

from pathlib import Path
from typing import Annotated

import typer

from nlectl.cli.common import CharacterFlag, DesFlag, LibraryFlag, game_settings
from nlectl.errors import SettingsError
from nlectl.tasks import DEFAULT_LEVEL_TASK, DEFAULT_TASK


def command(
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The game's seed.", show_default="random")
    ] = None,
    character: CharacterFlag = None,
    wizard: Annotated[bool, typer.Option("--wizard", help="Play in wizard mode.")] = False,
    env: Annotated[
        str | None,
        typer.Option(
            metavar="TASK", help="Play a task that `nlectl envs` lists, and see its reward."
        ),
    ] = None,
    des: DesFlag = None,
    at_random: Annotated[
        bool, typer.Option("--random", help="Watch a random agent play the task.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(help="Record into this folder, or this .ttyrec3.bz2 file.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with the last saved game, or that of --save.")
    ] = False,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The saved game's file.", show_default="in your data folder"
        ),
    ] = None,
    _library: LibraryFlag = None,
) -> None:
    """Play NetHack in this terminal. S or Ctrl-C saves the game and leaves.

    Example: nlectl play --character valkyrie --seed 7 --record games
    """
    from nlectl.engine.reproducer import load_reproducer
    from nlectl.outputs import Outputs
    from nlectl.play import saves
    from nlectl.play.playable import new_document
    from nlectl.play.session import play

    outputs, saved = Outputs(des), saves.Save(save) if save else None
    if resume:
        if wizard or (seed, character, env, des) != (None,) * 4:
            raise SettingsError(
                "a saved game keeps its own --seed, --character, --wizard, --env and --des"
            )
        source = saved or saves.latest_save()
        document = load_reproducer(source.path)
        if at_random and not save:  # the agent plays a copy, and the player keeps the game
            outputs = Outputs(source.path)
        else:
            saved = source
            outputs.named(source.path)
    else:
        if save:
            outputs.new(save, SettingsError, "Add --resume to go on with it.")
        task = (DEFAULT_LEVEL_TASK if des else DEFAULT_TASK) if env is None and at_random else env
        document = new_document(seed, task, wizard=wizard, **game_settings(character, des))
        saved = saved or (None if at_random else saves.new_save())
    play(document, saved, outputs, at_random=at_random, record=record)
