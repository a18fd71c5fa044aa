"""A report as Markdown. Untrusted text goes into a code fence that it cannot close."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from nlectl.report.probe import Facts

_LABELS = {"os": "OS", "cpu": "CPU", "cuda": "CUDA", "cudnn": "cuDNN", "cmake": "CMake"}
_LABELS |= {"docker": "Docker"}
_LONGEST_LINE = 600
_FILES_NAMED = 3
_CALLS_SHOWN = 100


def to_markdown(report: Facts) -> str:
    """What nle's own report lists comes first."""
    python = dict(report["python"])
    python.pop("conda_builds", None)
    if python.get("conda_packages"):
        python["conda_packages"] = _conda_packages(report["python"])
    sections = {
        "Imports": {name: _import_text(found) for name, found in report["imports"].items()},
        "PyTorch": report["pytorch"],
        "GPU": report["gpu"],
        "Tools": report["tools"],
        "Python": python,
        "System": report["system"],
        "Limits": report["limits"],
        "nlectl": {
            "version": report["nlectl"],
            **_library(report["library"]),
            "self-test": _self_test_text(report["self_test"]),
        },
    }
    summary = [line for title, facts in sections.items() for line in ("", title, *_lines(facts))]
    parts = ["### Environment", _fenced(summary[1:])]
    if report["warnings"]:
        items = (f"- {warning['problem']} {warning['remedy']}" for warning in report["warnings"])
        parts += ["### Warnings", "\n".join(items)]
    if "attachment" in report:
        parts += ["### Reproducer", *_attachment(report["attachment"])]
    return "\n\n".join(parts) + "\n"


def _conda_packages(python: Facts) -> Facts:
    builds = python["conda_builds"]
    return {
        name: " ".join(filter(None, (version, *builds[name].values())))
        for name, version in python["conda_packages"].items()
    }


def _library(library: Facts) -> Facts:
    if "manifest" not in library:
        return {"library": ": ".join(library.values())}
    manifest = library["manifest"]
    files, source = manifest["files"], manifest.get("source", {})
    sha256 = files.get("libnethack.so") or files.get("libnethack.dylib")
    where = ", built in Docker" if manifest.get("base_image") else ""
    return {
        "library": f"{manifest['target']} {manifest['profile']}{where}, sha256 {sha256}",
        "source": _source(source),
    }


def _source(source: Facts) -> str:
    not_used = source.get("not_used")
    unused = f"; the build does not use the changes to {_files(not_used)}" if not_used else ""
    if not source.get("id"):
        return f"{source.get('file')}, not modified{unused}"
    changes = [f"{path} {how}" for path, how in source.get("changes", {}).items()]
    return f"MODIFIED ({source['id']}) in {_files(changes)}{unused}"


def _files(names: list[str]) -> str:
    named = ", ".join(names[:_FILES_NAMED]) + (", ..." if names[_FILES_NAMED:] else "")
    return f"{len(names)} file{'s' * (len(names) != 1)} ({named})"


def _self_test_text(test: Facts) -> str:
    if "passed" not in test:
        return f"FAILED: {test['error']}" if "error" in test else f"skipped: {test['skipped']}"
    if "stopped" in test:
        return f"the modified source does not finish nle's game: {test['stopped']}"
    verdicts = {True: "passed", False: "FAILED", None: "the modified source plays its own game"}
    return f"{verdicts[test['passed']]} (checksum {test['checksum']})"


def _import_text(outcome: Any) -> str:
    if not isinstance(outcome, dict):
        return str(outcome or "not installed")
    if "error" not in outcome:
        return str(outcome["version"])
    error, half = outcome["error"], _LONGEST_LINE // 2 - 20
    # numpy gives pages of advice, and the cause last.
    return (
        f"failed: {error[:half]} ... {error[-half:]}" if error[2 * half :] else f"failed: {error}"
    )


def _attachment(attachment: Facts) -> Iterator[str]:
    about = [attachment[name] for name in ("outcome", "signature", "detail") if name in attachment]
    calls = [f"  {call}" for call in attachment.get("backtrace", ())[:_CALLS_SHOWN]]
    played = [f"played on {_what_ran(attachment['played_on'])}"] if attachment["played_on"] else []
    yield _fenced([*played, *about, *calls])
    if attachment["reproducer"] is None:
        yield "It is too long to paste. Attach the file, or try `nlectl repro --minimize`."
        return
    yield _fenced([json.dumps(attachment["reproducer"])], "json", longest=None)
    if attachment["redacted"]:
        yield "Text that could be private was withheld from it."


def _what_ran(played_on: Facts) -> str:
    if played_on["engine"] == "nle":
        engine = f"nle {played_on['nle_version']}"
    else:
        engine = f"nlectl's {played_on['profile']} profile"
    source = f" of the modified source {played_on['source_id']}" if played_on["source_id"] else ""
    return f"{engine}{source}, library sha256 {played_on['library_sha256']}"


def _lines(facts: Facts, indent: str = "  ", literal: bool = False) -> Iterator[str]:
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
