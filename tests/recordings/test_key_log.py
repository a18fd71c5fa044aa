import errno
import gzip
import os
import pickle
import random
import signal
import subprocess
import sys
import time
import warnings
from contextlib import suppress

import gymnasium
import numpy as np
import pytest
from corpus import DATA
from game_folders import SCORE, record_games

import nlectl
from nlectl import FormatError, RecordingError
from nlectl.recordings import CutRecordingWarning, iter_reproducers, key_log, key_log_reader
from nlectl.recordings.flusher import flush_all


def logged(folder):
    return [
        record for path in sorted(folder.glob("*.keys.gz")) for record in iter_reproducers(path)
    ]


def without_digest(record):
    return record | {"checksum": "-" + record["checksum"].partition("-")[2]}


def test_it_holds_each_episodes_own_record_and_nothing_else_is_written(tmp_path):
    expected, rng = [], np.random.default_rng(0)
    with gymnasium.make("nlectl/NetHackChallenge-v0", save_keys=True, savedir=tmp_path) as env:
        for seed, start in enumerate([None, nlectl.Start(level=25), None]):
            env.unwrapped.seed(seed, 2**64 - 1, lgen=seed or None)
            env.reset(options={"start": start})
            for step in range(3000 if start else 300):
                if step == 50:
                    env.unwrapped.reseed(seed)
                if any(env.step(rng.integers(env.action_space.n))[2:4]):
                    break
            expected.append(without_digest(env.unwrapped.reproducer()))
        env.reset()
    assert {"death", "reseeds", "start", "action_indices"} <= set().union(*expected)
    assert logged(tmp_path) == expected
    assert len(list(tmp_path.iterdir())) == 1
    assert nlectl.Game.from_reproducer(expected[1]).death == expected[1]["death"]
    with pytest.raises(FormatError, match="did not lead"):
        nlectl.Game.from_reproducer(expected[1] | {"seed": 9})


def test_a_vectors_short_episodes_on_changing_levels_share_one_file(tmp_path, monkeypatch):
    monkeypatch.setattr(key_log, "_PIECE_SIZE", 5_000)
    envs = gymnasium.make_vec(
        "nlectl/MiniHack-River-v0", 8, save_keys=True, savedir=tmp_path, max_episode_steps=4
    )
    envs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(8, size=(25, 8)):
        envs.step(actions)
    envs.close()
    (path,) = tmp_path.iterdir()
    records = logged(tmp_path)
    assert len(records) == 40
    assert len(list(key_log_reader.read_pieces(path, pytest.fail))) > 1
    for record in records:
        assert nlectl.Game.from_reproducer(record).reproducer()["keys"] == record["keys"]


def test_an_episode_with_a_ttyrec_is_not_logged_twice(tmp_path):
    record_games(tmp_path, [5] * 5, save_keys=True, save_ttyrec_every=2)
    assert [record["seed"] for record in logged(tmp_path)] == [1, 3]
    assert [r["seed"] for r in map(nlectl.load_reproducer, sorted(tmp_path.glob("*.json")))] == [
        0,
        2,
        4,
    ]
    for record in logged(tmp_path):
        nlectl.Game.from_reproducer(record)  # the xlogfile's line did not end its game first


def test_a_long_game_takes_a_twentieth_of_its_ttyrec(tmp_path):
    from nlectl.bench.bot_games import record_bot_games

    record_bot_games(tmp_path / "keys", 0.05, save_keys=True)
    record_bot_games(tmp_path / "ttyrecs", 0.05, save_ttyrec_every=1)
    keys, ttyrecs = (
        sum(p.stat().st_size for p in tmp_path.glob(f"*/*.{end}")) for end in ("gz", "bz2")
    )
    assert 0 < 20 * keys < ttyrecs


