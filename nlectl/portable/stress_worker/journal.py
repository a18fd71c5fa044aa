"""A worker's current trial and keys, in shared memory that the parent can read after a crash."""

from __future__ import annotations

import mmap
from typing import Any

#: Indices in `Journal.counters`. BRANCH and LEVEL are where a trial arrived. ABANDONED is set from
#: when a game of nle is stopped in the middle of an error until the next game has begun.
TRIAL, KEY_COUNT, ARRIVED, RESETS, BRANCH, LEVEL, ABANDONED = range(7)
KEY_CAPACITY = 1 << 21  # longer replays wrap around: their keys are known already

_HEADER_SIZE = 56
FILE_SIZE = _HEADER_SIZE + KEY_CAPACITY


class Journal:
    def __init__(self, descriptor: int) -> None:
        """The file must hold FILE_SIZE bytes."""
        memory = memoryview(mmap.mmap(descriptor, FILE_SIZE))
        self.counters = memory[:_HEADER_SIZE].cast("q")
        self.key_bytes = memory[_HEADER_SIZE:]

    def report(self, crash: dict[str, Any]) -> dict[str, Any]:
        """The crash, with the keys and the arrival that led to it."""
        arrival = [self.counters[BRANCH], self.counters[LEVEL]] if self.counters[ARRIVED] else None
        return {**crash, "keys": self.keys_pressed().hex(), "arrival": arrival}

    def keys_pressed(self) -> bytes:
        return bytes(self.key_bytes[: self.counters[KEY_COUNT]])
