"""`nlectl.Dataset` beside `nle.dataset`, on the same files."""

import bz2
import io
import itertools
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from nlectl.bench.bot_games import record_bot_games
from nlectl.bench.engines import THREE_KEYS, Engine
from nlectl.bench.memory import Footprint
from nlectl.bench.real_games import bot_games
from nlectl.bench.speed import Round, Size, Workload
from nlectl.dataset import Dataset
from nlectl.dataset.request import TERMINAL_KEYS
from nlectl.envs import NetHackScore
from nlectl.portable.stress_worker.checks import memory_in_use

_ROWS, _LENGTH = 32, 80
#: nle needs a game for each row.
_COPIES = 4
_GAMES_IN_A_RUN, _STEPS_IN_A_GAME = 1000, 10


class _Folder:
    """It lasts as long as this object, and so does its index."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="nlectl-bench-"))
        self._indexes: set[Path] = set()
        weakref.finalize(self, _remove, self.path, self._indexes)

    def ours(self) -> Dataset:
        data = Dataset(self.path, progress=False)
        self._indexes.add(data.index_path)
        return data

    def theirs(self, **options: Any) -> Any:
        nld, database = import_module("nle.dataset"), str(self.path / "ttyrecs.db")
        if not nld.db.exists(database):
            nld.db.create(database)
            with redirect_stdout(io.StringIO()):
                nld.add_nledata_directory(str(self.path), "games", database)
        options |= {"dbfilename": database, "shuffle": False}
        return nld.TtyrecDataset("games", _ROWS, _LENGTH, **options)


def _remove(folder: Path, indexes: set[Path]) -> None:
    shutil.rmtree(folder)
    for path in indexes:
        path.unlink(missing_ok=True)
        Path(f"{path}.lock").unlink(missing_ok=True)


@cache
def _bot_games(size: Size, form: str) -> _Folder:
    """As "keys", as nlectl's "ttyrecs", or as the "large blocks" of bzip2 that nle writes."""
    folder, how = _Folder(), {"save_keys": True} if form == "keys" else {"save_ttyrec_every": 1}
    record_bot_games(first := folder.path / "0", min(size.scale, 1), **how)
    for path in first.glob("*.bz2") if form == "large blocks" else ():
        path.write_bytes(bz2.compress(bz2.decompress(path.read_bytes())))
    for copy in range(1, _COPIES):
        shutil.copytree(first, folder.path / str(copy), copy_function=os.link)
    return folder


def _frames(form: str, engine: Engine, size: Size) -> Round:
    batches: Iterator[Any]
    if engine.name == "nle":
        files = "ttyrecs" if form == "keys" else form
        batches = iter(_bot_games(size, files).theirs(loop_forever=True))
    else:
        keys = THREE_KEYS if form == "keys" else (*TERMINAL_KEYS, "timestamps")
        batches = (
            _bot_games(size, form).ours().batches(_ROWS, _LENGTH, keys, loop=True, num_threads=1)
        )
    return lambda: sum(batch["gameids"].size for batch in itertools.islice(batches, size.of(30)))


def _game_size(engine: Engine, size: Size) -> float:
    form, pattern = ("large blocks", "*.bz2") if engine.name == "nle" else ("keys", "*.gz")
    files = _bot_games.__wrapped__(size, form)
    return sum(path.stat().st_size for path in (files.path / "0").glob(pattern)) / len(bot_games())


@cache
def _many_games(size: Size) -> _Folder:
    """Each has a ttyrec and a reproducer, which are links to those of one short game."""
    folder, one, count = _Folder(), _Folder(), size.of(100_000)
    with NetHackScore(save_ttyrec_every=1, savedir=one.path) as env:
        env.reset(seed=0)
        for _ in range(_STEPS_IN_A_GAME):
            env.step("search")
    line = next(one.path.glob("*.xlogfile")).read_text().rpartition("=")[0]
    for start in range(0, count, _GAMES_IN_A_RUN):
        (run := folder.path / str(start)).mkdir()
        stems = [f"nle.1.{number}" for number in range(min(_GAMES_IN_A_RUN, count - start))]
        for suffix in (".ttyrec3.bz2", ".json"):
            first = shutil.copy(next(one.path.glob(f"*{suffix}")), run / (stems[0] + suffix))
            for stem in stems[1:]:
                os.link(first, run / (stem + suffix))
        (run / "nle.1.xlogfile").write_text("".join(f"{line}={s}.ttyrec3.bz2\n" for s in stems))
    return folder


def _opening(engine: Engine, size: Size) -> Round:
    folder = _many_games(size)
    open_it = folder.theirs if engine.name == "nle" else folder.ours
    open_it()  # which makes the index

    def run() -> int:
        open_it()
        return size.of(100_000)

    return run


def _growth(engine: Engine, size: Size) -> float:
    """From the batch in which a tenth of the games have been served, to the last."""
    folder, count = _many_games.__wrapped__(size), size.of(100_000)
    batches = folder.theirs() if engine.name == "nle" else folder.ours().batches(num_threads=1)
    served, resident = 0, []
    for batch in batches:
        served += int(batch["done"].sum())
        if served >= count / 10:
            resident.append(memory_in_use()[0])
    return (resident[-1] - resident[0]) / (0.9 * count)


DATASET_WORKLOADS = (
    *(
        Workload(name, title, "frames", partial(_frames, form), is_uneven=True)
        for name, title, form in (
            ("dataset", "Dataset, terminal frames", "ttyrecs"),
            ("dataset-nle", "Dataset, terminal frames of nle's files", "large blocks"),
            ("dataset-keys", "Dataset, three keys replayed (nle: terminal frames)", "keys"),
        )
    ),
    Workload("dataset-open", "Dataset, opening an indexed folder", "games", _opening),
)
DATASET_FOOTPRINTS = (
    Footprint("dataset-size", "A long game as keys (nle: its ttyrec)", _game_size),
    Footprint("dataset-growth", "Dataset, memory kept per game of an epoch", _growth),
)
