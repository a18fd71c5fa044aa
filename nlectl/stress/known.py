"""Recognises old findings: NetHack's own bugs, and those that `--known` names."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nlectl.engine.reproducer import load_reproducer
from nlectl.errors import SettingsError
from nlectl.stress.folders import reproducers_in
from nlectl.stress.replay import engine_of
from nlectl.stress.triage import Crash

OUR_LIST = "nethack"

#: Our list lies inside an installed package, and among the docs in a checkout.
_INSTALLED = Path(__file__).with_name("crashes")
_OUR_FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "docs/crashes"
#: Their signatures name no place, so one engine's says nothing of the other's.
_KINDS_OF_ONE_ENGINE = ("leak", "nondeterminism")


@dataclass(frozen=True)
class Label:
    """Says that a crash is known."""

    source: str  # OUR_LIST, or the path of the user's finding
    passes: bool

    def __str__(self) -> str:
        if self.source != OUR_LIST:
            return f"Known from {self.source}, so it passes."
        verdict = "so it passes" if self.passes else f"which passes only with --known {OUR_LIST}"
        return f"A known bug in NetHack, {verdict}."


@dataclass(frozen=True)
class _Entry:
    path: Path
    engine: str
    signature: str
    detail: str

    def matches(self, crash: Crash, engine: str) -> bool:
        if crash.kind in _KINDS_OF_ONE_ENGINE and engine != self.engine:
            return False
        if crash.signature == self.signature:
            return True
        # Where nle gives no backtrace, it still gives the same message.
        return (
            (engine, self.engine) == ("nle", "nlectl")
            and crash.kind in ("impossible", "panic")
            and crash.signature.startswith(f"{crash.kind}: ")
            and self.signature.startswith(f"{crash.kind} ")
            and _without_numbers(self.detail) == _without_numbers(crash.detail)
        )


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
        if isinstance(signature := finding.get("signature"), str):
            yield _Entry(path, engine_of(finding, path), signature, str(finding.get("detail")))
        elif path == Path(name):
            raise SettingsError(
                f'--known: {path} is not a finding, as it has no field "signature"',
                "If its game crashes, `nlectl repro --minimize` writes a finding.",
            )


def _without_numbers(text: str) -> str:
    return re.sub("[0-9]+", "N", text.strip())
