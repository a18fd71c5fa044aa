"""Whatever stops a run or fails beside it, the weights and the user's files survive."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from fault_injection import disk_full, every_fault, out_of_memory
from PIL import Image

from nlectl import FormatError, NlectlError
from nlectl.agent import run_files, runs, signals, training
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.settings import Settings
from nlectl.recordings.flusher import flush_all

TINY = Settings(
    embedding_size=2,
    hidden_size=4,
    batch_size=2,
    unroll_length=5,
    total_steps=40,
    max_episode_steps=4,
    num_learner_threads=1,
)
LATEST = Path("runs/latest")
SAVED = LATEST / runs.CHECKPOINT


@pytest.fixture(autouse=True)
def _quickly_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(run_files, "save_curve", lambda *arguments: None)


def train(at_step=None, happen=None, start=None, folder="runs", **settings):
    """Gives the last status and the warnings."""

    def watch(status):
        if status.steps == at_step:
            happen(status.run)

    warnings = []
    start = start or Checkpoint(replace(TINY, **settings), None)
    return training.train(start, Path(folder), watch, on_warning=warnings.append), warnings


def resume(**changes):
    return train(start=training.resumed(SAVED, changes, None), folder=LATEST.resolve())


def raising(error):
    def happen(run):
        raise error

    return happen


@pytest.mark.parametrize("name", ["SIGHUP", "SIGQUIT", "SIGUSR1", "SIGXCPU"])
def test_a_signal_saves_a_checkpoint(name):
    number = signal.Signals[name]
    before = signal.signal(number, signal.default_int_handler)
    try:
        status, _ = train(20, lambda run: signal.raise_signal(number))
    finally:
        signal.signal(number, before)
    assert status.steps == Checkpoint.load(SAVED).steps == 20


def test_under_nohup_a_hang_up_does_not_stop_it():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        assert train(20, lambda run: signal.raise_signal(signal.SIGHUP))[0].steps == 40
    finally:
        signal.signal(signal.SIGHUP, before)


def test_later_signals_interrupt_all_but_the_checkpoint(monkeypatch):
    clock, sync = iter(range(0, 10**6, 5)), os.fsync
    monkeypatch.setattr(signals, "time", type("Clock", (), {"monotonic": clock.__next__}))

    def signal_again_and_again(run):
        monkeypatch.setattr(os, "fsync", lambda file: (signal.raise_signal(2), sync(file)))
        signal.raise_signal(signal.SIGINT)
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(20, signal_again_and_again)
    assert Checkpoint.load(SAVED).steps == 20


@pytest.mark.parametrize("error", [RuntimeError, MemoryError, SystemExit])
def test_an_exception_saves_a_checkpoint(error):
    with pytest.raises(error):
        train(20, raising(error))
    assert Checkpoint.load(SAVED).steps == 20


@pytest.mark.parametrize("whole_folder", [False, True])
def test_deleted_recordings_do_not_stop_it(whole_folder):
    def delete(run):
        flush_all()
        recordings = [*run.glob("*.bz2"), *run.glob("*.json")]
        assert recordings
        for path in recordings:
            path.unlink()
        if whole_folder:
            shutil.rmtree(run)

    status, warnings = train(10, delete, max_episode_steps=12, save_ttyrec_every=1)
    assert status.steps == Checkpoint.load(SAVED).steps == 40
    assert len(warnings) == 1
    assert "cannot record into" in warnings[0]


def test_a_closed_stderr_does_not_stop_it():
    script = "import nlectl.cli as cli; cli.train._LINE_SECONDS = 0; cli.main()"
    flags = "--embedding_size 2 --hidden_size 4 --unroll_length 2 --total_steps 64 --savedir runs"
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-c", script, "train", *flags.split()]
    done = subprocess.run(line, stdout=writer, stderr=writer, check=False)
    os.close(writer)
    assert (done.returncode, Checkpoint.load(SAVED).steps) == (0, 64)


def test_latest_moves_only_to_a_run_that_has_a_model():
    finished = train()[0].run.resolve()
    with pytest.raises(RuntimeError):
        train(0, raising(RuntimeError))
    assert LATEST.resolve() == finished
    newer = train()[0].run.resolve()
    assert LATEST.resolve() == newer
    shutil.rmtree(newer)
    assert runs.find_checkpoint(Path("runs")) == finished / runs.CHECKPOINT


@pytest.mark.parametrize("is_link", [False, True])
def test_a_latest_of_the_user_s_is_kept(is_link):
    Path("runs").mkdir()
    Path("runs/mine").write_text("mine")
    LATEST.symlink_to("mine") if is_link else Path("runs/mine").rename(LATEST)
    with pytest.raises(NlectlError, match="latest is in the way"):
        train()
    assert LATEST.read_text() == "mine"


def test_resuming_keeps_the_user_s_picture_and_notes():
    train()
    log, curve = LATEST / runs.LOG, LATEST / runs.CURVE
    Image.new("RGB", (800, 320)).save(curve)
    with pytest.raises(NlectlError, match=r"curve\.png is in the way"):
        resume(total_steps=50)
    curve.unlink()
    noted = log.read_text() + "# a note\n"
    log.write_text("mine")
    with pytest.raises(NlectlError, match=r"logs\.tsv is in the way"):
        resume(total_steps=50)
    log.write_text(noted)
    resume(total_steps=50)
    assert log.read_text().startswith(noted + "50\t")


@pytest.mark.parametrize("fail", [disk_full, out_of_memory])
def test_after_any_fault_in_a_checkpoint_latest_leads_to_a_whole_one(fail):
    old_run = train()[0].run
    old = Checkpoint.load(SAVED)
    for fault in every_fault(fail=fail):
        runs.make_latest(old_run)
        run, warnings = runs.new_run(Path("runs")), []
        files = run_files.RunFiles(run, Checkpoint(TINY, None), warnings.append)
        is_saved = False
        with suppress(NlectlError, MemoryError), fault:
            files.save_checkpoint(replace(old, steps=50))
            is_saved = True
        assert Checkpoint.load(SAVED).steps in ([50] if is_saved and not warnings else [40, 50])
        assert not is_saved or Checkpoint.load(run / runs.CHECKPOINT).steps == 50
    assert (is_saved, warnings, list(Path("runs").rglob(".*"))) == (True, [], [])


def test_no_single_fault_but_in_the_last_checkpoint_costs_the_weights(monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    for fault in every_fault(["write", "rename"]):
        shutil.rmtree("runs", ignore_errors=True)
        error = ""
        try:
            train(0, lambda run, fault=fault: fault.__enter__(), total_steps=20)
        except NlectlError as caught:
            error = caught.message
        finally:
            fault.close()
        steps = Checkpoint.load(SAVED).steps
        assert steps == 20 if not error else (steps, runs.CHECKPOINT in error) == (10, True)


def test_weights_that_are_not_finite_never_replace_a_checkpoint(monkeypatch):
    train()
    before, learn = SAVED.read_bytes(), training.Learner.learn

    def overflow(learner, batch):
        losses = learn(learner, batch)
        learner.network.value.bias.data.fill_(float("inf"))
        return losses

    monkeypatch.setattr(training.Learner, "learn", overflow)
    with pytest.raises(NlectlError, match="diverged"):
        resume(total_steps=50)
    assert SAVED.read_bytes() == before


def test_damage_anywhere_in_a_checkpoint_is_a_format_error():
    train()
    whole, rng, copy = SAVED.read_bytes(), random.Random(0), Path("copy")
    header_size = 8 + int.from_bytes(whole[:8], "little")
    keys = [whole.index(b'"nlectl_sha256"') + 3, whole.index(b"checksum")]
    for place in [*keys, *rng.sample(range(header_size), 300), *rng.sample(range(len(whole)), 100)]:
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.randrange(8)
        copy.write_bytes(damaged)
        with pytest.raises(FormatError):
            Checkpoint.load(copy)
    copy.write_bytes(whole[: header_size + 4096] + bytes(4096) + whole[header_size + 8192 :])
    with pytest.raises(FormatError, match="checksum does not match"):
        Checkpoint.load(copy)


def test_no_game_is_shared_between_actors_seeds_or_the_parts_of_a_resumed_run():
    for seed in (0, 1):
        train(seed=seed, save_ttyrec_every=1)
    resume(total_steps=80)
    games = [json.loads(path.read_text()) for path in Path("runs").glob("torchbeast-*/*.json")]
    assert len({game["seed"] for game in games}) == len(games) >= 30
    assert len({game["actions"] for game in games if len(game["actions"]) == 8}) >= 29
