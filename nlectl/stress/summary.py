"""Campaigns and crashes as text."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence

from nlectl.portable.navigation.level_names import Level
from nlectl.screen.ansi import printable
from nlectl.screen.table import aligned
from nlectl.stress.comparison import OUTCOMES
from nlectl.stress.coverage import Coverage
from nlectl.stress.results import COUNTS, HISTOGRAM_STEP, Finding, Results, label
from nlectl.stress.triage import Crash, fold

_ALWAYS_SHOWN = ("trials", "reached")
_MAX_BARS, _BAR_WIDTH, _MAX_LEVELS_NAMED = 16, 40, 8
_SHADES = " .:*#"
_LEGEND = "Share of a level's trials: . up to 1%, : up to 10%, * up to half, # more"


def campaign_text(results: Results) -> str:
    has_table = results.trials and not (results.corpus and None in results.levels)
    parts = [_table(results), _histogram(results)] if has_table else []
    parts += (finding_text(finding, results) for finding in results.findings)
    parts += (_miss_text(miss, results) for miss in results.misses.values())
    return "\n\n".join(
        filter(None, [*parts, _reasons_text(results), reach_text(results), totals_text(results)])
    )


def crash_text(crash: Crash) -> str:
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


def finding_text(finding: Finding, results: Results) -> str:
    crash, count = finding.example.crash, finding.levels.total()
    levels = [level for level in results.levels if level and level in finding.levels]
    place = f", on {_level_names(levels)}" if levels else ""
    lines = [printable(f"{crash.signature}: {plural(count, 'time')}{place}"), crash_text(crash)]
    if finding.label:
        lines.append(f"  {finding.label}")
    return "\n".join([*lines, _replay_line(finding, results)])


def level_text(level: Level | None, results: Results) -> str:
    counts = results.levels[level].counts
    outcomes = (f"{counts[name]:,} {name}" for name in COUNTS[1:] if counts[name])
    text = ", ".join([plural(counts["trials"], "trial"), *outcomes])
    miss = results.misses.get(level)
    return f"{text}\n{_miss_text(miss, results)}" if miss else text


def _miss_text(miss: Finding, results: Results) -> str:
    heading = f"missed level {miss.example.level}: {plural(miss.levels.total(), 'time')}"
    return f"{heading}\n{crash_text(miss.example.crash)}\n{_replay_line(miss, results)}"


def _replay_line(kept: Finding, results: Results) -> str:
    if not kept.path:
        return "  Its reproducer could not be saved. The same campaign finds it again."
    path = f"./{kept.path}" if str(kept.path).startswith("-") else str(kept.path)
    command = ["nlectl", "repro", path, *results.plan.target.flags()]
    if results.plan.reference and kept.example.crash.kind == "divergence":
        command += results.plan.reference.flags()
    caveat = "" if kept.example.reproduced else "  (it did not happen again when rerun)"
    return f"  Replay it: {shlex.join(command)}{caveat}"


def _reasons_text(results: Results) -> str:
    reasons = sorted(results.reasons.items())
    return "\n".join(f"Not wholly compared, {plural(n, 'game')}: {why}." for why, n in reasons)


def reach_text(results: Results) -> str:
    """The lines that were reached, and the corpus."""
    lines = [_lines_note(results.coverage)] if results.coverage else []
    if corpus := results.corpus and results.corpus.to_json():
        name = printable(f"The corpus in {corpus['folder']}") if corpus["folder"] else "The corpus"
        changes = [f"{corpus[n]:,} {n}" for n in ("played", "added", "removed") if corpus[n]]
        size = f"{plural(corpus['games'], 'game')} and {plural(corpus['keys'], 'key')}"
        lines.append(f"{name} has {size}{': ' * bool(changes)}{', '.join(changes)}.")
        if not corpus["folder"]:
            lines[-1] += " --corpus DIR would keep it."
        if corpus["first_skipped"]:
            others = f"The folder also keeps {plural(corpus['skipped'], 'skipped game')}"
            lines.append(printable(f"{others}. The first is {corpus['first_skipped']}."))
    return "\n".join(lines)


def status_text(results: Results) -> str:
    """One line for a campaign that is running."""
    lines, corpus = results.coverage, results.corpus
    reached = lines.lines_reached if lines else 0
    parts = [
        lines and f"{plural(reached, 'line')} ({reached / lines.lines_total:.1%})",
        corpus and f"corpus of {corpus.to_json()['games']:,}",
        plural(len(results.findings), "finding"),
        f"{corpus.played:,} played"
        if corpus and not corpus.is_played
        else plural(results.trials, "trial"),
    ]
    return ", ".join(map(str, filter(None, parts)))


def _lines_note(coverage: Coverage) -> str:
    reached, total = coverage.lines_reached, coverage.lines_total
    return f"Reached {reached:,} of NetHack's {total:,} lines ({reached / total:.1%})."


def totals_text(results: Results) -> str:
    """One line, which is all that many readers of a CI log see."""
    version = results.provenance.nle_version
    engine = f" on nle {version}" if version else ""
    rate = results.trials / results.cpu_seconds if results.cpu_seconds else 0
    notes = [
        {"interrupted": "Interrupted.", "error": "Stopped by an error."}.get(results.status),
        f"{plural(results.corpus.played, 'game')}{engine} in {results.seconds:.1f} s."
        if results.corpus and not results.plan.has_trials
        else f"{plural(results.trials, 'trial')}{engine} in {results.seconds:.1f} s "
        f"({rate:,.0f} per CPU second), seed {results.plan.seed}.",
        _comparison_note(results),
        _findings_note(results),
        _coverage_note(results),
        results.workers_killed and f"Replaced {plural(results.workers_killed, 'killed worker')}.",
    ]
    return " ".join(map(str, filter(None, notes)))


def _comparison_note(results: Results) -> str:
    if not (reference := results.plan.reference):
        return ""
    counts = results.comparisons
    apart = [f"{counts[name]:,} {name}" for name in OUTCOMES[2:] if counts[name]]
    parts = [f"{counts['same']:,} the same", f"{counts['divergence']:,} different", *apart]
    return f"Compared with {printable(reference.library or reference.engine)}: {', '.join(parts)}."


def _findings_note(results: Results) -> str:
    findings = results.findings
    if not findings:
        return "" if results.reached_nothing else "No findings."
    known = sum(bool(finding.label) for finding in findings)
    failing = sum(finding.fails for finding in findings)
    if not known:
        return f"{plural(len(findings), 'finding')}."
    return f"{plural(len(findings), 'finding')}: {known:,} known, {failing:,} failing."


def _coverage_note(results: Results) -> str:
    if results.is_empty_shard:
        return "Nothing was covered: this shard has no trials."
    if not results.plan.has_trials:
        return "Nothing was covered: no game was played." * results.reached_nothing
    untried, unreached = results.untried, results.unreached
    if None in results.levels:
        return "Nothing was covered: no trial began a game." if untried or unreached else ""
    gaps = [
        f"{len(levels):,} {what} ({_level_names(levels)})"
        for what, levels in (("untried", untried), ("never reached", unreached))
        if levels
    ]
    if not gaps:
        return ""
    if results.reached_nothing:
        return f"No level was covered: {' and '.join(gaps)}."
    share = f"{len(untried) + len(unreached):,} of {len(results.levels):,}"
    return f"Not covered: {share} levels, {' and '.join(gaps)}."


def _level_names(levels: Sequence[Level | None]) -> str:
    names = list(map(label, levels))
    if len(names) > _MAX_LEVELS_NAMED:
        names[_MAX_LEVELS_NAMED:] = [f"{len(names) - _MAX_LEVELS_NAMED} more"]
    return ", ".join(names)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
