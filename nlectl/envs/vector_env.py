"""The native vector environment: one call into the library steps every game."""

from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from nlectl.core.arguments import check_choice
from nlectl.core.env_core import Crashes, Observation
from nlectl.core.seeding import check_seed
from nlectl.core.snapshot import EnvSnapshot
from nlectl.engine.checks import check_number
from nlectl.engine.history import Seeds
from nlectl.envs.batch_task import BatchTask
from nlectl.envs.construction import CoreFactory
from nlectl.envs.frame_stack import FrameStack, SingleFrames
from nlectl.envs.members import class_of, read_once
from nlectl.envs.nethack import NetHack
from nlectl.envs.plain_result import Info
from nlectl.envs.selection import Chosen, Mask, check_mask, has_any, indices_of, spread_seeds
from nlectl.envs.unreceived import Guard, end_step
from nlectl.envs.vector_info import NumericInfo, VectorInfo
from nlectl.errors import SettingsError, StateError
from nlectl.machine import usable_cores
from nlectl.tasks import DEFAULT_TASK, TASKS

Result = tuple[Observation, NDArray[Any], Mask, Mask, Info]

ENV_LIMIT = 65_536
THREAD_LIMIT = 256
_ENVS_WORTH_A_THREAD = 8
# A batch leaves the caches cold, so even these look-ups would show in a step.
_NEXT_STEP, _SAME_STEP = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP


