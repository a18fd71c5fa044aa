"""The workloads whose speed is measured."""

import itertools
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from nlectl import Game
from nlectl.actions import TASK_ACTIONS
from nlectl.bench import real_games
from nlectl.bench.engines import THREE_KEYS, Engine, Keys

#: Does one round, and says how many things it did. Each call goes on from the last.
Round = Callable[[], int]

#: The moves, searching, and a space to get past --More--.
WALKING_KEYS = np.frombuffer(b"hjklyubns ", np.uint8)


@dataclass(frozen=True)
class Size:
    envs: int = 256
    scale: float = 1.0

    @property
    def level_envs(self) -> int:
        """For custom levels and named tasks, as minihack takes long to make each."""
        return min(self.envs, 64)

    def fill(self, title: str) -> str:
        return title.format(envs=self.envs, level_envs=self.level_envs)

    def of(self, count: int) -> int:
        return max(1, round(count * self.scale))


@dataclass(frozen=True)
class Workload:
    name: str
    title: str  # may hold {envs} or {level_envs}
    unit: str
    prepare: Callable[[Engine, Size], Round]
    needs: tuple[str, ...] = field(default=(), kw_only=True)  # modules, for nle's side
    #: A package without which neither side can run, so that the measurement is left out.
    runs: str | None = field(default=None, kw_only=True)
    #: Another workload of nlectl's, to compare with in place of nle.
    baseline: "Workload | None" = None
    #: It times both sides. The default leaves out numpy's own threads, which may spin.
    clock: Callable[[], float] = time.thread_time
    #: Its resets fall into a few of the rounds, which a median would leave out. So all are added.
    is_uneven: bool = False


def _resets(engine: Engine, size: Size) -> Round:
    game, seeds = engine.raw_game(THREE_KEYS), itertools.count()

    def run() -> int:
        for seed in itertools.islice(seeds, size.of(400)):
            game.reset(seed)
        return size.of(400)

    return run


def _raw_steps(count: int, steps: int, engine: Engine) -> Round:
    games = [engine.raw_game(THREE_KEYS) for _ in range(count)]
    seeds, rng = itertools.count(), np.random.default_rng(0)
    for game in games:
        game.reset(next(seeds))

    def run() -> int:
        for keys in rng.choice(WALKING_KEYS, (steps, count)).tolist():
            for game, key in zip(games, keys, strict=True):
                try:
                    game.step(key)
                except RuntimeError:
                    game.reset(next(seeds))
        return steps * count

    return run


def _real_games(engine: Engine, size: Size) -> Round:
    opener = real_games.on_nle if engine.name == "nle" else real_games.on_nlectl
    return real_games.in_parts(opener, size.scale)


def _snapshots(engine: Engine, size: Size) -> Round:
    """nle has no snapshots. Its nearest way back to a known state is a reset."""
    if engine.name == "nle":
        return _resets(engine, size)
    game = Game()
    game.reset(0)

    def run() -> int:
        for _ in range(size.of(10_000)):
            game.restore(game.snapshot())
        return size.of(10_000)

    return run


def _env_steps(keys: Keys, engine: Engine, size: Size, keeps: int = 1) -> Round:
    env, rng = engine.env(keys), np.random.default_rng(0)
    kept: deque[Any] = deque(maxlen=keeps)

    def run() -> int:
        for action in rng.integers(len(TASK_ACTIONS), size=size.of(12_000)).tolist():
            observation, _, terminated, truncated, _ = env.step(action)
            kept.append(observation)
            if terminated or truncated:
                env.reset()
        return size.of(12_000)

    return run


def batch_steps(envs: Any, steps: int) -> Round:
    rng = np.random.default_rng(0)

    def run() -> int:
        for actions in rng.integers(len(TASK_ACTIONS), size=(steps, envs.num_envs)):
            envs.step(actions)
        return int(steps * envs.num_envs)

    return run


def _vector_steps(keys: Keys, engine: Engine, size: Size, **options: bool) -> Round:
    return batch_steps(engine.vector_env(keys, size.envs, **options), size.of(120))


WORKLOADS = (
    Workload("resets", "Game, resets with a new seed", "resets", _resets),
    Workload("game", "Game, one", "steps", lambda e, size: _raw_steps(1, size.of(30_000), e)),
    Workload(
        "games",
        "Game, {envs} in turn",
        "steps",
        lambda engine, size: _raw_steps(size.envs, size.of(120), engine),
    ),
    Workload("real-games", "Game, nine games of a bot", "steps", _real_games, is_uneven=True),
    Workload("snapshots", "Snapshot and restore (nle: a reset)", "pairs", _snapshots),
    Workload("env", "One env, three keys", "steps", partial(_env_steps, THREE_KEYS)),
    Workload("env-default", "One env, default keys", "steps", partial(_env_steps, None)),
    Workload(
        "env-keeping",
        "One env, three keys, the last four kept",
        "steps",
        partial(_env_steps, THREE_KEYS, keeps=4),
    ),
    Workload("vector", "{envs} envs, three keys", "steps", partial(_vector_steps, THREE_KEYS)),
    Workload("vector-default", "{envs} envs, default keys", "steps", partial(_vector_steps, None)),
    Workload(
        "views",
        "{envs} envs, default keys, copy=False",
        "steps",
        partial(_vector_steps, None, copy=False),
    ),
)
