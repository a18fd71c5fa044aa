"""What a dataset holds, in a few figures."""

import os
import random
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from nlectl.dataset.dataset import Dataset
from nlectl.dataset.index import StoredGame
from nlectl.dataset.ttyrec_reader import count_frames
from nlectl.machine import usable_cores
from nlectl.progress import Progress

#: A bare ttyrec's steps are only known by reading it. Past either of these, a sample is read.
SAMPLE_BYTES, SAMPLE_GAMES = 128 << 20, 20_000
COMMONEST = 10

_CIRCUMSTANCE = re.compile(",? while .*")
_READ_AT_ONCE = 64


@dataclass(frozen=True)
class Spread:
    least: int
    median: float
    mean: float
    most: int


@dataclass(frozen=True)
class Summary:
    folder: str
    games: int
    with_ttyrec: int
    with_keys: int
    #: The frames of one pass.
    steps: int
    steps_are_estimated: bool
    agent_steps: int
    #: Each of these counts the games for which it is known.
    tasks: dict[str, int]
    roles: dict[str, int]
    scores: Spread | None
    depths: Spread | None
    deaths: dict[str, int]
    skipped: dict[str, str]


def summarize(data: Dataset, exact: bool, progress: Progress) -> Summary:
    tallies: dict[str, Counter[Any]] = {
        field: Counter() for field in ("task", "role", "points", "maxlvl", "death")
    }
    totals = Counter[str]()
    for done, game in enumerate(data.games(), 1):
        progress("Summing up", done, len(data))
        game["death"] = game["death"] and _CIRCUMSTANCE.sub("", game["death"])
        for field, tally in tallies.items():
            if game[field] is not None:
                tally[game[field]] += 1
        for field in ("has_ttyrec", "has_keys", "frames", "steps"):
            totals[field] += game[field] or 0
    bare_frames, is_estimate = _bare_frames(data, exact, progress)
    return Summary(
        str(data.folder),
        len(data),
        totals["has_ttyrec"],
        totals["has_keys"],
        totals["frames"] + bare_frames,
        is_estimate,
        totals["steps"],
        dict(tallies["task"].most_common()),
        dict(tallies["role"].most_common()),
        _spread(tallies["points"]),
        _spread(tallies["maxlvl"]),
        dict(tallies["death"].most_common(COMMONEST)),
        data.skipped,
    )


def _spread(tally: Counter[int]) -> Spread | None:
    if not tally:
        return None
    values = np.repeat(np.array(list(tally), float), list(tally.values()))
    return Spread(min(tally), float(np.median(values)), float(values.mean()), max(tally))


def _bare_frames(data: Dataset, exact: bool, progress: Progress) -> tuple[int, bool]:
    """A sample's frames are scaled by the sizes of the files."""
    selection, root = data.selection, str(data.folder)
    with selection.index.reading() as database:
        found = (selection.index.game(database, each) for each in selection.identities.tolist())
        games = [game for game in found if game and not game.record]
    random.Random(0).shuffle(games)
    sizes = np.cumsum([_size(root, game) for game in games])
    count = len(games) if exact else min(int(sizes.searchsorted(SAMPLE_BYTES)) + 1, SAMPLE_GAMES)
    sample, frames, problems = games[:count], 0, dict[str, str]()
    with ThreadPoolExecutor(usable_cores()) as pool:
        for start in range(0, len(sample), _READ_AT_ONCE):
            progress("Counting steps", start, len(sample))
            chosen = sample[start : start + _READ_AT_ONCE]
            frames += sum(pool.map(lambda game: count_frames(game, root, problems), chosen))
    selection.skip(dict(sorted(problems.items())))
    if len(sample) == len(games):
        return frames, False
    return round(frames * int(sizes[-1]) / max(int(sizes[count - 1]), 1)), True


def _size(root: str, game: StoredGame) -> int:
    with suppress(OSError):
        return sum(os.path.getsize(f"{root}/{name}") for name in game.ttyrecs)  # noqa: PTH202
    return 0
