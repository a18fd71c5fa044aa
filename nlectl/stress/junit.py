"""The results of `stress` and `repro` as JUnit XML, which CI services show."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from nlectl.outputs import Outputs
from nlectl.stress.folders import write_report
from nlectl.stress.results import Results, label
from nlectl.stress.suite import Verdict
from nlectl.stress.summary import finding_text, level_text, totals_text
from nlectl.stress.verdict_text import verdict_line, verdict_text

#: What XML 1.0 cannot hold even as a reference, and the other control characters.
_NOT_TEXT = re.compile("[\0-\b\v-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ELEMENTS = {"crashed": "failure", "known": "skipped", "not-checked": "error", "error": "error"}


@dataclass(frozen=True)
class _Case:
    name: str
    element: str | None = None  # "failure", "error" or "skipped"; None has passed
    message: str = ""
    text: str = ""
    seconds: float = 0


def write_campaign(path: Path, results: Results) -> None:
    Outputs(*results.files).named(path)
    facts = results.provenance.to_json(results.plan.flags) | {"flags": " ".join(results.plan.flags)}
    properties = {name: value for name, value in facts.items() if value is not None}
    _write(path, "nlectl.stress", list(_campaign_cases(results)), properties)


def write_verdicts(path: Path, verdicts: Sequence[Verdict]) -> None:
    Outputs(*(file for verdict in verdicts for file in verdict.written.values())).named(path)
    cases = [
        _Case(str(v.path), _ELEMENTS.get(v.status), verdict_line(v), verdict_text(v), v.seconds)
        for v in verdicts
    ]
    _write(path, "nlectl.repro", cases, {})


def _campaign_cases(results: Results) -> Iterator[_Case]:
    is_whole = results.status in ("passed", "found", "missed")
    yield _Case(
        "campaign",
        None if is_whole else "error",
        totals_text(results),
        str(results.error or ""),
        results.seconds,
    )
    for level, stats in results.levels.items() if results.plan.has_trials else ():
        uncovered = "failure" if level in results.unreachable else "skipped"
        element = None if stats.counts["reached"] else uncovered
        name = f"reach {label(level)}" if level else "reset"
        yield _Case(name, element, level_text(level, results))
    signatures = Counter(finding.example.crash.signature for finding in results.findings)
    for finding in results.findings:
        crash, element = finding.example.crash, "failure" if finding.fails else "skipped"
        message = f"{crash.detail} ({finding.label})" if finding.label else crash.detail
        is_shared = signatures[crash.signature] > 1
        name = f"{crash.signature}: {crash.message_format}" if is_shared else crash.signature
        yield _Case(name, element, message, finding_text(finding, results))


def _write(path: Path, name: str, cases: Sequence[_Case], properties: dict[str, str]) -> None:
    counts = Counter(case.element for case in cases)
    totals = {
        "tests": len(cases),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    root = ElementTree.Element("testsuites")
    suite = _add(root, "testsuite", name=name, **totals)
    if properties:
        listed = _add(suite, "properties")
        for key, value in properties.items():
            _add(listed, "property", name=key, value=value)
    for case in cases:
        added = _add(suite, "testcase", classname=name, name=case.name, time=f"{case.seconds:.3f}")
        if case.element:
            _add(added, case.element, message=case.message).text = _as_text(case.text)
    ElementTree.indent(root)
    write_report(path, ElementTree.tostring(root, "utf-8", xml_declaration=True) + b"\n")


def _add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    texts = {name: _as_text(str(value)) for name, value in attributes.items()}
    return ElementTree.SubElement(parent, tag, texts)


def _as_text(text: str) -> str:
    return _NOT_TEXT.sub(lambda character: ascii(character[0])[1:-1], text)
