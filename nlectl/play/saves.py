"""Saved games. Each is a reproducer in a file of its own, so a new game replaces no other."""

import re
import secrets
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from nlectl.engine.reproducer import load_reproducer, save_reproducer
from nlectl.errors import FormatError, GameCrashed, NlectlError
from nlectl.files import make_folder

#: The field that marks a finished game's file, which `--resume` passes over.
GAME_OVER = "game_over"
_OWN_NAME = re.compile(r"\d{8}-\d{6}-[0-9a-f]{4}\.json")


@dataclass(frozen=True)
class Save:
    path: Path
    #: Whether nlectl chose the file, and so may delete it when the game ends.
    is_automatic: bool = False


def _folder(name: str) -> Path:
    return platformdirs.user_data_path("nlectl") / name


def _new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.json"


def new_save() -> Save:
    return Save(make_folder(_folder("saves")) / _new_name(), is_automatic=True)


def latest_save() -> Save:
    """The most recent game that can go on."""
    times = {}
    for path in _folder("saves").glob("*.json"):
        with suppress(OSError):  # its game may have just ended
            times[path] = path.stat().st_mtime_ns
    for path in sorted(times, key=times.__getitem__, reverse=True):
        try:
            if not load_reproducer(path).get(GAME_OVER):
                return Save(path, is_automatic=bool(_OWN_NAME.fullmatch(path.name)))
        except FormatError as error:
            print(f"warning: skipped a saved game: {error.message}", file=sys.stderr)
    raise NlectlError("there is no saved game to resume", "Begin one with `nlectl play`.")


def save_crash(crash: GameCrashed) -> Path:
    path = make_folder(_folder("crashes")) / f"{crash.kind}-{_new_name()}"
    save_reproducer({**crash.reproducer, "kind": crash.kind}, path)
    return path
