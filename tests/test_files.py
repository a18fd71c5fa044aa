import os
from pathlib import Path

import pytest

from nlectl import NlectlError
from nlectl.files import only_writer, replacing, write_atomically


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
