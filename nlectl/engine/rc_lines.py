"""Finds the line of an rc file that NetHack complains of. It would name a statement's last."""

import bisect
import itertools
import re

from nlectl.engine.settings import encode

_LONGEST_LINE = 1022  # NetHack skips a longer one


class RcLines:
    def __init__(self, text: str) -> None:
        self._lines = encode(text).split(b"\n")
        self._ends = list(itertools.accumulate(len(line) + 1 for line in self._lines))

    def find(self, offset: int, item: int) -> tuple[int, str]:
        """The line's number and text, from the fields of an `nlectl_rc_place`."""
        index = self._index(offset, item)
        return index + 1, self._lines[index].decode("utf-8", "replace").strip()

    def _index(self, offset: int, item: int) -> int:
        lines = self._lines
        first = last = bisect.bisect_left(self._ends, offset)
        if len(lines[last]) > _LONGEST_LINE:
            return last
        while first and lines[first - 1].endswith(b"\\"):
            first -= 1
        started = 0  # how many items have begun
        for index in range(first, last + 1):
            line = lines[index].removesuffix(b"\\").strip()
            if not line or line.startswith(b"#"):
                continue
            if not started and item:
                started, line = 1, re.sub(rb"^[^=:]*[=:]?", b"", line)
            reached = started + line.count(b",")
            if item < reached or (item == reached and line and not line.endswith(b",")) or not item:
                return index
            started = reached
        return last
