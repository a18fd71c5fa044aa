"""Reading and writing the user's files."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from nlectl.errors import NlectlError


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` in one step, so that no reader and no crash sees half of it.

    A link stays a link, and a pipe or a device such as /dev/stdout is simply written to.
    """
    with _writing(path):
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        real = Path(os.path.realpath(path))
        draft = real.with_name(f".{uuid.uuid4().hex}.tmp")
        try:
            with draft.open("wb") as file:
                with suppress(OSError):
                    shutil.copymode(real, draft)
                yield file
            draft.replace(real)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def only_writer(path: Path, otherwise: str) -> Iterator[None]:
    """Keeps other processes that would write `path` out. They get the error `otherwise`."""
    from filelock import FileLock, Timeout  # a build's container has this module and no filelock

    lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
    with _writing(path):
        try:
            lock.acquire()
        except Timeout as error:
            raise NlectlError(otherwise) from error
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NlectlError(f"cannot make the folder {folder}: {error.strerror}") from error
    return folder


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NlectlError(f"cannot write {path}: {error.strerror}") from error


def read_limited(path: str | os.PathLike[str], limit: int, error_type: type[NlectlError]) -> bytes:
    """The bytes of a file that may hold at most `limit` of them."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise error_type(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit:
        raise error_type(f"{path} is larger than the limit of {limit:,} bytes")
    return content
