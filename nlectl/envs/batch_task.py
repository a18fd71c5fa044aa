"""The base of a task whose reward and end are written with numpy, for all games at once."""

import weakref
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nlectl.batch.game_batch import GameBatch
from nlectl.core import hooks
from nlectl.core.arguments import Arguments
from nlectl.core.env_core import Observation
from nlectl.core.status import StepStatus
from nlectl.core.task import Step, Task, Verdict
from nlectl.envs.nethack import NetHack
from nlectl.envs.task_keys import NO_ACTION, check_task_keys, observe_many, of_the_game
from nlectl.errors import SettingsError
from nlectl.pickling import pickled_from
from nlectl.tasks import BATCH_BASE, Goal

Memory = dict[str, NDArray[Any]]


@pickled_from("nlectl.envs")
class BatchTask(NetHack):
    """As `CustomTask`, but each array has a row for each game, and a plain environment has one.

    What a method returns or notes for a game that took no step is dropped.
    """

    task_spec = BATCH_BASE
    #: What the methods see, whatever the agent does.
    task_keys: tuple[str, ...] = ("glyphs", "blstats", "message")

    @property
    def memory(self) -> dict[str, Any]:
        """Arrays with a row for each game. A reset zeroes its row, and a snapshot holds that."""
        return cast(_BatchHooks, self.nlectl_core.task).memory

    def begin_episode(self, observation: Observation) -> None:
        """Fill in `memory`. Here, that and the observation hold only the games that begin."""

    def reward(self, before: Observation, after: Observation) -> ArrayLike:
        """What a step pays, beside the penalty. By default, 1 for success."""
        fails = np.asarray(self.is_failure(after), bool)
        return np.where(fails, False, np.asarray(self.is_success(after), bool))

    def is_success(self, observation: Observation) -> ArrayLike:
        """Whether each episode ends here, as TASK_SUCCESSFUL."""
        return np.zeros(len(self.nlectl_core.batch.games), bool)

    def is_failure(self, observation: Observation) -> ArrayLike:
        """Whether each episode ends here, as a death would end it. This overrules success."""
        return np.zeros(len(self.nlectl_core.batch.games), bool)

    def _make_task(self, arguments: Arguments) -> Task:
        return _BatchHooks(self.task_spec.goal, self)


