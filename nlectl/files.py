"""Reading and writing the user's files. What is written here is on the disk when it returns."""

import errno
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from nlectl.drafts import draft_file
from nlectl.errors import NlectlError

_DESCRIPTORS = re.compile(r"/dev/fd|/proc/\d+(/task/\d+)?/fd")
_LINK_LIMIT = 40
#: What a file system answers if it cannot sync, and a folder that may be written but not read.
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EACCES)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` in one step, so that no reader and no crash sees half of it.

    A link stays a link. A pipe, a device or a stream such as /dev/stdout is simply written to.
    """
    with _writing(path):
        if stream := _open_stream(path):
            with stream:
                yield stream
            return
        real = Path(os.path.realpath(path))
        with draft_file(real.parent) as (draft, descriptor):
            with suppress(OSError):
                shutil.copymode(real, draft)
            with _synced(descriptor) as file:
                yield file
            draft.replace(real)
        sync(real.parent)


def create_atomically(path: Path, content: bytes) -> bool:
    """Like `write_atomically`, but it writes nothing and returns False if the name is taken."""
    with _writing(path):
        with draft_file(path.parent) as (draft, descriptor):
            with _synced(descriptor) as file:
                file.write(content)
            try:
                os.link(draft, path)
            except OSError:  # not every file system has hard links
                if os.path.lexists(path):
                    return False
                draft.rename(path)
        sync(path.parent)
    return True


def replace_folder(new: Path, folder: Path) -> None:
    """Rename `new`, which lies in a draft folder. What it replaces is left there."""
    for path in (*new.rglob("*"), new):
        sync(path)
    replaced = new.with_name("replaced")
    try:
        if os.path.lexists(folder):
            folder.rename(replaced)
        new.rename(folder)
    finally:
        if os.path.lexists(replaced) and not os.path.lexists(folder):
            replaced.rename(folder)
    sync(folder.parent)


def sync(path: Path) -> None:
    """Flush a file's contents, or a folder's names, to the disk."""
    with _where_possible():
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _synced(descriptor: int) -> Iterator[IO[bytes]]:
    with open(descriptor, "wb", closefd=False) as file:
        yield file
    with _where_possible():
        os.fsync(descriptor)


@contextmanager
def _where_possible() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


def descriptor_link(path: Path) -> Path | None:
    """The name of the open descriptor that `path` leads to, as /dev/stdout leads to /dev/fd/1."""
    with suppress(OSError):  # it is not a link
        for _ in range(_LINK_LIMIT):
            folder = os.path.realpath(path.parent)
            if _DESCRIPTORS.fullmatch(folder) and path.name.isdecimal():
                return Path(folder, path.name)
            path = folder / path.readlink()
    return None


def own_descriptor(path: Path) -> int | None:
    """The descriptor of this process that `path` leads to."""
    link = descriptor_link(path)
    is_own = link and link.exists() and str(link.parent) == os.path.realpath("/dev/fd")
    return int(link.name) if link and is_own else None


def _open_stream(path: Path) -> IO[bytes] | None:
    if (descriptor := own_descriptor(path)) is not None:
        if sys.stdout:
            sys.stdout.flush()
        # Opened by name, it would have a position of its own, and later output would overwrite it.
        return open(descriptor, "wb", closefd=False)
    is_stream = descriptor_link(path) or (path.exists() and not path.is_file())
    return path.open("ab") if is_stream else None


@contextmanager
def only_writer(path: Path, otherwise: str) -> Iterator[None]:
    """Keeps other processes that would write `path` out. They get the error `otherwise`."""
    from filelock import FileLock, Timeout  # a build's container has this module and no filelock

    real = Path(os.path.realpath(path))
    lock = FileLock(real.parent / f".{real.name}.lock")
    with _writing(path):
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise NlectlError(otherwise) from error
    try:
        yield
    finally:
        Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


def copy_contents(files: dict[str, Path], folder: Path) -> None:
    """Each to its name in `folder`, without modes, as an installed package may be read-only."""
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)


def make_folder(folder: Path) -> Path:
    try:
        missing = [path for path in (folder, *folder.parents) if not path.exists()]
        folder.mkdir(parents=True, exist_ok=True)
        for path in missing:
            sync(path.parent)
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
