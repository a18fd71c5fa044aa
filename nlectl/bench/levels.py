"""Custom levels, beside minihack: the same level, seeds and actions, with the default keys."""

import itertools
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np

from nlectl import levels
from nlectl.bench.engines import Engine
from nlectl.bench.speed import Round, Size, Workload

_ID = "MiniHack-Navigation-Custom-v0"


def _level() -> str:
    """A lit room of 15 by 15, with the start, the stairs, a trap and two monsters at random."""
    level = levels.LevelGenerator(w=15, h=15)
    level.add_stair_down()
    level.add_trap()
    level.add_monster()
    level.add_monster()
    return level.get_des()


def _env(engine: Engine, has_event: bool) -> tuple[Any, Callable[[], object]]:
    """The environment, and a way to reset it with the next of the seeds from 0."""
    is_ours, seeds = engine.name == "nlectl", itertools.count()
    package = levels if is_ours else import_module("minihack")
    manager = package.RewardManager()
    # minihack's event also occurs when a monster hides the stairs. A repeatable one is checked at
    # every step but ends no episode, and minihack ends it on the stairs anyway, as ours does.
    manager.add_location_event("staircase down", repeatable=not is_ours)
    env: Any = gymnasium.make(
        f"nlectl/{_ID}" if is_ours else _ID,
        des_file=_level(),
        reward_manager=manager if has_event else None,
        fix_moon_phase=True,
        disable_env_checker=True,
    )

    def reset() -> object:
        seed = next(seeds)
        if is_ours:
            return env.reset(seed=seed)
        env.unwrapped.seed(seed, seed, False)
        return env.reset()

    return env, reset


def _steps(has_event: bool, count: int, engine: Engine, size: Size) -> Round:
    (env, reset), rng = _env(engine, has_event), np.random.default_rng(0)
    reset()

    def run() -> int:
        for action in rng.integers(env.action_space.n, size=size.of(count)).tolist():
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                reset()
        return size.of(count)

    return run


def _resets(engine: Engine, size: Size) -> Round:
    _, reset = _env(engine, has_event=False)

    def run() -> int:
        for _ in range(size.of(400)):
            reset()
        return size.of(400)

    return run


_beside_minihack = partial(Workload, needs=("minihack", "pkg_resources"))

LEVEL_WORKLOADS = (
    _beside_minihack("level", "A level (nle: minihack)", "steps", partial(_steps, False, 5000)),
    _beside_minihack(
        "level-event", "A level with a location event", "steps", partial(_steps, True, 1000)
    ),
    _beside_minihack("level-resets", "A level, resets with a new seed", "resets", _resets),
)
