"""Plays a game for a comparison, and notes a checksum of each frame."""

from __future__ import annotations

import base64
import zlib
from array import array
from contextlib import closing
from functools import partial
from typing import Any

from nlectl.portable.stress_worker.engine import Crashed
from nlectl.portable.stress_worker.journal import KEY_COUNT, Journal

_PIECE = 4096  # bytes


class _Summer:
    """Sums only the pieces of a frame that have changed, which is several times as fast."""

    def __init__(self) -> None:
        self._last, self._sums = memoryview(b""), array("I")

    def checksum(self, frame: bytes) -> int:
        starts, view = range(0, len(frame), _PIECE), memoryview(frame)
        if not self._sums:
            self._sums.extend(zlib.crc32(view[start : start + _PIECE]) for start in starts)
        elif not frame.startswith(self._last):
            for start in starts:
                if not frame.startswith(self._last[start : start + _PIECE], start):
                    self._sums[start // _PIECE] = zlib.crc32(view[start : start + _PIECE])
        self._last = view
        return zlib.crc32(self._sums)


def trace(
    engine_type: Any, journal: Journal, game: dict[str, Any], heap_fill: int, **request: Any
) -> dict[str, Any]:
    """A game that kills its process is played again up to the key before, for its frames."""
    crash = None
    while True:
        journal.counters[KEY_COUNT] = 0
        try:
            reply: dict[str, Any] = engine_type.isolated(
                partial(_play, engine_type, journal, game, **request), heap_fill
            )
        except Crashed as died:
            crash, survived = died.kind, journal.counters[KEY_COUNT] - 1
            if survived < 0:
                return {**_reply(request["groups"]), "crash": crash}
            game = {**game, "keys": game["keys"][: 2 * survived]}
        else:
            return {**reply, "crash": reply["crash"] or crash}


def _reply(groups: list[list[str]]) -> dict[str, Any]:
    checksums: list[list[int]] = [[] for _ in groups]
    return {"checksums": checksums, "frames": [], "ended": False, "crash": None, "hidden_state": []}


def _play(
    engine_type: Any,
    journal: Journal,
    game: dict[str, Any],
    settings: dict[str, Any],
    groups: list[list[str]],
    shown: list[int],
    with_hidden_state: bool,
) -> dict[str, Any]:
    """Each group of observations gets its own checksums. The frames in `shown` are sent whole."""
    keys, reply, wanted = [key for group in groups for key in group], _reply(groups), set(shown)
    summers = [_Summer() for _ in groups]

    def note_frame() -> None:
        observation = engine.observation
        if journal.counters[KEY_COUNT] in wanted:
            whole = zlib.compress(b"".join(observation[key] for key in keys), 1)
            reply["frames"].append(base64.b64encode(whole).decode())
        for group, summer, checksums in zip(groups, summers, reply["checksums"]):
            checksums.append(summer.checksum(b"".join([observation[key] for key in group])))

    with closing(engine_type(journal, settings, 1, keys)) as engine:
        try:
            for _ in engine.replaying(game):
                note_frame()
        except Crashed as crashed:
            return {**reply, "crash": crashed.kind}
        if with_hidden_state and not engine.done:
            reply["hidden_state"] = engine.hidden_state()
        return {**reply, "ended": engine.done}
