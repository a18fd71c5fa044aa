"""Custom levels, beside minihack: the same level, seeds and actions, with the default keys."""

import itertools
import resource
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np

from nlectl import levels
from nlectl.bench.engines import Engine
from nlectl.bench.new_levels import ID, maze, on_new_levels
from nlectl.bench.speed import Round, Size, Workload
from nlectl.levels.server import shared_server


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
        f"nlectl/{ID}" if is_ours else ID,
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


def _switches(way: str, engine: Engine, size: Size) -> Round:
    """Resets among mazes that have all been compiled: by a "list", by "update", or "none"."""
    rng, seeds = np.random.default_rng(0), itertools.count()
    texts = [maze(rng) for _ in range(size.of(5000))]
    env: Any = gymnasium.make(f"nlectl/{ID}", des_file=texts[0] if way == "none" else texts)
    update, chosen = env.unwrapped.update, itertools.cycle(texts)

    def run() -> int:
        for seed in itertools.islice(seeds, size.of(1000)):
            if way == "update":
                update(next(chosen))
            env.reset(seed=seed)
        return size.of(1000)

    return run


def _new_levels(engine: Engine, size: Size) -> Round:
    first, count = maze(np.random.default_rng(0)), size.level_envs
    if engine.name == "nlectl":
        ours: Any = gymnasium.make_vec(f"nlectl/{ID}", count, des_file=first, num_threads=1)
        return on_new_levels(ours, ours.update, size.of(5))
    import_module("minihack")
    make = partial(gymnasium.make, ID, des_file=first, disable_env_checker=True)
    theirs: Any = gymnasium.vector.SyncVectorEnv([make] * count)
    return on_new_levels(theirs, lambda des, i: theirs.envs[i].unwrapped.update(des), size.of(1))


def _with_compilers() -> float:
    """The CPU time of this thread and of its children, which count only once they have ended."""
    shared_server().stop()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.thread_time() + children.ru_utime + children.ru_stime


beside_minihack = partial(Workload, needs=("minihack", "pkg_resources"), clock=_with_compilers)
_same_level = Workload("", "", "resets", partial(_switches, "none"))
_beside_plain_resets = partial(Workload, unit="resets", baseline=_same_level, clock=_with_compilers)

LEVEL_WORKLOADS = (
    beside_minihack("level", "A level (nle: minihack)", "steps", partial(_steps, False, 5000)),
    beside_minihack(
        "level-event", "A level with a location event", "steps", partial(_steps, True, 1000)
    ),
    beside_minihack("level-resets", "A level, resets with a new seed", "resets", _resets),
    _beside_plain_resets(
        "level-list",
        "A reset that draws from a list vs one level",
        prepare=partial(_switches, "list"),
    ),
    _beside_plain_resets(
        "level-update", "An update and a reset vs a reset", prepare=partial(_switches, "update")
    ),
    beside_minihack(
        "level-new", "{level_envs} envs, a new level every 6 steps", "steps", _new_levels
    ),
)
