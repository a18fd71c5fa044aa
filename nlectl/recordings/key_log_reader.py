"""Reads a key log, whose episodes come out as reproducers. Damage costs only the piece it is in."""

import io
import json
import os
import struct
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from nlectl.engine.checksum import checksum_field
from nlectl.engine.history import History, Seeds
from nlectl.engine.reproducer import Reproducer, history_fields
from nlectl.engine.task_fields import StepLog, TaskInfo, task_fields
from nlectl.errors import FormatError, RecordingError
from nlectl.recordings.key_log import FORMAT, GZIP
from nlectl.recordings.reader import CutRecordingWarning

PIECE_LIMIT = 256 << 20
_MOST_DAMAGES = 100
_READ_SIZE = 1 << 14
_PIECE_START = b"\x1f\x8b\x08\0\0\0\0\0"

#: As in native/host/key_log.c.
_HEADER, _SEEDING, _NOTE = map(struct.Struct, ("<Q5Ib?H", "<3Q2I", "<2Ii"))
_FIRST_VALUE, _NEW_VALUE = 2, 255
_IS_ACTION = b"\0" + b"\1" * 255


def iter_reproducers(path: str | os.PathLike[str]) -> Iterator[Reproducer]:
    """Each episode of a key log. If some are damaged, it gives the others, and warns once."""
    damages: list[str] = []
    for piece in read_pieces(Path(path), damages.append):
        yield from unpack_piece(piece)
    if damages:
        warnings.warn(f"{path} {damages[0]}", CutRecordingWarning, stacklevel=2)


def read_pieces(path: Path, note_damage: Callable[[str], None]) -> Iterator[bytes]:
    """Each gzip member that passes its checksum."""
    try:
        with path.open("rb") as file:
            for _ in range(_MOST_DAMAGES):
                while (start := file.tell()) < os.fstat(file.fileno()).st_size:
                    try:
                        piece = _read_piece(file)
                    except zlib.error as error:
                        note_damage(f"has lost the episodes at byte {start:,} ({error})")
                        file.seek(start + 1)
                        _seek_piece(file)
                        break
                    yield piece
                else:
                    return
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror}") from error


def _read_piece(file: IO[bytes]) -> bytes:
    stream, piece = zlib.decompressobj(GZIP), bytearray()
    while not stream.eof:
        if not (data := file.read(_READ_SIZE)):
            raise zlib.error("the file is cut off")
        piece += stream.decompress(data)
        if len(piece) > PIECE_LIMIT:
            raise zlib.error(f"they pass the limit of {PIECE_LIMIT >> 20} MiB")
    file.seek(-len(stream.unused_data), os.SEEK_CUR)
    return bytes(piece)


def _seek_piece(file: IO[bytes]) -> None:
    while len(data := file.read(_READ_SIZE)) >= len(_PIECE_START):
        found = data.find(_PIECE_START)
        file.seek(found - len(data) if found >= 0 else 1 - len(_PIECE_START), os.SEEK_CUR)
        if found >= 0:
            return


def unpack_piece(piece: bytes) -> Iterator[Reproducer]:
    stream = io.BytesIO(piece)
    try:
        head = json.loads(stream.readline())
        if head["format"] != FORMAT:
            raise FormatError(
                f"the key log has format {head['format']!r:.20}, and this nlectl reads {FORMAT}",
                "A newer nlectl may read it.",
            )
        task, action_set = str(head["task"]), bytes.fromhex(head["action_set"])
        for number in head["episodes"]:
            yield head["settings"][number] | _unpack_episode(stream, task, action_set)
    except FormatError:
        raise
    except (ValueError, LookupError, TypeError, struct.error, RecursionError) as error:
        raise FormatError(f"it is not a key log ({error!s:.80})") from error


def _unpack_episode(stream: IO[bytes], task: str, action_set: bytes) -> dict[str, Any]:
    def take(size: int) -> bytes:
        if len(taken := stream.read(size)) < size:
            raise ValueError("an episode is cut off")
        return taken

    (
        state,
        key_count,
        seeding_count,
        note_count,
        value_count,
        steps,
        status,
        truncated,
        death_size,
    ) = _HEADER.unpack(take(_HEADER.size))
    seedings = _SEEDING.iter_unpack(take(seeding_count * _SEEDING.size))
    (_, seeds), *reseeds = (
        (at, Seeds(core, disp, lgen if has_lgen else None))
        for core, disp, lgen, at, has_lgen in seedings
    )
    death = take(death_size).decode("utf-8", "replace")
    notes = list(_NOTE.iter_unpack(take(note_count * _NOTE.size)))
    keys, codes, log = take(key_count), take(key_count), None
    if value_count:
        paid = np.frombuffer(codes.translate(None, bytes(range(_FIRST_VALUE))), np.uint8)
        is_new = paid == _NEW_VALUE
        numbers = np.where(is_new, is_new.cumsum() - 1, paid.astype(np.intp) - _FIRST_VALUE)
        rewards = np.frombuffer(take(8 * value_count), "<f8")[numbers]
        log = StepLog(action_set, rewards.tolist(), notes)
    history = History(seeds, keys, tuple(reseeds), codes.translate(_IS_ACTION))
    checksum = {"checksum": checksum_field(None, state)} if state else {}
    info = TaskInfo(task, steps, status, death, truncated, log)
    return history_fields(history) | checksum | task_fields(history, info)