class _BatchHooks(Task):
    """Calls the methods of the first game's `BatchTask`, for all games."""

    has_hooks = True

    def __init__(self, goal: Goal, env: BatchTask) -> None:
        super().__init__(goal)
        #: Held weakly, so that an environment's games are freed as soon as it is.
        self._env: BatchTask = weakref.proxy(env)
        self._seen = check_task_keys(env.task_keys)
        self.keys, self.reads_messages = of_the_game(self._seen), "messages" in self._seen
        self._endings = [
            (name, verdict)
            for name, verdict in (("is_success", Verdict.SUCCEEDED), ("is_failure", Verdict.FAILED))
            if getattr(type(env), name) is not getattr(BatchTask, name)
        ]
        self._has_reward = type(env).reward is not BatchTask.reward
        #: The task's own dict, and the arrays that were in it when it was last checked.
        self.memory: dict[str, Any] = {}
        self._arrays: Memory = {}

    @property
    def _count(self) -> int:
        return len(self._env.nlectl_core.batch.games)

    def begin(self, rows: Sequence[int], batch: GameBatch) -> None:
        first = observe_many(self._seen, batch, np.full(len(rows), NO_ACTION), list(rows))
        self.memory = {}
        try:
            hooks.call(begin := self._env.begin_episode, first)
            self._set_rows(list(rows), _as_arrays(begin, self.memory, len(rows), {}), begin)
        finally:
            self.memory = dict(self._arrays)

    def prepare(self, step: Step) -> None:
        self._before = observe_many(self._seen, step.batch, np.full(self._count, NO_ACTION))

    def judge(self, step: Step) -> None:
        """`reward` comes first, since the others may read what that notes in `memory`."""
        env, self._earned = self._env, np.zeros(())
        if not step.rows:
            return
        after = observe_many(
            self._seen, step.batch, np.where(step.stepped, step.actions, NO_ACTION)
        )
        self._check_memory(env.reward)
        idle = np.flatnonzero(~step.stepped) if len(step.rows) < len(step.stepped) else None
        kept = {} if idle is None else deepcopy({k: a[idle] for k, a in self._arrays.items()})
        if self._has_reward:
            self._earned = hooks.numbers(env.reward, step.stepped, self._before, after)
            self._check_memory(env.reward)
        for name, verdict in self._endings:
            ends = hooks.numbers(method := getattr(env, name), step.stepped, after)
            step.verdicts[ends.astype(bool, copy=False)] = verdict
            self._check_memory(method)
        if idle is not None:
            self._set_rows(idle, kept, env.reward)

    def pay(self, step: Step) -> None:
        if self._has_reward:
            step.rewards += self._earned
        else:  # the default would call the other two methods a second time
            step.rewards += step.stepped & (step.statuses == StepStatus.TASK_SUCCESSFUL)

    def _check_memory(self, hook: hooks.Hook) -> None:
        if self.memory or self._arrays:
            try:
                self._arrays = _as_arrays(hook, self.memory, self._count, self._arrays)
            finally:
                self.memory.clear()
                self.memory.update(self._arrays)

    def _set_rows(self, rows: Any, values: Memory, hook: hooks.Hook) -> None:
        """An array that is not among the `values` gets zeros."""
        if name := self._misfit(values):
            if len(rows) < self._count:
                raise hooks.failure(hook, f"gives memory[{name!r}] another shape than it had")
            self._arrays = {}  # so that a reset of all games always works
        arrays = self._arrays
        for name in arrays.keys() - values.keys():
            arrays[name][rows] = np.zeros((), arrays[name].dtype)
        for name, value in values.items():
            held = arrays[name] if name in arrays else np.zeros(self._count, value.dtype)
            shape, kind = held.shape[1:] or value.shape[1:], np.result_type(held, value)
            if (held.shape[1:], held.dtype) != (shape, kind):
                held = _spread(held, shape).astype(kind, order="C")
            held[rows] = _spread(value, shape)
            arrays[name] = held
        self.memory.clear()
        self.memory.update(arrays)

    def _misfit(self, values: Memory) -> str | None:
        """One number for each game fits any shape."""
        for name in values.keys() & self._arrays.keys():
            if len({values[name].shape[1:], self._arrays[name].shape[1:]} - {()}) > 1:
                return name
        return None

    def get_state(self, row: int) -> Any:
        self._check_memory(self._env.reward)
        return deepcopy({name: array[row : row + 1] for name, array in self._arrays.items()})

    def check_state(self, row: int, state: Any) -> None:
        if self._count > 1 and (name := self._misfit(state)):
            raise SettingsError(f"the snapshot's memory[{name!r}] has another shape")

    def set_state(self, row: int, state: Any) -> None:
        self._set_rows([row], deepcopy(state), self._env.reward)


def _spread(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """With rows of this shape."""
    if array.shape[1:] == shape:
        return array
    return np.broadcast_to(array.reshape(-1, *[1] * len(shape)), (len(array), *shape))


def _as_arrays(hook: hooks.Hook, memory: Mapping[str, Any], count: int, known: Memory) -> Memory:
    """Each is an array of its own, with `count` rows. One number stands for every game's."""
    arrays = {}
    for name, value in memory.items():
        if value is not known.get(name):
            try:
                array = np.array(value)
            except ValueError:
                array = np.zeros(0)
            is_number = not array.ndim and array.dtype.kind != "O"
            if not is_number and array.shape[:1] != (count,):
                problem = f"set memory[{name!r}] to {value!r:.60}, not to an array of {count} rows"
                raise hooks.failure(hook, problem)
            arrays[name] = np.full(count, array) if is_number else array
        else:
            arrays[name] = known[name]
    return arrays
