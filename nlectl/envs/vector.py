"""The native vector environment: one call into the library steps every game."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nlectl.engine.history import Seeds
from nlectl.engine.settings import check_number
from nlectl.envs import rendering, tasks
from nlectl.envs.arguments import bind, check_choice, check_seed
from nlectl.envs.custom import CustomTask
from nlectl.envs.env import Info, NetHack, Observation
from nlectl.envs.info import ALWAYS, StepStatus
from nlectl.envs.setup import Setup
from nlectl.envs.state import EnvSnapshot, check_snapshot
from nlectl.errors import GameCrashed, SettingsError, StateError
from nlectl.machine import usable_cores
from nlectl.registration import STEP_LIMITS

ENV_LIMIT = 16_384
THREAD_LIMIT = 256
_ENVS_WORTH_A_THREAD = 16
# A batch leaves the caches cold, so even these look-ups would show in a step.
_NEXT_STEP, _SAME_STEP = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP
_WITH_MASKS = [(name, f"_{name}") for name in ALWAYS]

Mask = NDArray[np.bool_]
#: Chosen environments: their indices, a mask, or None for all.
Chosen = int | Iterable[int] | Mask | None


class NetHackVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """`gymnasium.make_vec` gives this. It takes the task's own arguments too."""

    def __init__(
        self,
        num_envs: int,
        task: type[NetHack] = tasks.NetHackScore,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        messages: bool = False,
        **kwargs: Any,
    ) -> None:
        if issubclass(task, CustomTask):
            raise SettingsError("a CustomTask runs in Python", 'Use vectorization_mode="sync".')
        self.num_envs = check_number("num_envs", num_envs, 1, ENV_LIMIT)
        if num_threads is None:
            num_threads = max(1, min(usable_cores(), self.num_envs // _ENVS_WORTH_A_THREAD))
        self.num_threads = check_number("num_threads", num_threads, 1, THREAD_LIMIT)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**task.metadata, "autoreset_mode": self.autoreset_mode}

        arguments = bind(task.defaults, (), kwargs)
        self._task = task.__name__
        self._gives_messages = messages
        self._setup = Setup(arguments, task.native_goal(), count=self.num_envs, messages=messages)
        outcomes = self._setup.episodes.outcomes
        self._fields = {name: outcomes[name] for name in outcomes.dtype.names or ()}
        self._everyone = np.ones(self.num_envs, bool)
        self._not_begun = set(range(self.num_envs))
        self.render_mode = arguments.render_mode
        self.savedir = self._setup.savedir
        self.actions = self._setup.actions.members
        self.action_names = self._setup.actions.names
        self.single_observation_space = self._setup.observer.space
        self.single_action_space = Discrete(len(self.actions))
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
        options = dict(options or {})
        indices = self._indices(options.pop("reset_mask", None))
        seeds = [None if seed is None else check_seed(seed) for seed in self._spread(seed)]
        if len(indices) < self.num_envs and options.get("wizkit_items") is not None:
            raise SettingsError("a new wizkit needs a reset of every environment")
        self._setup.apply_reset_options(options)
        if seeds[0] is not None:
            super().reset(seed=seeds[0])
        for index in indices:
            if (chosen := seeds[index]) is not None:
                self._setup.episodes.seed(index, chosen)
        mask = np.zeros(self.num_envs, bool)
        mask[indices] = True
        info = self._info(mask, self._reset(mask))
        return self._observe(), info

    def step(self, actions: Any) -> tuple[Observation, NDArray[Any], Mask, Mask, Info]:
        episodes, fields, everyone = self._setup.episodes, self._fields, self._everyone
        keys = self._setup.actions.batch_keys(actions, self.num_envs)
        resets_next = self.autoreset_mode is _NEXT_STEP
        if self._not_begun:
            raise StateError("the episodes have not all begun", "Reset them.")
        if not resets_next and (over := fields["terminated"] | fields["truncated"]).any():
            raise StateError(
                f"the episodes {np.flatnonzero(over).tolist()} are over",
                'Reset them with options={"reset_mask": mask}.',
            )
        handouts, observation = self._setup.handouts.take()
        crashes = self._run(keys, resets_next, handouts)
        rewards = fields["reward"].copy()
        terminated, truncated = fields["terminated"].copy(), fields["truncated"].copy()
        if self.autoreset_mode is _SAME_STEP and (ended := terminated | truncated).any():
            final: Info = {"final_info": self._info(ended, crashes), "_final_info": ended}
            observe = partial(self._setup.observer.observe_one, episodes.arrays, copy=True)
            _add_objects(final, "final_obs", ended, observe)
            info = {**self._info(everyone, self._reset(ended)), **final}
            observation = None
        else:
            info = self._info(everyone, crashes)
        return observation or self._observe(), rewards, terminated, truncated, info

    def snapshot(self, envs: Chosen = None) -> list[EnvSnapshot]:
        """One snapshot for each chosen environment. A plain one of this task can restore it too."""
        episodes = self._setup.episodes
        return [EnvSnapshot(episodes.snapshot(index), self._task) for index in self._indices(envs)]

    def restore(
        self, snapshots: EnvSnapshot | Sequence[EnvSnapshot], envs: Chosen = None
    ) -> Observation:
        """Put each chosen environment in its snapshot, or all in one. Returns the whole batch."""
        indices = self._indices(envs)
        given = list(snapshots) if isinstance(snapshots, Sequence) else [snapshots] * len(indices)
        if len(given) != len(indices):
            raise SettingsError(f"there are {len(given)} snapshots for {len(indices)} environments")
        states = [check_snapshot(snapshot, self._task).episode for snapshot in given]
        for index, state in zip(indices, states, strict=True):
            self._setup.episodes.restore(index, state)
            if state.game:
                self._not_begun.discard(index)
        return self._observe()

    def reseed(self, seed: int | Sequence[int | None] | None = None, envs: Chosen = None) -> None:
        """Reseed the chosen environments: `seed + i` for environment `i`, or one each."""
        indices = self._indices(envs)
        is_list = isinstance(seed, Iterable)
        seeds = self._spread(seed, len(indices) if is_list else self.num_envs)
        checked = [Seeds.of(each) for each in (seeds if is_list else [seeds[i] for i in indices])]
        for index, each in zip(indices, checked, strict=True):
            self._setup.episodes.reseed(index, each)

    def render(self) -> tuple[Any, ...]:
        games = self._setup.episodes.games
        return tuple(rendering.render(self.render_mode, game.observation) for game in games)

    def __getstate__(self) -> NoReturn:
        raise TypeError("a vector environment cannot be pickled or copied, but its snapshot() can")

    def close_extras(self, **kwargs: Any) -> None:
        if "_setup" in vars(self):  # Gymnasium closes even one whose construction failed
            self._setup.close()

    def _run(
        self, keys: NDArray[np.int32], resets_next: bool, handouts: Any
    ) -> dict[int, GameCrashed]:
        return self._setup.episodes.run(keys, resets_next, self.num_threads, handouts)

    def _reset(self, mask: Mask) -> dict[int, GameCrashed]:
        episodes = self._setup.episodes
        orders = np.where(mask, episodes.reset_order, episodes.skip_order).astype(np.int32)
        self._not_begun.difference_update(np.flatnonzero(mask).tolist())
        return episodes.run(orders, threads=self.num_threads)

    def _observe(self) -> Observation:
        setup = self._setup
        return setup.observer.observe_all(setup.episodes.arrays, setup.arguments.copy)

    def _info(self, mask: Mask, crashes: dict[int, GameCrashed]) -> Info:
        """Gymnasium's layout: an array for each key, and under "_key" which entries are there."""
        episodes = self._setup.episodes
        outcomes = episodes.outcomes
        info: Info = {}
        shown: Any = self._fields
        if mask is not self._everyone:
            shown = np.where(mask, outcomes, np.zeros_like(outcomes))
        for name, mask_name in _WITH_MASKS:
            info[name], info[mask_name] = shown[name].copy(), mask.copy()
        if _has_any(shown["began"]):
            began = shown["began"].copy()
            info["seed"], info["_seed"] = outcomes["seed"].astype(np.int64) * began, began
        if _has_any(info["end_status"]):
            died = info["end_status"] == StepStatus.DEATH.value
            _add_objects(info, "death", died, lambda index: episodes.games[index].death)
        if self._gives_messages:
            sizes = outcomes["messages_size"].tolist()
            _add_objects(info, "messages", mask, lambda i: episodes.messages(i, sizes[i]))
        if crashes:
            crashed = np.isin(np.arange(self.num_envs), list(crashes))
            _add_objects(info, "reproducer", crashed, lambda i: self._setup.report(crashes[i]))
        return info

    def _indices(self, envs: Chosen) -> list[int]:
        if envs is None:
            return list(range(self.num_envs))
        chosen = np.array(list(envs) if isinstance(envs, Iterable) else [envs])
        if chosen.dtype == bool:
            if chosen.shape != (self.num_envs,):
                raise SettingsError(
                    f"a mask has one entry for each of {self.num_envs} environments"
                )
            chosen = np.flatnonzero(chosen)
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


def __getattr__(name: str) -> Callable[..., NetHackVectorEnv]:
    """Each registered id's vector entry point: `make_NetHackScore` and so on."""
    task = name.removeprefix("make_")
    if task == name or task not in STEP_LIMITS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return partial(NetHackVectorEnv, task=getattr(tasks, task))