class NetHackVectorEnv(VectorEnv[Observation, Any, NDArray[Any]]):
    """`gymnasium.make_vec` gives this. `task` is an id or a class, and takes `task_arguments`."""

    _guard: Guard | None = None  # while a step has been sent

    def __init__(
        self,
        num_envs: int,
        task: str | type[NetHack] = DEFAULT_TASK,
        *,
        num_threads: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        messages: bool = False,
        max_episode_steps: int | None = None,
        frame_stack: int | None = None,
        numeric_info: bool = False,
        observation_mode: str = "same",
        disable_env_checker: bool | None = None,
        **task_arguments: Any,
    ) -> None:
        """The last two are Gymnasium's. All games have one space, and no checker is put on them."""
        cls = class_of(task)
        self.num_envs = check_number("num_envs", num_envs, 1, ENV_LIMIT)
        if num_threads is None:
            worthwhile = self.num_envs // _ENVS_WORTH_A_THREAD
            num_threads = max(1, min(usable_cores(), worthwhile, THREAD_LIMIT))
        self.num_threads = check_number("num_threads", num_threads, 1, THREAD_LIMIT)
        if not isinstance(autoreset_mode, AutoresetMode):
            check_choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {**cls.metadata, "autoreset_mode": self.autoreset_mode}
        check_choice("observation_mode", observation_mode, ["same", "different"])
        if messages and numeric_info:
            raise SettingsError("messages are text, so a numeric_info cannot hold them")

        spec = TASKS[task] if isinstance(task, str) else vars(cls).get("task_spec")
        if max_episode_steps is None and spec:
            max_episode_steps = spec.max_episode_steps
        task_arguments = read_once(task_arguments)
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
        self._info = (NumericInfo if numeric_info else VectorInfo)(self.nlectl_core, messages)
        self._fields = self._info.fields
        #: By index, the reproducer of each environment's latest crash.
        self.crashes = self._info.crashes
        self.render_mode, self.savedir = first.render_mode, first.savedir
        self.actions, self.action_names = first.actions, first.action_names
        self._frames = (
            SingleFrames(first.observation_space)
            if frame_stack is None
            else FrameStack(first.observation_space, self.num_envs, frame_stack)
        )
        self.single_observation_space = self._frames.space
        self.single_action_space = first.action_space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._observation_space: Any = None

    @property
    def action_descriptions(self) -> dict[str, str]:
        return self.members[0].action_descriptions

    @property
    def unplayed(self) -> dict[int, list[str]]:
        """By index, the keys that the last step held back, which a numeric info cannot hold."""
        with self.nlectl_core.lock:
            sequences = self.nlectl_core.sequences.items()
            return {index: each.unplayed for index, each in sequences if each.unplayed}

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
            mask = check_mask(options.pop("reset_mask", None), self.num_envs)
            indices = np.flatnonzero(mask).tolist()
            spread = spread_seeds(seed, self.num_envs)
            seeds = [None if each is None else check_seed(each) for each in spread]
            checked = core.chooser.check_options(options)
            if seeds[0] is not None:
                super().reset(seed=seeds[0])
            for index in indices:
                if (chosen := seeds[index]) is not None:
                    core.chooser.seed(index, chosen)
                    gymnasium.Env.reset(self.members[index], seed=chosen)  # seeds its np_random
            info = self._info.after_reset(mask, core.reset(indices, checked))
            observation = self._frames.begin(core.observe(), mask)
            if self.autoreset_mode is _SAME_STEP:
                info |= self._info.without_endings(observation)
            return observation, info

    def step(self, actions: Any) -> Result:
        """After `send`, `step(None)` is `recv`, for wrappers that know only `step`."""
        if actions is None and self._guard:
            return self.recv()
        core = self.nlectl_core
        with core.lock:
            return self._result(*core.begin_step(actions, self.autoreset_mode is _NEXT_STEP)())

    def send(self, actions: Any) -> None:
        """Begin a step, which the games play in the background until `recv` is called."""
        core = self.nlectl_core
        with core.lock:
            rest = core.begin_step(actions, self.autoreset_mode is _NEXT_STEP)
            self._guard = Guard(self, core, self.members)
            core.send(rest)

    def recv(self) -> Result:
        """Wait for the step that `send` began, and return what `step` would have."""
        with self.nlectl_core.receive() as rest:
            self._cancel_guard()
            if not rest:
                raise StateError("no step has been sent", "Call send(actions) first.")
            return self._result(*rest())

    def _cancel_guard(self) -> None:
        if self._guard:
            self._guard.cancel()
            self._guard = None

    def _result(self, observation: Observation, crashes: Crashes) -> Result:
        core, fields = self.nlectl_core, self._fields
        rewards = fields["reward"].copy()
        terminated, truncated = fields["terminated"].copy(), fields["truncated"].copy()
        observation = self._frames.add(observation, fields["began"])
        if self.autoreset_mode is not _SAME_STEP:
            info = self._info.after_step(crashes)
        elif has_any(ended := terminated | truncated):
            final = self._info.of_endings(ended, observation, crashes)
            crashes = core.reset(np.flatnonzero(ended).tolist(), ends_step=True)
            info = self._info.after_step(crashes) | final
            observation = self._frames.begin(core.observe(), ended)
        else:
            info = self._info.after_step(crashes) | self._info.without_endings(observation)
        if core.sequences:
            self._info.add_sequences(info)
        return observation, rewards, terminated, truncated, info

    def snapshot(self, envs: Chosen = None) -> list[EnvSnapshot]:
        """One snapshot for each chosen environment. A plain one of this task can restore it too."""
        core, frames = self.nlectl_core, self._frames
        return [frames.save(index, core.snapshot(index)) for index in self._indices(envs)]

    def restore(
        self, snapshots: EnvSnapshot | Sequence[EnvSnapshot], envs: Chosen = None
    ) -> Observation:
        """Put each chosen environment in its snapshot, or all in one. Returns the whole batch."""
        indices, core = self._indices(envs), self.nlectl_core
        given = list(snapshots) if isinstance(snapshots, Sequence) else [snapshots] * len(indices)
        if len(given) != len(indices):
            raise SettingsError(f"there are {len(given)} snapshots for {len(indices)} environments")
        with core.lock:
            by_index = dict(zip(indices, given, strict=True))
            core.restore(by_index, type(self.members[0]).__name__)
            return self._frames.restore(core.observe(), by_index)

    def update(self, des_file: Any, envs: Chosen = None) -> None:
        """With custom levels: from their next reset, the chosen play this, or a list's one each."""
        self.nlectl_core.use_level(des_file, self._indices(envs))

    def set_starts(self, starts: Any, weights: Any = None, envs: Chosen = None) -> None:
        """Each later reset of the chosen environments draws one of these."""
        self.nlectl_core.set_starts(starts, weights, self._indices(envs))

    def reseed(self, seed: int | Sequence[int | None] | None = None, envs: Chosen = None) -> None:
        """Reseed the chosen environments: `seed + i` for environment `i`, or one each."""
        indices = self._indices(envs)
        is_list = isinstance(seed, Iterable)
        seeds = spread_seeds(seed, len(indices) if is_list else self.num_envs)
        chosen = seeds if is_list else [seeds[index] for index in indices]
        checked = [None if each is None else Seeds.of(each) for each in chosen]
        for index, each in zip(indices, checked, strict=True):
            self.nlectl_core.reseed(index, each)

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call that method of each member. If it is no method, return each one's value."""
        with self.nlectl_core.lock:
            found = (getattr(member, name) for member in self.members)
            return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any, envs: Chosen = None) -> None:
        """A list or a tuple has a value for each chosen member. Anything else is one for all."""
        indices = self._indices(envs)
        if not isinstance(values, list | tuple):
            values = [values] * len(indices)
        if len(values) != len(indices):
            raise SettingsError(f"there are {len(values)} values for {len(indices)} environments")
        is_one_for_all = len(set(map(id, values))) == 1 and len(set(indices)) == self.num_envs
        if isinstance(self.members[0], BatchTask) and not is_one_for_all:
            raise SettingsError(
                f"one BatchTask judges all games, so they cannot each have their own {name}",
                "Give one value, which may be a numpy array with an entry for each game.",
            )
        with self.nlectl_core.lock:
            for index, value in zip(indices, values, strict=True):
                setattr(self.members[index], name, value)

    def render(self) -> tuple[Any, ...]:
        return self.call("render")

    def __getstate__(self) -> NoReturn:
        raise TypeError("a vector environment cannot be pickled or copied, but its snapshot() can")

    def close_extras(self, **kwargs: Any) -> None:
        if "nlectl_core" in vars(self):  # Gymnasium closes even one whose construction failed
            try:
                end_step(self.nlectl_core)
                self._cancel_guard()
            finally:
                self.nlectl_core.close()
            for member in self.members:
                member.close()

    def _indices(self, envs: Chosen) -> list[int]:
        return indices_of(envs, self.num_envs)


def make_vec(task: str, /, num_envs: int, **arguments: Any) -> NetHackVectorEnv:
    """A task's vector entry point."""
    class_of(task)  # so that its own argument `task` is refused by name
    return NetHackVectorEnv(num_envs, task, **arguments)
