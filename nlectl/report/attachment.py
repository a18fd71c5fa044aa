"""The reproducer that is attached to a report, and what happens when it is played here."""

import json
from pathlib import Path

from nlectl.errors import FormatError
from nlectl.files import read_limited
from nlectl.report.library import check_engine
from nlectl.report.probe import Facts

REPLAY_SECONDS = 30

_SIZE_LIMIT = 64 << 20
_MAX_PASTED_LENGTH = 30_000  # characters; GitHub takes 65,536 in an issue
_MAX_CALLS = 5_000
#: Not `kind`, which stays in the reproducer: it tells `repro` to look for a leak, say.
_CRASH_FIELDS = ("signature", "detail", "backtrace")


def read(path: Path) -> Facts:
    """Only a basic check, since the engine, which checks every field, may be what is broken."""
    content = read_limited(path, _SIZE_LIMIT, FormatError)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not JSON: {error}") from error
    for field in ("format", "seed", "keys"):
        if not isinstance(document, dict) or field not in document:
            raise FormatError(f'{path} is not an nlectl reproducer: it has no field "{field}"')
    return dict(document)


def replay(path: Path, python: str | None, any_source: bool) -> Facts:
    arguments = str(path), python or "", "yes" if any_source else ""
    return check_engine("replay", *arguments, seconds=REPLAY_SECONDS)


def describe(reproducer: Facts, replayed: Facts) -> Facts:
    """The report's section. Where the game did not crash here, its crash is the file's own."""
    crashed = "kind" in replayed
    crash = _crash(replayed if crashed else reproducer)
    game = {name: value for name, value in reproducer.items() if name not in _CRASH_FIELDS}
    return {
        "outcome": _outcome(replayed) + ("; the file records:" if crash and not crashed else ""),
        "played_on": replayed.get("played_on"),
        **crash,
        "reproducer": game if len(json.dumps(game)) <= _MAX_PASTED_LENGTH else None,
    }


def _outcome(replayed: Facts) -> str:
    if "played_on" not in replayed:
        return f"not replayed here: {replayed.get('error') or replayed.get('skipped')}"
    if replayed.get("unchecked"):
        return f"not checked here: {replayed['unchecked']}"
    verdict = "crashes" if "kind" in replayed else "does not crash"
    return f"{verdict} on {replayed['played_on']['engine']} here"


def _crash(document: Facts) -> Facts:
    """A file may hold anything in these fields."""
    crash: Facts = {n: document[n] for n in _CRASH_FIELDS[:2] if isinstance(document.get(n), str)}
    if isinstance(calls := document.get("backtrace"), list):
        crash["backtrace"] = [call for call in calls[:_MAX_CALLS] if isinstance(call, str)]
    return crash
