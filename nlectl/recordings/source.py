"""A recording's bytes, decompressed, in pieces. An empty piece means that none has come yet."""

import bz2
import lzma
import os
import re
import select
import stat
import sys
import time
import zlib
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Protocol

from nlectl.errors import RecordingError

STDIN = "-"
PIECE_SIZE = 1 << 18
XZ_MEMORY_LIMIT = 1 << 28

_PATIENCE = 0.02
_MAGIC_SIZE = 10
_BZIP2_END = bytes.fromhex("177245385090")
_BZIP2_END_SIZE = 10


class Damage(Exception):
    """The recording cannot be read past here. The text says why."""


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, /, max_length: int) -> bytes: ...


@dataclass(frozen=True)
class _Compression:
    name: str
    magic: bytes
    suffixes: tuple[str, ...]
    start: Callable[[], _Decompressor]


_COMPRESSIONS = (
    _Compression(
        "bzip2", rb"BZh[1-9](1AY|\x17rE|.{0,2}$)", (".bz2", ".bzip2"), bz2.BZ2Decompressor
    ),
    _Compression(
        "gzip", rb"\x1f\x8b\x08[\0-\x1f]", (".gz", ".gzip"), lambda: zlib.decompressobj(31)
    ),
    _Compression(
        "xz", rb"\xfd7zXZ\0", (".xz",), lambda: lzma.LZMADecompressor(memlimit=XZ_MEMORY_LIMIT)
    ),
)


def read_pieces(path: str, follow: bool) -> Generator[bytes, None, None]:
    """With `follow`, a file has no end."""
    try:
        with open(
            sys.stdin.fileno() if path == STDIN else path, "rb", 0, closefd=path != STDIN
        ) as f:
            grows = follow and f.seekable()
            yield from _decompressed(_follow(f.fileno()) if grows else _read(f.fileno()), path)
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror}") from error


def _read(descriptor: int) -> Iterator[bytes]:
    is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
    while True:
        if not is_file and not select.select([descriptor], [], [], _PATIENCE)[0]:
            yield b""
        elif piece := os.read(descriptor, PIECE_SIZE):
            yield piece
        else:
            return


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


def _decompressed(pieces: Iterator[bytes], path: str) -> Iterator[bytes]:
    start = b""
    for piece in pieces:
        start += piece
        if len(start) >= _MAGIC_SIZE:
            break
    pieces = chain([start], pieces)
    for compression in _COMPRESSIONS:
        if re.match(compression.magic, start):
            return _expand(pieces, compression)
    for compression in _COMPRESSIONS:
        if start and path.lower().endswith(compression.suffixes):
            raise RecordingError(
                f"{path} is not {compression.name} data, though its name says so",
                f"If it is not compressed, take {Path(path).suffix} off its name.",
            )
    return pieces


def _expand(pieces: Iterator[bytes], compression: _Compression) -> Iterator[bytes]:
    """Streams may follow one another, with zeros between them."""
    stream, size = None, 0
    for piece in pieces:
        size += len(piece)
        if not piece:
            yield b""
        data, may_hold_more = piece, False
        while (data := data if stream else data.lstrip(b"\0")) or may_hold_more:
            stream = stream or compression.start()
            try:
                output = stream.decompress(data, max_length=PIECE_SIZE)
            except (OSError, zlib.error, lzma.LZMAError) as error:
                raise Damage(
                    f"its {compression.name} data cannot be read up to byte {size:,} ({error})"
                ) from error
            if output:
                yield output
            may_hold_more = bool(output) and not stream.eof
            data = stream.unused_data if stream.eof else getattr(stream, "unconsumed_tail", b"")
            stream = None if stream.eof else stream
    if stream:
        raise Damage(f"its {compression.name} data is cut off at byte {size:,}")
