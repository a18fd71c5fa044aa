"""The measurements of memory. Each runs in a new process, and reads its resident size."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from nlectl.bench.engines import THREE_KEYS, Engine
from nlectl.bench.speed import WALKING_KEYS, Size
from nlectl.portable.stress_worker.checks import memory_in_use


@dataclass(frozen=True)
class Footprint:
    name: str
    title: str
    measure: Callable[[Engine, Size], float]

    def in_new_process(self, engine: Engine, size: Size) -> float:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(self.measure, engine, size).result()


def _resident() -> int:
    return memory_in_use()[0]


def _per_game(engine: Engine, size: Size) -> float:
    keys = np.random.default_rng(0).choice(WALKING_KEYS, size.of(200)).tolist()
    games, before = [], 0
    for seed in range(size.envs + 1):
        games.append(engine.raw_game(THREE_KEYS))
        games[-1].reset(seed)
        with suppress(RuntimeError):  # the hero died
            for key in keys:
                games[-1].step(key)
        before = before or _resident()  # the first game pays for what all of them share
    return (_resident() - before) / size.envs


def _per_reset(engine: Engine, size: Size) -> float:
    # nle resets slowly, and its growth shows at once.
    count = size.of(5_000 if engine.name == "nle" else 100_000)
    game = engine.raw_game(THREE_KEYS)
    for seed in range(size.of(1_000)):
        game.reset(seed)
    before = _resident()
    for seed in range(count):
        game.reset(seed)
    return (_resident() - before) / count


FOOTPRINTS = (
    Footprint("memory", "Memory per game, at {envs} games", _per_game),
    Footprint("growth", "Memory kept per reset", _per_reset),
)
