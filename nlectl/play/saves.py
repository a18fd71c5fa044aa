"""Saved games. Each is a reproducer in a file of its own, so a new game replaces no other."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock
import platformdirs

from nlectl.engine.reproducer import save_reproducer
from nlectl.errors import GameCrashed, NlectlError


def _folder(name: str) -> Path:
    folder = platformdirs.user_data_path("nlectl") / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NlectlError(f"cannot make {folder}: {error.strerror}") from error
    return folder


def _new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.json"


def new_save() -> Path:
    return _folder("saves") / _new_name()


def latest_save() -> Path:
    saves = list(_folder("saves").glob("*.json"))
    if not saves:
        raise NlectlError("there is no saved game to resume", "Begin one with `nlectl play`.")
    return max(saves, key=lambda path: path.stat().st_mtime_ns)


def is_automatic(save: Path) -> bool:
    return save.absolute().parent == platformdirs.user_data_path("nlectl") / "saves"


@contextmanager
def only_player(save: Path) -> Iterator[None]:
    """Two players of one saved game would each write over the other's keys."""
    path = save.with_name(f".{save.name}.lock")
    lock = filelock.FileLock(path, timeout=0)
    try:
        lock.acquire()
    except filelock.Timeout as error:
        raise NlectlError(f"another nlectl is playing {save}") from error
    except OSError as error:
        raise NlectlError(f"cannot write {save}: {error.strerror}") from error
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        lock.release()


def keep_crash(crash: GameCrashed) -> Path:
    path = _folder("crashes") / f"{crash.kind}-{_new_name()}"
    save_reproducer({**crash.reproducer, "kind": crash.kind}, path)
    return path
