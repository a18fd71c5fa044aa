"""The native vector environment: one call into the library steps every game."""

import inspect
import itertools
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from typing import Any, NoReturn, cast

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nlectl.core.arguments import check_choice
from nlectl.core.env_core import Crashes, Observation
from nlectl.core.seeding import check_seed
from nlectl.core.snapshot import EnvSnapshot
from nlectl.engine.history import Seeds
from nlectl.engine.settings import check_number, read_data_files
from nlectl.envs.construction import CoreFactory
from nlectl.envs.nethack import Info, NetHack
from nlectl.errors import SettingsError
from nlectl.machine import usable_cores
from nlectl.tasks import DEFAULT_TASK, TASKS

ENV_LIMIT = 65_536
THREAD_LIMIT = 256
_ENVS_WORTH_A_THREAD = 16
# A batch leaves the caches cold, so even these look-ups would show in a step.
_NEXT_STEP, _SAME_STEP = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP
_WITH_MASKS = [(name, f"_{name}") for name in "end_status is_ascended score depth turns".split()]
#: The core does what these do, so it would pass over a subclass's own.
_NOT_CALLED = ("step", "reset", "snapshot", "restore")
_OWN_ARGUMENTS = ("num_envs", "task", "num_threads", "autoreset_mode", "messages")

Mask = NDArray[np.bool_]
#: Chosen environments: their indices, a mask, or None for all.
Chosen = int | Iterable[int] | Mask | None


class NetHackVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """`gymnasium.make_vec` gives this. `task` is an id or a class, and takes `task_arguments`."""

    def __init__(
        self,
        num_envs: int,
        task: str | type[NetHack] = DEFAULT_TASK,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        messages: bool = False,
        max_episode_steps: int | None = None,
        **task_arguments: Any,
    ) -> None:
        cls = _class_of(task)
        self.num_envs = check_number("num_envs", num_envs, 1, ENV_LIMIT)
        if num_threads is None:
            num_threads = max(1, min(usable_cores(), self.num_envs // _ENVS_WORTH_A_THREAD))
        self.num_threads = check_number("num_threads", num_threads, 1, THREAD_LIMIT)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**cls.metadata, "autoreset_mode": self.autoreset_mode}

        task_arguments = _read_once(task_arguments)
        factory = CoreFactory(
            count=self.num_envs,
            threads=self.num_threads,
            messages=messages,
            step_limit=max_episode_steps,
        )
        #: Each game as the task's own class, to ask it things. Only the vector steps and resets.
        self.members = tuple(cls.member_of(factory, task_arguments) for _ in range(self.num_envs))
        self.nlectl_core, first = factory.core, self.members[0]
        if isinstance(task, str):
            self.nlectl_core.batch.task_id = task
        self._gives_messages = messages
        outcomes = self.nlectl_core.batch.outcomes
        self._fields = {name: outcomes[name] for name in outcomes.dtype.names or ()}
        self._everyone = np.ones(self.num_envs, bool)
        self.render_mode, self.savedir = first.render_mode, first.savedir
        self.actions, self.action_names = first.actions, first.action_names
        self.single_observation_space = first.observation_space
        self.single_action_space = first.action_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._observation_space: Any = None

    @property
    def observation_space(self) -> Any:
        """Made on first use: its bounds take four times the memory of a batch."""
        if self._observation_space is None:
            self._observation_space = batch_space(self.single_observation_space, self.num_envs)
        return self._observation_space

    @observation_space.setter
    def observation_space(self, space: Any) -> None:
        self._observation_space = space

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Observation, Info]:
        """Environment `i` gets `seed + i`. `options["reset_mask"]` resets chosen ones only."""
        with self.nlectl_core.lock:
            core, options = self.nlectl_core, dict(options or {})
            indices = self._masked(options.pop("reset_mask", None))
            seeds = [None if seed is None else check_seed(seed) for seed in self._spread(seed)]
            wizkit = core.check_reset_options(options)
            if seeds[0] is not None:
                super().reset(seed=seeds[0])
            for index in indices:
                if (chosen := seeds[index]) is not None:
                    core.seed(index, chosen)
                    if core.task.has_hooks:  # which may use their environment's np_random
                        gymnasium.Env.reset(self.members[index], seed=chosen)
            mask = np.zeros(self.num_envs, bool)
            mask[indices] = True
            info = self._info(mask, core.reset(indices, wizkit))
            return core.observe(), info

    def step(self, actions: Any) -> tuple[Observation, NDArray[Any], Mask, Mask, Info]:
        with self.nlectl_core.lock:
            core, fields, mode = self.nlectl_core, self._fields, self.autoreset_mode
            indices = core.actions.indices(actions, self.num_envs)
            observation, crashes = core.step(indices, mode is _NEXT_STEP)
            rewards = fields["reward"].copy()
            terminated, truncated = fields["terminated"].copy(), fields["truncated"].copy()
            if mode is not _SAME_STEP or not _has_any(ended := terminated | truncated):
                info = self._info(self._everyone, crashes)
                return observation, rewards, terminated, truncated, info
            final: Info = {"final_info": self._info(ended, crashes), "_final_info": ended}
            observe = partial(core.observer.observe_one, core.batch.arrays, copy=True)
            _add_objects(final, "final_obs", ended, observe)
            info = self._info(self._everyone, core.reset(np.flatnonzero(ended).tolist()))
            return core.observe(), rewards, terminated, truncated, {**info, **final}

    def snapshot(self, envs: Chosen = None) -> list[EnvSnapshot]:
        """One snapshot for each chosen environment. A plain one of this task can restore it too."""
        return [self.nlectl_core.snapshot(index) for index in self._indices(envs)]

    def restore(
        self, snapshots: EnvSnapshot | Sequence[EnvSnapshot], envs: Chosen = None
    ) -> Observation:
        """Put each chosen environment in its snapshot, or all in one. Returns the whole batch."""
        indices, core = self._indices(envs), self.nlectl_core
        given = list(snapshots) if isinstance(snapshots, Sequence) else [snapshots] * len(indices)
        if len(given) != len(indices):
            raise SettingsError(f"there are {len(given)} snapshots for {len(indices)} environments")
        with core.lock:
            core.restore(dict(zip(indices, given, strict=True)), type(self.members[0]).__name__)
            return core.observe()

    def update(self, des_file: Any, envs: Chosen = None) -> None:
        """With custom levels: from their next reset, the chosen play this, or a list's one each."""
        self.nlectl_core.use_level(des_file, self._indices(envs))

    def reseed(self, seed: int | Sequence[int | None] | None = None, envs: Chosen = None) -> None:
        """Reseed the chosen environments: `seed + i` for environment `i`, or one each."""
        indices = self._indices(envs)
        is_list = isinstance(seed, Iterable)
        seeds = self._spread(seed, len(indices) if is_list else self.num_envs)
        chosen = seeds if is_list else [seeds[index] for index in indices]
        checked = [None if each is None else Seeds.of(each) for each in chosen]
        for index, each in zip(indices, checked, strict=True):
            self.nlectl_core.reseed(index, each)

    def render(self) -> tuple[Any, ...]:
        return tuple(member.render() for member in self.members)

    def __getstate__(self) -> NoReturn:
        raise TypeError("a vector environment cannot be pickled or copied, but its snapshot() can")

    def close_extras(self, **kwargs: Any) -> None:
        if "nlectl_core" in vars(self):  # Gymnasium closes even one whose construction failed
            self.nlectl_core.close()
            for member in self.members:
                member.close()

    def _info(self, mask: Mask, crashes: Crashes) -> Info:
        """Gymnasium's layout: an array for each key, and under "_key" which entries are there."""
        batch = self.nlectl_core.batch
        outcomes = batch.outcomes
        info: Info = {}
        shown: Any = self._fields
        if mask is not self._everyone:
            shown = np.where(mask, outcomes, np.zeros_like(outcomes))
        for name, mask_name in _WITH_MASKS:
            info[name], info[mask_name] = shown[name].copy(), mask.copy()
        for name, values in self.nlectl_core.labels.items():
            info[name], info[f"_{name}"] = values * mask, mask.copy()
        if _has_any(shown["began"]):
            began = shown["began"].copy()
            info["seed"], info["_seed"] = outcomes["seed"].astype(np.int64) * began, began
        if _has_any(shown["terminated"]):
            deaths = {i: batch.games[i].death for i in shown["terminated"].nonzero()[0].tolist()}
            _add_sparse(info, "death", {i: how for i, how in deaths.items() if how is not None})
        if self._gives_messages:
            sizes = outcomes["messages_size"].tolist()
            _add_objects(info, "messages", mask, lambda index: batch.messages(index, sizes[index]))
        if crashes:
            _add_sparse(info, "reproducer", crashes)
        return info

    def _masked(self, mask: Any) -> list[int]:
        if mask is None:
            return list(range(self.num_envs))
        if not self._is_mask(mask := np.asarray(mask)):
            raise SettingsError(f"a mask is {self.num_envs} booleans, one for each environment")
        indices: list[int] = np.flatnonzero(mask).tolist()
        return indices

    def _is_mask(self, array: NDArray[Any]) -> bool:
        is_binary = array.dtype.kind in "biuf" and ((array == 0) | (array == 1)).all()
        return array.shape == (self.num_envs,) and bool(is_binary)

    def _indices(self, envs: Chosen) -> list[int]:
        if envs is None:
            return self._masked(None)
        is_scalar = not isinstance(envs, Iterable) or getattr(envs, "ndim", 1) == 0
        chosen = np.array([envs] if is_scalar else list(cast(Iterable[Any], envs)))
        if chosen.dtype == bool:
            return self._masked(chosen)
        if not is_scalar and not isinstance(envs, range | Set) and self._is_mask(chosen):
            raise SettingsError(
                f"envs={chosen.tolist()!r:.60} could be indices or a mask",
                "Give a mask as booleans, or these indices as a set.",
            )
        return [check_number("an environment", i, 0, self.num_envs - 1) for i in chosen.tolist()]

    def _spread(self, seed: Any, count: int | None = None) -> list[Any]:
        count = self.num_envs if count is None else count
        if not isinstance(seed, Iterable):
            first = None if seed is None else check_seed(seed)
            return [None if first is None else first + index for index in range(count)]
        seeds = list(seed)
        if len(seeds) != count:
            raise SettingsError(f"there are {len(seeds)} seeds for {count} environments")
        return seeds


