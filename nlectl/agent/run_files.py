"""Writes a run's files. Only the checkpoint matters enough for its failure to be an error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nlectl.agent import runs
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.curve import is_curve, save_curve
from nlectl.agent.log import Log, Row
from nlectl.errors import NlectlError
from nlectl.files import make_folder, sync
from nlectl.outputs import check_own


class RunFiles:
    def __init__(self, folder: Path, start: Checkpoint, on_warning: Callable[[str], None]) -> None:
        self._folder, self._title, self._on_warning = folder, start.settings.env, on_warning
        self._becomes_latest = not start.steps
        self._warnings: set[str] = set()
        self._check_curve()
        self._log = Log(folder / runs.LOG, start.steps)

    def add_row(self, row: Row) -> None:
        with self.tolerating_errors():
            make_folder(self._folder)  # it may have been deleted along with the recordings
            self._log.add(row)

    def save_checkpoint(self, checkpoint: Checkpoint) -> None:
        checkpoint.save(make_folder(self._folder) / runs.CHECKPOINT)
        with self.tolerating_errors():
            if self._becomes_latest:
                runs.make_latest(self._folder)
                self._becomes_latest = False
        with self.tolerating_errors():
            sync(self._folder / runs.LOG)

    def save_curve(self) -> None:
        with self.tolerating_errors():
            self._check_curve()
            save_curve(self._log.rows(), self._title, self._folder / runs.CURVE)

    def _check_curve(self) -> None:
        check_own(self._folder / runs.CURVE, is_curve, "train")

    @contextmanager
    def tolerating_errors(self) -> Iterator[None]:
        try:
            yield
        except (NlectlError, OSError) as error:
            self.warn(error)

    def warn(self, error: Exception) -> None:
        """Each warning is given once, since a full disk fails at every update."""
        text = error.message if isinstance(error, NlectlError) else str(error)
        if text not in self._warnings:
            self._warnings.add(text)
            self._on_warning(text)
