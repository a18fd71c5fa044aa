"""A level's description, wherever it came from, and errors that point into it."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from nlectl.errors import LevelError
from nlectl.files import read_limited
from nlectl.minihack_tasks import NAMED

SIZE_LIMIT = 1 << 20
#: Of a text that describes several levels, this one is played.
LEVEL_NAME = "mylevel"

_HEADING = re.compile(rb'(?m)^([ \t]*(?:MAZE|LEVEL)\s*:\s*)"(.*?)"')
_NAME_AFTER_PATH = re.compile(r"(?is)(.+\.des):([^/]+)")


class MakesDes(Protocol):
    def get_des(self) -> str: ...


#: A file's path, its text, or a LevelGenerator.
Des = str | os.PathLike[str] | MakesDes


@dataclass(frozen=True)
class Source:
    name: str
    text: bytes  # each line ends in one newline

    def get_des(self) -> str:
        return self.text.decode("utf-8", "replace")

    def error(self, line: int | None, cause: str, hint: str = "") -> LevelError:
        cause = _printable(cause)
        error = LevelError(f"{_printable(self.name)}{f', line {line}' if line else ''}: {cause}")
        error.file, error.line, error.cause = self.name, line, cause
        if line and (shown := b"".join(self.text.split(b"\n")[line - 1 : line]).rstrip()):
            error.add_hint(f"    {_printable(shown.decode('utf-8', 'replace').expandtabs())}")
        if hint:
            error.add_hint(hint)
        return error


def level_named(des: Des, name: str) -> Source:
    """One of the levels of a file or a text that describes several."""
    source = read_source(des)
    names = [heading[2] for heading in _HEADING.finditer(source.text)]
    if not isinstance(name, str) or (wanted := _encode(name)) not in names:
        raise source.error(None, f"it has no level named {name!r:.60}", list_of(names))

    def renamed(heading: re.Match[bytes]) -> bytes:
        own = b"other" if heading[2] == LEVEL_NAME.encode() else heading[2]
        return b'%s"%s"' % (heading[1], LEVEL_NAME.encode() if heading[2] == wanted else own)

    return Source(source.name, _HEADING.sub(renamed, source.text))


def list_of(names: Iterable[bytes]) -> str:
    listed = b", ".join(names).decode("utf-8", "replace")
    return listed and f"Choose from: {_printable(listed)}."


def read_source(des: Any) -> Source:
    if isinstance(des, Source):
        return des
    if hasattr(des, "get_des") and not isinstance(des, type):
        if not isinstance(text := des.get_des(), str):
            raise LevelError(f"{type(des).__name__}.get_des returned {text!r:.60}, not text")
        return _tidy("<LevelGenerator>", _encode(text))
    if isinstance(des, str) and re.search(r"[\r\n]|^\W*(MAZE|LEVEL)\s*:|^$", des):
        return _tidy("<des text>", _encode(des))
    if isinstance(des, str | os.PathLike):
        path = os.fsdecode(des)
        if (named := _NAME_AFTER_PATH.fullmatch(path)) and not os.path.lexists(path):
            return level_named(Path(named[1]), named[2])
        return _tidy(path, _read(path))
    is_unordered = isinstance(des, Iterable) and not isinstance(des, Sequence)
    raise LevelError(
        f"a level is a file's path, its text or a LevelGenerator, not {des!r:.60}",
        "Give several as a list, such as sorted(paths), so that a seed always draws the same."
        * is_unordered,
    )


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
    return Source(name, b"\n".join([*lines, b""]))


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:300])
