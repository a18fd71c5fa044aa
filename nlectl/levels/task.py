"""The task of every custom level: each game has its own level, and its own rewards."""

import dataclasses
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from nlectl.core.task import Step, Verdict
from nlectl.engine.game import Game
from nlectl.errors import SettingsError
from nlectl.levels.choice import LevelChoice
from nlectl.levels.game_view import REWARD_KEYS, Frame, frame_of
from nlectl.levels.rewards import AbstractRewardManager, check_manager
from nlectl.tasks import Goal


@dataclasses.dataclass
class LevelGame:
    #: Gives what reward functions get as `env`. It is weak, so that the games are freed with that.
    env: Callable[[], Any]
    manager: AbstractRewardManager | None = None
    reward_win: float = 0.0
    reward_lose: float = 0.0


class LevelTask(LevelChoice):
    reads_messages = reads_place = reads_events = True

    def __init__(self, goal: Goal, reward_keys: tuple[str, ...]) -> None:
        super().__init__(goal)
        self.reward_keys, self.optional_keys = reward_keys, (*REWARD_KEYS, *reward_keys, "misc")
        self.games: list[LevelGame] = []

    def set_manager(self, row: int, manager: Any) -> None:
        self.games[row].manager = _copy_of(manager)
        self.has_hooks |= manager is not None

    def goal(self, row: int) -> Goal:
        """With a manager, the stairs pay nothing of themselves."""
        game = self.games[row]
        win, lose = (game.reward_win, game.reward_lose) if game.manager is None else (0, 0)
        return dataclasses.replace(super().goal(row), success_reward=win, failure_reward=lose)

    def begin(self, row: int, game: Game) -> None:
        if (manager := self.games[row].manager) is not None:
            manager.reset()

    def prepare(self, step: Step) -> None:
        self._before: dict[int, Frame] = {}
        for row in step.rows:
            if (manager := self.games[row].manager) is not None and manager.reads_observations():
                frame = frame_of(step.games[row], self.reward_keys)
                self._before[row] = Frame({key: array.copy() for key, array in frame.items()})

    def judge(self, step: Step) -> None:
        """The stairs are a success only once the manager's required events have happened."""
        self._earned = {}
        for row in step.rows:
            game, before = self.games[row], self._before.get(row)
            if (manager := game.manager) is None:
                continue
            after = None if before is None else frame_of(step.games[row], self.reward_keys)
            action = step.actions.item(row)
            is_complete = manager.check_episode_end_call(game.env(), before, action, after)
            if reward := manager.collect_reward():
                self._earned[row] = reward
            if is_complete:
                step.verdicts[row] = Verdict.SUCCEEDED
            elif step.verdicts.item(row) and not manager.requirements_met():
                step.verdicts[row] = Verdict.UNDECIDED

    def pay(self, step: Step) -> None:
        for row, reward in self._earned.items():
            step.rewards[row] += reward

    def get_state(self, row: int) -> Any:
        return {"reward_manager": _copy_of(self.games[row].manager), **super().get_state(row)}

    def check_state(self, row: int, state: Any) -> None:
        if (state["reward_manager"] is None) != (self.games[row].manager is None):
            raise SettingsError("only one of the snapshot and the environment has a reward manager")

    def set_state(self, row: int, state: Any) -> None:
        self.set_manager(row, state["reward_manager"])
        super().set_state(row, state)


def _copy_of(manager: Any) -> AbstractRewardManager | None:
    """A manager keeps an episode's state, so no two games or snapshots may share one."""
    try:
        return None if manager is None else deepcopy(check_manager(manager))
    except TypeError as error:
        raise SettingsError(
            f"the reward manager cannot be copied: {error}",
            "Reach what must be shared from a plain function, rather than from an attribute.",
        ) from error
