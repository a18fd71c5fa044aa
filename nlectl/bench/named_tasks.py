"""The first id of each of MiniHack's families, beside minihack's, with the default keys."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import gymnasium
import numpy as np

from nlectl.bench.engines import Engine, seeded
from nlectl.bench.levels import beside_minihack
from nlectl.bench.speed import Round, Size, Workload
from nlectl.minihack_tasks import FAMILIES


@dataclass(frozen=True)
class Group:
    """Workloads that are summed up by their median ratio and their lowest."""

    name: str
    title: str
    members: tuple[Workload, ...]


def _minihacks(task: str) -> Any:
    minihack = import_module("minihack")
    env: Any = gymnasium.make(task, fix_moon_phase=True, disable_env_checker=True)

    def seed(number: int) -> None:
        minihack.MiniHack.seed(env.unwrapped, number, number, False)  # a subclass's own may raise
        if grid := getattr(env.unwrapped, "minigrid_env", None):
            grid.unwrapped.np_random = np.random.default_rng(number)

    return seeded(env, seed)


def _one(task: str, engine: Engine, size: Size) -> Round:
    if engine.name == "nlectl":
        env = gymnasium.make(f"nlectl/{task}", disable_env_checker=True)
    else:
        env = _minihacks(task)

    def step(action: int) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    return _rounds(env, step, env.action_space, (size.of(600),))


def _many(task: str, engine: Engine, size: Size) -> Round:
    count = size.level_envs
    if engine.name == "nlectl":
        envs = gymnasium.make_vec(f"nlectl/{task}", count, num_threads=1)
    else:
        envs = gymnasium.vector.SyncVectorEnv([partial(_minihacks, task)] * count)
    return _rounds(envs, envs.step, envs.single_action_space, (size.of(40), count))


def _rounds(env: Any, step: Callable[[Any], object], space: Any, shape: tuple[int, ...]) -> Round:
    """The first round has the first reset, so that even the longest episodes pay for one."""
    env.reset()  # an id that cannot be played fails here
    rng, has_begun = np.random.default_rng(0), False

    def run() -> int:
        nonlocal has_begun
        if not has_begun:
            env.reset(seed=0)
            has_begun = True
        for action in (actions := rng.integers(space.n, size=shape)):
            step(action)
        return actions.size

    return run


def _group(name: str, title: str, prepare: Callable[[str, Engine, Size], Round]) -> Group:
    members = (
        beside_minihack(
            f"{name}-{family}",
            f"{title}, {task.removeprefix('MiniHack-')}",
            "steps",
            partial(prepare, task),
            is_uneven=True,
        )
        for family, (task, *_) in FAMILIES.items()
    )
    return Group(name, title, tuple(members))


GROUPS = (_group("tasks", "{level_envs} envs", _many), _group("task", "One env", _one))
