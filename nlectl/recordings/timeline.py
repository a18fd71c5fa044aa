"""A recording's screen at any frame. A frame is an output record, and the first is frame 0."""

import os
import struct
import tempfile
from dataclasses import dataclass
from typing import IO

from nlectl.errors import RecordingError
from nlectl.recordings.arrays import check_size
from nlectl.recordings.decoder import Batch, Emulator, find_records
from nlectl.recordings.reader import Reader
from nlectl.screen.cells import Screen

#: Past every recording's last frame.
END = 1 << 62

_MOST_CHECKPOINTS = 64
_SHORTEST_KEY = 0.02
_BATCH_SIZE = struct.Struct("<I")


@dataclass(frozen=True)
class _Checkpoint:
    emulator: Emulator
    spool_place: int


def new_emulator(reader: Reader, size: tuple[int, int] | None = None) -> Emulator:
    """Version 3 comes straight from the game, which draws on 80 columns."""
    rows, columns = size or (24, 80)
    check_size(rows, columns)
    is_direct = reader.version == 3
    return Emulator.of_size(rows, columns, widens=not (is_direct or size), is_direct=is_direct)


class Timeline:
    """It starts before frame 0, and reads no further than it is asked to go.

    Neither a pipe nor compressed data can be rewound. So to go back, it keeps what it has read in
    a temporary file, and a fixed number of copies of the terminal in memory.
    """

    def __init__(
        self, reader: Reader, size: tuple[int, int] | None = None, *, rewinds: bool = True
    ) -> None:
        self.reader = reader
        self._emulator = new_emulator(reader, size)
        #: The number of frames, once the end has been seen.
        self.length: int | None = None
        #: The last frame that has been reached so far.
        self.furthest = -1
        self._batch, self._next_record = find_records(b"", reader.has_channels), 0
        self._spool: IO[bytes] | None = None
        self._rewinds = rewinds
        self._spool_place = self._spool_size = self._spooled_batches = 0
        self._checkpoints = [_Checkpoint(self._emulator.copy(), 0)]
        self._batches_per_checkpoint = 1

    @property
    def frame(self) -> int:
        return int(self._emulator.view.frame)

    @property
    def key(self) -> int | None:
        """The last key before this frame."""
        return None if self._emulator.view.key < 0 else int(self._emulator.view.key)

    @property
    def score(self) -> int | None:
        return int(self._emulator.view.score) if self._emulator.view.has_score else None

    @property
    def size(self) -> tuple[int, int]:
        return self._emulator.view.rows, self._emulator.view.columns

    def screen(self) -> Screen:
        view = self._emulator.view
        return Screen(
            *self._emulator.screen(), (view.row, view.column) if view.shows_cursor else None
        )

    @property
    def gap(self) -> float | None:
        """The recorded seconds until the next frame; None if there is none, or none yet."""
        if self._next_record == len(self._batch.records):
            return None
        next_time = int(self._batch.records[self._next_record]["time"])
        return max(0, next_time - int(self._emulator.view.time)) / 1e6

    @property
    def next_follows_key(self) -> bool:
        return bool(self._emulator.view.next_follows_key)

    @property
    def at_end(self) -> bool:
        return self.frame + 1 == self.length and self.gap is None

    def seek(self, frame: int, *, wait: bool = True) -> None:
        """Go as near to a frame as there is. Without `wait`, stop where a live recording has."""
        frame = min(frame, END)  # the library counts in 64 bits
        if frame < self.frame or self.frame + 1 < min(frame, self.furthest):
            nearest = [c for c in self._checkpoints if c.emulator.view.frame <= frame][-1]
            if frame < self.frame or nearest.emulator.view.frame > self.frame:
                self._emulator, self._spool_place = nearest.emulator.copy(), nearest.spool_place
                self._next_record = len(self._batch.records)
        self._advance(frame, wait=wait)

    def seek_next_clear(self) -> None:
        """Go to the next frame that clears the screen, as entering a level does."""
        self._advance(self.frame + 1, wait=False)
        self._advance(END, wait=False, stop_at_clear=True)

    def seek_previous_clear(self) -> None:
        self.seek(max(self.frame - 1, 0), wait=False)
        self.seek(self._emulator.view.cleared_frame, wait=False)

    def _advance(self, frame: int, *, wait: bool, stop_at_clear: bool = False) -> None:
        while True:
            place = self._emulator.take(self._batch, self._next_record, frame, stop_at_clear)
            self._next_record, self.furthest = place, max(self.furthest, self.frame)
            if place < len(self._batch.records):
                return
            batch = self._next_batch()
            if batch is None:
                self.length = self.frame + 1
            if batch is None or not (wait or batch.data):
                return
            self._batch, self._next_record = batch, 0

    def _next_batch(self) -> Batch | None:
        try:
            if self._spool and self._spool_place < self._spool_size:
                return self._read_spool(self._spool)
            batch = next(self.reader, None)
            if batch and batch.data and self._rewinds:
                self._write_spool(batch)
        except OSError as error:
            raise RecordingError(
                f"cannot keep the recording in a temporary file: {error.strerror}",
                "Set TMPDIR to a folder with more room.",
            ) from error
        return batch

    def _read_spool(self, spool: IO[bytes]) -> Batch:
        spool.seek(self._spool_place)
        (size,) = _BATCH_SIZE.unpack(spool.read(_BATCH_SIZE.size))
        self._spool_place += _BATCH_SIZE.size + size
        return find_records(spool.read(size), self.reader.has_channels)

    def _write_spool(self, batch: Batch) -> None:
        if self._spooled_batches % self._batches_per_checkpoint == 0:
            self._checkpoints.append(_Checkpoint(self._emulator.copy(), self._spool_size))
        if len(self._checkpoints) > _MOST_CHECKPOINTS:
            del self._checkpoints[1::2]
            self._batches_per_checkpoint *= 2
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115 (see close)
        self._spool.seek(0, os.SEEK_END)
        self._spool.write(_BATCH_SIZE.pack(len(batch.data)) + batch.data)
        self._spool.flush()
        self._spool_place = self._spool_size = self._spool.tell()
        self._spooled_batches += 1

    def go_to(self, frame: int) -> None:
        """`seek`, to a frame that must exist. Frame -1 is the last."""
        if frame < 0:
            self.seek(END)
        target = frame + self.frame + 1 if frame < 0 else frame
        if target >= 0:
            self.seek(target)
        if target < 0 or self.frame != target:
            frames = f"its frames are 0 to {self.frame}" if self.frame >= 0 else "it has no output"
            raise RecordingError(f"{self.reader.name} has no frame {frame}: {frames}")

    def close(self) -> None:
        self.reader.close()
        if self._spool:
            self._spool.close()


@dataclass(frozen=True)
class Pace:
    """How long each frame is shown."""

    speed: float = 1
    max_idle: float | None = None
    #: Seconds for every frame, in place of the recorded times.
    fixed: float | None = None

    def wait(self, timeline: Timeline) -> float:
        """An agent presses thousands of keys in a second, so each is stretched to be seen."""
        if self.fixed is not None:
            return self.fixed / self.speed
        gap = max(timeline.gap or 0, _SHORTEST_KEY * timeline.next_follows_key)
        return (gap if self.max_idle is None else min(gap, self.max_idle)) / self.speed
