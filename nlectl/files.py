"""Reading and writing the user's files."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from nlectl.errors import NlectlError


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that replaces `path` in one step, so that no reader and no crash sees half of it."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise NlectlError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def read_limited(path: str | os.PathLike[str], limit: int, error_type: type[NlectlError]) -> bytes:
    """The bytes of a file that may hold at most `limit` of them."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise error_type(f"cannot read {path}: {error.strerror}") from error
    if len(content) > limit:
        raise error_type(f"{path} is larger than the limit of {limit:,} bytes")
    return content
