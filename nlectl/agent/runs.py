"""A run's folder, and the log in it. The names and the first six columns are nle's."""

import itertools
import math
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from nlectl.errors import FormatError, NlectlError, SettingsError
from nlectl.files import write_atomically

CHECKPOINT = "model.safetensors"
LOG = "logs.tsv"
CURVE = "curve.png"
_LATEST = "latest"


class Episode(NamedTuple):
    reward: float
    success: bool


class Row(NamedTuple):
    """One update. The means are of the episodes that ended since the last, or else nan."""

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


def _expanded(savedir: Path) -> Path:
    return Path(os.path.expanduser(os.path.expandvars(savedir)))  # noqa: PTH111


def new_run(savedir: Path) -> Path:
    """A new folder in `savedir`, to which `latest` then leads."""
    savedir = _expanded(savedir)
    name = time.strftime("torchbeast-%Y%m%d-%H%M%S")
    try:
        savedir.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            run = savedir / (name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                run.mkdir()
                break
        (run / _LATEST).symlink_to(run.name)  # relative, so that savedir can be moved
        (run / _LATEST).replace(savedir / _LATEST)
    except OSError as error:
        raise NlectlError(f"cannot make a run in {savedir}: {error.strerror}") from error
    return run


def find_checkpoint(savedir: Path) -> Path:
    """From the file itself, its run's folder, or the folder whose latest run that is."""
    savedir = _expanded(savedir)
    for path in (savedir, savedir / CHECKPOINT, savedir / _LATEST / CHECKPOINT):
        if os.path.isfile(path):  # noqa: PTH113, as Path raises where it may not look
            return path.resolve()
    is_nles = any(os.path.lexists(savedir / run / "model.tar") for run in (".", _LATEST))
    raise SettingsError(
        f"there is no {CHECKPOINT} in {savedir} or its latest run",
        "Its model.tar is nle's, whose network computes something else. Train again."
        if is_nles
        else "Give the --savedir that nlectl train had, or one of the runs in it.",
    )


class Log:
    def __init__(self, path: Path, last_step: int) -> None:
        """Keeps the rows up to `last_step`: later ones are of updates that no checkpoint holds."""
        self._path = path
        kept = [row for row in self.rows() if row.step <= last_step]
        write_atomically(path, (_HEADER + "".join(map(_line, kept))).encode())

    def add(self, row: Row) -> None:
        try:
            with self._path.open("a") as file:
                file.write(_line(row))
        except OSError as error:
            raise NlectlError(f"cannot write {self._path}: {error.strerror}") from error

    def rows(self) -> Iterator[Row]:
        if not self._path.is_file():
            return
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip() and not line.startswith("#"):
                        yield Row._make(map(float, line.split()))
                except (TypeError, ValueError):
                    if line.endswith("\n"):  # else it was being written when the run was killed
                        raise FormatError(
                            f"{self._path}, line {number}: expected {len(Row._fields)} numbers",
                            "Mend the line, or delete the file to begin a new log.",
                        ) from None


def _line(row: Row) -> str:
    return "\t".join([f"{row.step:.0f}", *(f"{value:.7g}" for value in row[1:])]) + "\n"


def means(episodes: list[Episode]) -> tuple[float, float]:
    """The mean return, and the share of successes."""
    count = len(episodes) or math.nan
    return sum(e.reward for e in episodes) / count, sum(e.success for e in episodes) / count
