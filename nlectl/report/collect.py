"""Runs every probe, and puts their results together as one document that is safe to share."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from nlectl.report import attachment, library, system
from nlectl.report.advice import warnings
from nlectl.report.probe import (
    COMMAND_SECONDS,
    IMPORT_SECONDS,
    Facts,
    ProbeFailed,
    gather,
    parse_last_line,
    probe_python,
)
from nlectl.report.redact import redacted
from nlectl.version import VERSION

FORMAT = 1

_IMPORTED = ("numpy", "gymnasium", "gym", "nle", "minihack")
_PYTORCH_SECONDS = 30
_GRACE_SECONDS = 2  # so that a probe's own timeout, which kills its program, fires first
#: First come those with the facts that nle's own report has.
_ORDER = (
    "python",
    "imports",
    "pytorch",
    "gpu",
    "tools",
    "system",
    "limits",
    "library",
    "self_test",
)

#: Probes whose facts go into a section that several share.
_SECTIONS = {
    "tools": {"gcc": system.gcc, "cmake": system.cmake, "docker_engine": system.docker},
    "gpu": {"models": system.gpus, "cuda_runtime": system.cuda, "cudnn": system.cudnn},
}


def collect(
    python: str | None = None, attached: Path | None = None, any_source: bool = False
) -> Facts:
    """`python` is the interpreter whose packages are reported, and whose nle plays nle's findings.

    `any_source` is the user's word that an attachment may play on a library of another source.
    """
    reported = python or sys.executable
    reproducer = attachment.read(attached) if attached else None
    probes: dict[str, tuple[Any, float]] = {
        "library": (library.describe, COMMAND_SECONDS),
        "self_test": (library.self_test, IMPORT_SECONDS),
        "system": (system.machine, COMMAND_SECONDS),
        "limits": (system.limits, COMMAND_SECONDS),
        "python": (partial(probe_python, reported, "interpreter"), IMPORT_SECONDS),
        "imports": (partial(_imports, reported), IMPORT_SECONDS * len(_IMPORTED)),
        "pytorch": (
            partial(probe_python, reported, "pytorch", seconds=_PYTORCH_SECONDS),
            _PYTORCH_SECONDS,
        ),
        **{n: (probe, COMMAND_SECONDS) for part in _SECTIONS.values() for n, probe in part.items()},
    }
    if attached:
        replay = partial(attachment.replay, attached, python, any_source)
        probes["replay"] = replay, attachment.REPLAY_SECONDS
    found = gather({n: (probe, limit + _GRACE_SECONDS) for n, (probe, limit) in probes.items()})
    for section, names in _SECTIONS.items():
        found[section] = _merge(found, list(names))

    report: Facts = {"format": FORMAT, "nlectl": VERSION}
    report |= {section: found[section] for section in _ORDER}
    if reproducer:
        report["attachment"] = attachment.describe(reproducer, found["replay"])
    safe = redacted(report, library.game_words(report["library"]))
    if reproducer:
        safe["attachment"]["redacted"] = safe["attachment"] != report["attachment"]
    return safe | {"warnings": warnings(safe)}


def _merge(found: dict[str, Facts], names: list[str]) -> Facts:
    """Takes the named results out of `found`."""
    merged: Facts = {}
    for name in names:
        facts = found.pop(name)
        merged |= {name: f"failed: {facts['error']}"} if "error" in facts else facts
    return merged


def _imports(python: str) -> Facts:
    """One process imports them all. If an import kills it, a new one continues with the next."""
    outcomes: Facts = {}
    while left := [name for name in _IMPORTED if name not in outcomes]:
        outcomes |= _import_until_crash(python, left)
    return outcomes


def _import_until_crash(python: str, names: list[str]) -> Facts:
    try:
        return dict(probe_python(python, "imports", *names))
    except ProbeFailed as failure:
        if not failure.output.strip():
            raise
        finished = parse_last_line(failure.output)
        return {**finished, names[len(finished)]: {"error": failure.message}}
