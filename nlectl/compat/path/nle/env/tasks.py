"""nle's other eight classes. Each takes its defaults and its goal from nlectl's table of tasks."""

from collections.abc import Callable, Container
from typing import Any, NoReturn

import numpy as np

from nlectl import actions, tables
from nlectl.batch.rules import glyphs_beside
from nlectl.compat import fast_step
from nlectl.compat.interface import challenge_takes_seeds
from nlectl.errors import SettingsError, StateError
from nlectl.tasks import TASKS

from ..nethack.nethack import Frame
from . import base

TASK_ACTIONS = actions.TASK_ACTIONS

_TIME, _GOLD = tables.NLE_BL_TIME, tables.NLE_BL_GOLD
_PLACE, _LEVEL = [tables.NLE_BL_Y, tables.NLE_BL_X], [tables.NLE_BL_DNUM, tables.NLE_BL_DLEVEL]
_ON_STAIRS_DOWN, _NUTRITION = 4, 7  # places in internal
_PETS = glyphs_beside(TASKS["NetHackStaircasePet-v0"].goal)

#: How many times a step pays `penalty_step`, after so many steps in which no turn passed.
#: The usual mode, "constant", is not looked up here, as that takes a twentieth of a step.
_PENALTIES: dict[str, Callable[[int], int]] = {
    "linear": int,
    "square": lambda frozen: frozen * frozen,
    "exp": lambda frozen: 1 << min(frozen, 1000),  # more would overflow a float
    "always": lambda frozen: 1,
}


def _defaults(cls: type) -> dict[str, Any]:
    """In a class that combines tasks, each brings what it changes of NetHackScore's."""
    specs = (vars(each).get("_nlectl_task") for each in reversed(cls.__mro__))
    usual, *others = (dict(spec.defaults) for spec in specs if spec)
    return usual | {k: v for own in others for k, v in own.items() if usual.get(k) != v}


