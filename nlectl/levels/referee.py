"""One game's level and reward manager. The plain and the vector environment both use this."""

import dataclasses
from copy import deepcopy
from typing import Any

from nlectl.engine.settings import Settings, check_snapshot_fits
from nlectl.envs.info import StepStatus
from nlectl.envs.state import EnvSnapshot
from nlectl.errors import SettingsError
from nlectl.levels.compiler import level_files
from nlectl.levels.rewards import AbstractRewardManager, check_manager
from nlectl.levels.source import Des
from nlectl.levels.surroundings import Frame, Surroundings

Files = tuple[tuple[str, bytes], ...]


class Referee(Surroundings):
    _manager: AbstractRewardManager | None
    _reward_keys: tuple[str, ...]
    _next_files: Files  # the data files of the next episode

    def update(self, des_file: Des) -> None:
        """Play this level from the next reset on."""
        self._next_files = with_level(self._next_files, des_file)

    def _prepare_reset(self) -> None:
        self._use_files(self._next_files)
        if self._manager:
            self._manager.reset()

    def _use_files(self, files: Files) -> None:
        setup = self._setup
        if setup.episodes.games[self._index].settings.data_files != files:
            settings: Settings = dataclasses.replace(setup.settings, data_files=files)
            setup.episodes.replace_game(self._index, settings)
            setup.settings = settings
            if setup.recorder:
                setup.recorder.attach([setup.episodes.games[self._index]], self._index)

    def _before_step(self) -> Frame | None:
        if not self._manager or not self._manager.reads_observations():
            return None
        return Frame({key: row.copy() for key, row in self._frame(self._reward_keys).items()})

    def _judge(self, manager: AbstractRewardManager, before: Frame | None, action: int) -> bool:
        """Add the manager's reward to the step's outcome. Returns whether it is a success."""
        after = None if before is None else self._frame(self._reward_keys)
        is_complete = manager.check_episode_end_call(self, before, action, after)
        outcome = self._setup.episodes.outcomes[self._index]
        if reward := manager.collect_reward():
            outcome["reward"] += reward
        if is_complete or (self._place()["on_stairs_down"] and manager.requirements_met()):
            if outcome["end_status"] != StepStatus.RUNNING:
                return False
            outcome["end_status"], outcome["terminated"] = StepStatus.TASK_SUCCESSFUL, True
            return True
        return False

    def _remember(self, snapshot: EnvSnapshot) -> EnvSnapshot:
        memory = {"reward_manager": own_copy(self._manager), "next_files": self._next_files}
        return dataclasses.replace(snapshot, memory=memory)

    def _recall(self, snapshot: EnvSnapshot) -> None:
        """All but the episode itself, which can be restored once the game has its level."""
        memory = snapshot.memory or {}
        if (memory["reward_manager"] is None) != (self._manager is None):
            raise SettingsError("only one of the snapshot and the environment has a reward manager")
        if game := snapshot.episode.game:
            # Before the level changes, so that a refused snapshot leaves the episode as it was.
            check_snapshot_fits(game.settings, self._setup.settings, "data_files")
            self._use_files(game.settings.data_files)
        self._manager, self._next_files = own_copy(memory["reward_manager"]), memory["next_files"]


def with_level(files: Files, des_file: Des) -> Files:
    return tuple(sorted({**dict(files), **level_files(des_file)}.items()))


def own_copy(manager: Any) -> AbstractRewardManager | None:
    """A manager keeps an episode's state, so no two environments or snapshots may share one."""
    if manager is None:
        return None
    try:
        return deepcopy(check_manager(manager))
    except TypeError as error:
        raise SettingsError(
            f"the reward manager cannot be copied: {error}",
            "Reach what must be shared from a plain function, rather than from an attribute.",
        ) from error
