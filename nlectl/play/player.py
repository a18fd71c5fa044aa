"""The loops that show a session and give it keys."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nlectl.play.keys import to_game_key
from nlectl.play.sessions import Session, TaskSession
from nlectl.screen.cells import GRAY, Screen
from nlectl.screen.terminal import Terminal

ROWS, COLUMNS = 24, 80

# nle's NetHack answers its save command with this, and saves nothing.
_ASKED_TO_SAVE = b"only one way to save yourself"
_RANDOM_PACE = 20  # keys in a second
_SLOWEST, _FASTEST = 0.5, 1 << 20
_REDRAW_INTERVAL = 1 / 60


def too_small(rows: int, columns: int) -> str | None:
    if rows >= ROWS and columns >= COLUMNS:
        return None
    return f"the terminal is too small: it is {columns}x{rows}, and NetHack needs {COLUMNS}x{ROWS}"


@dataclass(frozen=True)
class Player:
    session: Session
    terminal: Terminal
    #: Called after each key that is to be kept.
    keep: Callable[[], None]

    def play_by_hand(self) -> None:
        session = self.session
        while not session.is_over:
            fits = self.terminal.has_typed or self._show(session.status())
            typed = self.terminal.read_key()
            key = None if typed is None else to_game_key(typed, session.game)
            if key is None or not fits or too_small(*self.terminal.size):
                continue
            if key == ord("S") and isinstance(session, TaskSession) and not session.takes(key):
                return
            was_asked = self._asked_to_save()
            session.press(key)
            if self._asked_to_save() and (key == ord("S") or not was_asked):
                return
            self.keep()

    def play_at_random(self, random_key: Callable[[], int]) -> None:
        session, pace, paused = self.session, float(_RANDOM_PACE), False
        due = time.monotonic()
        while not session.is_over:
            state = "paused" if paused else f"{pace:g}/s"
            fits = self._show(f"{session.status()}  {state}  space + - q")
            wait = 1 if paused or not fits else max(due - time.monotonic(), 0)
            key = self.terminal.read_key(wait)
            if key in (ord("q"), ord("S")):
                return
            paused ^= key == ord(" ")
            pace *= 2 if key == ord("+") else 0.5 if key == ord("-") else 1
            pace = min(max(pace, _SLOWEST), _FASTEST)
            now = time.monotonic()
            due = max(due, now - _REDRAW_INTERVAL)
            while fits and not paused and due <= now and not session.is_over:
                session.press(random_key())
                self.keep()
                due += 1 / pace
                if time.monotonic() > now + _REDRAW_INTERVAL:
                    break

    def _asked_to_save(self) -> bool:
        return _ASKED_TO_SAVE in self.session.game.observation["tty_chars"][0].tobytes()

    def _show(self, status: str) -> bool:
        """Returns whether the game fits."""
        rows, columns = self.terminal.size
        if not too_small(rows, columns):
            self.terminal.show(self.session.screen(), status)
            return True
        lines = ("Terminal too small:", f"{columns}x{rows}, not {COLUMNS}x{ROWS}.", "Enlarge it.")
        chars = np.array([list(line.ljust(COLUMNS).encode()) for line in lines], np.uint8)
        self.terminal.show(Screen(chars, np.full(chars.shape, GRAY), None))
        return False
