"""How speed holds up: on two threads, in smaller and larger batches, and deep in the dungeon."""

import time
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from nlectl import tables
from nlectl.bench.engines import THREE_KEYS, Engine
from nlectl.bench.speed import WORKLOADS, Round, Size, Workload, batch_steps
from nlectl.envs import BatchTask, register
from nlectl.tasks import DEFAULT_TASK, TASKS

_BATCH_SIZES = (1, 4, 16, 64, 256, 1024, 4096)
_TASK = "BenchmarkDescend-v0"
_MATURE_GAMES = 8
_WISHES = (
    "gray dragon scale mail,speed boots,helm of telepathy,long sword,shield of reflection,"
    "cloak of protection,bag of holding,unicorn horn,magic lamp,skeleton key,blindfold,towel,"
    "wand of fire,wand of digging,wand of teleportation,ring of free action,ring of levitation,"
    "amulet of life saving,3 potions of full healing,3 potions of speed,3 scrolls of identify,"
    "3 scrolls of remove curse,luckstone,lizard corpse,3 lembas wafers,stethoscope"
)
_MONSTERS = ("soldier", "hill orc", "wolf", "gnome lord", "killer bee", "dwarf zombie")
_MOVES = np.frombuffer(b"hjklubns", np.uint8)  # no "y", so that "Die?" is declined
_ESCAPE = 0x1B


class _Descend(BatchTask):
    task_keys = ("blstats",)

    def reward(self, before: Any, after: Any) -> Any:
        return after["blstats"][:, tables.NLE_BL_DEPTH] - before["blstats"][:, tables.NLE_BL_DEPTH]

    def is_success(self, observation: Any) -> Any:
        return observation["blstats"][:, tables.NLE_BL_DEPTH] >= 5


def _batch(
    count: int | None,
    threads: int,
    engine: Engine,
    size: Size,
    task: str = f"nlectl/{DEFAULT_TASK}",
) -> Round:
    count = count or size.envs
    envs = gymnasium.make_vec(task, count, num_threads=threads, observation_keys=THREE_KEYS)
    envs.reset(seed=0)
    return batch_steps(envs, size.of(max(30, min(30_000 // count, 3_000))))


def _batch_task(engine: Engine, size: Size) -> Round:
    if _TASK not in TASKS:
        register(_TASK, _Descend, TASKS[DEFAULT_TASK].max_episode_steps)
    return _batch(None, 1, engine, size, _TASK)


def _keys_to_mature(seed: int) -> bytes:
    commands = [
        "#levelchange\r20\r",
        *(f"\x17uncursed {wish}\r" for wish in _WISHES.split(",")),
        f"\x16{12 + 2 * seed}\r",
        *(f"\x07{monster}\r" for monster in _MONSTERS * 3),
    ]
    return "".join(f"\x1b\x1b\x1b{command}" for command in commands).encode()


def _mature_steps(engine: Engine, size: Size) -> Round:
    games = [engine.raw_game(THREE_KEYS, wizard=True) for _ in range(_MATURE_GAMES)]
    for seed, game in enumerate(games):
        game.reset(seed)
        for key in _keys_to_mature(seed):
            game.step(key)
    rng = np.random.default_rng(0)

    def run() -> int:
        moves = 0
        for game in games:
            with suppress(RuntimeError):  # a game that has ended all the same adds no moves
                for key in rng.choice(_MOVES, size.of(500)).tolist():
                    game.step(key)
                    game.step(_ESCAPE)  # past the fight's messages
                    moves += 1
        return moves

    return run


_ONE_ENV = next(workload for workload in WORKLOADS if workload.name == "env")
_ONE_THREAD = Workload("", "", "steps", partial(_batch, None, 1))

SCALING_WORKLOADS = (
    Workload("mature", "Game, mature", "moves", _mature_steps),
    Workload(
        "threads",
        "{envs} envs: two threads vs one",
        "steps",
        partial(_batch, None, 2),
        baseline=_ONE_THREAD,
        clock=time.perf_counter,
    ),
    Workload(
        "threads-32",
        "32 envs: two threads vs one",
        "steps",
        partial(_batch, 32, 2),
        baseline=Workload("", "", "steps", partial(_batch, 32, 1)),
        clock=time.perf_counter,
    ),
    Workload(
        "batch-task",
        "{envs} envs: a BatchTask vs NetHackScore",
        "steps",
        _batch_task,
        baseline=_ONE_THREAD,
    ),
    *(
        Workload(
            f"batch-{count}",
            f"A batch of {count:,} vs one plain env",
            "steps",
            partial(_batch, count, 1),
            baseline=_ONE_ENV,
            clock=time.process_time,
        )
        for count in _BATCH_SIZES
    ),
)
