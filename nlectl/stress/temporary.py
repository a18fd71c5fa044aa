"""Makes sure of room for a worker's temporary files, whose lack would look like a crash."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from nlectl.errors import NlectlError

_ROOM_FOR_NLE = 2 << 20  # the level files of a game that visits the whole dungeon


@contextmanager
def writing_temporary_files() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = tempfile.tempdir or os.environ.get("TMPDIR", "unset")
        raise NlectlError(
            f"cannot write temporary files in TMPDIR ({place}): {error.strerror or error}",
            "Free some space there, or set TMPDIR to another folder.",
        ) from error


def reserve(file: IO[bytes], size: int) -> None:
    """Fill an unbuffered file. On a full disk, a write to a mapped hole would raise SIGBUS."""
    while size:
        size -= file.write(bytes(size))


def check_room_for_nle() -> None:
    """nle keeps levels in files, and panics or stays where it is if it cannot write one."""
    with writing_temporary_files(), tempfile.TemporaryFile(buffering=0) as file:
        reserve(file, _ROOM_FOR_NLE)
