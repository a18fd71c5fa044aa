"""An environment's constructor arguments, checked when they are given."""

import dataclasses
import itertools
import math
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.rules import PENALTY_MODES, Goal, Rules
from nlectl.engine.history import Seeds
from nlectl.engine.settings import (
    DEFAULT_CHARACTER,
    DEFAULT_HANG_BUDGET,
    DEFAULT_STACK_SIZE,
    DataFiles,
    Settings,
    check_number,
    check_settings,
)
from nlectl.errors import ArgumentError, SettingsError

DEFAULT_KEYS = tuple(
    "glyphs chars colors specials blstats message inv_glyphs inv_strs inv_letters inv_oclasses "
    "screen_descriptions tty_chars tty_colors tty_cursor".split()
)
SEED_COUNT_LIMIT = 10_000_000
#: A vector's `info` holds seeds as int64.
LARGEST_SEED = (1 << 63) - 1
_LARGEST_COUNT = 1 << 62
_NLES_COUNT = 13


@dataclass(frozen=True)
class Arguments:
    """docs/environments.md describes each. The first thirteen are nle's, in nle's order."""

    save_ttyrec_every: int = 0
    savedir: str | os.PathLike[str] | None = None
    character: str | None = DEFAULT_CHARACTER
    max_episode_steps: int | float | None = None
    observation_keys: Iterable[str] = DEFAULT_KEYS
    actions: Iterable[int | str] | None = None
    options: Iterable[str] | None = None
    wizard: bool = False
    allow_all_yn_questions: bool = False
    allow_all_modes: bool = False
    spawn_monsters: bool = True
    render_mode: str | None = None
    fix_moon_phase: bool = True  # without effect: the moon always follows from the seed
    penalty_mode: str = "constant"
    penalty_step: float = 0.0
    penalty_time: float = 0.0
    no_progress_timeout: int | float | None = None
    seeds: Iterable[int] | None = None
    obs_crop_h: int = 9
    obs_crop_w: int = 9
    obs_crop_pad: int = 0
    copy: bool = True
    wizkit: Iterable[str] = ()
    player_name: str | None = None
    data_files: DataFiles | None = None
    stack_size: int = DEFAULT_STACK_SIZE
    strict: bool = False
    hang_budget: int = DEFAULT_HANG_BUDGET

    def settings(self) -> Settings:
        return check_settings(**{name: getattr(self, name) for name in SETTING_NAMES})

    def rules(self, goal: Goal) -> Rules:
        return Rules(
            goal=goal,
            penalty_mode=check_choice("penalty_mode", self.penalty_mode, PENALTY_MODES),
            penalty_step=check_finite("penalty_step", self.penalty_step),
            penalty_time=check_finite("penalty_time", self.penalty_time),
            allow_all_yn_questions=bool(self.allow_all_yn_questions),
            allow_all_modes=bool(self.allow_all_modes),
            max_steps=_limit("max_episode_steps", self.max_episode_steps),
            no_progress_timeout=_limit("no_progress_timeout", self.no_progress_timeout),
            seeds=_seed_set(self.seeds),
        )


NAMES = tuple(field.name for field in dataclasses.fields(Arguments))
SETTING_NAMES = tuple(name for name in NAMES if name in Settings.__dataclass_fields__)


def bind(defaults: Mapping[str, Any], args: Sequence[Any], kwargs: Mapping[str, Any]) -> Arguments:
    """A task's `defaults`, then what was given. As in nle, None means the task's own default."""
    check_names(kwargs, NAMES)
    if len(args) > _NLES_COUNT:
        raise ArgumentError(f"only nle's {_NLES_COUNT} arguments can be given without their names")
    for name in NAMES[: len(args)]:
        if name in kwargs:
            raise ArgumentError(f"the argument {name!r} was given twice")
    given = {**dict(zip(NAMES, args, strict=False)), **kwargs}
    unset = {name for name in ("actions", "options") if given.get(name, ()) is None}
    return Arguments(**{**defaults, **{k: v for k, v in given.items() if k not in unset}})


def check_names(given: Iterable[str], known: Sequence[str]) -> None:
    for name in given:
        if name not in known:
            raise ArgumentError(f"unknown argument {name!r}", f"Choose from: {', '.join(known)}.")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise SettingsError(f"unknown {name} {value!r}", f"Choose from: {', '.join(choices)}.")
    return value


def check_seed(seed: Any) -> int:
    return check_number("a seed", seed, 0, LARGEST_SEED)


def check_seeds(seed: Any) -> Seeds:
    """A number, a `Seeds` or None, as `Game.reset` takes them."""
    seeds = Seeds.of(seed)
    check_seed(seeds.core)
    return seeds


def check_finite(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise SettingsError(f"{name} is a finite number, not {value!r}")
    return float(value)


def _limit(name: str, value: Any) -> int:
    """0 for no limit. nle writes its own limits as floats, such as 1e6."""
    if value is None or value in (-1, math.inf):
        return 0
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return check_number(name, whole, 1, _LARGEST_COUNT)


def _seed_set(seeds: Any) -> NDArray[np.uint64]:
    if seeds is None:
        return np.zeros(0, np.uint64)
    problem = f"seeds takes 1 to {SEED_COUNT_LIMIT:,} whole numbers from 0 to 2**63 - 1"
    try:
        if operator.length_hint(seeds) > SEED_COUNT_LIMIT:
            raise SettingsError(problem)
        numbers = map(operator.index, itertools.islice(seeds, SEED_COUNT_LIMIT + 1))
        array = np.sort(np.fromiter(numbers, np.int64))
    except (TypeError, OverflowError) as error:
        raise SettingsError(problem) from error
    if not 0 < len(array) <= SEED_COUNT_LIMIT or array[0] < 0:
        raise SettingsError(problem)
    return array.astype(np.uint64)
