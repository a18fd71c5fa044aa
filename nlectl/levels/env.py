"""Environments that begin on a level of your own."""

import secrets
from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium

from nlectl.actions import CompassDirection
from nlectl.batch.rules import Goal
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Settings
from nlectl.envs.arguments import Arguments, bind, check_finite, check_seed
from nlectl.envs.env import Info, NetHack, Observation
from nlectl.envs.info import StepStatus
from nlectl.envs.state import EnvSnapshot, check_snapshot
from nlectl.levels.arguments import FULL_ACTIONS, set_rewards, shape_setup, split
from nlectl.levels.referee import Referee, own_copy
from nlectl.levels.rewards import AbstractRewardManager
from nlectl.levels.time_limit import limit_of_callers

_MAPS = ("glyphs", "chars", "colors", "specials")
_KEYS = (*_MAPS, *(f"{key}_crop" for key in _MAPS), "blstats", "message")


class MiniHack(NetHack, Referee):
    """Reach the stairs down, or do what `reward_manager` asks, on the level `des_file`.

    docs/levels.md describes the arguments. Those of `NetHack` work too.
    """

    defaults: ClassVar[Mapping[str, Any]] = {
        "actions": FULL_ACTIONS,
        "observation_keys": _KEYS,
        "allow_all_yn_questions": True,
        "spawn_monsters": False,
        "penalty_step": -0.01,
    }
    #: Where the defaults of MiniHack's own arguments differ from `LevelArguments`.
    level_defaults: ClassVar[Mapping[str, Any]] = {}

    @classmethod
    def native_goal(cls) -> Goal:
        return Goal("success", on_stairs_down=True, notes_place=True)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        own, rest = split({**self.defaults, **self.level_defaults}, kwargs)
        self._manager = own_copy(own.reward_manager)
        self._reward_keys = tuple(own.reward_keys)
        self._stakes = own.reward_win, own.reward_lose
        self._has_alignment = own.include_alignment_blstats
        self._outer_limit: int | None = None
        self._open(bind(self.defaults, args, rest))
        self._next_files = self._setup.settings.data_files

    def _open(self, arguments: Arguments, settings: Settings | None = None) -> None:
        super()._open(arguments, settings)
        shape_setup(self._setup, self._reward_keys, self._has_alignment)
        self._set_rewards()

    def _set_rewards(self) -> None:
        set_rewards(self._setup, self._manager is not None, *self._stakes)

    @property
    def reward_manager(self) -> AbstractRewardManager | None:
        """This environment's own copy of the one that it was given."""
        return self._manager

    @reward_manager.setter
    def reward_manager(self, manager: AbstractRewardManager | None) -> None:
        self._manager = own_copy(manager)
        self._set_rewards()

    @property
    def reward_win(self) -> float:
        return self._stakes[0]

    @reward_win.setter
    def reward_win(self, reward: float) -> None:
        self._stakes = check_finite("reward_win", reward), self.reward_lose
        self._set_rewards()

    @property
    def reward_lose(self) -> float:
        return self._stakes[1]

    @reward_lose.setter
    def reward_lose(self, reward: float) -> None:
        self._stakes = self.reward_win, check_finite("reward_lose", reward)
        self._set_rewards()

    def reset(
        self,
        *,
        seed: int | None = None,
        options: dict[str, Any] | None = None,
        sample_seed: bool = True,
    ) -> tuple[Observation, Info]:
        """With `sample_seed=False`, this episode's seed need not be one of `seeds`.

        Wrappers pass no such argument on, so it is one of the `options` too.
        """
        options = dict(options or {})
        sample_seed = options.pop("sample_seed", sample_seed)
        seed = None if seed is None else check_seed(seed)
        self._setup.apply_reset_options(options)
        self._prepare_reset()
        self._outer_limit = limit_of_callers(self)
        episodes = self._setup.episodes
        if not sample_seed and (seed is not None or not episodes.has_next_seeds(0)):
            if seed is not None:
                gymnasium.Env.reset(self, seed=seed)
                episodes.seed(0, seed)
            episodes.set_next_seeds(0, Seeds.of(secrets.randbits(53) if seed is None else seed))
            seed = None
        return super().reset(seed=seed)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        manager = self._manager
        if manager is None:
            result = super().step(action)
            return self._charge_for_limit(*result) if self._stakes[1] else result
        before = self._before_step()
        observation, _, terminated, truncated, info = super().step(action)
        if "reproducer" not in info and self._judge(manager, before, self._index_of(action)):
            terminated, info["end_status"] = True, StepStatus.TASK_SUCCESSFUL
        return observation, self._outcome["reward"].item(), terminated, truncated, info

    def _index_of(self, action: Any) -> int:
        actions = self._setup.actions
        return action if type(action) is int else actions.keys.index(actions.key(action))

    def _charge_for_limit(
        self, observation: Observation, reward: float, terminated: bool, truncated: bool, info: Info
    ) -> tuple[Observation, float, bool, bool, Info]:
        if not terminated and not truncated and self._setup.episodes.steps(0) == self._outer_limit:
            reward += self.reward_lose
        return observation, reward, terminated, truncated, info

    def snapshot(self) -> EnvSnapshot:
        return self._remember(super().snapshot())

    def restore(self, snapshot: EnvSnapshot) -> Observation:
        """The level and the reward manager go back to the snapshot's too."""
        if game := check_snapshot(snapshot, type(self).__name__).episode.game:
            self._setup.use_wizkit(game.settings.wizkit)
        self._recall(snapshot)
        return super().restore(snapshot)


class MiniHackNavigation(MiniHack):
    """Eight moves, as a rogue who picks up everything."""

    defaults: ClassVar[Mapping[str, Any]] = {
        **MiniHack.defaults,
        "actions": tuple(CompassDirection),
        "character": "rog-hum-cha-mal",
        "allow_all_yn_questions": False,
    }


class MiniHackSkill(MiniHack):
    """85 actions and a view of the inventory, as a caveman who picks up nothing unasked."""

    defaults: ClassVar[Mapping[str, Any]] = {
        **MiniHack.defaults,
        "character": "cav-hum-neu-mal",
        "observation_keys": (*_KEYS, "inv_strs", "inv_letters"),
    }
    level_defaults: ClassVar[Mapping[str, Any]] = {"autopickup": False}
