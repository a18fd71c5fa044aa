"""The base of a task whose reward and end are written in Python."""

import weakref
from copy import deepcopy
from typing import Any, cast

from nlectl.core.arguments import Arguments
from nlectl.core.env_core import Observation
from nlectl.core.task import Step, Task, Verdict
from nlectl.engine.game import Game
from nlectl.engine.observations import check_keys
from nlectl.envs.nethack import NetHack
from nlectl.pickling import pickled_from
from nlectl.tasks import CUSTOM_BASE, Goal


@pickled_from("nlectl.envs")
class CustomTask(NetHack):
    """Override `reward` and `is_success`. Each gets the observations that `task_keys` names."""

    task_spec = CUSTOM_BASE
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

    def _make_task(self, arguments: Arguments) -> Task:
        return _MethodHooks(self.task_spec.goal, check_keys(self.task_keys))

    def _join_task(self, arguments: Arguments) -> None:
        cast(_MethodHooks, self.nlectl_core.task).envs.append(weakref.proxy(self))


class _MethodHooks(Task):
    """Calls the two methods of each game's own `CustomTask`."""

    has_hooks = True

    def __init__(self, goal: Goal, keys: tuple[str, ...]) -> None:
        super().__init__(goal)
        self.keys = keys
        #: Held weakly, so that an environment's games are freed as soon as it is.
        self.envs: list[CustomTask] = []

    def _observe(self, row: int, game: Game) -> Observation:
        return {key: game.observation[key].copy() for key in self.envs[row].task_keys}

    def begin(self, row: int, game: Game) -> None:
        self.envs[row].memory = {}

    def prepare(self, step: Step) -> None:
        self._before = {row: self._observe(row, step.games[row]) for row in step.rows}

    def judge(self, step: Step) -> None:
        """`reward` comes first, since `is_success` may read what that notes in `memory`."""
        self._earned = {}
        for row in step.rows:
            env, game = self.envs[row], step.games[row]
            after = self._observe(row, game)
            self._earned[row] = float(env.reward(self._before[row], after))
            if not game.done and env.is_success(after):
                step.verdicts[row] = Verdict.SUCCEEDED

    def pay(self, step: Step) -> None:
        for row, reward in self._earned.items():
            step.rewards[row] += reward

    def get_state(self, row: int) -> Any:
        return deepcopy(getattr(self.envs[row], "memory", None))

    def set_state(self, row: int, state: Any) -> None:
        self.envs[row].memory = deepcopy(state or {})