def test_a_copy_of_an_environment_logs_its_own_steps(tmp_path):
    with gymnasium.make(SCORE, save_keys=True, savedir=tmp_path) as env:
        env.reset(seed=0)
        env.step(1)
        with pickle.loads(pickle.dumps(env)) as twin:
            twin.step(2)
            twin.step(3)
    assert sorted(len(record["rewards"]) // 2 for record in logged(tmp_path)) == [1, 2]


def python(program, folder, **options):
    start = f"""if True:
        import os, sys, time, gymnasium, nlectl
        env = gymnasium.make({SCORE!r}, save_keys=True, savedir=sys.argv[1])
        env.reset(seed=1)
        env.step(1)"""
    return subprocess.Popen([sys.executable, "-c", start + program, folder], **options)


def test_a_killed_process_keeps_its_finished_episodes(tmp_path):
    with python("; env.reset(); time.sleep(600)", tmp_path) as process:
        while not any(path.stat().st_size for path in tmp_path.iterdir()):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    assert [record["seed"] for record in logged(tmp_path)] == [1]


def test_both_sides_of_a_fork_log_their_own_steps_without_being_closed(tmp_path):
    program = """
        env.reset(seed=2)
        env.step(1)
        child = os.fork()
        env.step(2 if child else 3)
        sys.exit(child and os.waitpid(child, 0)[1])
    """
    assert python(program, tmp_path).wait(120) == 0
    steps = sorted((r["seed"], r["actions"], len(r["rewards"]) // 2) for r in logged(tmp_path))
    assert steps == [(1, "6b", 1), (2, "6b6a", 1), (2, "6b6c", 2)]


@pytest.mark.parametrize("is_made_in_child", [False, True])
def test_a_child_of_multiprocessing_that_just_returns_loses_nothing(tmp_path, is_made_in_child):
    program = f"""
        import multiprocessing
        def play():
            global env
            if {is_made_in_child}:
                env = gymnasium.make(env.spec)
            for seed in (5, 6):
                env.reset(seed=seed)
                env.step(1)
        (child := multiprocessing.get_context("fork").Process(target=play)).start()
        child.join()
    """
    assert python(program, tmp_path).wait(120) == 0
    assert sorted(record["seed"] for record in logged(tmp_path)) == [1, 5, 6]


def test_a_full_disk_is_an_error_and_loses_nothing_once_there_is_room(tmp_path, monkeypatch):
    def refuse(path, content):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with gymnasium.make(SCORE, save_keys=True, savedir=tmp_path) as env:
        with monkeypatch.context() as patch:
            patch.setattr(key_log, "append_whole", refuse)
            for seed in range(2):
                env.reset(seed=seed)
                env.step(1)
            flush_all()
            with pytest.raises(RecordingError, match="No space"):
                env.reset()
        flush_all()
        env.reset(seed=2)
        env.step(1)
    assert [record["seed"] for record in logged(tmp_path)] == [0, 1, 2]


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    """Five gzip members, each with one episode."""
    folders = [tmp_path_factory.mktemp("piece") for _ in range(5)]
    for seed, folder in enumerate(folders):
        record_games(folder, [40], seed, save_keys=True)
    return [next(folder.iterdir()).read_bytes() for folder in folders]


def test_damage_costs_only_the_piece_that_it_is_in(pieces, tmp_path):
    rng, path = random.Random(0), tmp_path / "a.keys.gz"
    for _ in range(60):
        damaged, lost = list(pieces), rng.randrange(5)
        at = rng.randrange(10, len(piece := pieces[lost]) - 12)
        changed = piece[:at] + bytes([piece[at] ^ 0x55]) + piece[at + 1 :]
        damaged[lost] = rng.choice([piece[:at], piece[:at] + bytes(20_000), changed])
        path.write_bytes(b"".join(damaged))
        with pytest.warns(CutRecordingWarning, match=f"byte {len(b''.join(pieces[:lost])):,} "):
            assert [r["seed"] for r in iter_reproducers(path)] == [n for n in range(5) if n != lost]


def test_any_content_is_read_or_refused(pieces):
    rng, piece, read = random.Random(1), gzip.decompress(pieces[0]), 0
    for _ in range(1500):
        at = rng.randrange(len(piece))
        changed = piece[:at] + rng.randbytes(rng.randrange(3)) + piece[at + rng.randrange(3) :]
        with suppress(FormatError):
            read += len(list(key_log_reader.unpack_piece(changed)))
    assert 0 < read < 1500


def test_limits_and_newer_formats_are_named(pieces, tmp_path, monkeypatch):
    newer = gzip.decompress(pieces[0]).replace(b'"format":1', b'"format":2', 1)
    (path := tmp_path / "a.keys.gz").write_bytes(gzip.compress(newer))
    with pytest.raises(FormatError, match="A newer nlectl"):
        list(iter_reproducers(path))
    monkeypatch.setattr(key_log_reader, "PIECE_LIMIT", 100)
    with pytest.warns(CutRecordingWarning, match="limit"):
        assert list(iter_reproducers(path)) == []


def test_a_stored_key_log_is_still_read():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        records = logged(DATA / "formats" / "dataset-1")
    assert [nlectl.Game.from_reproducer(record).has_begun for record in records] == [True] * 3
    stored = {
        "seed": [1, 2, 3],
        "end_status": [0, 0, 1],
        "truncated": [True, None, None],
        "death": [None, None, "escaped"],
        "actions": ["2222736b6c6a", "7373", "3c79"],
        "reward_values": [[-0.5, 0.0], [0.0], [-0.5, 0.0]],
        "rewards": ["000001010101", "0000", "0001"],
        "early_keys": [None, [[1, 2]], None],
        "action_indices": [[[0, 109]], None, None],
    }
    assert {key: [record.get(key) for record in records] for key in stored} == stored
