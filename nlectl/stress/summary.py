"""Campaigns and crashes as text."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence

from nlectl.screen.ansi import printable
from nlectl.screen.table import aligned
from nlectl.stress.replay import Outcome
from nlectl.stress.results import COUNTS, HISTOGRAM_STEP, Finding, Results, label
from nlectl.stress.triage import UNDEFINED, Crash, fold

_ALWAYS_SHOWN = ("trials", "reached")
_MAX_BARS, _BAR_WIDTH, _MAX_LEVELS_NAMED = 16, 40, 8
_SHADES = " .:*#"
_LEGEND = "Share of a level's trials: . up to 1%, : up to 10%, * up to half, # more"


def campaign_text(results: Results) -> str:
    findings = [_finding_text(finding, results) for finding in results.findings]
    parts = [_table(results), _histogram(results), *findings, _totals(results)]
    return "\n\n".join(filter(None, parts))


def outcome_text(outcome: Outcome, expected: object = None) -> str:
    """`expected` is the signature that the reproducer records."""
    crash, keys = outcome.crash, _plural(outcome.key_count, "key")
    if crash:
        text = f"{printable(crash.signature)}, after {keys}\n{_crash_text(crash)}"
    else:
        text = f"No crash: after {keys} the game {'is over' if outcome.ended else 'goes on'}."
    if expected and expected != (crash and crash.signature):
        text += f"\nThe file records: {printable(str(expected)[:200])}"
        if str(expected).startswith(UNDEFINED) and not crash:
            text += " (only --profile ubsan looks for that)"
    return text


def _crash_text(crash: Crash) -> str:
    """What went wrong, and where."""
    lines = [f"  {crash.detail}", *(f"    {call}" for call in fold(crash.backtrace))]
    return "\n".join(map(printable, lines))


def _table(results: Results) -> str:
    levels = results.to_json()["levels"]
    shown = [name for name in COUNTS if name in _ALWAYS_SHOWN or any(row[name] for row in levels)]
    columns = {"level": "level", **{name: name for name in shown}}
    bins = _bins(results)
    if bins:
        columns |= {"stack_median": "median", "stack_peak": "stack peak"}
        columns |= {"stack_headroom": "headroom"}
    rows = [list(columns.values()), *([_cell(row[key]) for key in columns] for row in levels)]
    lines = aligned(rows)
    if len(bins) > 1:
        heading = f"{bins[0].start // 1024} to {bins[-1].stop // 1024} KiB"
        heatmap = (_heatmap_row(stats.stack_peaks, bins) for stats in results.levels.values())
        lines = [f"{line}  {end}" for line, end in zip(lines, [heading, *heatmap], strict=True)]
        lines.append(_LEGEND)
    return "\n".join(lines)


def _cell(value: int | str | None) -> str:
    return f"{value:,}" if isinstance(value, int) else value or "-"


def _bins(results: Results) -> list[range]:
    """The spans of stack use that the histogram tells apart."""
    steps = {step for stats in results.levels.values() for step in stats.histogram()}
    if not steps:
        return []
    count = (max(steps) - min(steps)) // HISTOGRAM_STEP + 1
    width = math.ceil(count / _MAX_BARS) * HISTOGRAM_STEP
    return [range(start, start + width) for start in range(min(steps), max(steps) + 1, width)]


def _counts_in_bins(peaks: Counter[int], bins: Sequence[range]) -> list[int]:
    return [sum(count for peak, count in peaks.items() if peak in bin_) for bin_ in bins]


def _heatmap_row(peaks: Counter[int], bins: Sequence[range]) -> str:
    shares = (count / max(1, peaks.total()) for count in _counts_in_bins(peaks, bins))
    shades = (_SHADES[sum(share > edge for edge in (0, 0.01, 0.1, 0.5))] for share in shares)
    return f"|{''.join(shades)}|"


def _histogram(results: Results) -> str:
    bins = _bins(results)
    if len(bins) < 2:
        return ""
    peaks = sum((stats.stack_peaks for stats in results.levels.values()), Counter[int]())
    counts = _counts_in_bins(peaks, bins)
    scale = _BAR_WIDTH / math.log1p(max(counts))  # logarithmic, so that one near miss shows
    lines = [f"Trials by their peak use of the {results.stack_size:,}-byte stack (log scale):"]
    for bin_, count in zip(bins, counts, strict=True):
        span = f"{bin_.start // 1024}-{bin_.stop // 1024} KiB"
        lines.append(
            f"{span:>13} {count:>9,} {'#' * math.ceil(math.log1p(count) * scale)}".rstrip()
        )
    return "\n".join(lines)


def _finding_text(finding: Finding, results: Results) -> str:
    crash, count = finding.example.crash, finding.levels.total()
    names = [label(level) for level in results.levels if level and level in finding.levels]
    if len(names) > _MAX_LEVELS_NAMED:
        names[_MAX_LEVELS_NAMED:] = [f"{len(names) - _MAX_LEVELS_NAMED} more"]
    place = f", on {', '.join(names)}" if names else ""
    command = ["nlectl", "repro", str(finding.path), *results.plan.target.flags()]
    caveat = "" if finding.example.reproduced else "  (it did not happen again when rerun)"
    heading = printable(f"{crash.signature}: {_plural(count, 'time')}{place}")
    return f"{heading}\n{_crash_text(crash)}\n  Replay it: {shlex.join(command)}{caveat}"


def _totals(results: Results) -> str:
    version = results.provenance.nle_version
    engine = f" on nle {version}" if version else ""
    rate = results.trials / results.cpu_seconds if results.cpu_seconds else 0
    found = _plural(len(results.findings), "finding") if results.findings else "No findings"
    notes = ["Interrupted."] if results.interrupted else []
    notes.append(
        f"{_plural(results.trials, 'trial')}{engine} in {results.seconds:.1f} s "
        f"({rate:,.0f} per CPU second), seed {results.plan.seed}. {found}."
    )
    if results.workers_killed:
        notes.append(f"Replaced {_plural(results.workers_killed, 'killed worker')}.")
    return " ".join(notes)


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