def _has_any(array: NDArray[Any]) -> bool:
    """Much quicker than `any`."""
    return bool(array.nonzero()[0].size)


def _add_objects(info: Info, name: str, mask: Mask, value: Callable[[int], Any]) -> None:
    if _has_any(mask):
        info[name], info[f"_{name}"] = np.full(len(mask), None, object), mask.copy()
        for index in np.flatnonzero(mask).tolist():
            info[name][index] = value(index)


def _add_sparse(info: Info, name: str, values: dict[int, Any]) -> None:
    mask = np.zeros(len(info["score"]), bool)
    mask[list(values)] = True
    _add_objects(info, name, mask, values.__getitem__)


def _read_once(arguments: dict[str, Any]) -> dict[str, Any]:
    """Every member gets these, so an iterator is not used up, nor a file read, by each in turn."""
    for name in ("observation_keys", "actions", "options", "wizkit", "reward_keys"):
        if isinstance(arguments.get(name), Iterator):
            arguments[name] = tuple(itertools.islice(arguments[name], 100_000))  # past any limit
    if isinstance(arguments.get("data_files"), Mapping):
        arguments["data_files"] = dict(read_data_files(arguments["data_files"]))
    return arguments


def make_vec(task: str, /, num_envs: int, **arguments: Any) -> NetHackVectorEnv:
    """A task's vector entry point."""
    _class_of(task)  # so that its own argument `task` is refused by name
    return NetHackVectorEnv(num_envs, task, **arguments)


def _class_of(task: str | type[NetHack]) -> type[NetHack]:
    found = (
        TASKS[check_choice("task", task, list(TASKS))].entry_point
        if isinstance(task, str)
        else task
    )
    cls = pkgutil.resolve_name(found) if isinstance(found, str) else found
    check_task_class(cls)
    for base in cls.__mro__[: cls.__mro__.index(NetHack)]:
        if not base.__module__.startswith("nlectl.") and (names := vars(base).keys() & _NOT_CALLED):
            raise SettingsError(
                f"{base.__name__} overrides {' and '.join(sorted(names))}, which the native "
                "vector environment would not call",
                'Use vectorization_mode="sync" or "async".',
            )
    if names := inspect.signature(cls).parameters.keys() & _OWN_ARGUMENTS:
        raise SettingsError(
            f"{cls.__name__} takes {' and '.join(sorted(names))}, as the vector environment does",
            'Rename that argument, or use vectorization_mode="sync".',
        )
    return cast(type[NetHack], cls)


def check_task_class(cls: Any) -> None:
    if not (isinstance(cls, type) and issubclass(cls, NetHack)):
        raise SettingsError(f"a task is a subclass of one such as CustomTask, not {cls!r:.60}")
