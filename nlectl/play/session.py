"""One session of play: from loading a reproducer or a saved game until the player leaves."""

import os
import shlex
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from nlectl.engine.controls import render_as_real_terminal
from nlectl.engine.game import Game
from nlectl.engine.reproducer import (
    history_from_json,
    settings_from_json,
    to_json,
)
from nlectl.errors import GameCrashed, NlectlError, RecordingError, SettingsError
from nlectl.files import only_writer
from nlectl.outputs import Outputs, is_same_file
from nlectl.play import saves
from nlectl.play.autosave import Autosave, library_flag
from nlectl.play.playable import PlayableGame, PlayableTask, playable_for
from nlectl.play.player import Player, too_small
from nlectl.recordings.episode_files import FileNames, NumberedFiles, files_beside
from nlectl.screen.ansi import printable
from nlectl.screen.keyboard import key_name
from nlectl.screen.terminal import full_screen


def check_terminal() -> None:
    if not sys.stdout.isatty():
        raise NlectlError("playing needs a terminal", "Only `play --random` runs without one.")
    columns, rows = os.get_terminal_size(sys.stdout.fileno())
    if rows and (problem := too_small(rows, columns)):
        raise NlectlError(problem, "Enlarge the window, or make its font smaller.")


def play_from_reproducer(reproducer: Mapping[str, Any]) -> None:
    """Play on from a reproducer's end or, if it crashes, from just before the key that does."""
    settings, history = settings_from_json(reproducer), history_from_json(reproducer)
    note = ""
    try:
        Game.from_settings(settings).replay(history)
    except GameCrashed as crash:
        history = history_from_json(crash.reproducer)
        if not history.keys:
            raise
        keys = history.keys[:-1]
        note = f"The key {key_name(history.keys[-1])} crashes the game from here ({crash.kind})."
        reseeds = tuple(reseed for reseed in history.reseeds if reseed[0] <= len(keys))
        history = replace(history, keys=keys, reseeds=reseeds)
    play(to_json(settings, history), saves.new_save(), Outputs(), note=note)


def play(
    document: Mapping[str, Any],
    save: saves.Save | None,
    outputs: Outputs,
    *,
    at_random: bool = False,
    record: Path | None = None,
    note: str = "",
    pauses: bool = False,
) -> None:
    """Prints how it ended. An agent with no terminal to show itself in plays at full speed.

    It `pauses` for a key before the full screen hides what has been printed.
    """
    uses_terminal = sys.stdout.isatty() or not at_random
    if uses_terminal:
        check_terminal()
    playable = playable_for(document)
    render_as_real_terminal(playable.game)
    if isinstance(playable, PlayableGame):
        playable.note = printable(note)
    if at_random and not isinstance(playable, PlayableTask):
        raise SettingsError("a random agent plays tasks only, and this saved game is not one")
    names = _recording_names(record, save, outputs) if record else None
    with ExitStack() as stack:
        if save:
            stack.enter_context(only_writer(save.path, f"another nlectl is playing {save.path}"))
        recorder = stack.enter_context(closing(playable.record(names))) if names else None
        autosave = Autosave(playable, save, recorder)
        try:
            playable.begin()
            autosave.after_key()
            if uses_terminal:
                with full_screen("Press a key to begin." * pauses) as autosave.terminal:
                    _run(Player(playable, autosave.terminal, autosave.after_key), at_random)
            while isinstance(playable, PlayableTask) and not (uses_terminal or playable.is_over):
                playable.press(playable.random_key())
                autosave.after_key()
        except GameCrashed as crash:
            autosave.crashed = True
            path = shlex.quote(str(saves.save_crash(crash)))
            crash.hint = f"To see it again: nlectl repro {path}{library_flag()}"
            raise
        finally:
            autosave.finish()


def _run(player: Player, at_random: bool) -> None:
    if at_random and isinstance(player.playable, PlayableTask):
        player.play_at_random(player.playable.random_key)
    else:
        player.play_by_hand()


def _recording_names(path: Path, save: saves.Save | None, outputs: Outputs) -> FileNames:
    if ".ttyrec" not in path.name.lower() and path.suffix.lower() != ".bz2":
        return NumberedFiles(outputs.named(path))
    files = files_beside(path)
    if save and files.reproducer and is_same_file(files.reproducer, save.path):
        files = replace(files, reproducer=None)  # the saved game is that reproducer
    for file in filter(None, (files.ttyrec, files.reproducer, files.xlogfile)):
        outputs.new(file, RecordingError, "Record under another name.")
    return lambda game, episode: files
