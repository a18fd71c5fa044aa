"""nlectl play"""

import sys
import warnings
from pathlib import Path
from typing import Annotated, Any

import typer

from nlectl.cli.common import CharacterFlag, DesFlag, LibraryFlag, game_settings, task_settings
from nlectl.defaults import UNCHOSEN_CHARACTER, Fallback
from nlectl.errors import OptionsWarning, SettingsError
from nlectl.tasks import DEFAULT_LEVEL_TASK, DEFAULT_TASK


def command(
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The game's seed.", show_default="random")
    ] = None,
    character: CharacterFlag = None,
    wizard: Annotated[bool, typer.Option("--wizard", help="Play in wizard mode.")] = False,
    rc: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Read NetHack's options from this file.",
            show_default="NETHACKOPTIONS or ~/.nethackrc, with no --seed, --env or --des",
        ),
    ] = None,
    no_rc: Annotated[
        bool, typer.Option("--no-rc", help="Read neither NETHACKOPTIONS nor ~/.nethackrc.")
    ] = False,
    option: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TEXT", help="Set NetHack options, such as number_pad:1. It can be repeated."
        ),
    ] = None,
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
    from nlectl.engine.settings import read_rc, split_options
    from nlectl.outputs import Outputs
    from nlectl.play import saves
    from nlectl.play.own_options import find_rc_files
    from nlectl.play.playable import new_document
    from nlectl.play.session import play

    outputs, saved = Outputs(des, *rc or ()), saves.Save(save) if save else None
    note, notices = "", []
    if rc and no_rc:
        raise SettingsError("--rc cannot go with --no-rc")
    if resume:
        if wizard or rc or option or (seed, character, env, des) != (None,) * 4:
            raise SettingsError(
                "a saved game keeps its own --seed, --character, --wizard, --rc, --option, "
                "--env and --des"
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
        looks_for_rc = not (rc or no_rc) and (seed, task, des) == (None,) * 3
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", OptionsWarning)
            found = find_rc_files() if looks_for_rc else []
            if found:
                note = f"Options from {' and '.join(file.name for file in found)}"
                print(f"{note}. To play without them, add --no-rc.", file=sys.stderr)
            listed, named = split_options((option or [])[::-1])  # so that the last flag wins
            files = [*found, *map(read_rc, rc or ()), *named[::-1]]
            chosen = _settings(task, character, des, listed, files)
            document = new_document(seed, task, wizard=wizard, **chosen)
        notices = [line for each in caught for line in str(each.message).splitlines()]
        for line in notices:
            print(f"warning: {line}", file=sys.stderr)
        saved = saved or (None if at_random else saves.new_save())
    play(
        document,
        saved,
        outputs,
        at_random=at_random,
        record=record,
        note=note,
        pauses=bool(notices),
    )


def _settings(
    task: str | None,
    character: str | None,
    des: Path | None,
    listed: tuple[str, ...],
    files: list[Any],
) -> dict[str, Any]:
    """--option comes first, then the options of the task or the level, and then the rc files."""
    from nlectl.play.own_options import base_options

    chosen = game_settings(character, des)
    if not listed and not files:
        return chosen
    if task is None:
        base = chosen["options"] if des else base_options(files)
        return {"character": UNCHOSEN_CHARACTER, **chosen, "options": [*listed, *base, *files]}
    own = task_settings(task, 0, None, des)
    options = [*listed, *own["options"], *files]
    return {"character": Fallback(own["character"]), **chosen, "options": options}
