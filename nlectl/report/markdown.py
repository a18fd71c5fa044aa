"""A report as Markdown. Untrusted text goes into a code fence that it cannot close."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from nlectl.report.probe import Facts

_TITLES = {
    "system": "System",
    "limits": "Limits",
    "python": "Python",
    "imports": "Imports",
    "pytorch": "PyTorch",
    "gpu": "GPU",
    "tools": "Tools",
    "library": "Library",
}
_LABELS = {"os": "OS", "cpu": "CPU", "cuda": "CUDA", "cudnn": "cuDNN", "cmake": "CMake"}
_LABELS |= {"docker": "Docker"}
_LONGEST_LINE = 600


def to_markdown(report: Facts) -> str:
    summary = [f"nlectl: {report['nlectl']}", f"self-test: {_self_test_text(report['self_test'])}"]
    report = {**report, "imports": {n: _import_text(o) for n, o in report["imports"].items()}}
    for name, title in _TITLES.items():
        summary += ["", title, *_lines(report[name], "  ")]
    parts = ["### Environment", _fenced(summary)]
    if report["warnings"]:
        items = (f"- {warning['problem']} {warning['remedy']}" for warning in report["warnings"])
        parts += ["### Warnings", "\n".join(items)]
    if "attachment" in report:
        parts += ["### Reproducer", *_attachment(report["attachment"])]
    return "\n\n".join(parts) + "\n"


def _self_test_text(test: Facts) -> str:
    if "passed" in test:
        return f"{'passed' if test['passed'] else 'FAILED'} (checksum {test['checksum']})"
    return f"FAILED: {test['error']}" if "error" in test else f"skipped: {test['skipped']}"


def _import_text(outcome: Any) -> str:
    if not isinstance(outcome, dict):
        return str(outcome or "not installed")
    return f"failed: {outcome['error']}" if "error" in outcome else str(outcome["version"])


def _attachment(attachment: Facts) -> Iterator[str]:
    about = [attachment[name] for name in ("outcome", "signature", "detail") if name in attachment]
    backtrace = attachment.get("backtrace")
    calls = backtrace[:100] if isinstance(backtrace, list) else []
    yield _fenced([*map(str, about), *(f"  {call}" for call in calls)])
    if attachment["reproducer"] is None:
        yield "It is too long to paste. Attach the file, or try `nlectl repro --minimize`."
        return
    yield _fenced([json.dumps(attachment["reproducer"])], "json", longest=None)
    if attachment["redacted"]:
        yield "A private name or path was replaced in it."


def _lines(facts: Facts, indent: str, literal: bool = False) -> Iterator[str]:
    """Below a section's own facts, the names are those of packages and files."""
    for name, value in facts.items():
        label = name if literal else " ".join(_LABELS.get(word, word) for word in name.split("_"))
        if isinstance(value, dict) and value:
            yield f"{indent}{label}:"
            yield from _lines(value, indent + "  ", literal=True)
        else:
            yield f"{indent}{label}: {_text(value)}"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "none"
    return "none" if value is None or value == {} else str(value)


def _fenced(
    lines: Iterable[str], language: str = "text", longest: int | None = _LONGEST_LINE
) -> str:
    text = "\n".join(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line[:longest]) for line in lines
    )
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
