import errno
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from fault_injection import Fault, disk_full, every_fault, interrupt, out_of_memory

from nlectl import NlectlError, drafts
from nlectl.files import create_atomically, make_folder, only_writer, replacing, write_atomically

HOLD_DRAFTS = """
import pathlib, sys
from nlectl import drafts, files
folder = pathlib.Path(sys.argv[1])
with files.replacing(folder / "held") as file, drafts.draft_folder(folder) as draft:
    (draft / "part").touch()
    file.write(b"whole")
    print(flush=True)
    sys.stdin.read()
"""
# Fails each of Python's own allocations in turn, and prints what each attempt left.
FAIL_ALLOCATIONS = """
import _testcapi, os, pathlib, sys
from nlectl.files import write_atomically
path, successes, os.fsync = pathlib.Path(sys.argv[1]), 0, lambda descriptor: None
for number in range(10_000):
    write_atomically(path, b"old")
    if not os.fork():
        try:
            _testcapi.set_nomemory(number, number + 1)
            write_atomically(path, b"new")
            os._exit(0)
        finally:
            os._exit(1)
    is_saved = not os.wait()[1]
    print(is_saved, path.read_text(), flush=True)
    successes = successes + 1 if is_saved else 0
    if successes == 50:
        break
"""
WRITE = (
    "import pathlib, sys, nlectl.files as f; f.write_atomically(pathlib.Path(sys.argv[1]), b'2')"
)


def test_a_write_that_fails_leaves_the_old_file_and_no_other(tmp_path):
    (tmp_path / "file").write_text("old")

    def write_half():
        with replacing(tmp_path / "file") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_link_stays_and_its_file_keeps_its_mode(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(0o600)
    link.symlink_to("file")
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(tmp_path / "pipe", b"new")
        assert reader.read() == b"new"


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "Is a directory"), ("no/x", "No such"), ("file/x", "Not a directory")]
)
def test_a_path_that_is_no_place_for_a_file(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(NlectlError, match=f"cannot write {name}: {cause}"):
        write_atomically(Path(name), b"")


def test_one_writer_at_a_time(tmp_path):
    for _ in range(2):
        with (
            only_writer(tmp_path / "file", "first"),
            pytest.raises(NlectlError, match="second"),
            only_writer(tmp_path / "file", "second"),
        ):
            pass
    assert not list(tmp_path.iterdir())


def test_a_link_to_a_file_shares_its_lock(tmp_path):
    (tmp_path / "link").symlink_to("file")
    with (
        only_writer(tmp_path / "file", "first"),
        pytest.raises(NlectlError, match="second"),
        only_writer(tmp_path / "link", "second"),
    ):
        pass


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_a_stream_is_written_to_at_its_position(tmp_path, name, mode):
    (tmp_path / "link").symlink_to("/dev/stdout")
    with (tmp_path / "log").open(mode, buffering=0) as log:
        log.write(b"1")
        subprocess.run([sys.executable, "-c", WRITE, tmp_path / name], stdout=log, check=True)
        log.write(b"3")
    assert (tmp_path / "log").read_bytes() == b"123"


@pytest.mark.parametrize("write", [write_atomically, create_atomically])
def test_the_file_is_synced_before_it_gets_its_name_and_the_folder_after(
    tmp_path, monkeypatch, write
):
    path, synced = tmp_path / "a/b/file", []

    def note(descriptor):
        status = os.fstat(descriptor)
        synced.append((status.st_ino, path.exists(), status.st_size == 3))

    monkeypatch.setattr(os, "fsync", note)
    make_folder(path.parent)
    write(path, b"new")
    file, b, a, top = (each.stat().st_ino for each in (path, *list(path.parents)[:3]))
    assert [entry[:2] for entry in synced] == [(a, False), (top, False), (file, False), (b, True)]
    assert synced[2][2]


@pytest.mark.parametrize("persists", [False, True])
@pytest.mark.parametrize("fail", [disk_full, out_of_memory, interrupt])
def test_after_any_fault_there_is_the_old_file_or_the_new_one(tmp_path, fail, persists):
    for fault in every_fault(fail=fail, persists=persists):
        (tmp_path / "file").write_text("old")
        is_saved = False
        with suppress(NlectlError, MemoryError, KeyboardInterrupt), fault:
            write_atomically(tmp_path / "file", b"newer")
            is_saved = True
        assert is_saved != fault.happened
        texts = [path.read_text() for path in tmp_path.iterdir()]
        assert texts == ["newer"] or (texts == ["old"] and not is_saved)


def test_after_any_failed_allocation_there_is_the_old_file_or_the_new_one(tmp_path):
    pytest.importorskip("_testcapi")
    command = [sys.executable, "-c", FAIL_ALLOCATIONS, tmp_path / "file"]
    outcomes = set(subprocess.check_output(command, text=True).splitlines())
    assert outcomes - {"False new"} == {"False old", "True new"}


def test_after_any_fault_a_new_file_is_whole_or_absent(tmp_path):
    for fault in every_fault():
        (tmp_path / "file").unlink(missing_ok=True)
        is_saved = False
        with suppress(NlectlError), fault:
            is_saved = create_atomically(tmp_path / "file", b"new")
        texts = [path.read_text() for path in tmp_path.iterdir()]
        assert texts == ["new"] or not (texts or is_saved)
    assert not create_atomically(tmp_path / "file", b"other")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


def test_a_file_system_that_cannot_sync_is_still_written_to(tmp_path):
    def refuse():
        raise OSError(errno.EINVAL, "Invalid argument")

    with Fault(0, ["sync"], refuse, persists=True) as fault:
        write_atomically(tmp_path / "file", b"new")
    assert (fault.happened, (tmp_path / "file").read_text()) == (True, "new")


def test_the_next_run_clears_a_killed_process_s_drafts_and_not_a_living_one_s(tmp_path):
    def start():
        command = [sys.executable, "-c", HOLD_DRAFTS, tmp_path]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    (tmp_path / ".mine.tmp").touch()
    with start() as living:
        kept = set(tmp_path.iterdir())
        with start() as killed:
            killed.kill()
        assert (len(kept), len(set(tmp_path.iterdir()) - kept)) == (3, 2)
        write_atomically(tmp_path / "next", b"")
        assert set(tmp_path.iterdir()) == {*kept, tmp_path / "next"}
    assert (living.returncode, (tmp_path / "held").read_text()) == (0, "whole")


def test_another_machine_s_draft_is_cleared_only_when_it_is_old(tmp_path):
    draft = tmp_path / f".nlectl-{'0' * 8}-{'0' * 32}.tmp"
    draft.touch()
    drafts.clear_abandoned(tmp_path)
    assert draft.exists()
    os.utime(draft, (0, 0))
    drafts.clear_abandoned(tmp_path)
    assert not draft.exists()
