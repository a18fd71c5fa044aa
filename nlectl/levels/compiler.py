"""Compiles a level with NetHack's own lev_comp."""

import hashlib
import os
import re
import signal
import struct
import threading
from collections import OrderedDict

from nlectl.engine.settings import Files
from nlectl.levels import server
from nlectl.levels.dungeon import dungeon_with_first_level
from nlectl.levels.source import LEVEL_NAME, Des, Source, read_source
from nlectl.levels.validation import validate

LEVEL_FILE = f"{LEVEL_NAME}.lev"
REMEMBERED_BYTES = 16 << 20
#: NetHack runs no more of a level's instructions than this, and leaves the rest of it out.
INSTRUCTION_LIMIT = 65_536

_HEADER = struct.Struct("<40xq")  # the version, then the number of instructions
_COMPLAINT = re.compile(r"^\(stdin\): line (\d+)(?:, pos -?\d+| : WARNING ): (.*)", re.MULTILINE)
_WORDINGS = {
    r"!( +Making ordinary room.*)?$": "",
    r'^syntax error at ""$': "syntax error at the end of the file",
}


class _Remembered:
    """The levels that were used last, by the hashes of their texts."""

    _OVERHEAD = 200  # Python's bytes for each

    def __init__(self) -> None:
        self._levels: OrderedDict[bytes, bytes] = OrderedDict()
        self._size, self._lock = 0, threading.Lock()

    def get(self, key: bytes) -> bytes | None:
        with self._lock:
            if key in self._levels:
                self._levels.move_to_end(key)
            return self._levels.get(key)

    def add(self, key: bytes, level: bytes) -> None:
        with self._lock:
            self._size += (len(level) + self._OVERHEAD) * (key not in self._levels)
            self._levels[key] = level
            while self._size > REMEMBERED_BYTES:
                self._size -= len(self._levels.popitem(last=False)[1]) + self._OVERHEAD

    def after_fork(self) -> None:
        if self._lock.locked():  # by a thread that the child lacks
            self._levels, self._size, self._lock = OrderedDict(), 0, threading.Lock()


_remembered = _Remembered()
os.register_at_fork(after_in_child=_remembered.after_fork)


def level_files(des: Des) -> dict[str, bytes]:
    """The `data_files` of a game that begins on this level."""
    return dict(with_level((), compile_level(read_source(des))))


def with_level(files: Files, level: bytes) -> Files:
    own = {"dungeon": dungeon_with_first_level(LEVEL_NAME), LEVEL_FILE: level}
    return tuple(sorted((dict(files) | own).items()))


def compile_level(source: Source) -> bytes:
    """Many levels compile five times as fast while the caller holds `shared_server()`."""
    key = hashlib.sha256(source.text).digest()
    if not (level := _remembered.get(key)):
        try:
            answer = server.shared_server().compile(validate(source) or b"\n")
        except TimeoutError:
            cause = f"the level compiler ran for over {server.TIME_LIMIT:g} s"
            raise source.error(None, cause) from None
        _remembered.add(key, level := _checked(source, answer))
    return level


def _checked(source: Source, answer: server.Answer) -> bytes:
    """A warning counts too: each says that the level is not the one that was described."""
    code, complaints, level = answer
    if complaint := _COMPLAINT.search(complaints):
        line = min(int(complaint[1]), source.text.count(b"\n"))
        raise source.error(line, _reworded(complaint[2]))
    if code < 0:
        raise source.error(None, f"the level compiler crashed ({signal.Signals(-code).name})")
    if code:
        raise source.error(None, f"the level compiler failed: {' '.join(complaints.split())}")
    if not level:
        raise source.error(None, "it describes no level", "Begin with: MAZE: \"mylevel\", ' '")
    (count,) = _HEADER.unpack_from(level)
    if count > INSTRUCTION_LIMIT:
        cause = f"it compiles to {count:,} instructions, and NetHack runs {INSTRUCTION_LIMIT:,}"
        raise source.error(None, cause, "Describe the level in fewer statements.")
    return level


def _reworded(cause: str) -> str:
    for pattern, wording in _WORDINGS.items():
        cause = re.sub(pattern, wording, cause)
    return cause[:1].lower() + cause[1:] if cause[1:2].islower() else cause
