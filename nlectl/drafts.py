"""Temporary files and folders that do not outlast a killed process by more than one run.

A process holds a lock on each of its drafts, and the system releases it when the process dies.
"""

import fcntl
import os
import re
import shutil
import stat
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

_NAME = re.compile(r"\.nlectl-(?P<host>[0-9a-f]{8})-[0-9a-f]{32}\.tmp")
#: Some network file systems do not show one machine's locks to another.
_OTHER_HOSTS_SECONDS = 24 * 3600


@contextmanager
def draft_file(folder: Path) -> Iterator[tuple[Path, int]]:
    """A new file in `folder`, and its descriptor. It is deleted unless it has been renamed."""
    _clear_once(folder)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with _held(folder, lambda path: os.open(path, flags, 0o666)) as draft:
        yield draft


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A new folder in `parent`, which is deleted with whatever is left in it."""

    def create(path: Path) -> int | None:
        path.mkdir(0o700)
        with suppress(FileNotFoundError):
            return os.open(path, os.O_RDONLY)
        return None

    clear_abandoned(parent)
    with _held(parent, create) as (path, _):
        yield path


def clear_abandoned(folder: Path) -> None:
    """Delete the drafts in `folder` whose processes have died."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if name := _NAME.fullmatch(entry.name):
                with suppress(OSError):
                    _delete_if_abandoned(Path(entry.path), name["host"] == _host())


#: Listing a folder for each of the many files that a program saves there would be quadratic.
_clear_once = lru_cache(maxsize=1024)(clear_abandoned)


def _delete_if_abandoned(path: Path, is_from_this_host: bool) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        if is_from_this_host or time.time() > os.fstat(descriptor).st_mtime + _OTHER_HOSTS_SECONDS:
            _delete(path)
    finally:
        os.close(descriptor)


@contextmanager
def _held(folder: Path, create: Callable[[Path], int | None]) -> Iterator[tuple[Path, int]]:
    while True:
        path = folder / f".nlectl-{_host()}-{uuid.uuid4().hex}.tmp"
        with ExitStack() as stack:
            stack.callback(_delete, path)
            if (descriptor := create(path)) is None:
                continue
            stack.callback(os.close, descriptor)
            with suppress(OSError):  # where there are no locks, no draft is ever cleared either
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if path.exists():  # else another process cleared it just before it was locked
                yield path, descriptor
                return


def _delete(path: Path) -> None:
    with suppress(OSError):
        if stat.S_ISDIR(path.lstat().st_mode):
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"