@fast_step.stock
class NetHackScore(base.NLE):
    _nlectl_task = TASKS["NetHackScore-v0"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("options") is None:
            kwargs.pop("options", None)
        defaults = _defaults(type(self))
        kwargs = defaults | kwargs
        self.penalty_mode = kwargs.pop("penalty_mode", "constant")
        self.penalty_step = kwargs.pop("penalty_step", 0.0)
        self.penalty_time = kwargs.pop("penalty_time", 0.0)
        if "no_progress_timeout" in defaults:
            self.no_progress_timeout = kwargs.pop("no_progress_timeout")
        self._frozen_steps = 0
        super().__init__(*args, **kwargs)

    def _get_time_penalty(self, last_observation: Frame, observation: Frame) -> float:
        stats = self._blstats_index
        return self._penalty_for(int(observation[stats][_TIME] - last_observation[stats][_TIME]))

    def _penalty_for(self, turns: int) -> float:
        self._frozen_steps = frozen = 0 if turns else self._frozen_steps + 1
        if self.penalty_mode == "constant":
            for_steps = 0.0 if turns else self.penalty_step
        elif self.penalty_mode in _PENALTIES:
            for_steps = _PENALTIES[self.penalty_mode](frozen) * self.penalty_step
        else:
            choices = f"Choose from: constant, {', '.join(_PENALTIES)}."
            raise SettingsError(f"unknown penalty_mode {self.penalty_mode!r}", choices)
        return float(0.0 + for_steps + turns * self.penalty_time)

    def _reward_fn(
        self, last_observation: Frame, action: Any, observation: Frame, end_status: Any
    ) -> Any:
        gain = super()._reward_fn(last_observation, action, observation, end_status)
        return gain + self._get_time_penalty(last_observation, observation)


# Programs combine these classes and borrow their hooks, so each hook stands alone.


def _ending(env: Any, is_success: Any) -> Any:
    return env.StepStatus.TASK_SUCCESSFUL if is_success else env.StepStatus.RUNNING


def _is_beside(env: Any, observation: Frame, wanted: Container[int]) -> bool:
    y, x = observation[env._blstats_index][_PLACE]
    around = observation[env._glyph_index][y - 1 : y + 2, x - 1 : x + 2]  # as in nle
    return any(glyph in wanted for glyph in around.ravel().tolist())


@fast_step.stock
class NetHackStaircase(NetHackScore):
    _nlectl_task = TASKS["NetHackStaircase-v0"]

    def _is_episode_end(self, observation: Frame) -> Any:
        return _ending(self, observation[self._internal_index][_ON_STAIRS_DOWN])

    def _reward_fn(
        self, last_observation: Frame, action: Any, observation: Frame, end_status: Any
    ) -> Any:
        has_won = end_status == self.StepStatus.TASK_SUCCESSFUL
        return has_won + self._get_time_penalty(last_observation, observation)


@fast_step.stock
class NetHackStaircasePet(NetHackStaircase):
    _nlectl_task = TASKS["NetHackStaircasePet-v0"]

    def _is_episode_end(self, observation: Frame) -> Any:
        is_on_stairs = observation[self._internal_index][_ON_STAIRS_DOWN]
        return _ending(self, is_on_stairs and _is_beside(self, observation, _PETS))


@fast_step.stock
class NetHackOracle(NetHackStaircase):
    _nlectl_task = TASKS["NetHackOracle-v0"]
    oracle_glyph = glyphs_beside(_nlectl_task.goal).start

    def _is_episode_end(self, observation: Frame) -> Any:
        return _ending(self, _is_beside(self, observation, (self.oracle_glyph,)))


def _paying(gain: Callable[[Any, Frame, Frame], Any]) -> Any:
    """A `_reward_fn` that pays a gain and the penalty, and nothing at all once the game is over."""

    def _reward_fn(
        self: Any, last_observation: Frame, action: Any, observation: Frame, end_status: Any
    ) -> Any:
        if not self.nethack.in_normal_game():
            return 0.0
        earned = gain(self, last_observation, observation)
        return earned + self._get_time_penalty(last_observation, observation)

    fast_step.READS_ONLY_NUMBERS[_reward_fn] = None
    return _reward_fn


def _gold(env: Any, before: Frame, after: Frame) -> Any:
    return after[env._blstats_index][_GOLD] - before[env._blstats_index][_GOLD]


def _nutrition(env: Any, before: Frame, after: Frame) -> Any:
    return max(after[env._internal_index][_NUTRITION] - before[env._internal_index][_NUTRITION], 0)


def _exploration(env: Any, before: Frame, after: Frame) -> Any:
    level = tuple(after[env._blstats_index][_LEVEL].tolist())
    earlier = env.dungeon_explored.get(level, 0)
    shown = int(np.count_nonzero(after[env._glyph_index] != tables.GLYPH_CMAP_OFF))
    env.dungeon_explored[level] = shown
    return shown - earlier


@fast_step.stock
class NetHackGold(NetHackScore):
    _nlectl_task = TASKS["NetHackGold-v0"]
    _reward_fn = _paying(_gold)


@fast_step.stock
class NetHackEat(NetHackScore):
    _nlectl_task = TASKS["NetHackEat-v0"]
    _reward_fn = _paying(_nutrition)


@fast_step.stock
class NetHackScout(NetHackScore):
    _nlectl_task = TASKS["NetHackScout-v0"]
    _reward_fn = _paying(_exploration)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        self.dungeon_explored: dict[tuple[int, ...], int] = {}
        return super().reset(*args, **kwargs)


@fast_step.stock
class NetHackChallenge(NetHackScore):
    """It refuses seeds, as nle's does. Unlike nle's, it takes `wizard=True`."""

    _nlectl_task = TASKS["NetHackChallenge-v0"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs.setdefault("max_episode_steps", NetHackChallenge._nlectl_task.max_episode_steps)
        super().__init__(*args, **kwargs)
        for method in ("set_initial_seeds", "set_current_seeds", "get_current_seeds"):
            if not challenge_takes_seeds():
                setattr(self.nethack, method, _refuse_seeds)

    def reset(self, *args: Any, **kwargs: Any) -> Any:
        self._turns, self._no_progress_count = None, 0
        return super().reset(*args, **kwargs)

    def _check_abort(self, observation: Frame) -> bool:
        """In nle 1.3 a step asks twice, so the timeout passes in half as many steps."""
        earlier, self._turns = self._turns, observation[self._blstats_index][_TIME]
        self._no_progress_count = self._no_progress_count + 1 if earlier == self._turns else 0
        is_stuck = self._no_progress_count >= self.no_progress_timeout
        return bool(is_stuck or self._steps >= self._max_episode_steps)

    def seed(self, *args: Any, **kwargs: Any) -> Any:
        if challenge_takes_seeds():
            return super().seed(*args, **kwargs)
        raise StateError("NetHackChallenge doesn't allow seed changes", _SEEDED_ID)


_SEEDED_ID = "`nlectl run --seed-challenge` allows them, and so does nlectl/NetHackChallenge-v0."


def _refuse_seeds(*args: Any, **kwargs: Any) -> NoReturn:
    raise StateError("Should not try changing seeds", _SEEDED_ID)  # the words that nle's tests seek


fast_step.READS_ONLY_NUMBERS |= {
    NetHackScore._reward_fn: NetHackScore,
    NetHackScore._get_time_penalty: None,
    NetHackStaircase._reward_fn: None,
}
