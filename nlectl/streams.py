"""Keeps the control characters of names, paths and messages from steering the user's terminal."""

import re
from collections.abc import Iterable
from typing import Any, TextIO, cast

#: C0 and C1 controls other than tab and line feed, and the marks that reorder text.
_CONTROLS = re.compile("[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escape(text: str) -> str:
    """Spells each control character as a Python string does."""
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


class _Escaping:
    def __init__(self, stream: TextIO) -> None:
        self.wrapped = stream

    def write(self, text: str) -> int:
        self.wrapped.write(escape(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.wrapped.writelines(map(escape, lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)


def escaping(stream: TextIO) -> TextIO:
    """`stream`, with `escape` applied to all that is written to it."""
    return cast("TextIO", _Escaping(stream))


def unescaped(stream: object) -> TextIO:
    """The stream behind `escaping`, for nlectl's own colours and progress bars."""
    return stream.wrapped if isinstance(stream, _Escaping) else cast("TextIO", stream)
