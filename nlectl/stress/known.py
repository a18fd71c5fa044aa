"""Recognises old findings: NetHack's own bugs, and those that `--known` names."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from nlectl.engine.reproducer import load_reproducer
from nlectl.errors import SettingsError
from nlectl.stress.folders import reproducers_in
from nlectl.stress.messages import KINDS_WITH_A_MESSAGE, fits, has_string
from nlectl.stress.replay import engine_of
from nlectl.stress.triage import SILENT_ABORT, Crash, can_name_signature

OUR_LIST = "nethack"

#: Our list lies inside an installed package, and among the docs in a checkout.
_INSTALLED = Path(__file__).with_name("crashes")
_OUR_FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "docs/crashes"
#: Their signatures name no place, so one engine's says nothing of the other's.
_KINDS_OF_ONE_ENGINE = ("leak", "nondeterminism")
_CALLS_OF_A_HANG = 3  # on nle, its innermost frames may be in a function that the loop calls
_NLES_OWN_LEAK = 16384  # bytes for each game, at most; a larger leak is a fork's


@dataclass(frozen=True)
class Label:
    """Says that a crash is known."""

    source: str  # OUR_LIST, or the path of the user's finding
    passes: bool
    program: str = "NetHack"  # whose bug it is, on our list

    def __str__(self) -> str:
        if self.source != OUR_LIST:
            return f"Known from {self.source}, so it passes."
        verdict = "so it passes" if self.passes else f"which passes only with --known {OUR_LIST}"
        return f"A known bug in {self.program}, {verdict}."


@dataclass(frozen=True)
class _Entry:
    path: Path
    engine: str
    signature: str
    detail: str | None
    message_format: str | None  # older findings have none
    callers: tuple[str, ...]  # of the function in the signature, innermost first

    @classmethod
    def of(cls, finding: Mapping[str, Any], path: Path) -> "_Entry":
        detail, message_format = finding.get("detail"), finding.get("message_format")
        signature, backtrace = str(finding["signature"]), finding.get("backtrace")
        lines = backtrace if isinstance(backtrace, list) else []
        calls = [str(line).partition(" ")[0] for line in lines]
        function = signature.partition(" in ")[2]
        return cls(
            path,
            engine_of(finding, path),
            signature,
            detail if isinstance(detail, str) else None,
            message_format if isinstance(message_format, str) else None,
            tuple(calls[calls.index(function) + 1 :] if function in calls else ()),
        )

    def matches(self, crash: Crash, engine: str) -> bool:
        if crash.kind in _KINDS_OF_ONE_ENGINE and engine != self.engine:
            return False
        is_there = crash.signature == self.signature or self._is_renamed(crash, engine)
        has_message = crash.kind in KINDS_WITH_A_MESSAGE and crash.detail != SILENT_ABORT
        if not has_message or self.detail is None:
            return is_there
        # Where nle gives no backtrace, it still gives the same message.
        is_anywhere = engine == "nle" and crash.is_named_by_message
        if not (self.signature.startswith(crash.kind) if is_anywhere else is_there):
            return False
        if self.message_format is None:
            return fits(crash.message_format, self.detail)
        return crash.message_format == self.message_format or crash.detail == self.detail

    def _is_renamed(self, crash: Crash, engine: str) -> bool:
        """nle's wheels do not name static functions, so there the nearest named caller counts."""
        kind, _, function = self.signature.partition(" in ")
        if engine != "nle" or kind != crash.kind or not crash.library:
            return False
        try:
            named = (name for name in (function, *self.callers) if has_string(crash.library, name))
            expected = next(named, None)
        except OSError:  # the library is on another machine of a cluster
            return False
        calls = [frame.function for frame in crash.backtrace if can_name_signature(frame)]
        return expected in calls[: _CALLS_OF_A_HANG if kind == "hang" else 1]


def records(finding: Mapping[str, Any], path: Path, crash: Crash, engine: str) -> bool:
    """Whether this is the crash that the finding is of."""
    return _Entry.of(finding, path).matches(crash, engine)


class Known:
    """`names` are the values of `--known`."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        paths = [name for name in names if name.lower() != OUR_LIST]
        self._ours_pass = len(paths) < len(names)
        self._entries = [entry for name in paths for entry in _entries(name)]

    @property
    def files(self) -> list[Path]:
        return [entry.path for entry in self._entries]

    def label(self, crash: Crash, engine: str) -> Label | None:
        for entry in self._entries:
            if entry.matches(crash, engine):
                return Label(str(entry.path), passes=True)
        if _is_nles_own_leak(crash, engine):
            return Label(OUR_LIST, self._ours_pass, "nle")
        is_ours = any(entry.matches(crash, engine) for entry in _our_entries())
        return Label(OUR_LIST, self._ours_pass) if is_ours else None

    def passes(self, crash: Crash, engine: str) -> bool:
        label = self.label(crash, engine)
        return bool(label and label.passes)


@cache
def _our_entries() -> list[_Entry]:
    return list(_entries(str(_OUR_FOLDER)))


def _entries(name: str) -> Iterator[_Entry]:
    """A folder may hold games that are not findings, as a regression suite does."""
    if not os.path.lexists(name):
        raise SettingsError(
            f"--known: there is no file or folder {name!r}",
            f"It takes a finding, a folder of them, or the word {OUR_LIST}.",
        )
    for path in reproducers_in(Path(name)):
        finding = load_reproducer(path)
        if isinstance(finding.get("signature"), str):
            yield _Entry.of(finding, path)
        elif path == Path(name):
            raise SettingsError(
                f'--known: {path} is not a finding, as it has no field "signature"',
                "If its game crashes, `nlectl repro --minimize` writes a finding.",
            )


def _is_nles_own_leak(crash: Crash, engine: str) -> bool:
    size = re.sub("[^0-9]", "", crash.detail)
    return (engine, crash.kind) == ("nle", "leak") and int(size or 0) <= _NLES_OWN_LEAK
