"""nle.dataset on the stand-in and on nle 1.3.0: the same databases, and the same batches."""

import bz2
import itertools
import pickle
import random
import shutil
import subprocess
import sys

import gymnasium
import pytest
from compat.packages import unpack_tests
from compat.running import HERE, nlectl_run, output_of
from reference import needs_the_wheel
from ttyrecs import counting, record, sample

import nlectl  # noqa: F401 (it registers the ids)
from nlectl.builder.downloads import SOURCE_PACKAGE

pytestmark = needs_the_wheel

PROGRAMS = HERE / "dataset_programs.py"
#: Games that are never served, but use up a gameid; a player in another case; missing fields.
MORE_GAMES = b"""
name=Nobody\tdeath=quit\tturns=500\tstarttime=10\tendtime=20
name=Zed\tdeath=quit\tturns=10\tstarttime=1000000000\tendtime=1000000100
name=zed\tdeath=killed by a caf\xe9=x\tturns=10\tstarttime=1000090000\tendtime=1000090100
"""
MORE_FILES = ["09.01:46:41", "09.12:00:00", "10.02_45_00", "10.02:47:00", "11.00:00:00"]
BATCHES = {
    "a server's games": {"name": "server", "batch_size": 1, "seq_length": 50},
    "a part begins where a game did": {"name": "server", "batch_size": 1, "seq_length": 31},
    "rows of a server's games": {"name": "server", "batch_size": 3, "rows": 30, "cols": 100},
    "version 3": {"name": "runs", "batch_size": 2, "seq_length": 7},
    "in order": {"name": "runs", "batch_size": 4, "shuffle": False},
    "one frame": {"name": "runs", "batch_size": 2, "seq_length": 1},
    "threads": {"name": "runs", "batch_size": 5, "threads": 3},
    "looping": {"name": "runs", "batch_size": 3, "loop_forever": True, "most": 40},
    "version 2": {"name": "old", "batch_size": 1},
    "a query": {
        "name": "server",
        "batch_size": 1,
        "subselect_sql": "SELECT gameid FROM games WHERE role = ? AND points > ?",
        "subselect_sql_args": ("Wiz", 500),
    },
}
READING = {name: ("batches", call) for name, call in BATCHES.items()} | {
    f"whole games of {name}": ("whole_games", {"name": name}) for name in ("server", "runs")
}


def run(side, folder, calls):
    folder.mkdir(exist_ok=True)
    (folder / "calls").write_bytes(pickle.dumps(calls))
    if side == "ours":
        output_of(nlectl_run(PROGRAMS, cwd=folder))
    else:
        command = [sys.executable, PROGRAMS]
        output_of(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False))
    is_stand_in, results = pickle.loads((folder / "results").read_bytes())
    assert is_stand_in == (side == "ours")
    return results


def make_server(data):
    """nle's small server has no real recordings, so its other samples take their places."""
    server = (data / "altorg").rename(data / "server")
    (server / "xlogfile.nh360").write_bytes(MORE_GAMES)
    (server / "ZED").mkdir()
    for name in MORE_FILES:
        (server / "ZED" / f"2001-09-{name}.ttyrec.bz2").touch()
    banned = (server / "blacklist.txt").read_text()
    (server / "blacklist.txt").write_text(f"ZED/2001-09-10.02:47:00.ttyrec.bz2\n{banned}")
    games = sorted(data.glob("201*.ttyrec.bz2")) + sorted(data.glob("2009*.ttyrec.bz2"))
    for path, game in zip(sorted(server.glob("*/*.bz2")), itertools.cycle(games), strict=False):
        shutil.copy(game, path)
    shutil.copy(games[-1], server / "ZED" / f"2001-09-{MORE_FILES[2]}.ttyrec.bz2")  # 31 frames


def make_runs(data):
    run("theirs", data / "work", {"": ("record", {"folder": str(data / "runs" / "by nle")})})
    arguments = {"save_ttyrec_every": 1, "savedir": data / "runs" / "by nlectl"}
    with gymnasium.make("nlectl/NetHackScore-v0", **arguments) as env:
        for seed in range(3):
            env.reset(seed=seed)
            for step in range(40 * seed):
                env.step(step % 9)
    old = data / "old" / "run"
    old.mkdir(parents=True)
    name = shutil.copy(next(data.glob("*.ttyrec2.bz2")), old).split("/")[-1]
    (old / "nle.2734875.xlogfile").write_text(f"turns=0\tttyrecname={name}\n")


