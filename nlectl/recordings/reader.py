"""Splits a recording into records, a batch at a time."""

import os
import struct
import warnings
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np

from nlectl.errors import RecordingError
from nlectl.recordings.compression import Cut, Damage
from nlectl.recordings.decoder import (
    PLAIN_HEADER_SIZE,
    Batch,
    Channel,
    find_records,
    record_size_limit,
)
from nlectl.recordings.source import STDIN, Source

SIZE_LIMIT = 8 << 30

_SAMPLE_SIZE = 1 << 16
_MICROSECONDS = 1_000_000

RecordingPath = str | os.PathLike[str]


class CutRecordingWarning(UserWarning):
    """A recording is cut short or damaged, and only what comes before that was read."""


class Record(NamedTuple):
    #: Seconds since 1970.
    time: float
    channel: Channel
    #: Terminal output, one key, or the score as a little-endian int32.
    data: bytes


class Reader:
    """An iterator of batches. A batch is empty while a pipe or a followed file has no more.

    Damage ends it, and sets `damage`. Opening it raises if not even one record is whole, unless
    the file is only cut short, as a killed process may leave it.
    """

    def __init__(
        self,
        path: RecordingPath,
        *,
        follow: bool = False,
        plain: bool | None = None,
        one_stream: bool = False,
    ) -> None:
        """`plain` says whether it is version 1, for when the content is not to decide.

        With `one_stream`, the file ends with its first compressed stream, as it does for nle.
        """
        self.name = "standard input" if path == STDIN else os.fspath(path)
        self.damage: Damage | None = None
        self._source = Source(STDIN if path == STDIN else _never_stdin(path), follow, one_stream)
        self._waiting = bytearray()
        self._size = self._record_count = 0
        self._ended = False
        self._first: Batch | None = None
        try:
            self._open(plain)
        except BaseException:
            self.close()
            raise

    def _open(self, plain: bool | None) -> None:
        while len(self._waiting) < _SAMPLE_SIZE and not self._ended:
            if not self._read() and self._starts_with_a_record():
                break
        self.has_channels = _has_channels(bytes(self._waiting)) if plain is None else not plain
        self._first = next((batch for batch in self if len(batch.records)), None)
        if self._first and not self._first.data.strip(b"\0") and not any(self._waiting):
            self._first, self.damage = None, Damage("it starts with nothing but zeros")
        if not self._first:
            self.damage = self.damage or Cut("it is empty")
            if not isinstance(self.damage, Cut):
                raise RecordingError(f"{self.name} holds no whole ttyrec record: {self.damage}")
        has_scores = self._first is not None and Channel.SCORE in self._first.records["channel"]
        self.version = 1 + self.has_channels + has_scores

    def _starts_with_a_record(self) -> bool:
        sample = bytes(self._waiting)
        return bool(find_records(sample, _looks_like_a_channel(sample)).data)

    def _read(self) -> bool:
        try:
            piece = next(self._source.pieces)
        except (StopIteration, Damage) as end:
            self._ended, self.damage = True, end if isinstance(end, Damage) else None
            return False
        self._waiting += piece
        if self._size + len(self._waiting) > SIZE_LIMIT:
            raise RecordingError(f"{self.name} holds more than the limit of {SIZE_LIMIT >> 30} GiB")
        return bool(piece)

    def __iter__(self) -> "Reader":
        return self

    def __next__(self) -> Batch:
        if self._first:
            batch, self._first = self._first, None
            return batch
        while (missing := self._bytes_missing()) and not self._ended:
            if not self._read() and not self._ended:
                return find_records(b"", self.has_channels)
        if missing:
            if self._waiting and not self.damage:
                # A few loose bytes could be the start of any kind of file.
                is_ttyrec = len(self._waiting) >= PLAIN_HEADER_SIZE
                self.damage = (Cut if is_ttyrec else Damage)("the record is cut off")
            raise StopIteration
        batch = _before_zeros(find_records(bytes(self._waiting), self.has_channels))
        del self._waiting[: len(batch.data)]
        self._size += len(batch.data)
        self._record_count += len(batch.records)
        return batch

    def _bytes_missing(self) -> int:
        """How far the next record is from being whole. One that never can be ends the reading."""
        header_size = PLAIN_HEADER_SIZE + self.has_channels
        if len(self._waiting) < header_size:
            return header_size - len(self._waiting)
        microseconds, length = struct.unpack_from("<4xIi", self._waiting)
        if length < 0:
            fault = f"a negative length, {length:,}"
        elif microseconds > _MICROSECONDS:
            fault = "no valid time"
        elif length > record_size_limit():
            fault = f"a length of {length:,} bytes, past the limit of {record_size_limit():,}"
        elif self._record_count and not any(self._waiting[:PLAIN_HEADER_SIZE]):
            fault = "a header of zeros"
        else:
            return max(0, header_size + int(length) - len(self._waiting))
        self._ended, self.damage = True, Damage(f"the record has {fault}")
        return 1

    @property
    def warning(self) -> str | None:
        if not self.damage:
            return None
        place = f"record {self._record_count:,} (at byte {self._size:,})"
        text = f"{self.name} ends early, at {place}: {self.damage}"
        checked = self._source.checked_size
        if checked is not None and checked < self._size:
            text += f". The records from byte {checked:,} on have passed no checksum"
            text += "" if isinstance(self.damage, Cut) else ", and some may be wrong"
        return text

    def close(self) -> None:
        self._source.pieces.close()


def _before_zeros(batch: Batch) -> Batch:
    """The zeros that a power cut leaves in a file would pass for any number of empty records."""
    times, sizes = batch.records["time"][1:], batch.records["size"][1:]
    if times.all() or not len(empty := np.flatnonzero((times == 0) & (sizes == 0))):
        return batch
    records = batch.records[: empty[0] + 1]
    return Batch(batch.data[: records[-1]["start"] + records[-1]["size"]], records)


def _never_stdin(path: RecordingPath) -> str:
    return f"./{STDIN}" if os.fspath(path) == STDIN else os.fspath(path)


def _looks_like_a_channel(sample: bytes) -> bool:
    """In version 1 this byte is the first that a program printed, which is never so low."""
    return len(sample) > PLAIN_HEADER_SIZE and sample[PLAIN_HEADER_SIZE] <= max(Channel)


def _has_channels(sample: bytes) -> bool:
    """Headers of the wrong size soon lead astray, so the right size finds more records."""

    def evidence(has_channels: bool) -> tuple[int, bool]:
        found = find_records(sample, has_channels).records
        return int(np.count_nonzero(found["size"])), has_channels == _looks_like_a_channel(sample)

    return evidence(True) > evidence(False)


def batches_with_warning(reader: Reader) -> Iterator[Batch]:
    """All that is whole. It closes the reader, and warns of any damage."""
    with closing(reader):
        yield from reader
    if reader.warning:
        warnings.warn(reader.warning, CutRecordingWarning, stacklevel=3)


def iter_records(path: RecordingPath) -> Iterator[Record]:
    """A recording's records, in order. Those of unknown channels are left out."""
    channels = tuple(Channel)
    for batch in batches_with_warning(Reader(path)):
        for time, start, size, channel in batch.records.tolist():
            if channel < len(channels):
                data = batch.data[start : start + size]
                yield Record(time / _MICROSECONDS, channels[channel], data)
