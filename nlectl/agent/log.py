"""A run's log, with a row for each update. The first six columns are nle's."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nlectl.errors import FormatError, NlectlError
from nlectl.files import write_atomically
from nlectl.outputs import check_own
from nlectl.recordings.episode_files import append_whole


class Episode(NamedTuple):
    reward: float
    success: bool


class Row(NamedTuple):
    """One update. The means cover the episodes that ended since the last update, or are NaN."""

    step: float
    total_loss: float
    mean_episode_return: float
    pg_loss: float
    baseline_loss: float
    entropy_loss: float
    episodes: float
    success_rate: float
    seconds: float


_HEADER = "\t".join(["# Step", *Row._fields[1:]]) + "\n"


class Log:
    def __init__(self, path: Path, last_step: int) -> None:
        """Drops the rows after `last_step`, since the checkpoint does not include those updates."""
        self._path = path
        check_own(path, _is_log, "train")
        kept = [line for line, row in self._lines() if not row or row.step <= last_step]
        write_atomically(path, ("".join(kept) or _HEADER).encode(errors="surrogateescape"))

    def add(self, row: Row) -> None:
        try:
            header = "" if self._path.exists() else _HEADER
            append_whole(self._path, (header + _line(row)).encode())
        except OSError as error:
            raise NlectlError(f"cannot write {self._path}: {error.strerror}") from error

    def rows(self) -> Iterator[Row]:
        return (row for _, row in self._lines() if row)

    def _lines(self) -> Iterator[tuple[str, Row | None]]:
        """Each whole line, with its row unless it is a comment or is blank."""
        if not self._path.is_file():
            return
        with self._path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                try:
                    is_row = line.strip() and not line.startswith("#")
                    row = Row._make(map(float, line.split())) if is_row else None
                    yield line.removesuffix("\n") + "\n", row
                except (TypeError, ValueError):
                    if line.endswith("\n"):  # else it was being written when the run was killed
                        raise FormatError(
                            f"{self._path}, line {number}: expected {len(Row._fields)} numbers",
                            "Fix the line, or delete the file to start a new log.",
                        ) from None


def _is_log(path: Path) -> bool:
    """Any whole line that is not ours is reported when it is read."""
    with path.open("rb") as file:
        first = file.readline(1 << 16)
    return not first or first.endswith(b"\n")


def _line(row: Row) -> str:
    return "\t".join([f"{row.step:.0f}", *(f"{value:.7g}" for value in row[1:])]) + "\n"


def means(episodes: list[Episode]) -> tuple[float, float]:
    """The mean return, and the share of successes."""
    count = len(episodes) or math.nan
    return sum(e.reward for e in episodes) / count, sum(e.success for e in episodes) / count
