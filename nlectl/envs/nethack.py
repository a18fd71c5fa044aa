"""The plain environment: Gymnasium's interface to one slot of a core."""

import os
import secrets
from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import Any, ClassVar, SupportsIndex, TypeVar

import gymnasium
import numpy as np

from nlectl.core import rendering
from nlectl.core.action_descriptions import describe
from nlectl.core.arguments import Arguments
from nlectl.core.env_core import Observation
from nlectl.core.key_sequence import KeySequence
from nlectl.core.seeding import check_seed
from nlectl.core.snapshot import EnvSnapshot
from nlectl.core.starts import AnyStart
from nlectl.core.status import StepStatus
from nlectl.core.task import Task
from nlectl.defaults import DEFAULT_HANG_BUDGET, DEFAULT_STACK_SIZE
from nlectl.engine.game import Game
from nlectl.engine.history import Seeds
from nlectl.engine.lock import busy
from nlectl.engine.reproducer import Reproducer, settings_from_json, to_json
from nlectl.engine.settings import DataFiles, Settings
from nlectl.envs.construction import TASK_DEFAULT, CoreFactory, checks_call, with_defaults
from nlectl.envs.plain_result import Info, Result, result_reader
from nlectl.envs.step_limit import CountingWrappers
from nlectl.errors import ActionError, SettingsError, StateError
from nlectl.migrations import env_fields
from nlectl.pickling import pickled_from, seal
from nlectl.screen.symbol_sets import readable
from nlectl.tasks import TASKS, TaskSpec, id_of_class

AnyEnv = TypeVar("AnyEnv", bound="NetHack")

_INDEX_TYPES = (int, np.int64)
_NOT_PICKLED = (
    "nlectl_core nlectl_slot nlectl_wrappers _action_indices _read_result _seeks_limit _has_limit "
    "observation_space"
).split()


