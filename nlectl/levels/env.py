"""Environments that begin on a level of your own."""

import os
import warnings
import weakref
from collections.abc import Iterable
from typing import Any, cast

from nlectl.core.action_set import ActionSet
from nlectl.core.arguments import Arguments, check_finite
from nlectl.core.env_core import Observation
from nlectl.core.starts import AnyStart
from nlectl.core.task import Task
from nlectl.defaults import DEFAULT_HANG_BUDGET, DEFAULT_STACK_SIZE
from nlectl.engine.observations import check_keys
from nlectl.engine.settings import DataFiles, Settings, read_data_files
from nlectl.envs.construction import TASK_DEFAULT, checks_call, with_defaults
from nlectl.envs.plain_result import Info
from nlectl.errors import LevelError
from nlectl.levels.choice import Levels, is_one_level
from nlectl.levels.compiler import LEVEL_FILE, level_files
from nlectl.levels.game_view import REWARD_KEYS, GameView, refuse_wiki
from nlectl.levels.rewards import AbstractRewardManager
from nlectl.levels.settings import level_options, override_options
from nlectl.levels.source import Des
from nlectl.levels.task import LevelGame, LevelTask
from nlectl.pickling import pickled_from
from nlectl.tasks import LEVEL_BASE, TASKS

_SEE_KEYS = b'[=()!+"'  # the actions that nle 0.8.1 added
#: The games of a vector may differ in these arguments.
_OF_EACH_GAME = ("reward_manager", "reward_win", "reward_lose")


@pickled_from("nlectl.levels")
class MiniHack(GameView):
    """Reach the stairs down, or do what `reward_manager` asks, on the level `des_file`.

    docs/levels.md describes the arguments from `des_file` to `reward_keys`, and
    docs/environments.md the others.
    """

    task_spec = LEVEL_BASE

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
        allow_all_modes: bool = False,
        spawn_monsters: bool = False,
        render_mode: str | None = None,
        fix_moon_phase: bool = True,
        *,
        des_file: Levels | None = None,
        reward_manager: AbstractRewardManager | None = None,
        reward_win: float = 1.0,
        reward_lose: float = 0.0,
        autopickup: bool = TASK_DEFAULT,
        pet: bool = TASK_DEFAULT,
        include_see_actions: bool = True,
        include_alignment_blstats: bool = True,
        use_wiki: bool = False,
        reward_keys: Iterable[str] = REWARD_KEYS,
        penalty_mode: str = "constant",
        penalty_step: float = -0.01,
        penalty_time: float = 0.0,
        no_progress_timeout: int | float | None = None,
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
        given = with_defaults(self.task_spec, locals())
        if given.pop("use_wiki"):
            refuse_wiki()
        is_single = des_file is not None and is_one_level(des_file)
        level = level_files(cast(Des, des_file)) if is_single else {}
        given["data_files"] = dict(read_data_files(data_files or {})) | level
        given["des_file"] = None if is_single else des_file
        if des_file is None and LEVEL_FILE not in given["data_files"]:  # as a saved game's is
            raise LevelError(
                "no level was given", "Pass des_file: a path, text or a LevelGenerator."
            )
        if options is None:
            given["options"] = level_options(given["autopickup"], given["pet"])
        else:
            choices = (None if each is TASK_DEFAULT else bool(each) for each in (autopickup, pet))
            given["options"] = override_options(options, *choices)
        if not include_see_actions:
            members = ActionSet(given["actions"]).members
            given["actions"] = [key for key in members if key not in _SEE_KEYS]
        keys = given["observation_keys"]
        keys = list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]
        given["observation_keys"] = keys + ["glyphs_crop"] * ("pixel_crop" in keys)  # as MiniHack
        if reward_manager is not None and (reward_win, reward_lose) != (1, 0):
            warnings.warn(
                "reward_win and reward_lose are not paid while there is a reward manager",
                stacklevel=3,
            )
        del given["autopickup"], given["pet"], given["include_see_actions"]
        self._open(given)

    def _make_task(self, arguments: Arguments) -> Task:
        return LevelTask(self.task_spec.goal, check_keys(arguments["reward_keys"]))

    def _open(self, arguments: Arguments, settings: Settings | None = None) -> None:
        own = (*_OF_EACH_GAME, "des_file", "level_stream")
        super()._open({k: v for k, v in arguments.items() if k not in own}, settings)
        files = read_data_files(arguments.get("data_files", {}))  # a pickle's are in its snapshot
        self._level_task.add_game(files, arguments.get("des_file"))
        if "level_stream" in arguments:
            self._level_task.use_stream(self.nlectl_slot, arguments["level_stream"])
        for name in _OF_EACH_GAME:
            setattr(self, name, arguments[name])

    def _join_task(self, arguments: Arguments) -> None:
        watches = self.nlectl_core.batch.watches[self.nlectl_slot]
        self._level_task.add_rewards(weakref.ref(self), watches)

    def _pickled_arguments(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in _OF_EACH_GAME}
        if (stream := self._level_task.streams[self.nlectl_slot]) is not None:
            own["level_stream"] = stream
        return super()._pickled_arguments() | own | {"reward_keys": self._level_task.reward_keys}

    @property
    def _level_task(self) -> LevelTask:
        return cast(LevelTask, self.nlectl_core.task)

    @property
    def _level_game(self) -> LevelGame:
        return self._level_task.games[self.nlectl_slot]

    @property
    def reward_manager(self) -> AbstractRewardManager | None:
        """This environment's own copy of the one that it was given."""
        return self._level_game.rewards.manager

    @reward_manager.setter
    def reward_manager(self, manager: AbstractRewardManager | None) -> None:
        self._level_game.rewards.use(manager)
        self._update_goal()

    @property
    def reward_win(self) -> float:
        return self._level_game.reward_win

    @reward_win.setter
    def reward_win(self, reward: float) -> None:
        self._level_game.reward_win = check_finite("reward_win", reward)
        self._update_goal()

    @property
    def reward_lose(self) -> float:
        return self._level_game.reward_lose

    @reward_lose.setter
    def reward_lose(self, reward: float) -> None:
        self._level_game.reward_lose = check_finite("reward_lose", reward)
        self._update_goal()

    def update(self, des_file: Levels) -> None:
        """From the next reset on, play this level, or draw from this list or function."""
        self.nlectl_core.use_level([des_file], [self.nlectl_slot])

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
        return self._reset_slot(seed, options, options.pop("sample_seed", sample_seed))


@pickled_from("nlectl.levels")
class MiniHackNavigation(MiniHack):
    """Eight moves, as a rogue who picks up everything."""

    task_spec = TASKS["MiniHack-Navigation-Custom-v0"]


@pickled_from("nlectl.levels")
class MiniHackSkill(MiniHack):
    """85 actions and a view of the inventory, as a caveman with no autopickup."""

    task_spec = TASKS["MiniHack-Skill-Custom-v0"]
