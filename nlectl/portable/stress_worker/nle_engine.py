"""The worker's `Engine` for the nle that is installed in its interpreter."""

from __future__ import annotations

import _ctypes
import base64
import ctypes
import inspect
import re
import signal
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Callable, Sequence

import nle
from nle import nethack

from nlectl.errors import NlectlError, SettingsError
from nlectl.portable.navigation.teleport import MENU_PAGE, MENU_TITLE
from nlectl.portable.stress_worker import crash_handler, nle_arguments, nle_data
from nlectl.portable.stress_worker.engine import COMPARED_KEYS, SCREEN_KEYS, Crashed, Engine
from nlectl.portable.stress_worker.journal import ABANDONED, KEY_COUNT, Journal
from nlectl.portable.stress_worker.panic_log import PanicLog

_HANG_SECONDS = 2.0  # of CPU time, for each _KEYS_PER_TIMER keys
_KEYS_PER_TIMER = 128


class NoWizardMode(NlectlError):
    """nle has started an ordinary game where one in wizard mode was asked for."""


class NleEngine(Engine):
    version = str(getattr(nle, "__version__", "unknown"))
    library_path = str(nethack.nethack.DLPATH)
    reads_menus_on_screen = True

    def __init__(
        self,
        journal: Journal,
        settings: dict[str, Any],
        hang_factor: float,
        observed: Sequence[str],
    ) -> None:
        super().__init__(journal)
        wanted_keys = {*COMPARED_KEYS, *observed, "misc"}
        keys = [key for key in nethack.OBSERVATION_DESC if key in wanted_keys]
        with_screen = wanted_keys.issuperset(SCREEN_KEYS)
        wanted = nle_arguments.game_arguments(settings, nethack.NETHACKOPTIONS)
        arguments = _supported_arguments(nethack.Nethack, wanted)
        self._resources = ExitStack()
        if settings.get("data_files"):
            arguments["hackdir"] = self._make_hackdir(settings["data_files"])
        self._game = nethack.Nethack(keys, **arguments)
        self._resources.callback(self._game.close)
        wizkit = {"wizkit_items": settings.get("wizkit")}
        wanted = {"options": wizkit, **wizkit} if settings.get("wizkit") else {}
        self._keys, self._reset_arguments = keys, _supported_arguments(self._game.reset, wanted)
        self._strict, self._wizard = settings.get("strict"), settings["wizard"]
        self._seconds = _HANG_SECONDS * hang_factor
        self._done = False
        self.observation = {}
        self._panic_log = PanicLog(self._game._vardir)  # noqa: SLF001
        crash_handler.set_game(
            self._game.dlpath,
            self._panic_log,
            lambda: self.screen() if with_screen and self.observation else None,
        )

    @classmethod
    def prepare_process(cls, send_reply: Callable[[Any], None]) -> None:
        crash_handler.install(send_reply, cls.library_path)

    def _make_hackdir(self, encoded_files: dict[str, str]) -> str:
        folder = self._resources.enter_context(tempfile.TemporaryDirectory())
        files = {name: base64.b64decode(text) for name, text in encoded_files.items()}
        try:
            nle_data.make_hackdir(Path(nethack.nethack.HACKDIR), Path(folder), files)
        except ValueError as error:
            raise SettingsError(
                f"nle {self.version} cannot load this game's files: {error}"
            ) from error
        return folder

    @property
    def done(self) -> bool:
        return self._done

    def _restart_timer(self) -> None:
        signal.setitimer(signal.ITIMER_PROF, self._seconds, crash_handler.SAMPLE_SECONDS)

    def _reset(self, seed: Any) -> None:
        self._restart_timer()
        self._game.set_initial_seeds(*nle_arguments.seed_arguments(seed))
        try:
            arrays = self._game.reset(**self._reset_arguments)
        except RuntimeError as error:  # nle's way to say that the game is over already
            self._check_panic_log()
            raise Crashed("panic", str(error)) from error
        self._done = self._counters[ABANDONED] = False
        if not self.observation:  # nle rewrites the same arrays from here on
            self.observation = dict(zip(self._keys, arrays))
            self.misc = memoryview(self.observation["misc"])
            self.blstats = memoryview(self.observation["blstats"])
            if self._wizard and _denies_wizard_mode(self._game.dlpath):
                raise NoWizardMode("nle denies wizard mode")
        self._check_panic_log()

    def _step(self, key: int) -> None:
        if not self.journal.counters[KEY_COUNT] % _KEYS_PER_TIMER:
            self._restart_timer()
        self._done = self._game.step(key)[1]
        self._check_panic_log()

    def _check_panic_log(self) -> None:
        """Outside wizard mode, a panic only ends the game."""
        for kind, text in self._panic_log.take():
            if kind == "panic" or self._strict:
                self._counters[ABANDONED] = True
                raise Crashed(kind, text)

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
        self._resources.close()


def _denies_wizard_mode(loaded_library: str) -> bool:
    """Ask the function that decided it. No observation tells, and a fork may change any command."""
    library = ctypes.CDLL(loaded_library)
    try:
        authorize = getattr(library, "authorize_wizard_mode", None)
        return authorize is not None and not authorize() & 0xFF  # it returns a char
    finally:
        # nle resets a game by unloading its library, so nothing else may hold it open.
        _ctypes.dlclose(library._handle)  # noqa: SLF001


def _supported_arguments(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that this version of nle takes."""
    known = inspect.signature(function).parameters
    return {name: value for name, value in arguments.items() if name in known}
