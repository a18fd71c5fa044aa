"""Uses of nle.dataset, which test_dataset.py runs on the stand-in and on nle."""

import hashlib
import inspect
import itertools
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nle.dataset as nld
import numpy as np
from nle.dataset import db, populate_db

TABLES = ("ttyrecs", "games", "datasets", "roots")


def digest(arrays):
    return [
        (key, array.shape, array.dtype.name, hashlib.sha1(array).hexdigest())
        for key, array in arrays.items()
    ]


def record(folder):
    """On nle, the episodes in between become further streams of the last recorded file."""
    from nle.env.tasks import NetHackScore

    env = NetHackScore(savedir=folder, save_ttyrec_every=2, max_episode_steps=60)
    for seed in range(5):
        env.seed(seed, seed)
        env.reset()
        for step in itertools.count():
            if env.step(step * 7 % 17)[2]:
                break
    env.close()


def tables():
    with db.db() as conn:
        return {
            table: (
                conn.execute(f"PRAGMA table_info({table})").fetchall(),
                conn.execute(f"SELECT * FROM {table} ORDER BY rowid").fetchall(),
            )
            for table in TABLES
        }


def populate(data):
    db.create()
    nld.add_altorg_directory(f"{data}/server/", "server")
    nld.add_nledata_directory(f"{data}/runs", "runs")
    nld.add_nledata_directory(f"{data}/old", "old")
    return tables()


def edit(data):
    """In a folder of its own."""
    Path("edited").mkdir()
    Path("edited", db.DB).write_bytes(Path(db.DB).read_bytes())
    os.chdir("edited")
    nld.add_altorg_directory(f"{data}/server", "again")
    games = [gameid for _, gameid, *_ in db.get_games("runs")]
    db.create_dataset("chosen", "somewhere", 3)
    db.add_games("chosen", *games[:3])
    db.drop_games("chosen", games[1])
    db.set_root("chosen", f"{data}/runs/../old")
    db.delete_dataset("old")
    db.delete_games_with_select("SELECT gameid FROM games WHERE role = 'Wiz'")
    db.vacuum()
    answers = [
        [db.get_row(rowid) for rowid, _ in db.ls()],
        db.get_most_recent_games(4),
        db.count_games("chosen"),
    ]
    answers += [list(db.get_games("again")), db.get_root("chosen"), tables()]
    os.chdir("..")
    return answers


def batches(name, threads=0, most=None, **arguments):
    np.random.seed(3)
    with ThreadPoolExecutor(threads or 1) as pool:
        dataset = nld.TtyrecDataset(name, threadpool=pool if threads else None, **arguments)
        found, places, starts = [], set(), 0
        for batch in itertools.islice(dataset, most):
            found.append(digest(batch))
            places.add(batch["tty_chars"].ctypes.data)
            starts += int(batch["done"].sum())
    return {"batches": found, "arrays": len(places), "starts": starts, "next": np.random.rand()}


def whole_games(name):
    dataset = nld.TtyrecDataset(name, seq_length=300)
    games = dataset._gameids
    chunks = dataset.get_ttyrecs(games[:2]) + dataset.get_ttyrec(np.int32(games[-1]), 77)
    metadata = [(dict(dataset.get_meta(game)), dataset.get_paths(game)) for game in games]
    return list(map(digest, chunks)), metadata, dataset.get_meta_columns(), dataset.get_meta(999)


def converted(paths, version, size=(24, 80), length=100):
    """All with one converter, into arrays that are not blank."""
    converter = nld.Converter(*size[:2], version, *size[2:])
    shapes = [size[:2], size[:2], (2,), (), (), ()]
    types = ["u1", "i1", "i2", "i8", "u1", "i4"]
    arrays = [np.full((length, *s), 9, kind) for s, kind in zip(shapes, types, strict=True)]
    counts, found = [], []
    for path in paths:
        converter.load_ttyrec(path, gameid=5, part=len(counts))
        counts.append(0)
        while counts[-1] % length == 0:
            count = length - converter.convert(*arrays)
            counts[-1] += count
            arrays[-1][count : count + 1] = 9  # nle puts a score here that belongs to no frame
            found.append(digest(dict(enumerate(arrays))))
            if not count:
                break
        found.append((converter.filename, converter.gameid, converter.part, converter.term_cols))
    return counts, found


def names():
    def parameters(value):
        if not inspect.isfunction(value):
            return value if isinstance(value, int | str | list) else None
        listed = inspect.signature(value).parameters.values()
        return [(each.name, None if callable(each.default) else each.default) for each in listed]

    owners = nld, nld.db, nld.dataset, populate_db, nld.TtyrecDataset
    found = {
        f"{owner.__name__}.{name}": parameters(value)
        for owner in owners
        for name, value in vars(owner).items()
        if (name in ("__init__", "__iter__") or not name.startswith("__"))
        and not inspect.ismodule(value)
        and name not in ("partial", "defaultdict")
    }
    instances = nld.Converter(2, 2, 1), nld.TtyrecDataset("runs")
    return found | {
        f"{type(each).__name__}().{name}": None
        for each in instances
        for name in dir(each)
        if not name.startswith(("__", "_pybind"))
    }


if __name__ == "__main__":
    calls = pickle.loads(Path("calls").read_bytes())
    results = {name: globals()[function](**call) for name, (function, call) in calls.items()}
    Path("results").write_bytes(pickle.dumps(("nlectl" in sys.modules, results)))
