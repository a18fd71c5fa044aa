"""Decompresses bzip2, gzip and xz data, up to the point where it is cut off or damaged."""

import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from nlectl.errors import RecordingError
from nlectl.recordings.bzip2 import Bzip2Decompressor

MAGIC_SIZE = 10
XZ_MEMORY_LIMIT = 1 << 28

#: The most input for one call. After an error, this much is decompressed a byte at a time.
_SLICE_SIZE = 1 << 15
_MOST_FINAL_ZEROS = 64
_ERRORS = (OSError, zlib.error, lzma.LZMAError)

#: Gives the input between two offsets again, or as much of its start as can be had.
Reread = Callable[[int, int], Iterable[bytes]]


class Damage(Exception):
    """The recording cannot be read past here. The text says why."""


class Cut(Damage):
    """The rest is missing, as after a killed process or a power cut."""


class NextStream(Exception):
    """More follows the first stream, and only that one is wanted."""


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, /, max_length: int) -> bytes: ...


@dataclass(frozen=True)
class Compression:
    name: str
    magic: bytes
    suffixes: tuple[str, ...]
    start: Callable[[], _Decompressor]
    #: Whether it gives only what has passed a checksum, and all of that before any error.
    checks_blocks: bool = False


_COMPRESSIONS = (
    Compression(
        "bzip2",
        rb"BZh[1-9](1AY|\x17rE|.{0,2}\0*$)|B(Zh?)?\0*$",
        (".bz2", ".bzip2"),
        Bzip2Decompressor,
        checks_blocks=True,
    ),
    Compression(
        "gzip",
        rb"\x1f\x8b\x08[\0-\x1f]|\x1f(\x8b\x08?)?\0*$",
        (".gz", ".gzip"),
        lambda: zlib.decompressobj(31),
    ),
    Compression(
        "xz",
        rb"\xfd7zXZ\0|\xfd(7(z(XZ?)?)?)?\0*$",
        (".xz",),
        lambda: lzma.LZMADecompressor(memlimit=XZ_MEMORY_LIMIT),
    ),
)


def detect(start: bytes, path: str) -> Compression | None:
    """By the first bytes. The name decides only for a file that starts with nothing but zeros."""
    for compression in _COMPRESSIONS:
        if re.match(compression.magic, start):
            return compression
    for compression in _COMPRESSIONS:
        if path.lower().endswith(compression.suffixes):
            if not start.strip(b"\0"):
                return compression
            raise RecordingError(
                f"{path} is not {compression.name} data, though its name says so",
                f"If it is not compressed, take {Path(path).suffix} off its name.",
            )
    return None


class Expander:
    """Streams may follow one another, with zeros between them."""

    one_stream = False

    def __init__(self, compression: Compression, reread: Reread, piece_size: int) -> None:
        self._compression, self._reread, self._piece_size = compression, reread, piece_size
        self._stream: _Decompressor | None = None
        self._taken = self._given = 0  # bytes of input, and of output
        self._taken_before_stream = self._given_before_stream = 0

    @property
    def checked_size(self) -> int:
        """How much of the output so far has passed a checksum."""
        return self._given if self._compression.checks_blocks else self._given_before_stream

    def expand(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Passes an empty piece on. Raises `Damage` once all that precedes it has been given."""
        zeros = 0  # held back, since a tail of them decompresses to bytes that were never recorded
        for piece in pieces:
            data = piece.rstrip(b"\0")
            if data or (not piece and self._compression.checks_blocks):
                yield from self._take_zeros(zeros)
                zeros = 0
            for start in range(0, len(data), _SLICE_SIZE):
                yield from self._take(data[start : start + _SLICE_SIZE])
            zeros += len(piece) - len(data)
            if not piece:
                yield b""
        yield from self._finish(zeros)

    def _finish(self, zeros: int) -> Iterator[bytes]:
        """A stream's last few bytes may well be zeros, and those of a checksum give no output."""
        end, size = self._taken, self._taken + zeros
        with suppress(Damage):
            while self._stream and self._taken < min(size, end + _MOST_FINAL_ZEROS):
                outputs = self._take(b"\0")
                if self._compression.checks_blocks:
                    yield from outputs
                elif any(outputs):
                    break
        if self._stream or (self._taken < size and not self.one_stream):
            end = end if self._stream else self._taken
            rest = ", and only zeros follow" if size - end > 1 else ""
            raise Cut(f"its {self._compression.name} data is cut off at byte {end:,}{rest}")

    def _take_zeros(self, count: int) -> Iterator[bytes]:
        for start in range(0, count, _SLICE_SIZE):
            yield from self._take(bytes(min(_SLICE_SIZE, count - start)))

    def _take(self, data: bytes) -> Iterator[bytes]:
        end = self._taken + len(data)
        while data := data if self._stream else data.lstrip(b"\0"):
            self._taken = end - len(data)
            if not self._stream:
                if self.one_stream and self._taken:
                    raise NextStream
                self._stream, self._taken_before_stream = self._compression.start(), self._taken
            try:
                for output in self._outputs(self._stream, data):
                    self._given += len(output)
                    yield output
            except _ERRORS as error:
                if self._compression.checks_blocks:
                    self._taken = end - len(self._stream.unused_data)
                else:
                    yield from self._salvage(data)
                raise Damage(
                    f"its {self._compression.name} data is damaged "
                    f"at or before byte {self._taken:,} ({error})"
                ) from error
            if not self._stream.eof:
                break
            data, self._stream = self._stream.unused_data, None
            self._given_before_stream = self._given
        self._taken = end

    def _outputs(self, stream: _Decompressor, data: bytes) -> Iterator[bytes]:
        """All that `data` completes."""
        while not stream.eof and (output := stream.decompress(data, max_length=self._piece_size)):
            yield output
            data = getattr(stream, "unconsumed_tail", b"")

    def _salvage(self, data: bytes) -> Iterator[bytes]:
        """What `data` gives before its error, at which `_taken` is left.

        A decompressor that fails drops the output of that call, and cannot be rewound. So a new
        one is brought to the same point, and then given one byte at a time.
        """
        stream, place, made = self._compression.start(), self._taken_before_stream, 0
        found = bytearray()
        with suppress(*_ERRORS):
            for piece in self._reread(place, self._taken):
                place += len(piece)
                made += sum(map(len, self._outputs(stream, piece)))
            if place < self._taken:
                self._taken += len(data)
                return
            repeated = self._given - self._given_before_stream - made
            for byte in data:
                for output in self._outputs(stream, bytes([byte])):
                    found += output[max(repeated, 0) :]
                    repeated -= len(output)
                    if len(found) >= self._piece_size:
                        yield self._give(found)
                self._taken += 1
        if found:
            yield self._give(found)

    def _give(self, found: bytearray) -> bytes:
        output = bytes(found)
        found.clear()
        self._given += len(output)
        return output
