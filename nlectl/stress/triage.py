"""Gives each crash a signature, which all crashes with one cause share."""

import re
import signal
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Any

from nlectl.diagnostics.backtrace import Frame
from nlectl.stress.messages import KINDS_WITH_A_MESSAGE, format_of, with_placeholders
from nlectl.stress.nle_symbols import symbolize

UNDEFINED = "undefined behaviour"
DIVERGENCE = "divergence"  # the kind of a difference that --compare finds
SILENT_ABORT = "the game aborted the process"  # the detail of a panic that left no message

_LONGEST_CYCLE = 8
_QUOTED = 60  # characters of a message, in a signature
_NUMBER = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{12}\b|[0-9]+")  # nle's addresses have no 0x

#: Frames that a signature skips: they report the crash, or are library code that the bug called.
_SKIPPED_FILES = ("native/game/yield.c", "native/game/libc/", "musl/", "include/")
_SKIPPED_FUNCTIONS = ("panic", "error", "impossible", "nethack_exit", "NH_abort", "abort")

_FIXED_SIGNATURES = {
    "leak": "leak across resets",
    "nondeterminism": "nondeterminism between two runs",
}


@dataclass(frozen=True)
class Crash:
    kind: str
    signature: str
    detail: str
    backtrace: tuple[Frame, ...]
    message_format: str = ""  # of a panic or an impossible
    library: Path | None = field(default=None, compare=False)  # the one that played

    @property
    def is_named_by_message(self) -> bool:
        return self.kind in KINDS_WITH_A_MESSAGE and self.signature.startswith(f"{self.kind}: ")

    @property
    def name(self) -> str:
        """The signature, without any monster or object that it quotes."""
        if self.is_named_by_message:
            return f"{self.kind}: {with_placeholders(self.message_format)[:_QUOTED]}"
        return self.signature

    @property
    def identity(self) -> tuple[str, str]:
        """The same for all the crashes of one bug. One function can have several that panic."""
        return self.name, self.message_format


@dataclass(frozen=True)
class Call:
    """A line of a folded backtrace. A cycle's frames all carry its number of `repeats`."""

    function: str
    file: str
    line: int
    repeats: int = 1

    def __str__(self) -> str:
        name = self.function if self.repeats == 1 else f"{self.function} x {self.repeats}"
        return f"{name:<28} {self.file}" + (f":{self.line}" if self.line else "")


def classify_crash(
    kind: str, detail: str, stacks: Sequence[Sequence[Sequence[Any]]], library: Path | None = None
) -> Crash:
    """`stacks` are a worker's backtraces, innermost first. Only nle's hangs have several."""
    samples = [tuple(Frame(*frame) for frame in stack) for stack in stacks if stack]
    backtrace = _shared_callers(samples) if samples else ()
    candidates = [frame.function for frame in backtrace if can_name_signature(frame)]
    if kind == "undefined":
        kind, signature = "fault", f"{UNDEFINED} in {backtrace[0].function}"
    elif kind in _FIXED_SIGNATURES:
        signature = _FIXED_SIGNATURES[kind]
    elif not candidates:
        signature = f"{kind}: {_NUMBER.sub('N', detail)[:_QUOTED]}"
    elif kind == "stack-overflow":
        signature = f"{kind} in {Counter(candidates).most_common(1)[0][0]}"
    else:
        signature = f"{kind} in {candidates[0]}"
    message_format = format_of(detail, library) if kind in KINDS_WITH_A_MESSAGE else ""
    return Crash(kind, signature, detail, backtrace, message_format, library)


def crash_from_exit(status: int, report: Mapping[str, Any], last_output: str) -> dict[str, Any]:
    """The crash of a worker that died. `status` is its exit status, or minus a signal, and
    `report` is what its crash handler sent, if anything.
    """
    stacks = [symbolize(report["library"], stack) for stack in report.get("stacks", [])]
    calls = {frame.function for stack in stacks for frame in stack}
    if status == -signal.SIGPROF:
        kind, detail = "hang", "a step does not return"
    elif status >= 0:
        kind, detail = "panic", f"the process exited with status {status}. {last_output}".strip()
    elif report.get("overflow"):
        kind, detail = "stack-overflow", "the game's stack is full"
    elif "panic" in calls or "abort" in calls:
        kind, detail = "panic", last_output or SILENT_ABORT
    else:
        kind, detail = "fault", (signal.strsignal(-status) or f"signal {-status}").lower()
    return {"kind": kind, "detail": detail, "stacks": [list(map(astuple, s)) for s in stacks]}


def fold(backtrace: Sequence[Frame]) -> list[Call]:
    """Show each run of a function, or of a short cycle of them, once with its count."""
    names = [frame.function for frame in backtrace]
    calls: list[Call] = []
    start = 0
    while start < len(names):
        cycles = ((length, _repeats(names, start, length)) for length in range(1, _LONGEST_CYCLE))
        length, repeats = next((cycle for cycle in cycles if cycle[1] > 1), (1, 1))
        outermost = start + length * (repeats - 1)  # where the recursive call is made
        calls += (
            Call(frame.function, frame.file, frame.line, repeats)
            for frame in backtrace[outermost : outermost + length]
        )
        start += length * repeats
    return calls


def _repeats(names: list[str], start: int, length: int) -> int:
    cycle, count = names[start : start + length], 1
    while names[start + count * length : start + (count + 1) * length] == cycle:
        count += 1
    return count


def _shared_callers(samples: list[tuple[Frame, ...]]) -> tuple[Frame, ...]:
    """The calls that every sample is inside. The innermost of them holds a hang's loop."""
    shared = 0
    for frames in zip(*map(reversed, samples), strict=False):
        if len({frame.function for frame in frames}) > 1:
            break
        shared += 1
    return samples[0][-shared:] if shared else samples[0]


def can_name_signature(frame: Frame) -> bool:
    return not (
        frame.file.startswith(_SKIPPED_FILES)
        or frame.function in _SKIPPED_FUNCTIONS
        or frame.function.startswith("+")  # an offset in a library without symbols
    )
