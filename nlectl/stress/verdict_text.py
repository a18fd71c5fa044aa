"""The verdicts of `repro` as text."""

from collections import Counter
from collections.abc import Sequence

from nlectl.screen.ansi import printable
from nlectl.stress.replay import MISSED
from nlectl.stress.suite import Verdict
from nlectl.stress.summary import crash_text, plural

_WRITTEN = {"minimized": "the minimal reproducer", "script": "a script for nle"}
_COUNTED = {
    "passed": "passed",
    "known": "known",
    "crashed": "crashed",
    "not-checked": "not checked",
    "error": "could not be played",
}


def verdict_text(verdict: Verdict) -> str:
    """All that there is to say of one file, apart from its screen and why it failed."""
    crash = verdict.outcome.crash
    lines = [_heading(verdict), crash_text(crash)] if crash else []
    if verdict.label:
        lines.append(str(verdict.label))
    if verdict.status == "passed":
        lines.append(_heading(verdict))
    recorded = verdict.reproducer.get("signature")
    if recorded and recorded != (crash and crash.signature):
        lines.append(f"The file records: {printable(str(recorded)[:200])}")
    return "\n".join([*lines, *_written(verdict)])


def verdict_line(verdict: Verdict) -> str:
    """The same in one line, with its error."""
    parts = [f"{_heading(verdict)}."] if verdict.outcome.crash else []
    if verdict.label:
        parts.append(str(verdict.label))
    if verdict.error:
        parts.append(f"Error: {_sentences(str(verdict.error).removeprefix(f'{verdict.path}: '))}")
    elif verdict.status == "not-checked":
        parts.append(f"Not checked: {_sentences(str(verdict.not_checked or 'interrupted'))}")
    elif verdict.status == "passed":
        parts.append(_heading(verdict))
    return " ".join([*parts, *_written(verdict)])


def suite_line(verdict: Verdict) -> str:
    word = {"passed": "ok", "known": "known"}.get(verdict.status, "FAIL")
    return f"{word:<6}{verdict.path}: {verdict_line(verdict)}".replace("\n", r"\n")


def suite_totals(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.status for verdict in verdicts)
    parts = (f"{counts[status]:,} {words}" for status, words in _COUNTED.items() if counts[status])
    return f"{plural(len(verdicts), 'file')}: {', '.join(parts)}."


def _heading(verdict: Verdict) -> str:
    outcome = verdict.outcome
    keys = plural(outcome.key_count, "key") + (
        f" on {verdict.moved_to}" if verdict.moved_to else ""
    )
    if outcome.crash:
        return f"{printable(outcome.crash.signature)}, after {keys}"
    if verdict.reproducer.get("kind") == MISSED:
        return f"No crash, and the level is no longer missed, after {keys}."
    ending = "is over" if outcome.ended else "goes on"
    return f"No crash: after {keys} the game {ending}.{_comparison(verdict)}"


def _comparison(verdict: Verdict) -> str:
    if not (found := verdict.comparison):
        return ""
    apart = f" In the others it is {found.outcome}: {found.reason}." if found.reason else ""
    is_cut_short = 0 < found.described < found.frames
    described = f", and its descriptions in {found.described:,} of them" * is_cut_short
    return f" It equals the reference in {plural(found.frames, 'frame')}{described}.{apart}"


def _written(verdict: Verdict) -> list[str]:
    is_cut_short = verdict.interrupted or verdict.error
    names = _WRITTEN | ({"minimized": "the smallest reproducer so far"} if is_cut_short else {})
    return [f"Wrote {names[name]}: {path}" for name, path in verdict.written.items()]


def _sentences(text: str) -> str:
    """An error's message and hint, on one line."""
    return " ".join(f"{line.removesuffix('.')}." for line in text.splitlines())
