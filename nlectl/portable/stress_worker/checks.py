"""The detectors that have to play a game more than once: leaks and nondeterminism."""

from __future__ import annotations

import ctypes
import resource
import sys
from pathlib import Path
from typing import Any

from nlectl.portable.stress_worker.engine import Crashed, Engine

_WARM_UP_GAMES, _GAMES_PER_ROUND, _ROUNDS = 20, 60, 4
_LEAK_BYTES = 256  # per game; anything less is noise from the interpreter's own allocations


class _Mallinfo(ctypes.Structure):
    """glibc's struct mallinfo. Only the fields that are read have names."""

    _fields_ = [(name, ctypes.c_uint) for name in "a b c d mapped f g in_use i j".split()]


def check_leak(engine: Engine, reproducer: dict[str, Any]) -> None:
    """A leak is memory that the process gains in every one of several rounds of the same game."""
    for _ in range(_WARM_UP_GAMES):
        engine.replay(reproducer)
    gains = []
    for _ in range(_ROUNDS):
        before = memory_in_use()
        for _ in range(_GAMES_PER_ROUND):
            engine.replay(reproducer)
        gains.append(max(new - old for new, old in zip(memory_in_use(), before)))
        if gains[-1] < _LEAK_BYTES * _GAMES_PER_ROUND:
            return
    raise Crashed("leak", f"each game leaks about {min(gains) // _GAMES_PER_ROUND:,} bytes")


def check_repeatable(engine: Engine, reproducer: dict[str, Any]) -> None:
    """Replay the game that `engine` has just played, and compare the last observations."""
    first = engine.checksums()
    engine.relocate()
    try:
        engine.replay(reproducer)
    except Crashed as crash:
        detail = f"a game ran, and then the same seed and keys crashed: {crash.detail}"
        raise Crashed("nondeterminism", detail) from crash
    changed = [key for key, checksum in engine.checksums().items() if checksum != first[key]]
    if changed:
        raise Crashed(
            "nondeterminism", f"the same seed and keys gave different {', '.join(changed)}"
        )


def memory_in_use() -> tuple[int, int]:
    """Resident memory, and glibc's count of bytes in use, which sees leaks into freed memory."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, 0
    resident = int(Path("/proc/self/statm").read_bytes().split()[1]) * resource.getpagesize()
    if not _mallinfo:
        return resident, 0
    heap = _mallinfo()
    return resident, heap.in_use + heap.mapped


_mallinfo = getattr(ctypes.CDLL(None), "mallinfo", None)
if _mallinfo:
    _mallinfo.restype = _Mallinfo
