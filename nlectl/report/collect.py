"""Runs every probe, and puts their results together as one document that is safe to share."""

import json
import os
import sys
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nlectl.errors import BuildError, FormatError
from nlectl.files import read_limited
from nlectl.report import system
from nlectl.report.advice import warnings
from nlectl.report.probe import (
    COMMAND_SECONDS,
    IMPORT_SECONDS,
    Facts,
    ProbeFailed,
    gather,
    parse_last_line,
    probe_engine,
    probe_python,
)
from nlectl.report.redact import redacted

FORMAT = 1

_IMPORTED = ("numpy", "gymnasium", "gym", "nle", "minihack")
_PYTORCH_SECONDS = _REPLAY_SECONDS = 30
_GRACE_SECONDS = 2  # so that a probe's own timeout, which kills its program, fires first
_ATTACHMENT_LIMIT = 64 << 20
_MAX_PASTED_LENGTH = 30_000  # characters; GitHub takes 65,536 in an issue
_CRASH_FIELDS = ("kind", "signature", "detail", "backtrace")

#: Probes whose facts go into a section that several share.
_SECTIONS = {
    "tools": {"gcc": system.gcc, "cmake": system.cmake, "docker_engine": system.docker},
    "gpu": {"models": system.gpus, "cuda_runtime": system.cuda, "cudnn": system.cudnn},
}


def collect(python: str = sys.executable, attachment: Path | None = None) -> Facts:
    """`python` is the interpreter whose version and packages are reported."""
    reproducer = _read_attachment(attachment) if attachment else None
    probes: dict[str, tuple[Any, float]] = {
        "library": (_library, COMMAND_SECONDS),
        "self_test": (_self_test, IMPORT_SECONDS),
        "system": (system.machine, COMMAND_SECONDS),
        "limits": (system.limits, COMMAND_SECONDS),
        "python": (partial(probe_python, python, "interpreter"), IMPORT_SECONDS),
        "imports": (partial(_imports, python), IMPORT_SECONDS * len(_IMPORTED)),
        "pytorch": (
            partial(probe_python, python, "pytorch", seconds=_PYTORCH_SECONDS),
            _PYTORCH_SECONDS,
        ),
        **{n: (probe, COMMAND_SECONDS) for part in _SECTIONS.values() for n, probe in part.items()},
    }
    if attachment:
        probes["replay"] = partial(_replay, attachment), _REPLAY_SECONDS
    found = gather({n: (probe, limit + _GRACE_SECONDS) for n, (probe, limit) in probes.items()})

    report: Facts = {"format": FORMAT, "nlectl": version("nlectl")}
    replayed = found.pop("replay", {})
    shared = {section: _merge(found, list(names)) for section, names in _SECTIONS.items()}
    report |= found | shared
    report["warnings"] = warnings(report)
    if reproducer:
        report["attachment"] = _attachment(reproducer, replayed)
    safe: Facts = redacted(report)
    if reproducer:
        safe["attachment"]["redacted"] = safe["attachment"] != report["attachment"]
    return safe


def _merge(found: dict[str, Facts], names: list[str]) -> Facts:
    """Takes the named results out of `found`."""
    merged: Facts = {}
    for name in names:
        facts = found.pop(name)
        merged |= {name: f"failed: {facts['error']}"} if "error" in facts else facts
    return merged


def _library_folder() -> Path | None:
    """Where the library should be, if anything is there."""
    from nlectl.artifacts.lookup import entry_folder, find_built
    from nlectl.artifacts.targets import host_target

    if chosen := os.environ.get("NLECTL_LIBRARY"):
        return Path(chosen).absolute()
    built = find_built(host_target())
    folder = built.folder if built else entry_folder(host_target())
    return folder if folder.exists() else None


def _library() -> Facts:
    from nlectl.artifacts.manifest import open_artifact

    folder = _library_folder()
    if not folder:
        return {"state": "not built"}
    try:
        return {"state": "built", "manifest": open_artifact(folder).manifest}
    except BuildError as error:
        return {"state": "damaged", "cause": error.message}


def _probe_built_engine(*arguments: str, seconds: float) -> Facts:
    folder = _library_folder()
    if not folder or _library()["state"] != "built":
        return {"skipped": "the library is not built, or is damaged"}
    answer: Facts = probe_engine(folder, *arguments, seconds=seconds)
    return answer


def _self_test() -> Facts:
    return _probe_built_engine("self_test", seconds=IMPORT_SECONDS)


def _replay(path: Path) -> Facts:
    return _probe_built_engine("replay", str(path), seconds=_REPLAY_SECONDS)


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


def _read_attachment(path: Path) -> Facts:
    """Only a basic check, since the engine, which checks every field, may be what is broken."""
    content = read_limited(path, _ATTACHMENT_LIMIT, FormatError)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not JSON: {error}") from error
    for field in ("format", "seed", "keys"):
        if not isinstance(document, dict) or field not in document:
            raise FormatError(f'{path} is not an nlectl reproducer: it has no field "{field}"')
    return dict(document)


def _attachment(reproducer: Facts, replayed: Facts) -> Facts:
    problem = replayed.get("error") or replayed.get("skipped")
    crash = replayed if "kind" in replayed else reproducer
    if problem:
        outcome = f"not replayed here: {problem}"
    else:
        outcome = "crashes on nlectl here" if replayed else "does not crash on nlectl here"
    # Its kind stays, since that tells `repro` to look for a leak or for nondeterminism.
    game = {name: value for name, value in reproducer.items() if name not in _CRASH_FIELDS[1:]}
    return {
        "outcome": outcome
        + ("; the file records:" if crash is reproducer and "kind" in crash else ""),
        **{name: crash[name] for name in _CRASH_FIELDS[1:] if name in crash},
        "reproducer": game if len(json.dumps(game)) <= _MAX_PASTED_LENGTH else None,
    }
