"""A level's description, wherever it came from, and errors that point into it."""

import codecs
import os
import re
from dataclasses import dataclass, field
from typing import Any, Protocol

from nlectl.errors import LevelError
from nlectl.files import read_limited
from nlectl.minihack_tasks import NAMED

SIZE_LIMIT = 1 << 20


class MakesDes(Protocol):
    def get_des(self) -> str: ...


#: A file's path, its text, or a LevelGenerator.
Des = str | os.PathLike[str] | MakesDes


@dataclass(frozen=True)
class Source:
    name: str = field(compare=False)  # so that one text is compiled once, under any name
    text: bytes  # each line ends in one newline

    def error(self, line: int | None, cause: str, hint: str = "") -> LevelError:
        cause = _printable(cause)
        error = LevelError(f"{_printable(self.name)}{f', line {line}' if line else ''}: {cause}")
        error.file, error.line, error.cause = self.name, line, cause
        if line and (shown := b"".join(self.text.split(b"\n")[line - 1 : line]).rstrip()):
            error.add_hint(f"    {_printable(shown.decode('utf-8', 'replace').expandtabs())}")
        if hint:
            error.add_hint(hint)
        return error


def read_source(des: Any) -> Source:
    if hasattr(des, "get_des"):
        return _tidy("<LevelGenerator>", _encode(des.get_des()))
    if isinstance(des, str) and re.search(r"[\r\n]|^\W*(MAZE|LEVEL)\s*:|^$", des):
        return _tidy("<des text>", _encode(des))
    if isinstance(des, str | os.PathLike):
        return _tidy(os.fsdecode(des), _read(os.fsdecode(des)))
    raise LevelError(f"des_file takes a file's path, its text or a LevelGenerator, not {des!r:.60}")


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _read(name: str) -> bytes:
    try:
        return read_limited(os.path.expanduser(name), SIZE_LIMIT, LevelError)  # noqa: PTH111
    except ValueError as error:  # a zero byte in the name is one too
        cause = getattr(error.__cause__, "strerror", None) or str(error).removeprefix(f"{name} is ")
        raise Source(name, b"").error(None, cause, _minihacks_own(name)) from None


def _minihacks_own(name: str) -> str:
    """MiniHack falls back on its own files. Doing that unasked would hide a mistyped path."""
    ids = [task.id for task in NAMED.values() if f"{task.fixed.get('file', '/')}.des" == name]
    return f"For MiniHack's level of that name, make nlectl/{ids[0]}." if ids else ""


def _tidy(name: str, text: bytes) -> Source:
    if len(text) > SIZE_LIMIT:
        raise Source(name, b"").error(None, f"larger than the limit of {SIZE_LIMIT:,} bytes")
    if b"\0" in text:
        raise Source(name, b"").error(None, "it holds zero bytes", "Save it as UTF-8, not UTF-16.")
    lines = text.removeprefix(codecs.BOM_UTF8).splitlines()
    return Source(name, b"".join(line + b"\n" for line in lines))


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:300])
