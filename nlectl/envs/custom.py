"""The base of a task whose reward and end are written in Python."""

import dataclasses
from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar

from nlectl.actions import TASK_ACTIONS
from nlectl.batch.rules import Goal
from nlectl.engine.observations import check_keys
from nlectl.envs.env import Info, NetHack, Observation
from nlectl.envs.info import StepStatus
from nlectl.envs.state import EnvSnapshot


class CustomTask(NetHack):
    """Override `reward` and `is_success`. Each gets the observations that `task_keys` names."""

    defaults: ClassVar[Mapping[str, Any]] = {"actions": TASK_ACTIONS}
    #: What the two methods see, whatever the agent does.
    task_keys: tuple[str, ...] = ("glyphs", "blstats", "message")
    #: The task's own notes: emptied at each reset, and part of each snapshot.
    memory: dict[str, Any]

    def reward(self, before: Observation, after: Observation) -> float:
        """What a step pays, beside the penalty. By default, 1 for success."""
        return float(self.is_success(after))

    def is_success(self, observation: Observation) -> bool:
        """Whether the episode ends here, as TASK_SUCCESSFUL."""
        return False

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("none")

    def _extra_keys(self) -> tuple[str, ...]:
        return check_keys(self.task_keys)

    def _task_view(self) -> Observation:
        return {key: self.game.observation[key].copy() for key in self.task_keys}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        self.memory = {}
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        before = self._task_view()
        observation, penalty, terminated, truncated, info = super().step(action)
        after = self._task_view()
        reward = penalty + float(self.reward(before, after))
        if not self.game.done and self.is_success(after):
            self._outcome["terminated"] = terminated = True
            self._outcome["end_status"] = info["end_status"] = StepStatus.TASK_SUCCESSFUL
        return observation, reward, terminated, truncated, info

    def snapshot(self) -> EnvSnapshot:
        return dataclasses.replace(super().snapshot(), memory=deepcopy(vars(self).get("memory")))

    def restore(self, snapshot: EnvSnapshot) -> Observation:
        observation = super().restore(snapshot)
        self.memory = deepcopy(snapshot.memory or {})
        return observation
