"""The task of every custom level: each game has its own level, and its own rewards."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nlectl.batch.game_batch import GameBatch
from nlectl.batch.watches import SlotWatches
from nlectl.core import hooks
from nlectl.core.task import Step, Verdict
from nlectl.levels.choice import LevelChoice
from nlectl.levels.game_manager import GameManager
from nlectl.levels.game_view import REWARD_KEYS, Frame, frame_of
from nlectl.levels.rewards import AbstractRewardManager
from nlectl.tasks import Goal


@dataclasses.dataclass
class LevelGame:
    #: Gives what reward functions get as `env`. It is weak, so that the games are freed with that.
    env: Callable[[], Any]
    rewards: GameManager
    reward_win: float = 0.0
    reward_lose: float = 0.0


class LevelTask(LevelChoice):
    """It has hooks only while some game's manager holds code of the user's."""

    reads_messages = reads_place = reads_events = judges_each_key = True

    def __init__(self, goal: Goal, reward_keys: tuple[str, ...]) -> None:
        super().__init__(goal)
        self.reward_keys, self.optional_keys = reward_keys, (*REWARD_KEYS, *reward_keys, "misc")
        self.games: list[LevelGame] = []
        self._in_python: dict[int, AbstractRewardManager] = {}

    def add_rewards(self, env: Callable[[], Any], slot: SlotWatches) -> None:
        """For the next game. Its manager is None at first."""
        rewards = GameManager(slot, partial(self._note_change, len(self.games)))
        self.games.append(LevelGame(env, rewards))

    def _note_change(self, row: int, runs_in_python: bool) -> None:
        self._in_python.pop(row, None)
        if runs_in_python and (manager := self.games[row].rewards.manager) is not None:
            self._in_python[row] = manager
        self.has_hooks = bool(self._in_python)

    def goal(self, row: int) -> Goal:
        """With a manager, the stairs pay nothing of themselves."""
        game = self.games[row]
        has_manager = game.rewards.manager is not None
        win, lose = (0, 0) if has_manager else (game.reward_win, game.reward_lose)
        return dataclasses.replace(super().goal(row), success_reward=win, failure_reward=lose)

    def begin(self, rows: Sequence[int], batch: GameBatch) -> None:
        for row in filter(self._in_python.__contains__, rows):
            hooks.call(self._in_python[row].reset)

    def prepare(self, step: Step) -> None:
        self._before: dict[int, Frame | None] = {}
        for row in filter(self._in_python.__contains__, step.rows):
            self._before[row] = None
            if self._in_python[row].reads_observations():
                frame = frame_of(step.games[row], self.reward_keys)
                self._before[row] = Frame({key: array.copy() for key, array in frame.items()})

    def judge(self, step: Step) -> None:
        """The stairs are a success only once the manager's required events have happened."""
        if not step.continues:
            self._earned: dict[int, float] = {}
        for row in filter(self._before.__contains__, step.rows):
            if (manager := self._in_python.get(row)) is None or step.batch.is_void(row):
                continue
            env, before, action = self.games[row].env(), self._before[row], step.actions.item(row)
            after = None if before is None else frame_of(step.games[row], self.reward_keys)
            is_complete = hooks.truth(manager.check_episode_end_call, env, before, action, after)
            if reward := hooks.number(manager.collect_reward):
                self._earned[row] = self._earned.get(row, 0) + reward
            if hooks.truth(manager.has_failed):
                step.verdicts[row] = Verdict.FAILED
            elif is_complete:
                step.verdicts[row] = Verdict.SUCCEEDED
            elif step.verdicts.item(row) and not hooks.truth(manager.requirements_met):
                step.verdicts[row] = Verdict.UNDECIDED

    def pay(self, step: Step) -> None:
        for row, reward in self._earned.items():
            step.rewards[row] += reward

    def get_state(self, row: int) -> Any:
        return {"reward_manager": self.games[row].rewards.get_state(), **super().get_state(row)}

    def check_state(self, row: int, state: Any) -> None:
        self.games[row].rewards.check_state(state["reward_manager"])

    def set_state(self, row: int, state: Any) -> None:
        self.games[row].rewards.set_state(state["reward_manager"])
        super().set_state(row, state)
