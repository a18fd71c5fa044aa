"""An archive that a Go-Explore search has filled: its memory, its restores and its file."""

import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from nlectl import Archive, restore, tables
from nlectl.bench.engines import THREE_KEYS, installed_engines
from nlectl.bench.speed import Size
from nlectl.portable.stress_worker.checks import memory_in_use

_ID = "nlectl/NetHackScore-v0"
_ACTIONS = "hjklyubn>s"
_ARGUMENTS: dict[str, Any] = {
    "character": "val-dwa-law-fem",
    "actions": list(_ACTIONS),
    "observation_keys": THREE_KEYS,
    "max_episode_steps": 1_000_000,
}
_CELL = [getattr(tables, f"NLE_BL_{name}") for name in ("DEPTH", "DNUM", "X", "Y", "HP")]
_ENVS, _STEPS_IN_A_ROUND, _CANDIDATES = 32, 32, 8
#: So that 100,000 states have 1 GiB.
_BYTES_FOR_A_STATE = (1 << 30) / 100_000

Cell = tuple[int, ...]
#: A name, a title, a unit, nlectl's figure, and nle's and the ratio if there is one.
Row = tuple[str, str, str, float, float | None, float | None]


def explore(archive: Archive, envs: Any, states: int) -> None:
    """As docs/examples/go_explore.py, with finer cells and a choice that suits so many."""
    rng, cells = np.random.default_rng(0), list[Cell]()
    turns, tries = dict[Cell, int](), dict[Cell, int]()

    def keep(blstats: Any, is_alive: Any) -> None:
        for index in np.flatnonzero(is_alive).tolist():
            cell, turn = (
                tuple(blstats[index, _CELL].tolist()),
                blstats.item(index, tables.NLE_BL_TIME),
            )
            if cell not in turns and len(cells) < states:
                cells.append(cell)
            elif turn >= turns.get(cell, 0):
                continue
            [archive[cell]], turns[cell] = envs.snapshot(index), turn

    keep(envs.reset(seed=[0] * _ENVS)[0]["blstats"], np.ones(_ENVS, bool))
    while len(cells) < states:
        drawn = rng.integers(len(cells), size=(_ENVS, _CANDIDATES)).tolist()
        candidates = ([cells[index] for index in each] for each in drawn)
        chosen = [max(each, key=lambda cell: cell[0] - tries.get(cell, 0)) for each in candidates]
        envs.restore([archive[cell] for cell in chosen])
        for cell in chosen:
            tries[cell] = tries.get(cell, 0) + 1
        actions, is_alive = np.full(_ENVS, _ACTIONS.index(">")), np.ones(_ENVS, bool)
        for step in range(_STEPS_IN_A_ROUND):
            observations, _, terminated, truncated, _ = envs.step(actions)
            is_alive &= ~(terminated | truncated)
            keep(observations["blstats"], is_alive)
            changes = rng.random(_ENVS) < (0.4 if step else 1)
            actions = np.where(changes, rng.integers(len(_ACTIONS), size=_ENVS), actions)


def _times(call: Callable[[Any], object], arguments: Iterable[Any]) -> list[float]:
    times = []
    for argument in arguments:
        start = time.thread_time()
        call(argument)
        times.append(time.thread_time() - start)
    return times


@dataclass(frozen=True)
class Search:
    name: str

    def in_new_process(self, size: Size) -> list[Row]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return process.submit(self._measure, size).result()

    def _measure(self, size: Size) -> list[Row]:
        count = size.of(10_000)
        envs = gymnasium.make_vec(_ID, _ENVS, num_threads=1, **_ARGUMENTS)
        env = gymnasium.make(_ID, **_ARGUMENTS)
        explore(Archive(), envs, _ENVS)  # so that the games' own memory is resident
        before = memory_in_use()[0]
        archive = Archive(memory=max(1 << 20, int(count * _BYTES_FOR_A_STATE)))
        explore(archive, envs, count)
        cells = random.Random(0).sample(list(archive), count)

        def go(source: Archive, cell: Cell) -> None:
            restore(env, source[cell])

        restores = 1 / statistics.median(_times(partial(go, archive), cells[:2000]))
        resident, resets = memory_in_use()[0] - before, None
        for nle in installed_engines()[1:]:
            resets = 1 / statistics.median(
                _times(nle.raw_game(THREE_KEYS).reset, range(size.of(200)))
            )
        with tempfile.TemporaryDirectory(prefix="nlectl-bench-") as folder:
            archive.save(path := Path(folder, "archive"))
            archive.clear()
            file_size, start = path.stat().st_size, time.thread_time()
            loaded = Archive.load(path)
            loads = count / (time.thread_time() - start)
        returns = count / sum(_times(partial(go, loaded), cells))
        return [
            (name, f"Archive of {count:,}: {title}", unit, ours, theirs, theirs and ours / theirs)
            for name, title, unit, ours, theirs in (
                ("archive-memory", "memory per state", "bytes", resident / count, None),
                ("archive-file", "file per state", "bytes", file_size / count, None),
                (
                    "archive-restore",
                    "median restore (nle: a reset)",
                    "restores/s",
                    restores,
                    resets,
                ),
                ("archive-load", "load", "states/s", loads, None),
                ("archive-pass", "every restore after a load", "restores/s", returns, resets),
            )
        ]


ARCHIVE = Search("archive")
