"""Saves the game as it is played, and prints at the end where the save and the recording are."""

import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path

from nlectl.engine.reproducer import Reproducer, save_reproducer
from nlectl.play import saves
from nlectl.play.playable import Playable
from nlectl.recordings.recorder import Recorder
from nlectl.screen.ansi import print_screen
from nlectl.screen.terminal import Terminal

_SAVE_INTERVAL = 0.05  # seconds between saves while keys come faster than anyone types


class Autosave:
    """Saves the game after each key. It never saves a crashed game, or one in mid-step."""

    def __init__(self, playable: Playable, save: Path | None, recorder: Recorder | None) -> None:
        self._playable, self._save, self._recorder = playable, save, recorder
        self.terminal: Terminal | None = None
        self.crashed = False
        self._unsaved: Reproducer | None = None
        self._saved_at = 0.0

    def after_key(self) -> None:
        if self._save:
            self._unsaved = self._playable.document()
            is_busy = not self.terminal or self.terminal.has_typed
            if not is_busy or time.monotonic() > self._saved_at + _SAVE_INTERVAL:
                self._write()
        if self._recorder:
            self._recorder.check()

    def _write(self) -> None:
        if self._save and self._unsaved:
            save_reproducer(self._unsaved, self._save)
            self._unsaved, self._saved_at = None, time.monotonic()

    def finish(self) -> None:
        playable, save = self._playable, self._save
        self._write()
        is_over = playable.game.has_begun and playable.is_over and not self.crashed
        if save and is_over and saves.is_automatic(save):
            save.unlink(missing_ok=True)
        with suppress(OSError):  # the terminal may be gone
            if is_over and sys.stdout.isatty():
                print_screen(*playable.screen()[:2], trim=True)
            if playable.game.has_begun and not self.crashed and (summary := playable.summary()):
                print(summary, flush=True)
            if self._recorder and playable.game.has_begun:
                print(f"Recorded in {self._recorder.first_file}", file=sys.stderr)
            if save and save.exists() and not is_over:
                named = "" if saves.is_automatic(save) else f" --save {shlex.quote(str(save))}"
                print(f"Saved in {save}\nTo go on: nlectl play --resume{named}", file=sys.stderr)
