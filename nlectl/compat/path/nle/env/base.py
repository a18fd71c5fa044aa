"""nle's environment class. Subclasses hook into each stage of a step, so the stages are Python."""

import logging
import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nlectl import actions as keys
from nlectl import tables
from nlectl.compat import fast_step, interface, session
from nlectl.compat.log_files import FolderLogFiles
from nlectl.core import rendering
from nlectl.core.observer import box_of
from nlectl.core.status import CrashWarning, StepStatus, crash_notice
from nlectl.defaults import DEFAULT_CHARACTER, DEFAULT_ENV_KEYS
from nlectl.errors import GameCrashed, SettingsError, StateError
from nlectl.recordings.episode_files import make_savedir
from nlectl.tasks import TASKS

from .. import nethack
from ..nethack.nethack import Frame
from .old_interface import with_old_interface

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = interface.package_for(__package__)
#: nle 0.9 asks `_check_abort` once in a step, and asks no hook in a reset. 1.3 asks twice and once.
IS_OLD = gymnasium.__name__ == interface.OLD

logger = logging.getLogger(__name__)

DUNGEON_SHAPE = nethack.DUNGEON_SHAPE
FULL_ACTIONS = keys.USEFUL_ACTIONS
(DEFAULT_MSG_PAD,) = nethack.MESSAGE_SHAPE
DEFAULT_INV_PAD, DEFAULT_INVSTR_PAD = nethack.OBSERVATION_DESC["inv_strs"]["shape"]
ASCII_SPACE, ASCII_y, ASCII_n, ASCII_ESC = b" yn\033"
SKIP_EXCEPTIONS = fast_step.AGENTS_QUESTIONS

_ALWAYS_OBSERVED = ("glyphs", "blstats", "message", "program_state", "internal")
_WAITS = slice(1, 4)  # of internal: for a key, for a line, for a space
_SCORE, _ASCENDED = tables.NLE_BL_SCORE, tables.ASCENDED
_MOST_OPENING_KEYS = 1000


def _spaces() -> dict[str, Any]:
    spaces = {key: gymnasium.spaces.Box(*box_of(key)) for key in nethack.OBSERVATION_DESC}
    text = gymnasium.spaces.Box(0, 0x7F, **nethack.OBSERVATION_DESC["screen_descriptions"])
    stats = gymnasium.spaces.Box(*box_of("blstats", nethack.BLSTATS_SHAPE))
    return spaces | {"screen_descriptions": text, "blstats": stats}


NLE_SPACE_ITEMS = tuple(_spaces().items())


