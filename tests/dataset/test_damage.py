"""What is damaged or missing is skipped, with one warning and a count."""

import bz2
import errno
import itertools
import json
import os
import random
import shutil
import warnings
from contextlib import contextmanager

import pytest
from game_folders import assert_same, by_game, opened, record_games
from running import run
from ttyrecs import counting

import nlectl
from nlectl.dataset import SkippedWarning, ttyrec_reader
from nlectl.recordings import source


@contextmanager
def warned(count):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught
    assert [each.category for each in caught] == [SkippedWarning] * count, list(map(str, caught))
    assert {each.filename for each in caught} <= {__file__, *HELPERS}


HELPERS = (by_game.__code__.co_filename,)


@pytest.fixture
def folder(recorded, tmp_path):
    return shutil.copytree(recorded / "run", tmp_path / "run")


def third(folder, suffix):
    (path,) = folder.glob(f"*.2{suffix}")
    return path


def flip(path):
    content = bytearray(path.read_bytes())
    content[-100] ^= 4
    path.write_bytes(content)


DAMAGES = {
    "cut": lambda path: os.truncate(path, path.stat().st_size // 2),
    "empty": lambda path: os.truncate(path, 0),
    "flipped": flip,
    "junk": lambda path: path.write_bytes(b"<html>" * 100),
    "deleted": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_bad_ttyrec_is_skipped_whole_in_every_epoch(folder, damage, threads):
    data = opened(folder)
    expected = by_game(data.batches())
    del expected[3]
    damage(path := third(folder, ".ttyrec3.bz2"))
    with warned(1) as caught:
        for _ in range(2):
            served = by_game(data.batches(2, 30, num_threads=threads))
            assert_same(
                [served[n] for n in sorted(served)], [expected[n] for n in sorted(expected)]
            )
    assert list(data.skipped) == [path.name]
    assert f"{path.name} {data.skipped[path.name]}. Skipped so far: 1." in str(caught[0].message)


def test_a_file_that_an_xlogfile_names_is_missed_when_the_folder_is_opened(folder):
    third(folder, ".json").unlink()
    (path := third(folder, ".ttyrec3.bz2")).unlink()
    (folder / "gone.ttyrec").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.ttyrec")
    for _ in range(2):
        with warned(3):
            data = opened(folder)
        assert (len(data), data.skipped.keys()) == (7, {path.name, "gone.ttyrec", "pipe.ttyrec"})
    assert "Skipped: 3\n" in run("dataset", folder).stdout


def test_a_long_file_is_skipped_if_it_is_cut_and_else_served_up_to_its_damage(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(ttyrec_reader, "READ_AHEAD", 1000)
    content = bz2.compress(counting(20_000, gap=0.37), 1)
    for name in ("cut", "flipped"):
        (path := tmp_path / f"{name}.ttyrec3.bz2").write_bytes(content)
        DAMAGES[name](path)
    with warned(2):
        served = by_game((data := opened(tmp_path)).batches(2, 5000, []))
    assert list(served) == [2]
    assert 15_000 < len(scores := served[2]["scores"].tolist()) < 19_999
    assert scores == list(range(0, 10 * len(scores), 10))
    assert "served up to there" in data.skipped["flipped.ttyrec3.bz2"]


def test_past_ten_files_they_are_only_counted(tmp_path):
    for number in range(25):
        (tmp_path / f"{number}.ttyrec").write_bytes(b"junk")
    with warned(10) as caught:
        assert list((data := opened(tmp_path)).batches()) == []
    assert "only counted" in str(caught[-1].message)
    assert len(data.skipped) == 25


def edit(**changes):
    def apply(path):
        record = json.loads(path.read_text())
        path.write_text(
            json.dumps(record | {k: change(record[k]) for k, change in changes.items()})
        )

    return apply


ASTRAY = {
    "checksum": edit(checksum=lambda field: field[:-4] + "abcd"),
    "seed": edit(seed=lambda seed: seed + 1),
    "a key": edit(keys=lambda keys: "73" + keys),
    "fewer keys": edit(keys=lambda keys: keys[:100]),
    "no keys": edit(keys=lambda _: 5),
    "character": edit(character=lambda _: "plumber"),
    "newer format": edit(format=lambda _: 99),
    "rewards": edit(rewards=lambda rewards: rewards * 9),
    "cut": DAMAGES["cut"],
    "junk": DAMAGES["junk"],
}


@pytest.mark.parametrize("damage", ASTRAY.values(), ids=ASTRAY)
@pytest.mark.parametrize("has_ttyrecs", [True, False])
def test_a_game_that_does_not_replay_to_its_checksum_is_never_served(folder, damage, has_ttyrecs):
    for path in [] if has_ttyrecs else [*folder.glob("*.bz2"), *folder.glob("*.xlogfile")]:
        path.unlink()
    assert len(by_game(opened(folder).batches(keys=["glyphs"]))) == 7
    damage(path := third(folder, ".json"))
    with warned(1):
        data = opened(folder)
        served = by_game(data.batches(2, 10, ["glyphs"]))
        looped = itertools.islice(data.batches(2, 100, ["glyphs"], loop=True), 10)
        gameids = {gameid for batch in looped for gameid in batch["gameids"].ravel().tolist()}
    assert gameids == served.keys()
    assert not [gameid for gameid in gameids if ".2." in data.game(gameid)["path"]]
    assert (len(served), list(data.skipped)) == (6, [path.name])


def test_a_game_whose_steps_were_not_stored_is_skipped_where_steps_are_asked_for(folder):
    record = nlectl.load_reproducer(path := third(folder, ".json"))
    del record["rewards"]
    nlectl.save_reproducer(record, path)
    with warned(1):
        assert 3 not in by_game(opened(folder).batches(agent_steps=True))


def test_any_change_to_a_records_fields_is_served_or_skipped(tmp_path):
    record_games(tmp_path / "made", [60], task="nlectl/NetHackChallenge-v0")
    (record,) = map(nlectl.load_reproducer, tmp_path.glob("made/*.json"))
    record |= {"early_keys": [], "action_indices": [], "truncated": False, "reseeds": []}
    values = [None, -1, 2**70, 1.5, "zz", "\ud800", [], [[0, 99]], [[999, 0]], [-1], [[0, -9]], {}]
    rng = random.Random(0)
    (folder := tmp_path / "changed").mkdir()
    for number, (field, value) in enumerate(rng.sample([*itertools.product(record, values)], 150)):
        (folder / f"{number}.json").write_text(json.dumps(record | {field: value}))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SkippedWarning)
        data = opened(folder)
        served = by_game(data.batches(keys=["blstats"], agent_steps=True))
    assert len(served) + len(data.skipped) == 150
    assert 10 < len(served) < 100


def test_a_game_whose_ttyrec_is_gone_is_served_from_its_keys(folder):
    expected = by_game(opened(folder).batches())
    third(folder, ".ttyrec3.bz2").unlink()
    with warned(1):
        assert_same([by_game(opened(folder).batches())[3]], [expected[3]])


def test_damage_to_a_key_log_moves_no_game_of_an_open_dataset(tmp_path):
    pieces = [
        next(record_games(tmp_path / f".{seed}", [9], seed, save_keys=True).iterdir()).read_bytes()
        for seed in range(3)
    ]
    (path := tmp_path / "a.keys.gz").write_bytes(b"".join(pieces))
    expected = by_game((data := opened(tmp_path)).batches())
    path.write_bytes(b"".join(pieces)[20:])
    with warned(2):
        assert len(opened(tmp_path)) == 2
        served = by_game(data.batches())
    assert_same(list(served.values()), [expected[2], expected[3]])


def test_too_many_open_files_is_an_error_and_no_damage(folder, monkeypatch):
    def refuse(*arguments, **named):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    batches = opened(folder).batches()
    with monkeypatch.context() as patch:
        patch.setattr(source, "open", refuse, raising=False)
        with pytest.raises(nlectl.RecordingError, match="ulimit -n"):
            next(batches)
    assert len(by_game(batches)) == 7
