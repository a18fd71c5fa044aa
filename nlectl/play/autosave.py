"""Saves the game as it is played, and prints at the end where the save and the recording are."""

import shlex
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from nlectl.engine.reproducer import Reproducer, save_reproducer
from nlectl.loader import library
from nlectl.play.playable import Playable
from nlectl.play.saves import GAME_OVER, Save
from nlectl.recordings.recorder import Recorder
from nlectl.screen.ansi import print_screen
from nlectl.screen.terminal import Terminal

_SAVE_INTERVAL = 0.05  # seconds between saves while keys come faster than anyone types


def library_flag() -> str:
    """What a command needs to play a game of the loaded library again."""
    artifact = library().artifact
    return f" --library {shlex.quote(str(artifact.folder))}" if artifact.source_id else ""


class Autosave:
    """Saves the game after each key. It never saves a crashed game, or one in mid-step.

    A thread writes the file, so that no key waits for the disk.
    """

    def __init__(self, playable: Playable, save: Save | None, recorder: Recorder | None) -> None:
        self._playable, self._save, self._recorder = playable, save, recorder
        self.terminal: Terminal | None = None
        self.crashed = False
        self._document: Reproducer | None = None
        self._saved_at = 0.0
        self._writer = ThreadPoolExecutor(1, "nlectl-autosave")
        self._writes: list[Future[None]] = []

    def after_key(self) -> None:
        if self._save:
            self._document = self._playable.document()
            is_busy = not self.terminal or self.terminal.has_typed
            if not is_busy or time.monotonic() > self._saved_at + _SAVE_INTERVAL:
                self._raise_failed_write()
                self._write(self._document, self._save)
        if self._recorder:
            self._recorder.check()

    def _raise_failed_write(self) -> None:
        for write in [write for write in self._writes if write.done()]:
            self._writes.remove(write)
            write.result()

    def _write(self, document: Reproducer, save: Save) -> Future[None]:
        """It takes the place of a write that has not begun."""
        self._writes = [write for write in self._writes if not write.cancel()]
        self._writes.append(self._writer.submit(save_reproducer, document, save.path))
        self._saved_at = time.monotonic()
        return self._writes[-1]

    def finish(self) -> None:
        playable, save, document = self._playable, self._save, self._document
        is_over = playable.game.has_begun and playable.is_over and not self.crashed
        is_deleted = bool(save and is_over and save.is_automatic)
        with self._writer:
            if save and document and not is_deleted:
                self._write(document | ({GAME_OVER: True} if is_over else {}), save).result()
        if save and is_deleted:
            save.path.unlink(missing_ok=True)
        with suppress(OSError):  # the terminal may be gone
            if is_over and sys.stdout.isatty():
                print_screen(*playable.screen()[:2], trim=True)
            if playable.game.has_begun and not self.crashed and (summary := playable.summary()):
                print(summary, flush=True)
            if self._recorder and playable.game.has_begun:
                print(f"Recorded in {self._recorder.first_file}", file=sys.stderr)
            if save and save.path.exists() and not is_over:
                named = "" if save.is_automatic else f" --save {shlex.quote(str(save.path))}"
                again = f"nlectl play --resume{named}{library_flag()}"
                print(f"Saved in {save.path}\nTo go on: {again}", file=sys.stderr)
