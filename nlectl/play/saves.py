"""Saved games. Each is a reproducer in a file of its own, so a new game replaces no other."""

import secrets
import time
from pathlib import Path

import platformdirs

from nlectl.engine.reproducer import save_reproducer
from nlectl.errors import GameCrashed, NlectlError
from nlectl.files import make_folder


def _folder(name: str) -> Path:
    return platformdirs.user_data_path("nlectl") / name


def _new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.json"


def new_save() -> Path:
    return make_folder(_folder("saves")) / _new_name()


def latest_save() -> Path:
    saves = list(_folder("saves").glob("*.json"))
    if not saves:
        raise NlectlError("there is no saved game to resume", "Begin one with `nlectl play`.")
    return max(saves, key=lambda path: path.stat().st_mtime_ns)


def is_automatic(save: Path) -> bool:
    return save.absolute().parent == _folder("saves")


def save_crash(crash: GameCrashed) -> Path:
    path = make_folder(_folder("crashes")) / f"{crash.kind}-{_new_name()}"
    save_reproducer({**crash.reproducer, "kind": crash.kind}, path)
    return path
