"""nle's converter, which fills its caller's arrays from one recording after another."""

import os
import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from nlectl.errors import RecordingError
from nlectl.recordings import decoder
from nlectl.recordings.arrays import check_size
from nlectl.recordings.decoder import Batch
from nlectl.recordings.reader import CutRecordingWarning, Reader

#: libbz2 reads a file in pieces of this size, and a stream's last ten bytes mark its end.
_BZIP2_PIECE, _BZIP2_END = 5000, 10


class Converter:
    """As in nle, loading a file does not clear the screen."""

    def __init__(
        self, rows: int, cols: int, ttyrec_version: int, term_rows: int = 0, term_cols: int = 0
    ) -> None:
        self.rows, self.cols, self.ttyrec_version = rows, cols, ttyrec_version
        self.term_rows, self.term_cols = term_rows or rows, term_cols or cols
        check_size(self.term_rows, self.term_cols)
        if rows > self.term_rows or cols > self.term_cols:
            raise ValueError("rows and cols cannot be more than term_rows and term_cols")
        self.filename, self.gameid, self.part = "", 0, 0
        self._terminal = decoder.Converter(self.term_rows, self.term_cols, ttyrec_version > 1)
        self._batches: Iterator[Batch] = iter(())
        self._batch: Batch | None = None
        self._place = 0
        self._screens = ("tty_chars", "tty_colors")
        self._is_cropped = (rows, cols) != (self.term_rows, self.term_cols)
        #: The arrays that this version of the format has nothing for. They are left as they are.
        self._unused = ("keypresses", "scores")[max(ttyrec_version - 1, 0) :]

    def load_ttyrec(self, filename: str | os.PathLike[str], gameid: int = 0, part: int = 0) -> None:
        if self.ttyrec_version < 1:
            raise ValueError(f"ttyrec_version is 1, 2 or 3, not {self.ttyrec_version}")
        path = Path(os.fsdecode(filename))
        path.open("rb").close()
        self._batches, self._batch = _nles_records(path.absolute(), self.ttyrec_version), None
        self.filename, self.gameid, self.part = os.fsdecode(filename), int(gameid), int(part)

    def is_loaded(self) -> bool:
        return bool(self.filename)

    def convert(
        self, chars: Any, colors: Any, cursors: Any, timestamps: Any, inputs: Any, scores: Any
    ) -> int:
        """Returns how many frames are left unfilled, because the file has ended."""
        terminal, arrays = self._terminal, {}
        length = len(chars) if np.ndim(chars) else 0
        given = chars, colors, cursors, timestamps, inputs, scores
        for (key, (shape, dtype)), array in zip(terminal.layouts.items(), given, strict=True):
            is_screen, is_unused = key in self._screens, key in self._unused
            if array is not None or not is_unused:
                _check(array, (length, *((self.rows, self.cols) if is_screen else shape)), dtype)
            is_aside = is_unused or (is_screen and self._is_cropped)
            arrays[key] = np.empty((length, *shape), dtype) if is_aside else array
        if not self.filename:
            raise RuntimeError("call load_ttyrec before convert")
        terminal.fill(arrays)
        while terminal.count < length:
            if not self._batch or self._place == len(self._batch.records):
                self._batch, self._place = next(self._batches, None), 0
                if not self._batch:
                    break
            self._place = terminal.convert(self._batch, self._place)
        count = terminal.count
        if self._is_cropped:
            for key, array in zip(self._screens, given, strict=False):
                array[:count] = arrays[key][:count, : self.rows, : self.cols]
        return length - count


def _check(array: Any, shape: tuple[int, ...], dtype: str) -> None:
    """Programs match these messages, as nle's tests do."""
    if not isinstance(array, np.ndarray):
        raise ValueError("Numpy array required")
    if array.dtype != dtype:
        raise ValueError(f"Buffer dtype mismatch: {array.dtype} in place of {dtype}")
    if array.ndim != len(shape):
        raise ValueError(
            f"Array has wrong number of dimensions (expected {len(shape)}, got {array.ndim})"
        )
    if array.shape != shape:
        wanted, found = (" ".join(map(str, sizes)) for sizes in (shape, array.shape))
        raise ValueError(f"Array has wrong shape (expected [ {wanted} ], got [ {found} ])")


def _nles_records(path: Path, version: int) -> Iterator[Batch]:
    """Those of the first bzip2 stream, up to any that is empty.

    nle loses the record with which libbz2 reports the end of the stream. That is the last one,
    unless the mark of the end lies across two of libbz2's pieces.
    """
    held = None
    try:
        with closing(Reader(path, plain=version == 1, one_stream=True)) as reader:
            keeps_last = 0 < path.stat().st_size % _BZIP2_PIECE < _BZIP2_END
            for batch in reader:
                if held:
                    yield held
                if not (sizes := batch.records["size"]).all():
                    yield Batch(batch.data, batch.records[: sizes.argmin()])
                    return
                held = batch
        if held:
            yield held if keeps_last or reader.damage else Batch(held.data, held.records[:-1])
        warning = reader.warning
    except RecordingError as error:
        warning = str(error)
    if warning:
        warnings.warn(warning, CutRecordingWarning, stacklevel=3)
