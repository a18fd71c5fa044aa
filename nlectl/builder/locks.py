"""Lets one process at a time make an entry of the cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nlectl.progress import Progress


@contextmanager
def locked(entry: Path, progress: Progress) -> Iterator[None]:
    entry.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(entry.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another build", 0, 1)
        lock.acquire()
        progress("Waiting for another build", 1, 1)
    try:
        yield
    finally:
        lock.release()
