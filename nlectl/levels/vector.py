"""The native vector environment, on levels of your own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.envs.env import Observation
from nlectl.envs.setup import Setup
from nlectl.envs.state import EnvSnapshot, check_snapshot
from nlectl.envs.vector import Chosen, Mask, NetHackVectorEnv
from nlectl.errors import GameCrashed
from nlectl.levels import env as plain
from nlectl.levels.arguments import LevelArguments, set_rewards, shape_setup, split
from nlectl.levels.referee import Referee, own_copy, with_level
from nlectl.levels.rewards import AbstractRewardManager
from nlectl.levels.source import Des


class Member(Referee):
    """One game of a vector: what its reward functions get as `env`."""

    def __init__(self, setup: Setup, index: int, arguments: LevelArguments) -> None:
        self._setup, self._index = setup, index
        self._manager = own_copy(arguments.reward_manager)
        self._reward_keys = tuple(arguments.reward_keys)
        self._next_files = setup.settings.data_files
        self.actions = setup.actions.members

    @property
    def reward_manager(self) -> AbstractRewardManager | None:
        return self._manager


class MiniHackVectorEnv(NetHackVectorEnv):
    """`gymnasium.make_vec` gives this. The games step in C, and reward managers run in Python."""

    def __init__(
        self,
        num_envs: int,
        task: type[plain.MiniHack] = plain.MiniHackNavigation,
        *,
        messages: bool = False,
        **kwargs: Any,
    ) -> None:
        passed = {k: kwargs.pop(k) for k in ("num_threads", "autoreset_mode") if k in kwargs}
        own, rest = split({**task.defaults, **task.level_defaults}, kwargs)
        self._has_manager = own.reward_manager is not None
        super().__init__(num_envs, task, messages=messages or self._has_manager, **passed, **rest)
        self._gives_messages = messages
        shape_setup(self._setup, tuple(own.reward_keys), own.include_alignment_blstats)
        set_rewards(self._setup, self._has_manager, own.reward_win, own.reward_lose)
        #: For each game: the helper methods, `update` and its own `reward_manager`.
        self.members = tuple(Member(self._setup, index, own) for index in range(self.num_envs))
        self._action_of_key = {key: i for i, key in reversed(list(enumerate(self.actions)))}

    def update(self, des_file: Des, envs: Chosen = None) -> None:
        """The chosen environments play this level from their next reset on."""
        files = with_level(self._setup.settings.data_files, des_file)
        for index in self._indices(envs):
            self.members[index]._next_files = files

    def _reset(self, mask: Mask) -> dict[int, GameCrashed]:
        self._prepare_resets(mask)
        return super()._reset(mask)

    def _prepare_resets(self, mask: Mask) -> None:
        for index in np.flatnonzero(mask).tolist():
            self.members[index]._prepare_reset()

    def _run(
        self, keys: NDArray[np.int32], resets_next: bool, handouts: Any
    ) -> dict[int, GameCrashed]:
        outcomes = self._setup.episodes.outcomes
        are_over = outcomes["terminated"] | outcomes["truncated"]
        self._prepare_resets(are_over)
        if not self._has_manager:
            return super()._run(keys, resets_next, handouts)
        stepped = [self.members[index] for index in np.flatnonzero(~are_over).tolist()]
        frames = [member._before_step() for member in stepped]
        crashes = super()._run(keys, resets_next, handouts)
        for member, before, key in zip(stepped, frames, keys[~are_over].tolist(), strict=True):
            if member._manager and member._index not in crashes:
                member._judge(member._manager, before, self._action_of_key[key])
        return crashes

    def snapshot(self, envs: Chosen = None) -> list[EnvSnapshot]:
        indices = self._indices(envs)
        pairs = zip(indices, super().snapshot(indices), strict=True)
        return [self.members[index]._remember(snapshot) for index, snapshot in pairs]

    def restore(
        self, snapshots: EnvSnapshot | Sequence[EnvSnapshot], envs: Chosen = None
    ) -> Observation:
        """Each one's level and reward manager go back to the snapshot's too."""
        indices = self._indices(envs)
        given = list(snapshots) if isinstance(snapshots, Sequence) else [snapshots] * len(indices)
        if len(given) == len(indices):  # else the base class says what is wrong
            for index, snapshot in zip(indices, given, strict=True):
                self.members[index]._recall(check_snapshot(snapshot, self._task))
        return super().restore(given, indices)


make_MiniHackNavigation: Callable[..., MiniHackVectorEnv] = partial(  # noqa: N816
    MiniHackVectorEnv, task=plain.MiniHackNavigation
)
make_MiniHackSkill: Callable[..., MiniHackVectorEnv] = partial(  # noqa: N816
    MiniHackVectorEnv, task=plain.MiniHackSkill
)
