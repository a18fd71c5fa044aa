"""A recording's bytes, decompressed, in pieces. An empty piece means that none has come yet."""

import os
import select
import stat
import sys
import tempfile
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain

from nlectl.errors import RecordingError
from nlectl.recordings.compression import MAGIC_SIZE, Cut, Expander, NextStream, Reread, detect

STDIN = "-"
PIECE_SIZE = 1 << 18

_PATIENCE = 0.02
_BZIP2_END = bytes.fromhex("177245385090")
_BZIP2_END_SIZE = 10


class Source:
    """With `follow`, a file has no end."""

    def __init__(self, path: str, follow: bool, one_stream: bool = False) -> None:
        self._one_stream = one_stream
        self._expander: Expander | None = None
        self.pieces = self._open(path, follow)

    @property
    def checked_size(self) -> int | None:
        """How many of the bytes so far have passed a checksum. None if it is not compressed."""
        return self._expander.checked_size if self._expander else None

    def _open(self, path: str, follow: bool) -> Generator[bytes, None, None]:
        name = sys.stdin.fileno() if path == STDIN else path
        try:
            with open(name, "rb", 0, closefd=path != STDIN) as file, closing(_Copy()) as copy:
                descriptor, can_seek = file.fileno(), file.seekable()
                origin = file.tell() if can_seek and not follow else 0
                pieces = _follow(descriptor) if follow and can_seek else _read(descriptor)
                start = _first_bytes(pieces)
                pieces = chain([start], pieces)
                if compression := detect(start, path):
                    reread: Reread = partial(_reread, descriptor, origin)
                    if not can_seek:
                        pieces, reread = map(copy.add, pieces), copy.reread
                    self._expander = Expander(compression, reread, PIECE_SIZE)
                    self._expander.one_stream = self._one_stream
                    pieces = self._expander.expand(pieces)
                with suppress(NextStream):
                    yield from pieces
        except OSError as error:
            raise RecordingError(f"cannot read {path}: {error.strerror}") from error


class _Copy:
    """What has come through a pipe. Only damage makes it needed, so a full disk is no error."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(PIECE_SIZE)  # noqa: SIM115 (see close)

    def add(self, piece: bytes) -> bytes:
        if not self._file.closed:
            try:
                self._file.write(piece)
            except OSError:
                self.close()
        return piece

    def reread(self, start: int, end: int) -> Iterator[bytes]:
        if not self._file.closed:
            self._file.seek(start)
            for place in range(start, end, PIECE_SIZE):
                yield self._file.read(min(PIECE_SIZE, end - place))

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()


def _first_bytes(pieces: Iterator[bytes]) -> bytes:
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= MAGIC_SIZE:
            break
    if not start:
        raise Cut("it is empty")
    return start


def _read(descriptor: int) -> Iterator[bytes]:
    is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
    while True:
        if not is_file and not select.select([descriptor], [], [], _PATIENCE)[0]:
            yield b""
        elif piece := os.read(descriptor, PIECE_SIZE):
            yield piece
        else:
            return


def _reread(descriptor: int, origin: int, start: int, end: int) -> Iterator[bytes]:
    for place in range(start, end, PIECE_SIZE):
        yield os.pread(descriptor, min(PIECE_SIZE, end - place), origin + place)


def _follow(descriptor: int) -> Iterator[bytes]:
    """nlectl's recorder writes over its file's ending, so an ending is left for later."""
    place = 0
    while True:
        piece = os.pread(descriptor, PIECE_SIZE + _BZIP2_END_SIZE, place)
        if len(piece) > PIECE_SIZE or piece[-_BZIP2_END_SIZE:].startswith(_BZIP2_END):
            piece = piece[:-_BZIP2_END_SIZE]
        if not piece:
            time.sleep(_PATIENCE)
        place += len(piece)
        yield piece
