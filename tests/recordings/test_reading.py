import bz2
import gzip
import lzma
import random
import tracemalloc
from contextlib import closing, suppress

import numpy as np
import pytest
from ttyrecs import SAMPLES, counting, nle_arrays, record, sample

from nlectl import RecordingError, SettingsError
from nlectl.recordings import (
    Channel,
    CutRecordingWarning,
    arrays,
    iter_arrays,
    iter_records,
    read_arrays,
    read_info,
    reader,
)
from nlectl.recordings.reader import Reader
from nlectl.recordings.timeline import END, Timeline
from nlectl.screen.ansi import to_text

OWN = bz2.decompress(sample("own").read_bytes())
COMPRESSORS = {"raw": bytes, "bzip2": bz2.compress, "gzip": gzip.compress, "xz": lzma.compress}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="recording"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("name", "outputs", "keys", "score"),
    [
        ("own", 204, 200, 0),
        ("two_episodes", 208, 200, 0),
        ("channel9", 0, 1, None),
        ("zero_len", 1, 1, None),
        ("cursor_far", 1, 1, None),
    ],
)
def test_whole_samples(name, outputs, keys, score):
    info = read_info(sample(name))
    assert (info.output_records, info.keys, info.final_score) == (outputs, keys, score)
    assert (info.truncated, info.rows, info.columns) == (False, 24, 80)
    assert len(list(iter_records(sample(name)))) >= outputs + keys
    assert len(read_arrays(sample(name))["keypresses"]) == keys


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("not_bz2", "is not bzip2 data"),
        ("neg_len", "negative length, -5"),
        ("huge_len", "2,147,483,647 bytes, past the limit"),
        ("missing", "No such file"),
    ],
)
def test_samples_with_nothing_to_play(name, cause):
    with pytest.raises(RecordingError, match=cause):
        read_info(sample(name))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("empty", "is empty"),
        ("cut_body", "record is cut off"),
        ("cut_bz2", "bzip2 data is cut off at byte 1,820"),
    ],
)
def test_a_file_cut_before_its_first_record_opens_with_a_warning(name, cause):
    with pytest.warns(CutRecordingWarning, match=cause):
        assert list(iter_records(sample(name))) == []
    with pytest.warns(CutRecordingWarning, match=cause):
        assert list(iter_arrays(sample(name))) == []
    with pytest.warns(CutRecordingWarning, match=cause):
        assert read_arrays(sample(name))["tty_chars"].shape == (0, 24, 80)
    info = read_info(sample(name))
    assert (info.output_records, info.truncated, cause in info.warning) == (0, True, True)


@pytest.mark.parametrize("content", [b"Dear diary,\ntoday I died.\n" * 9, bytes(500), b"x"])
def test_other_files_are_refused(saved, content):
    with pytest.raises(RecordingError):
        read_info(saved(content))


def test_what_is_whole_is_read_with_a_warning():
    with pytest.warns(CutRecordingWarning, match=r"record 1 \(at byte 15\)"):
        assert list(iter_records(sample("cut_header"))) == [(1.0, Channel.OUTPUT, b"hi")]
    assert read_info(sample("cut_header")).truncated


@pytest.mark.parametrize("compression", COMPRESSORS)
@pytest.mark.parametrize("version", [1, 2, 3])
def test_version_and_compression_come_from_the_content(saved, version, compression):
    kept = [r for r in iter_records(sample("own")) if r.channel < version]
    halves = [
        b"".join(record(r.data, r.channel if version > 1 else None, r.time) for r in half)
        for half in (kept[:99], kept[99:])
    ]
    path = saved(b"".join(map(COMPRESSORS[compression], halves)), f"game.ttyrec{version % 3 + 1}")
    assert read_info(path).version == version
    assert [r[1:] for r in iter_records(path)] == [r[1:] for r in kept]


@pytest.mark.filterwarnings("ignore::nlectl.recordings.CutRecordingWarning")
@pytest.mark.parametrize("compression", COMPRESSORS)
def test_a_cut_gives_a_prefix_and_damage_gives_no_other_error(saved, compression):
    rng, whole = random.Random(1), list(iter_records(sample("own")))
    content = COMPRESSORS[compression](OWN) * 2
    for _ in range(60):
        with suppress(RecordingError):
            read = list(iter_records(saved(content[: rng.randrange(len(content))])))
            assert read == (whole * 2)[: len(read)]
        damaged = bytearray(content)
        damaged[rng.randrange(len(content))] ^= rng.randrange(1, 256)
        with suppress(RecordingError):
            read_info(saved(damaged))
            read_arrays(saved(damaged))