@pickled_from("nlectl.envs")
class NetHack(gymnasium.Env[Observation, Any]):
    """The whole game, with 86 actions. The reward is the change in score.

    docs/environments.md describes each argument. The first thirteen are nle's, in nle's order.
    """

    metadata = {"render_modes": list(rendering.MODES), "render_fps": 15}  # noqa: RUF012
    StepStatus = StepStatus
    task_spec: ClassVar[TaskSpec] = TASKS["NetHack-v0"]

    @checks_call
    def __init__(
        self,
        save_ttyrec_every: int = 0,
        savedir: str | os.PathLike[str] | None = None,
        character: str | None = TASK_DEFAULT,
        max_episode_steps: int | float | None = None,
        observation_keys: Iterable[str] = TASK_DEFAULT,
        actions: Iterable[int | str] | None = None,
        options: Iterable[str] | None = None,
        wizard: bool = False,
        allow_all_yn_questions: bool = TASK_DEFAULT,
        allow_all_modes: bool = TASK_DEFAULT,
        spawn_monsters: bool = True,
        render_mode: str | None = None,
        fix_moon_phase: bool = True,
        *,
        penalty_mode: str = "constant",
        penalty_step: float = TASK_DEFAULT,
        penalty_time: float = 0.0,
        no_progress_timeout: int | float | None = TASK_DEFAULT,
        seeds: Iterable[int] | None = None,
        starts: Iterable[AnyStart] | AnyStart | None = None,
        start_weights: Iterable[float] | None = None,
        obs_crop_h: int = 9,
        obs_crop_w: int = 9,
        obs_crop_pad: int = 0,
        reveal: bool = False,
        hide_identities: bool = False,
        text_parts: Iterable[str] | None = None,
        copy: bool = True,
        save_keys: bool = False,
        progression: bool = False,
        wizkit: Iterable[str] = (),
        player_name: str | None = None,
        data_files: DataFiles | None = None,
        stack_size: int = DEFAULT_STACK_SIZE,
        strict: bool = False,
        hang_budget: int = DEFAULT_HANG_BUDGET,
    ) -> None:
        self._open(with_defaults(self.task_spec, locals()))

    @classmethod
    def member_of(cls: type[AnyEnv], factory: CoreFactory, arguments: Arguments) -> AnyEnv:
        """One of a vector's environments. Its constructor runs as usual, but joins that core."""
        env = cls.__new__(cls)
        vars(env)["_core_factory"] = factory
        cls.__init__(env, **arguments)
        return env

    def _make_task(self, arguments: Arguments) -> Task:
        return Task(self.task_spec.goal)

    def _open(self, arguments: Arguments, settings: Settings | None = None) -> None:
        factory: CoreFactory = vars(self).pop("_core_factory", None) or CoreFactory()
        self.nlectl_slot = factory.join(self._make_task, arguments, settings)
        self.nlectl_core = core = factory.core
        self.observation_space, self.action_space = factory.observation_space, factory.action_space
        self.render_mode = arguments["render_mode"]
        core.batch.task_id = id_of_class(type(self))
        # A step is short enough for these look-ups to show, so they are made once.
        self._action_indices = frozenset(() if core.is_vector else range(len(core.actions.keys)))
        self._read_result = result_reader(core)
        self.nlectl_wrappers = CountingWrappers()
        self._join_task(arguments)
        self._update_goal()

    def _join_task(self, arguments: Arguments) -> None:
        """Tell the task about this environment's game."""

    def _update_goal(self) -> None:
        self.nlectl_core.update_goal(self.nlectl_slot)
        self._forget_step_limit()

    @property
    def spec(self) -> Any:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: Any) -> None:
        """Gymnasium sets this after the constructor. It tells apart the ids that share a class."""
        vars(self)["spec"] = spec
        if spec and vars(self).pop("_has_provisional_limit", False):  # a TimeLimit takes over
            self.nlectl_core.lift_step_limit()
        if spec and spec.id in TASKS and isinstance(TASKS[spec.id].entry_point, type):
            self.nlectl_core.batch.task_id = spec.id

    @property
    def actions(self) -> tuple[int, ...]:
        """Each action's key, as a member of one of `nlectl.actions`' enums where it has a name."""
        return self.nlectl_core.actions.members

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.nlectl_core.actions.names

    @property
    def action_descriptions(self) -> dict[str, str]:
        """A line about each action, by its name, for a language model's system prompt."""
        return dict(zip(self.action_names, map(describe, self.actions), strict=True))

    @property
    def character(self) -> str:
        return self.nlectl_core.character

    @property
    def savedir(self) -> str | None:
        """The folder that episodes are recorded into, if they are."""
        return self.nlectl_core.savedir

    @property
    def game(self) -> Game:
        """The raw game. A key that you press on it is neither counted nor rewarded."""
        return self.nlectl_core.batch.games[self.nlectl_slot]

    def print_action_meanings(self) -> None:
        for index, name in enumerate(self.action_names):
            print(index, name)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, Info]:
        return self._reset_slot(seed, options)

    def _reset_slot(
        self, seed: Any, options: Any, sample_seed: bool = True
    ) -> tuple[Observation, Info]:
        with self.nlectl_core.lock:
            self._refuse_member()
            core, seed = self.nlectl_core, None if seed is None else check_seed(seed)
            options = core.chooser.check_options(options)
            super().reset(seed=seed)
            if seed is not None:
                core.chooser.seed(0, seed)
            if not sample_seed:
                core.set_next_seeds(0, Seeds.of(seed), replace=seed is not None)
            crashes = core.reset([0], options)
            self._forget_step_limit()
            self.nlectl_wrappers.has_looked = False
            self._seek_step_limit()
            observation, _, _, _, info = self._read_result(core.observe(), crashes.get(0))
            return observation, info

    def step(self, action: Any) -> Result:
        """`action` is an index, a name such as "northeast", a key such as "u", or a list."""
        core = self.nlectl_core
        if type(action) not in _INDEX_TYPES or action not in self._action_indices:
            self._refuse_member()
            action = core.actions.resolve(action, self.game)
            if isinstance(action, KeySequence):
                return self._step_keys(action)
        if not core.acquire(False):  # as `with`, in half the time
            raise busy()
        try:
            if self._seeks_limit:
                self._seek_step_limit()
            observation, crash = core.step_one(action)
            return self._read_result(observation, crash)
        finally:
            core.release()

    def send(self, keys: str | bytes | Sequence[Any]) -> Result:
        """Plays several keys as one step. `info["unplayed"]` has any that it held back."""
        with self.nlectl_core.lock:
            self._refuse_member()
            result = self._step_keys(self.nlectl_core.actions.resolve_keys(keys, self.game))
            steps, _ = self.nlectl_core.batch.steps_and_wrapper_limit(0)
            result = self.nlectl_wrappers.count(self, result, steps)
            self._seeks_limit |= not self.nlectl_wrappers.has_looked
            return result

    def _step_keys(self, sequence: KeySequence) -> Result:
        with self.nlectl_core.lock:
            if self._seeks_limit:
                self._seek_step_limit()
            result = self._read_result(*self.nlectl_core.step_keys(sequence))
            result[-1].update(sequence.info())
            return result

    def action_error(self, action: Any) -> str | None:
        """What `step` would say is wrong with this action now, if anything. It plays nothing."""
        try:
            self.nlectl_core.actions.resolve(action, self.game)
        except ActionError as error:
            return str(error)
        return None

    def _forget_step_limit(self) -> None:
        self._seeks_limit, self._has_limit = True, False

    def _seek_step_limit(self) -> None:
        """At a reset, and at the first step after a restore or a change of the goal."""
        batch, wrappers, self._seeks_limit = self.nlectl_core.batch, self.nlectl_wrappers, False
        steps, known = batch.steps_and_wrapper_limit(0)
        goal = self.nlectl_core.task.goal(0)
        is_needed = goal.failure_reward or goal.first_void_step or batch.step_logs
        if not wrappers.has_looked or (is_needed and not self._has_limit):
            wrappers.look(self, steps)
        if not is_needed or (self._has_limit and steps >= known):  # the wrapper's last step goes on
            return
        if limit := wrappers.last_step(self, steps):
            batch.set_wrapper_step_limit(0, limit)
        self._seeks_limit, self._has_limit = wrappers.has_outer_limit, True

    def _refuse_member(self) -> None:
        if self.nlectl_core.is_vector:
            raise StateError("this is a member of a vector environment", "Call that one instead.")

    def seed(
        self,
        core: int | None = None,
        disp: int | None = None,
        reseed: bool = False,
        lgen: int | None = None,
    ) -> tuple[int, int, bool, int | None]:
        """Set the three seeds of the next reset, as nle does. A missing one is drawn at random."""
        if reseed:
            raise SettingsError("reseed=True is not offered", "Call env.reseed() instead.")
        core, disp = (secrets.randbits(53) if seed is None else seed for seed in (core, disp))
        seeds = Seeds(core, disp, lgen)
        check_seed(seeds.core)
        self.nlectl_core.set_next_seeds(self.nlectl_slot, seeds)
        return seeds.core, seeds.disp, False, seeds.lgen

    def get_seeds(self) -> tuple[int, int, bool, int | None]:
        """The seeds that this episode began with."""
        if not (history := self.game.history):
            raise StateError("the episode has not begun", "Reset it.")
        return history.seeds.core, history.seeds.disp, False, history.seeds.lgen

    def reseed(self, seed: SupportsIndex | Seeds | None = None) -> None:
        """Seed the random numbers anew, so that what follows a restore cannot be foreseen."""
        self.nlectl_core.reseed(self.nlectl_slot, None if seed is None else Seeds.of(seed))

    def set_starts(
        self, starts: Iterable[AnyStart] | AnyStart | None, weights: Iterable[float] | None = None
    ) -> None:
        """Each later reset draws one of these."""
        self.nlectl_core.set_starts(starts, weights, [self.nlectl_slot])

    def reproducer(self) -> Reproducer:
        """The episode so far, with its task and the agent's actions, ready for JSON."""
        return self.nlectl_core.reproducer(self.nlectl_slot)

    def snapshot(self) -> EnvSnapshot:
        """This environment's state. `nlectl.snapshot` takes its wrappers' state too."""
        return self.nlectl_core.snapshot(self.nlectl_slot)

    def restore(self, snapshot: EnvSnapshot) -> Observation:
        with self.nlectl_core.lock:
            self._refuse_member()
            self.nlectl_core.restore({0: snapshot}, type(self).__name__)
            self._forget_step_limit()
            return self.nlectl_core.observe()

    def render(self) -> Any:
        return rendering.render(self.render_mode, readable(self.game))

    def close(self) -> None:
        if not self.nlectl_core.is_vector:  # which closes its own
            self.nlectl_core.close()

    def _pickled_arguments(self) -> dict[str, Any]:
        return self.nlectl_core.plain_arguments()

    def _pickled_fields(self) -> dict[str, Any]:
        return {
            "task": self.nlectl_core.batch.task_id,
            "arguments": self._pickled_arguments(),
            "settings": to_json(self.nlectl_core.chooser.settings(self.nlectl_slot), None),
            "snapshot": self.snapshot(),
            "has_starts": self.nlectl_core.chooser.has_starts,
            "wrapper_limit": self.nlectl_wrappers.limit,
            "attributes": {k: v for k, v in vars(self).items() if k not in _NOT_PICKLED},
        }

    def __getstate__(self) -> dict[str, Any]:
        fields = self._pickled_fields()
        return seal(fields, attributes=fields.pop("attributes"))

    def __setstate__(self, state: Any) -> None:
        self._load_pickled_fields(env_fields(state))

    def _load_pickled_fields(self, state: dict[str, Any]) -> None:
        vars(self).update(state["attributes"])  # a subclass's task may depend on its own
        self._open(state["arguments"], settings_from_json(state["settings"]))
        vars(self).update(state["attributes"])
        self.nlectl_core.batch.task_id = state["task"] or self.nlectl_core.batch.task_id
        self.nlectl_core.chooser.has_starts = state["has_starts"]
        self.nlectl_wrappers.limit = state.get("wrapper_limit", 0)
        self.restore(state["snapshot"])

    def __deepcopy__(self: AnyEnv, memo: dict[int, Any]) -> AnyEnv:
        twin = memo[id(self)] = type(self).__new__(type(self))
        memo.setdefault(id(self.spec), self.spec)  # its arguments may hold a million seeds
        cls = type(self)
        if (cls.__getstate__, cls.__setstate__) == (NetHack.__getstate__, NetHack.__setstate__):
            NetHack._load_pickled_fields(twin, deepcopy(self._pickled_fields(), memo))  # no replay
        else:
            twin.__setstate__(deepcopy(self.__getstate__(), memo))
        return twin
