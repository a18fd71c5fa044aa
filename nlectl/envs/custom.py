"""The base of a task whose reward and end are written in Python, for one game at a time."""

import weakref
from collections.abc import Sequence
from copy import deepcopy
from typing import Any, cast

from nlectl.batch.game_batch import GameBatch
from nlectl.core import hooks
from nlectl.core.arguments import Arguments
from nlectl.core.env_core import Observation
from nlectl.core.task import Step, Task, Verdict
from nlectl.envs.nethack import NetHack
from nlectl.envs.task_keys import check_task_keys, observe_one, of_the_game
from nlectl.pickling import pickled_from
from nlectl.tasks import CUSTOM_BASE, Goal


@pickled_from("nlectl.envs")
class CustomTask(NetHack):
    """Override any of the four methods. Each gets the observations that `task_keys` names."""

    task_spec = CUSTOM_BASE
    #: What the methods see, whatever the agent does.
    task_keys: tuple[str, ...] = ("glyphs", "blstats", "message")
    #: The task's own notes: emptied at each reset, and part of each snapshot.
    memory: dict[str, Any]

    def begin_episode(self, observation: Observation) -> None:
        """Note in `memory` whatever the first observation decides."""

    def reward(self, before: Observation, after: Observation) -> float:
        """What a step pays, beside the penalty. By default, 1 for success."""
        return float(bool(self.is_success(after)) and not self.is_failure(after))

    def is_success(self, observation: Observation) -> bool:
        """Whether the episode ends here, as TASK_SUCCESSFUL."""
        return False

    def is_failure(self, observation: Observation) -> bool:
        """Whether the episode ends here, as a death would end it. This overrules success."""
        return False

    def _make_task(self, arguments: Arguments) -> Task:
        return _MethodHooks(self.task_spec.goal, check_task_keys(self.task_keys))

    def _join_task(self, arguments: Arguments) -> None:
        cast(_MethodHooks, self.nlectl_core.task).envs.append(weakref.proxy(self))


class _MethodHooks(Task):
    """Calls the methods of each game's own `CustomTask`."""

    has_hooks = reads_messages = True

    def __init__(self, goal: Goal, keys: tuple[str, ...]) -> None:
        super().__init__(goal)
        self.keys = of_the_game(keys)
        #: Held weakly, so that an environment's games are freed as soon as it is.
        self.envs: list[CustomTask] = []

    def begin(self, rows: Sequence[int], batch: GameBatch) -> None:
        for row in rows:
            env = self.envs[row]
            env.memory = {}
            hooks.call(env.begin_episode, observe_one(env.task_keys, batch, row))

    def prepare(self, step: Step) -> None:
        self._before = {
            row: observe_one(self.envs[row].task_keys, step.batch, row) for row in step.rows
        }

    def judge(self, step: Step) -> None:
        """`reward` comes first, since the others may read what that notes in `memory`."""
        self._earned = {}
        for row in step.rows:
            env = self.envs[row]
            after = observe_one(env.task_keys, step.batch, row, step.actions.item(row))
            has_reward = getattr(env.reward, "__func__", None) is not CustomTask.reward
            if has_reward:
                self._earned[row] = hooks.number(env.reward, self._before[row], after)
            if step.games[row].done:
                continue
            succeeds = hooks.truth(env.is_success, after)
            if hooks.truth(env.is_failure, after):
                step.verdicts[row] = Verdict.FAILED
            elif succeeds:
                step.verdicts[row] = Verdict.SUCCEEDED
                if not has_reward:  # the default would call both methods a second time
                    self._earned[row] = 1.0

    def pay(self, step: Step) -> None:
        for row, reward in self._earned.items():
            step.rewards[row] += reward

    def get_state(self, row: int) -> Any:
        return deepcopy(getattr(self.envs[row], "memory", None))

    def set_state(self, row: int, state: Any) -> None:
        self.envs[row].memory = deepcopy(state or {})
