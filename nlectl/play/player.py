"""The loops that draw the game and send it keys, from the keyboard or from a random agent."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nlectl.play.keys import to_game_key
from nlectl.play.playable import Playable, PlayableTask
from nlectl.screen.cells import GRAY, Screen
from nlectl.screen.terminal import Terminal

ROWS, COLUMNS = 24, 80

# nle's NetHack answers its save command with this, and saves nothing.
_ASKED_TO_SAVE = b"only one way to save yourself"
_RANDOM_RATE = 20  # keys in a second
_SLOWEST, _FASTEST = 0.5, 1 << 20
_REDRAW_INTERVAL = 1 / 60


def too_small(rows: int, columns: int) -> str | None:
    if rows >= ROWS and columns >= COLUMNS:
        return None
    return f"the terminal is too small: it is {columns}x{rows}, and NetHack needs {COLUMNS}x{ROWS}"


@dataclass(frozen=True)
class Player:
    playable: Playable
    terminal: Terminal
    #: Called after each key that belongs in the saved game.
    after_key: Callable[[], None]

    def play_by_hand(self) -> None:
        playable = self.playable
        while not playable.is_over:
            fits = self.terminal.has_typed or self._show(playable.status())
            typed = self.terminal.read_key()
            key = None if typed is None else to_game_key(typed, playable.game)
            if key is None or not fits or too_small(*self.terminal.size):
                continue
            if key == ord("S") and isinstance(playable, PlayableTask) and not playable.takes(key):
                return
            was_asked = self._asked_to_save()
            playable.press(key)
            if self._asked_to_save() and (key == ord("S") or not was_asked):
                return
            self.after_key()

    def play_at_random(self, random_key: Callable[[], int]) -> None:
        playable, rate, paused = self.playable, float(_RANDOM_RATE), False
        due = time.monotonic()
        while not playable.is_over:
            state = "paused" if paused else f"{rate:g}/s"
            fits = self._show(f"{playable.status()}  {state}  space + - q")
            wait = 1 if paused or not fits else max(due - time.monotonic(), 0)
            key = self.terminal.read_key(wait)
            if key in (ord("q"), ord("S")):
                return
            paused ^= key == ord(" ")
            rate *= 2 if key == ord("+") else 0.5 if key == ord("-") else 1
            rate = min(max(rate, _SLOWEST), _FASTEST)
            now = time.monotonic()
            due = max(due, now - _REDRAW_INTERVAL)
            while fits and not paused and due <= now and not playable.is_over:
                playable.press(random_key())
                self.after_key()
                due += 1 / rate
                if time.monotonic() > now + _REDRAW_INTERVAL:
                    break

    def _asked_to_save(self) -> bool:
        return _ASKED_TO_SAVE in self.playable.game.observation["tty_chars"][0].tobytes()

    def _show(self, status: str) -> bool:
        """Returns whether the game fits."""
        rows, columns = self.terminal.size
        if not too_small(rows, columns):
            self.terminal.show(self.playable.screen(), status)
            return True
        lines = ("Terminal too small:", f"{columns}x{rows}, not {COLUMNS}x{ROWS}.", "Enlarge it.")
        chars = np.array([list(line.ljust(COLUMNS).encode()) for line in lines], np.uint8)
        self.terminal.show(Screen(chars, np.full(chars.shape, GRAY), None))
        return False
