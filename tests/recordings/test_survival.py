"""What a full disk, an interrupt or a kill leaves of a recording."""

import bz2
import itertools
import multiprocessing
import os
import signal
import sys
import time
from contextlib import suppress

import gymnasium
import pytest
from fault_injection import Fault, disk_full, every_fault, interrupt, out_of_memory

import nlectl
from nlectl.recordings import Channel, game_recorder, iter_records
from nlectl.recordings import recorder as recorders
from nlectl.recordings.episode_files import EpisodeFiles
from nlectl.recordings.recorder import Recorder

ID = "nlectl/NetHackScore-v0"
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@pytest.fixture
def no_timer(monkeypatch):
    """So that each run makes the same operations."""
    monkeypatch.setattr(recorders, "watch", lambda recorder: None)


def keys_of(path):
    return b"".join(record.data for record in iter_records(path) if record.channel == Channel.KEY)


def record_two_episodes(folder):
    env = gymnasium.make(ID, save_ttyrec_every=1, savedir=folder, observation_keys=["blstats"])
    try:
        for seed in (1, 2):
            env.reset(seed=seed)
            for _ in range(700):
                env.step("more")
    finally:
        env.close()


def check_whole(folder):
    for path in folder.glob("*.json"):
        nlectl.load_reproducer(path)
    for path in folder.glob("*.bz2"):
        assert bz2.decompress(path.read_bytes())
        reproducer = nlectl.load_reproducer(str(path).replace(".ttyrec3.bz2", ".json"))
        assert reproducer["keys"].startswith(keys_of(path).hex())
    assert all(path.read_bytes()[-1:] in b"\n" for path in folder.glob("*.xlogfile"))


@pytest.mark.usefixtures("no_timer")
@pytest.mark.parametrize("fail", [disk_full, out_of_memory, interrupt])
def test_any_operation_that_fails_is_an_error_and_leaves_whole_files(fail, tmp_path):
    for number, fault in enumerate(every_fault(fail=fail)):
        folder, was_raised = tmp_path / str(number), True
        folder.mkdir()
        with suppress(nlectl.RecordingError, MemoryError, KeyboardInterrupt), fault:
            record_two_episodes(folder)
            was_raised = False
        is_harmless = fault.operations[number:][:1] == [("open", folder)]  # it exists already
        assert was_raised == fault.happened or is_harmless
        check_whole(folder)
        assert not list(folder.glob(".*"))
    assert number > 20


@pytest.mark.usefixtures("no_timer")
def test_a_kill_before_any_operation_leaves_no_empty_file(tmp_path):
    def killed(folder, number):
        with Fault(number, ("open", "rename"), lambda: os.kill(os.getpid(), signal.SIGKILL)):
            record_two_episodes(folder)

    for number in range(12):
        child = multiprocessing.get_context("fork").Process(
            target=killed, args=(tmp_path / str(number), number)
        )
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        check_whole(tmp_path / str(number))
    assert list(tmp_path.glob("*/*.bz2"))


@pytest.mark.usefixtures("no_timer")
def test_ctrl_c_on_any_line_of_the_recorder_loses_nothing(tmp_path):
    def interrupting(number):
        lines = itertools.count()

        def trace(frame, event, argument):
            if "/recordings/" not in frame.f_code.co_filename:
                return None
            if event == "line" and next(lines) == number:
                raise KeyboardInterrupt
            return trace

        return trace

    for number in itertools.count():
        env = nlectl.envs.NetHackScore(1, folder := tmp_path / str(number), observation_keys=[])
        sys.settrace(interrupting(number))
        try:
            env.reset(seed=1)
            env.step("search")
            env.reset(seed=2)
            break
        except KeyboardInterrupt:
            continue
        finally:
            sys.settrace(None)
            has_begun = env.game.has_begun
            env.close()
            files = sorted(folder.glob("*.bz2"))
            log = "".join(path.read_text() for path in folder.glob("*.xlogfile"))
            assert len(files) == len(log.splitlines()) >= has_begun
            for path in files:
                game = nlectl.Game.from_reproducer(str(path).replace(".ttyrec3.bz2", ".json"))
                assert game.history.keys == keys_of(path)
    assert number > 200


def sharing(path):
    game = nlectl.Game()
    files = EpisodeFiles(path, shares_ttyrec=True)
    recorder = Recorder([game], lambda *_: files)
    game.reset(1)
    return game, recorder


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)], ids=str)
def test_games_that_share_a_file_add_whole_episodes_in_any_order(order, tmp_path):
    (path := tmp_path / "shared.ttyrec3.bz2").touch()
    games = [sharing(path) for _ in range(3)]
    for _ in range(4):
        for (game, recorder), key in zip(games, b"hjk", strict=True):
            game.step(key)
            recorder.check()
            recorder.flush(0)
    for index in order:
        games[index][1].close()
    keys = keys_of(path)
    assert sorted(keys[at : at + 4] for at in (0, 4, 8)) == [b"hhhh", b"jjjj", b"kkkk"]
    assert list(tmp_path.iterdir()) == [path]


def test_a_killed_process_keeps_what_its_games_played_into_a_shared_file(tmp_path):
    (path := tmp_path / "shared.ttyrec3.bz2").touch()

    def play():
        games = [sharing(path) for _ in range(2)]
        for (game, recorder), key in zip(games, b"hl", strict=True):
            game.step(key)
            recorder.check()
            game.step(key)
        time.sleep(600)

    def kept():
        with suppress(nlectl.RecordingError, Warning):
            return [keys_of(each) for each in (path, *tmp_path.glob("*.parts/*.bz2"))]

    child = multiprocessing.get_context("fork").Process(target=play)
    child.start()
    deadline = time.monotonic() + 60
    while not (path.stat().st_size and kept() == [b"hh", b"ll"]) and time.monotonic() < deadline:
        time.sleep(0.1)
    child.terminate()
    child.join()
    assert kept() == [b"hh", b"ll"]


@pytest.mark.usefixtures("no_timer")
def test_the_cost_of_recording_reseeds_grows_linearly(tmp_path, monkeypatch):
    encoded, encode = [], game_recorder.encode_reseeds
    monkeypatch.setattr(
        game_recorder,
        "encode_reseeds",
        lambda new, old: encoded.append(len(new)) or encode(new, old),
    )
    env = gymnasium.make(
        ID, save_ttyrec_every=1, savedir=tmp_path, observation_keys=["blstats"]
    ).unwrapped
    env.reset(seed=1)
    with Fault() as seen:
        for step in range(12_000):
            env.reseed(step)
            env.step("more")
            if step == 5000:
                check_whole(tmp_path)
                early = len(seen.operations)
        assert len(seen.operations) == early
    env.close()
    (path,) = tmp_path.glob("*.json")
    assert sum(encoded) == len(nlectl.load_reproducer(path)["reseeds"]) == 12_000
    nlectl.Game.from_reproducer(path)
