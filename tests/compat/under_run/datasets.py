"""Where nle.dataset differs from nle's, as docs/migrating.md lists, and its errors."""

import bz2
import gzip
import itertools
import pickle
import struct
from pathlib import Path

import nle.dataset as nld
import numpy as np
import pytest
from ttyrecs import counting, record

from nlectl.recordings import CutRecordingWarning


@pytest.fixture(autouse=True)
def database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs/one").mkdir(parents=True)
    nld.db.create()


def games(*contents, fields="turns=5", **arguments):
    with Path("runs/one/nle.1.xlogfile").open("w") as log:
        for number, content in enumerate(contents):
            Path(f"runs/one/nle.1.{number}.ttyrec3.bz2").write_bytes(content)
            print(f"{fields}\tttyrecname=nle.1.{number}.ttyrec3.bz2", file=log)
    nld.add_nledata_directory(Path("runs"), "runs")
    return nld.TtyrecDataset("runs", **{"batch_size": 1, "shuffle": False} | arguments)


def test_damage_ends_only_its_own_file():
    negative = counting(3) + struct.pack("<iiiB", 1, 0, -1, 0)
    contents = bz2.compress(negative), b"junk", gzip.compress(counting(3))
    with pytest.warns(CutRecordingWarning) as caught:
        (batch,) = games(*contents, bz2.compress(counting(4)), seq_length=8)
    assert len(caught) == 2
    assert batch["gameids"].tolist() == [[1, 1, 3, 3, 4, 4, 4, 0]]


def test_each_row_has_its_own_symbols():
    ending = record(b"k", 1) + record(b".")
    contents = (bz2.compress(record(text) + ending) for text in (b"\033(0q", b"\033[mq"))
    (batch,) = games(*contents, batch_size=2)
    assert batch["tty_chars"][:, 0, 0, 0].tobytes() == b"-q"


def test_without_scores_the_last_one_stays():
    (batch,) = games(bz2.compress(counting(3)), bz2.compress(record(b"k", 1) * 2), seq_length=4)
    assert batch["scores"].tolist() == [[0, 10, 10, 0]]


def test_looping_fills_more_rows_than_there_are_games():
    dataset = games(*[bz2.compress(counting(3))] * 2, batch_size=3, loop_forever=True)
    for batch in itertools.islice(pickle.loads(pickle.dumps(dataset)), 3):
        assert (batch["gameids"].T == [1, 2, 1]).all()
    dataset.loop_forever = False
    with pytest.raises(AssertionError, match="too few games for a batch_size of 3"):
        next(iter(dataset))


def test_rows_can_share_their_games_as_in_nle_0_9():
    dataset = games(*(bz2.compress(counting(frames)) for frames in (9, 2, 3)))
    load = dataset._make_load_fn([1, 2, 3])
    batch = next(nld.dataset._ttyrec_generator(2, 4, 24, 80, load, map, 3))
    assert batch["gameids"].tolist() == [[1, 1, 1, 1], [2, 3, 3, 0]]


def test_odd_logs_and_names_stop_no_import():
    Path("runs/one/nle.0.xlogfile").write_text("turns=1\n")
    assert games(b"", fields="turns=5\tpoints=many").get_meta(1)["points"] == -1
    Path("server/Al").mkdir(parents=True)
    for name in ("blacklist.txt", "Al/x.ttyrec.bz2", "Al/1970-01-01.00:00:05.ttyrec.bz2"):
        Path("server", name).touch()
    Path("server/xlogfile.1").write_text("name=Al\tturns=50\tstarttime=1\tendtime=9\n")
    nld.add_altorg_directory("server", "server")
    assert [path[:7] for _, path in nld.db.ls()] == ["one/nle", "Al/1970"]


def test_a_failed_import_changes_nothing():
    before = Path(nld.db.DB).read_bytes()
    Path("runs/one/nle.1.9.ttyrec2.bz2").touch()
    with pytest.raises(AssertionError, match=r"nle\.1\.xlogfile needs all"):
        games(b"")
    assert Path(nld.db.DB).read_bytes() == before


def test_mistakes_are_named():
    with pytest.raises(IndexError, match="no game with the gameid 7"):
        games(b"").get_ttyrec(7)
    with pytest.raises(ValueError, match="no dataset 'walks'"):
        nld.TtyrecDataset("walks")
    with pytest.raises(AssertionError, match=r"other\.db does not exist"):
        nld.TtyrecDataset("runs", dbfilename="other.db")
    with pytest.raises(AssertionError, match="exists already"):
        nld.db.create()
    with pytest.raises(ValueError, match="more than term_rows"):
        nld.Converter(24, 80, 1, term_cols=40)


def test_arrays_that_cannot_be_filled_are_refused():
    converter = nld.Converter(2, 2, 1)
    chars, rest = np.zeros((3, 2, 2), "u1"), (np.zeros((3, 2), "i2"), np.zeros(3, "i8"), None, None)
    with pytest.raises(RuntimeError, match="load_ttyrec"):
        converter.convert(chars, chars.astype("i1"), *rest)
    Path("game").write_bytes(bz2.compress(record(b"a", None) * 2))
    converter.load_ttyrec("game")
    with pytest.raises(ValueError, match="contiguous"):
        converter.convert(chars[::-1], chars.astype("i1"), *rest)
    assert converter.convert(chars, chars.astype("i1"), *rest) == 2