def of_size(wanted):
    """A version 1 file of 20 records."""
    rng, start = random.Random(1), b"".join(record(b"%d" % n, None) for n in range(19))
    size = wanted
    for _ in range(1000):
        content = bz2.compress(start + record(bytes(rng.choices(range(32, 127), k=size)), None))
        if len(content) == wanted:
            return content
        size += (wanted - len(content)) // 2
    raise AssertionError(wanted)


def odd_files(data):
    """For each case, the arguments with which it is converted."""
    plain = record(b"a", None) + record(b"b", None)
    written = {
        "sizes": (1, [of_size(size) for size in (5000, 5001, 5009, 5010)]),
        "an empty record": (1, [bz2.compress(plain + record(b"", None) + plain)]),
        "a cut record": (1, [bz2.compress(plain + plain[:-1]), bz2.compress(plain + plain[:5])]),
        "more after the stream": (
            1,
            [bz2.compress(plain) + rest for rest in (b"junk", bytes(40), bz2.compress(plain))],
        ),
        "no records": (1, [b"", bz2.compress(b""), b"junk", bz2.compress(plain[:13])]),
        "many blocks": (3, [bz2.compress(counting(4000), 1)]),
        "no last block": (3, [bz2.compress(counting(4000), 1)[:-900]]),
    }
    cases = {
        "two episodes": {"version": 3, "paths": [sample("two_episodes")]},
        "version 3": {"version": 3, "paths": data.glob("*.ttyrec3.bz2")},
        "servers": {"version": 1, "paths": sorted(data.glob("*.ttyrec.bz2"))},
        "cropped": {"version": 1, "paths": data.glob("2018*.bz2"), "size": (9, 30, 40, 120)},
    }
    for name, (version, contents) in written.items():
        paths = [data / f"{name} {number}.bz2" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        cases[name] = {"version": version, "paths": paths}
    return {name: case | {"paths": list(map(str, case["paths"]))} for name, case in cases.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("dataset")


@pytest.fixture(scope="module")
def results(folder):
    """Ours, then nle's. Each side reads the batches through the database that the other wrote."""
    data = folder / "data"
    unpack_tests(SOURCE_PACKAGE, [], data)
    make_server(data)
    make_runs(data)
    calls = {function: (function, {"data": str(data)}) for function in ("populate", "edit")}
    calls |= {f"file: {name}": ("converted", case) for name, case in odd_files(data).items()}
    calls["names"] = "names", {}
    ours, theirs = (run(side, folder / side, calls) for side in ("ours", "theirs"))
    ours |= run("ours", folder / "theirs", READING)
    theirs |= run("theirs", folder / "ours", READING)
    return {name: (ours[name], theirs[name]) for name in theirs}


@pytest.mark.parametrize("name", ["populate", "edit", *READING])
def test_the_result_is_nles(results, name):
    ours, theirs = results[name]
    assert ours == theirs


def test_each_file_is_converted_as_nle_does(results):
    files = {name: both for name, both in results.items() if name.startswith("file: ")}
    assert [name for name, (ours, theirs) in files.items() if ours != theirs] == []
    assert files["file: sizes"][0][0] == [19, 20, 20, 19]
    assert files["file: more after the stream"][0][0] == [1, 1, 1]
    assert 0 < files["file: no last block"][0][0][0] < files["file: many blocks"][0][0][0]


def test_those_runs_meet_nles_quirks(results):
    tables = results["populate"][0]
    files = {path: (gameid, part) for path, part, _, _, gameid in tables["ttyrecs"][1]}
    zeds = [files.get(f"ZED/2001-09-{name}.ttyrec.bz2") for name in MORE_FILES]
    assert zeds == [None, (-10, 0), (10, 0), (10, 1), None]
    games = sum(name == "server" for _, name in tables["datasets"][1])
    assert results["a part begins where a game did"][0]["starts"] > games - 1
    assert {results[name][0]["arrays"] for name in BATCHES} == {1}


def test_each_name_is_there_with_its_parameters(results):
    ours, theirs = results["names"]
    assert len(theirs) > 70
    assert {name: ours.get(name, "missing") for name in theirs} == theirs
