"""Stored formats that no other test owns, and what scripts may rely on in --json."""

import json
import re
import shutil

import pytest
from corpus import DATA
from running import run, run_json
from ttyrecs import sample

import nlectl
from nlectl.artifacts.line_table import LineTable
from nlectl.recordings import iter_records

FORMATS = DATA / "formats"
PANIC = DATA / "reproducers" / "panic.json"
#: The command that each file in json-1/ came from.
PRINTED_BY = {
    "bench": "bench --only snapshots --rounds 1 --scale 0.001",
    "build": "build --no-docker",
    "dataset": "dataset games",
    "env-report": "env-report --attach panic.json",
    "envs": "envs room-5x5",
    "eval": "eval --savedir agent --episodes 2 --max_episode_steps 5",
    "replay-export": "replay game.bz2 --export game.png",
    "replay-frame": "replay game.bz2 --frame 9",
    "replay-info": "replay game.bz2 --info",
    "repro": "repro panic.json --minimize",
    "stress": "stress --levels 35 --trials 8 --stack-size 16000",
    "train": "train --savedir runs --total_steps 4 --batch_size 2 --unroll_length 2 --num_actors 2",
    "wizlevelport": "wizlevelport 2",
}
#: Objects whose keys are data.
OPEN = {"endings", "files", "limits", "pip_packages", "conda_packages", "stack_histogram"}


def lost(stored, printed, path=""):
    """The fields of `stored` that `printed` lacks, or has with another type. Null fits any."""
    if stored is None or printed is None or {type(stored), type(printed)} == {int, float}:
        return []
    if type(stored) is not type(printed):
        return [path]
    if isinstance(stored, list) and stored and printed:
        return lost(stored[0], printed[0], path)
    if not isinstance(stored, dict) or path.rpartition(".")[2] in OPEN:
        return []
    inner = (lost(v, printed.get(k, KeyError), f"{path}.{k}") for k, v in stored.items())
    missing = {f"{path}.{key}" for key in stored.keys() - printed.keys()}
    return sorted(missing.union(*inner))


def test_a_lost_field_would_be_noticed():
    assert lost({"a": [{"b": 1, "c": None}], "d": 1}, {"a": [{"b": "1"}], "d": 1.5, "e": 0}) == [
        ".a.b",
        ".a.c",
    ]


@pytest.mark.parametrize("name", PRINTED_BY)
def test_json_keeps_every_field(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(PANIC, tmp_path)
    shutil.copy(sample("own"), "game.bz2")
    shutil.copytree(FORMATS / "agent-1", "agent")
    shutil.copytree(FORMATS / "dataset-1", "games")
    printed = run_json(
        *PRINTED_BY[name].split(),
        expect=3 if name in ("repro", "stress") else 0,
        DOCKER_HOST=f"unix://{tmp_path}/none",
    )
    assert lost(json.loads((FORMATS / "json-1" / f"{name}.json").read_text()), printed) == []


def test_a_stored_finding_is_still_replayed():
    finding = FORMATS / "finding-1.json"
    replayed = run_json("repro", finding, expect=3)
    assert replayed["signature"] == nlectl.load_reproducer(finding)["signature"]


def test_a_stored_game_of_a_modified_library_is_still_read():
    """tests/builder/test_own_source.py plays it on the source that it names."""
    record = nlectl.load_reproducer(FORMATS / "reproducer-2.json")
    with pytest.raises(nlectl.FormatError, match=record["library"]):
        nlectl.Game.from_reproducer(record)
    played = nlectl.Game.from_reproducer(nlectl.for_this_library(record)).reproducer()
    assert (played["format"], played["keys"]) == (1, record["keys"])


def test_a_stored_game_with_a_start_is_still_the_same_game():
    """The checksum would not show a change, as it is ignored on a library with other game code."""
    game = nlectl.Game.from_reproducer(FORMATS / "reproducer-3.json")
    status = "74 4 19 20 13 18 7 13 8 250 99 99 6 0 14 14 6 0 8 1280 21 1 0 2 3 0 1"
    assert game.observation["blstats"].tolist() == [int(n) for n in status.split()]


def test_a_stored_recording_is_still_read_and_written(tmp_path):
    def contents(folder):
        records = [r[1:] for r in iter_records(folder / "game.ttyrec3.bz2")]
        log = (folder / "game.xlogfile").read_text().rstrip("\n").split("\t")
        reproducer = nlectl.load_reproducer(folder / "game.json")
        reproducer.pop("checksum", None)  # which is of one library
        return records, reproducer, [f.split("=")[0] for f in log]

    run("play", "--random", "--seed", 3, "--record", tmp_path / "game.ttyrec3.bz2")
    records, reproducer, log = contents(FORMATS / "recording-1")
    with_task = nlectl.load_reproducer(FORMATS / "task-record-1.json")
    assert with_task.pop("checksum")
    assert reproducer.items() <= with_task.items()
    written = contents(tmp_path)
    assert with_task.items() <= written[1].items()
    assert written[::2] == (records, log)


def test_a_stored_line_table_is_still_read():
    table = LineTable.read(DATA / "artifact-format-1" / "lines")
    assert list(table.look_up(0x1014)) == [("inner", "b.c", 7), ("outer", "a.c", 3)]


def test_the_docs_list_every_sample():
    page = (DATA.parents[1] / "docs" / "formats.md").read_text("utf-8")
    named = {
        path
        for name in re.findall(r"`([\w-]+/[\w./-]*)`", page)
        for path in DATA.glob(name.rstrip("/"))
    }
    assert set(FORMATS.iterdir()) - named == set()
