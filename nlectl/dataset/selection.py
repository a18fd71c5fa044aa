"""The games that a `Dataset` has chosen from its index, and those of them that were skipped."""

import hashlib
import inspect
import warnings
from functools import cached_property

import numpy as np

from nlectl.dataset.index import Index, Parameters
from nlectl.streams import escape

_MOST_WARNINGS = 10


class SkippedWarning(UserWarning):
    """A dataset has passed over a file that is damaged or missing, or a game that went astray."""


class Selection:
    def __init__(self, index: Index, where: str | None, parameters: Parameters) -> None:
        self.index = index
        rows = np.array(index.select(where, parameters), np.int64).reshape(-1, 2)
        self.gameids, self.identities = rows[:, 0].astype(np.int32), rows[:, 1].copy()
        self.gameids.flags.writeable = False
        self.skipped: dict[str, str] = {}

    @cached_property
    def digest(self) -> str:
        """It is the same wherever the folder lies."""
        return hashlib.sha256(self.identities.tobytes()).hexdigest()[:16]

    def skip(self, problems: dict[str, str]) -> None:
        """Each is told of once, however often it is met."""
        for name, problem in problems.items():
            if name in self.skipped:
                continue
            self.skipped[name] = problem
            if (count := len(self.skipped)) <= _MOST_WARNINGS:
                rest = " Any more are only counted." * (count == _MOST_WARNINGS)
                text = f"In {self.index.root}, {name} {problem}. Skipped so far: {count}.{rest}"
                warnings.warn(escape(text), SkippedWarning, stacklevel=_callers_level())


def _callers_level() -> int:
    """That of the first frame outside this package, as `warnings.warn` counts from our caller."""
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level
