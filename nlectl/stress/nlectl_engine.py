"""The stress worker's `Engine` for nlectl's own games. The worker imports it by name."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from nlectl.diagnostics.backtrace import symbolize
from nlectl.diagnostics.undefined import is_checked, undefined_behaviour
from nlectl.engine.controls import GameControls
from nlectl.engine.game import Game
from nlectl.engine.reproducer import seeds_from_json, settings_from_json
from nlectl.errors import GameCrashed
from nlectl.portable.stress_worker.engine import COMPARED_KEYS, Crashed, Engine
from nlectl.portable.stress_worker.journal import Journal


class NlectlEngine(Engine):
    def __init__(
        self,
        journal: Journal,
        settings: dict[str, Any],
        hang_factor: float,
        observed: Sequence[str],
    ) -> None:
        super().__init__(journal)
        parsed = settings_from_json(settings)
        budget = min(max(1, round(parsed.hang_budget * hang_factor)), 1 << 62)
        self._settings = dataclasses.replace(parsed, hang_budget=budget)
        self._keys = (*COMPARED_KEYS, *observed)
        self._spare: Game | None = None
        self._use(Game.from_settings(self._settings, self._keys))

    def _use(self, game: Game) -> None:
        self._game, self._controls = game, GameControls(game)
        self.observation = game.observation
        self.misc, self.blstats = self._controls.misc, self._controls.blstats

    @property
    def done(self) -> bool:
        return self._game.done

    def _reset(self, seed: Any) -> None:
        if self.measures_reset:
            self._game.mark_stack()
        try:
            self._game.reset(seeds_from_json(seed))
        except GameCrashed as crash:
            raise _with_backtrace(crash) from crash
        if not self.measures_reset:
            self._game.mark_stack()

    def _step(self, key: int) -> None:
        try:
            self._game.step(key)
        except GameCrashed as crash:
            raise _with_backtrace(crash) from crash

    def reseed(self, seed: Any) -> None:
        self._game.reseed(seeds_from_json(seed))

    def read_menu(self) -> list[str]:
        return self._controls.read_menu()

    def close(self) -> None:
        self._game.close()

    def stack_peak(self) -> int:
        return self._game.stack_peak

    def undefined_behaviour(self) -> list[dict[str, Any]]:
        return [
            Crashed("undefined", report.what, [[dataclasses.astuple(report.frame)]]).to_json()
            for report in (undefined_behaviour(self._game) if is_checked() else ())
        ]

    def relocate(self) -> None:
        other = self._spare or Game.from_settings(self._settings, self._keys)
        self._spare = self._game
        self._use(other)


def _with_backtrace(crash: GameCrashed) -> Crashed:
    frames = [(frame.function, frame.file, frame.line) for frame in symbolize(crash.addresses)]
    return Crashed(crash.kind, crash.detail, [frames])
