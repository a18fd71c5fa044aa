"""The worker's `Engine` for the nle that is installed in its interpreter."""

from __future__ import annotations

import inspect
import re
import signal
from typing import Any, Callable

import nle
from nle import nethack

from nlectl.portable.navigation.teleport import MENU_PAGE, MENU_TITLE
from nlectl.portable.stress_worker import crash_handler, nle_arguments
from nlectl.portable.stress_worker.engine import COMPARED_KEYS, SCREEN_KEYS, Crashed, Engine
from nlectl.portable.stress_worker.journal import KEY_COUNT, Journal
from nlectl.portable.stress_worker.panic_log import take_panic

_HANG_SECONDS = 2.0  # of CPU time, for each _KEYS_PER_TIMER keys
_KEYS_PER_TIMER = 128
_IN_IMPOSSIBLE = 4  # an index in program_state


class NleEngine(Engine):
    version = str(getattr(nle, "__version__", "unknown"))
    library_path = str(nethack.nethack.DLPATH)
    reads_menus_on_screen = True

    def __init__(
        self, journal: Journal, settings: dict[str, Any], hang_factor: float, with_screen: bool
    ) -> None:
        super().__init__(journal)
        keys = (*COMPARED_KEYS, *(SCREEN_KEYS if with_screen else ()), "misc", "program_state")
        wanted = nle_arguments.game_arguments(settings, nethack.NETHACKOPTIONS)
        self._game = nethack.Nethack(keys, **_supported_arguments(nethack.Nethack, wanted))
        wizkit = {"wizkit_items": settings.get("wizkit")}
        wanted = {"options": wizkit, **wizkit} if settings.get("wizkit") else {}
        self._keys, self._reset_arguments = keys, _supported_arguments(self._game.reset, wanted)
        self._strict = settings.get("strict")
        self._seconds = _HANG_SECONDS * hang_factor
        self._done = False
        self.observation = {}
        crash_handler.set_game(
            self._game.dlpath, lambda: self.screen() if with_screen and self.observation else None
        )

    @classmethod
    def prepare_process(cls, send_reply: Callable[[Any], None]) -> None:
        crash_handler.install(send_reply)

    @property
    def done(self) -> bool:
        return self._done

    def _restart_timer(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, self._seconds, crash_handler.SAMPLE_SECONDS)

    def _reset(self, seed: Any) -> None:
        self._restart_timer()
        self._game.set_initial_seeds(*nle_arguments.seed_arguments(seed))
        arrays = self._game.reset(**self._reset_arguments)
        self._done = False
        if not self.observation:  # nle rewrites the same arrays from here on
            self.observation = dict(zip(self._keys, arrays))
            self.misc = memoryview(self.observation["misc"])
            self.blstats = memoryview(self.observation["blstats"])
            self._program_state = memoryview(self.observation["program_state"])

    def _step(self, key: int) -> None:
        if not self.journal.counters[KEY_COUNT] % _KEYS_PER_TIMER:
            self._restart_timer()
        self._done = self._game.step(key)[1]
        panic = take_panic() if self._done else ""
        if panic:  # outside wizard mode, a panic only ends the game
            raise Crashed("panic", panic)
        if self._strict and self._program_state[_IN_IMPOSSIBLE]:
            raise Crashed("impossible", self.message().decode("utf-8", "replace"))

    def reseed(self, seed: Any) -> None:
        self._game.set_current_seeds(*nle_arguments.seed_arguments(seed))

    def read_menu(self) -> list[str]:
        lines: list[str] = []
        while "tty_chars" in self.observation:
            rows = [
                bytes(row).decode("latin-1")[1:].rstrip() for row in self.observation["tty_chars"]
            ]
            page = re.search(r"\((\d+) of (\d+)\)", "\n".join(rows))
            if not page:
                return []
            lines += rows[:MENU_PAGE]
            if page[1] == page[2]:
                self.press(ord("^"))
                return lines[MENU_TITLE:]
            self.press(ord(">"))
        return lines

    def close(self) -> None:
        self._game.close()


def _supported_arguments(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that this version of nle takes."""
    known = inspect.signature(function).parameters
    return {name: value for name, value in arguments.items() if name in known}