def assert_same_as_nle(path, version, **size):
    theirs, ours = nle_arrays(path, version, **size), read_arrays(path, **size)
    count = len(theirs["timestamps"])
    # nle loses the last record of every file, which in version 1 is a frame.
    assert len(ours["timestamps"]) == count + (version == 1) > 1
    for key, array in theirs.items():
        assert ours[key].dtype == array.dtype
        np.testing.assert_array_equal(ours[key][:count], array, key)


def test_version_1_keeps_the_last_frame(saved):
    path = saved(bz2.compress(b"".join(record(text, None) for text in (b"a", b"b", b"c"))))
    assert [bytes(s[0, :3]) for s in read_arrays(path)["tty_chars"]] == [b"a  ", b"ab ", b"abc"]


def test_arrays_equal_nles():
    assert_same_as_nle(sample("own"), 3)


@pytest.mark.parametrize("name", ["dec", "ibm", "large", "curses"])
@pytest.mark.parametrize("size", [{}, {"rows": 50, "columns": 132}])
def test_arrays_of_servers_games_equal_nles(saved, name, size):
    content = (SAMPLES / "servers" / f"{name}.ttyrec").read_bytes()
    assert_same_as_nle(saved(bz2.compress(content + record(b"\033(B", None) * 2)), 1, **size)


def noise(rng):
    def number():
        return rng.choice([b"", b"0", b"1", b"2", b"3", b"7", b"%d" % rng.randrange(50), b"300"])

    def piece():
        numbers = b";".join(number() for _ in range(rng.choice([1, 1, 2, 10])))
        return rng.choice(
            [
                b"\033[" + numbers + bytes([rng.choice(b"ABCDEFGHIJKLMPSTXZ@bdfghlmmmmnrsu?")]),
                b"\033" + bytes([rng.choice(b"78cH()+[M]\0")]) + rng.choice([b"0", b"B", b"x"]),
                bytes(rng.choices(b"\0\a\b\t\n\r\016\017 lqkx~a", k=3)),
                rng.randbytes(2),
            ]
        )

    return b"".join(piece() for _ in range(8))


@pytest.mark.parametrize("version", [1, 2])
def test_arrays_of_any_output_equal_nles(saved, version):
    rng, channel = random.Random(version), None if version == 1 else 0
    key = record(b"k", 1) if version == 2 else b""
    for _ in range(8):
        content = b"".join(record(b"." + noise(rng), channel) + key for _ in range(300))
        # nle keeps the choice of symbols in a global, so leave it as the next file expects.
        content += record(b"\033[m\033(B", channel) * 2
        assert_same_as_nle(saved(bz2.compress(content)), version, rows=9, columns=20)
        assert read_info(saved(content)).output_records == 302


def test_arrays_in_parts_are_the_same():
    whole, parts = read_arrays(sample("own")), list(iter_arrays(sample("own"), 64))
    assert [len(part["scores"]) for part in parts] == [64, 64, 64, 8]
    for key, array in whole.items():
        assert (np.concatenate([part[key] for part in parts]) == array).all()


def test_limits_are_refused(monkeypatch):
    with pytest.raises(SettingsError, match="250 rows"):
        read_arrays(sample("own"), rows=251)
    monkeypatch.setattr(arrays, "MEMORY_LIMIT", 100_000)
    with pytest.raises(RecordingError, match="iter_arrays"):
        read_arrays(sample("own"))
    monkeypatch.setattr(reader, "SIZE_LIMIT", 1000)
    with pytest.raises(RecordingError, match="limit"):
        read_info(sample("own"))


def test_seeking_anywhere_shows_that_frame(saved, monkeypatch):
    monkeypatch.setattr("nlectl.recordings.source.PIECE_SIZE", 3000)  # so checkpoints are thinned
    rng = random.Random(1)
    with closing(Timeline(Reader(saved(gzip.compress(counting(20_000)))))) as timeline:
        for frame in [5, 4, 0, 19_999, *(rng.randrange(20_000) for _ in range(100))]:
            timeline.seek(frame)
            assert to_text(timeline.screen().chars).startswith(f"count {frame}.")
            assert (timeline.frame, timeline.score) == (frame, 10 * frame)
        timeline.seek(250)
        moves = [timeline.seek_next_clear] * 2 + [timeline.seek_previous_clear] * 2
        assert [move() or timeline.frame for move in moves] == [300, 400, 300, 200]


def test_memory_does_not_grow_with_length(saved):
    def peak(copies):
        path = saved(gzip.compress(counting(10_000)) * copies)
        tracemalloc.start()
        with closing(Timeline(Reader(path))) as timeline:
            timeline.seek(END)
            assert timeline.length == 10_000 * copies
            timeline.seek(7)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(100) < 1.2 * peak(10)