@fast_step.stock
class NLE(gymnasium.Env):  # type: ignore[type-arg, unused-ignore]
    """The hooks get tuples of arrays, in the order of `_observation_keys`."""

    metadata = {"render_modes": ["human", "ansi", "full", "pixel"], "render_fps": 42}  # noqa: RUF012
    StepStatus: Any = StepStatus
    _fast_step: fast_step.FastStep | None = None

    def __init__(
        self,
        save_ttyrec_every: int = 0,
        savedir: str | os.PathLike[str] | None = None,
        character: str = DEFAULT_CHARACTER,
        max_episode_steps: float = TASKS["NetHack-v0"].max_episode_steps or 0,
        observation_keys: Sequence[str] = DEFAULT_ENV_KEYS,
        actions: Sequence[int] | None = None,
        options: Iterable[str] | None = None,
        wizard: bool = False,
        allow_all_yn_questions: bool = False,
        allow_all_modes: bool = False,
        spawn_monsters: bool = True,
        render_mode: str | None = "human",
        fix_moon_phase: bool = False,
    ) -> None:
        self.character, self.render_mode = character, render_mode
        self.actions = FULL_ACTIONS if actions is None else actions
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self.last_observation: Frame = ()
        self._max_episode_steps, self._save_ttyrec_every = max_episode_steps, save_ttyrec_every
        self._allow_all_modes = bool(allow_all_modes)
        self._allow_all_yn_questions = bool(allow_all_yn_questions)
        self._episode, self._steps = -1, 0

        self._original_observation_keys = observation_keys
        self._observation_keys = list(dict.fromkeys([*observation_keys, *_ALWAYS_OBSERVED]))
        place = self._observation_keys.index
        self._original_indices = tuple(map(place, observation_keys))
        (
            self._glyph_index,
            self._blstats_index,
            self._message_index,
            self._program_state_index,
            self._internal_index,
        ) = map(place, _ALWAYS_OBSERVED)
        self.nethack = nethack.Nethack(
            self._observation_keys,
            f"Agent-{character}",
            None,
            options,
            wizard=wizard,
            spawn_monsters=spawn_monsters,
        )
        self.nethack._is_old = IS_OLD
        spaces = dict(NLE_SPACE_ITEMS)
        self.observation_space = gymnasium.spaces.Dict({k: spaces[k] for k in observation_keys})

        self.savedir: str | None = None
        if save_ttyrec_every:
            self.savedir = os.path.abspath(savedir or make_savedir(None))  # noqa: PTH100
            Path(self.savedir).mkdir(parents=True, exist_ok=True)
            self._log_files = self.nethack._pynethack.log_files = FolderLogFiles(self.savedir)
        if render_mode == "pixel":
            self.nethack.setup_tiles()
            self.rendered_frame = np.zeros(nethack.TILE_RENDER_SHAPE, np.uint8)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """As in nle, `seed` is Gymnasium's alone. The game's come from `self.seed`."""
        if not IS_OLD:
            super().reset(seed=seed, options=options)
        self._episode, self._steps = self._episode + 1, 0
        is_recorded = self.savedir and not self._episode % self._save_ttyrec_every
        ttyrec = self._log_files.file_of(self._episode) if is_recorded else None
        frame = self.last_observation = self.nethack.reset(ttyrec, options=options)
        self._fast_step = fast_step.FastStep.of(self, abort_checks=1 if IS_OLD else 2)
        for _ in range(_MOST_OPENING_KEYS):
            if self._in_moveloop(frame):
                observation = self._get_observation(frame)
                if IS_OLD:
                    return observation, {}
                return observation, self._get_information(self._get_end_status(frame, False))
            _, wants_line, wants_space = frame[self._internal_index][_WAITS]
            frame, done = self.nethack.step(ASCII_ESC if wants_line > wants_space else ASCII_SPACE)
            if done:
                break
        raise StateError("the game did not reach its first turn", "Check its level and options.")

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        try:
            if self._fast_step and (result := self._fast_step.play(self, action)):
                return result  # type: ignore[no-any-return]
            before = fast_step.frame_before(self)
            frame, done = self.nethack.step(self.actions[action])
            return self._finish_step(before, action, frame, done)
        except GameCrashed as crash:
            warnings.warn(crash_notice(crash), CrashWarning, stacklevel=2)
            info = self._get_information(self.StepStatus.ABORTED)
            info["reproducer"] = {**crash.reproducer, "kind": crash.kind}
            return self._get_observation(self.last_observation), 0.0, True, True, info

    def _finish_step(
        self, before: Frame, action: Any, frame: Frame, done: bool
    ) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """All that follows the action's key."""
        # nle asks before it counts the step, so its own limit terminates and does not truncate.
        truncated = not IS_OLD and self._check_abort(frame)
        if not self._allow_all_modes or frame[self._program_state_index][fast_step.GAME_OVER]:
            frame, done = self._perform_known_steps(frame, done, exceptions=True)
        return self._judge_step(before, action, frame, done, truncated)

    def _judge_step(
        self, before: Frame, action: Any, frame: Frame, done: bool, truncated: bool
    ) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """All that follows the prompts."""
        self._steps, self.last_observation = self._steps + 1, frame
        status = self._get_end_status(frame, done)
        reward = float(self._reward_fn(before, action, frame, status))
        if status and not done:
            self._quit_game(frame, done)
        observation = self._get_observation(frame)
        return observation, reward, done or bool(status), truncated, self._get_information(status)

    def _perform_known_steps(
        self, observation: Frame, done: bool, exceptions: bool = True
    ) -> tuple[Frame, bool]:
        """Page through text and cancel prompts. Whatever follows a declined question is left."""
        while not done:
            wants_key, wants_line, wants_space = observation[self._internal_index][_WAITS].tolist()
            if wants_space or wants_line:
                observation, done = self.nethack.step(ASCII_SPACE if wants_space else ASCII_ESC)
            elif wants_key and not (exceptions and self._is_for_the_agent(observation)):
                return self.nethack.step(ASCII_ESC)
            else:
                break
        return observation, done

    def _is_for_the_agent(self, frame: Frame) -> bool:
        question = frame[self._message_index].tobytes()
        return self._allow_all_yn_questions or any(word in question for word in SKIP_EXCEPTIONS)

    def _quit_game(self, observation: Frame, done: bool) -> None:
        """Quit, so that the game gets its ending and its line in the xlogfile."""
        _, done = self._perform_known_steps(observation, done, exceptions=False)
        for key in (keys.Command.QUIT.value, ASCII_y):
            if done:
                return
            observation, done = self.nethack.step(key)
        self._perform_known_steps(observation, done, exceptions=False)

    def _in_moveloop(self, observation: Frame) -> Any:
        return observation[self._program_state_index][fast_step.IN_MOVE_LOOP]

    def _check_abort(self, observation: Frame) -> bool:
        return self._steps >= self._max_episode_steps

    def _is_episode_end(self, observation: Frame) -> Any:
        return self.StepStatus.RUNNING

    def _get_end_status(self, observation: Frame, done: bool) -> Any:
        aborts = self._check_abort(observation)
        status = self.StepStatus.ABORTED if aborts else self._is_episode_end(observation)
        if done:
            return self.StepStatus(StepStatus.DEATH)
        return status if type(status) is self.StepStatus else self.StepStatus(status)

    def _reward_fn(
        self, last_observation: Frame, action: Any, observation: Frame, end_status: Any
    ) -> Any:
        if not self.nethack.in_normal_game():
            return 0.0
        stats = self._blstats_index
        return observation[stats][_SCORE] - last_observation[stats][_SCORE]

    def _get_observation(self, observation: Frame) -> dict[str, Any]:
        places = zip(self._original_observation_keys, self._original_indices, strict=False)
        return {key: observation[place] for key, place in places}

    def _get_information(self, end_status: Any) -> dict[str, Any]:
        return {"end_status": end_status, "is_ascended": self.nethack.how_done() == _ASCENDED}

    def seed(
        self,
        core: int | None = None,
        disp: int | None = None,
        reseed: bool = False,
        lgen: int | None = None,
    ) -> tuple[int, int, bool, int | None]:
        """Set the seeds of the next reset. A missing `core` or `disp` is drawn at random."""
        core, disp = (session.draw_seed() if seed is None else seed for seed in (core, disp))
        self.nethack.set_initial_seeds(core, disp, reseed, lgen)
        return core, disp, reseed, lgen

    def get_seeds(self) -> tuple[Any, ...]:
        return self.nethack.get_current_seeds()

    def render(self) -> Any:
        if not self.last_observation:
            raise StateError("there is nothing to render", "Reset the environment first.")
        mode = self.render_mode
        frame = dict(zip(self._observation_keys, self.last_observation, strict=True))
        if mode == "pixel":
            self.nethack.draw_frame(self.rendered_frame)
            return self.rendered_frame
        mode = "ansi" if mode == "string" else mode or "human"
        if mode not in rendering.MODES:
            raise SettingsError(f"unknown render_mode {mode!r}")
        if mode == "full":  # the inventory is shown only where it is observed
            frame = {"inv_letters": np.zeros(0), "inv_strs": np.zeros(0)} | frame
        needed = rendering.MODES[mode][0]
        if missing := [key for key in needed if key not in frame]:
            raise SettingsError(f"render_mode {mode!r} needs the keys {', '.join(missing)}")
        if mode == "human":
            return print(nethack.tty_render(*(frame[key] for key in needed)))
        return rendering.render(mode, frame)

    def print_action_meanings(self) -> None:
        for numbered in enumerate(self.actions):
            print(*numbered)

    def close(self) -> None:
        self.nethack.close()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


if IS_OLD:
    NLE = with_old_interface(NLE)  # type: ignore[misc]

fast_step.READS_ONLY_NUMBERS[NLE._reward_fn] = None
