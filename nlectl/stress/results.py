"""What a campaign has found. The order in which its batches end makes no difference."""

import hashlib
import os
import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from nlectl.engine.reproducer import encode
from nlectl.errors import NlectlError
from nlectl.files import make_folder
from nlectl.outputs import Outputs
from nlectl.portable.navigation.level_names import Level
from nlectl.stress.plan import Plan
from nlectl.stress.provenance import FIELD
from nlectl.stress.replay import annotated
from nlectl.stress.runner import BatchResult, Occurrence
from nlectl.stress.triage import fold

COUNTS = ("trials", "reached", "absent", "missed", "crashed", "slow")
HISTOGRAM_STEP = 1024


def label(level: Level | None) -> str:
    return str(level or "reset")


@dataclass
class LevelStats:
    counts: Counter[str] = field(default_factory=Counter)
    stack_peaks: Counter[int] = field(default_factory=Counter)
    highest_peak: tuple[int, int] | None = None  # of stack use, with its game's seed

    def median_peak(self) -> int | None:
        left = self.stack_peaks.total() / 2
        for peak, count in sorted(self.stack_peaks.items()):
            left -= count
            if left <= 0:
                return peak
        return None

    def histogram(self) -> dict[int, int]:
        steps: Counter[int] = Counter()
        for peak, count in sorted(self.stack_peaks.items()):
            steps[peak - peak % HISTOGRAM_STEP] += count
        return dict(steps)


@dataclass
class Finding:
    """Of all the crashes with one signature, only the best example is kept."""

    example: Occurrence
    path: Path
    levels: Counter[Level | None] = field(default_factory=Counter)


class Results:
    def __init__(self, plan: Plan, folder: Path) -> None:
        _check_writable(folder)
        self.plan, self._folder, self._outputs = plan, folder, Outputs()
        self.levels = {level: LevelStats() for level in plan.levels}
        self._findings: dict[str, Finding] = {}
        self.trials = self.workers_killed = 0
        self.seconds = self.cpu_seconds = 0.0
        self.provenance = plan.target.provenance()
        self.interrupted = False

    @property
    def findings(self) -> list[Finding]:
        """The commonest first."""
        by_name = (self._findings[signature] for signature in sorted(self._findings))
        return sorted(by_name, key=lambda finding: -finding.levels.total())

    @property
    def stack_size(self) -> int | None:
        return self.plan.settings.stack_size if self.plan.target.engine == "nlectl" else None

    def add(self, batch: BatchResult) -> None:
        stats = self.levels[batch.level]
        stats.counts += batch.counts
        stats.stack_peaks.update(peak for peak, _ in batch.stack_peaks)
        stats.highest_peak = max(
            filter(None, [stats.highest_peak, *batch.stack_peaks]), default=None
        )
        self.trials += batch.counts["trials"]
        self.cpu_seconds += batch.cpu_seconds
        self.workers_killed += batch.workers_killed
        self.provenance = batch.provenance
        for occurrence in batch.occurrences:
            self._add_occurrence(occurrence)

    def _add_occurrence(self, occurrence: Occurrence) -> None:
        signature = occurrence.crash.signature
        finding = self._findings.get(signature)
        if finding is None or occurrence.rank() < finding.example.rank():
            levels = finding.levels if finding else Counter()
            finding = Finding(occurrence, self._write(occurrence), levels)
            self._findings[signature] = finding
        finding.levels[occurrence.level] += 1

    def _file_stem(self, signature: str) -> str:
        name = re.sub(r"[^A-Za-z0-9_]+", "-", signature).strip("-")
        if ":" in signature:  # it quotes a message, and two of those may differ only in punctuation
            name += "-" + hashlib.sha256(signature.encode()).hexdigest()[:6]
        return ("nle-" if self.plan.target.engine == "nle" else "") + name

    def _write(self, example: Occurrence) -> Path:
        stem = self._file_stem(example.crash.signature)
        content = encode(annotated(example.reproducer, example.crash))
        return self._outputs.write_unnamed(make_folder(self._folder), stem, ".json", content)

    def to_json(self) -> dict[str, Any]:
        return {
            "engine": self.plan.target.engine,
            "nle_version": self.provenance.nle_version,
            FIELD: self.provenance.to_json(self.plan.flags),
            "seed": self.plan.seed,
            "trials": self.trials,
            "seconds": round(self.seconds, 3),
            "cpu_seconds": round(self.cpu_seconds, 3),
            "interrupted": self.interrupted,
            "workers_killed": self.workers_killed,
            "stack_size": self.stack_size,
            "levels": [self._level_json(level) for level in self.levels],
            "findings": [self._finding_json(finding) for finding in self.findings],
        }

    def _level_json(self, level: Level | None) -> dict[str, Any]:
        stats = self.levels[level]
        peak, seed = stats.highest_peak or (None, None)
        return {
            "level": label(level),
            **{name: stats.counts[name] for name in COUNTS},
            "stack_peak": peak,
            "stack_peak_seed": seed,
            "stack_median": stats.median_peak(),
            "stack_headroom": self.stack_size - peak if peak and self.stack_size else None,
            "stack_histogram": {str(step): count for step, count in stats.histogram().items()},
        }

    def _finding_json(self, finding: Finding) -> dict[str, Any]:
        crash = finding.example.crash
        return {
            "kind": crash.kind,
            "signature": crash.signature,
            "count": finding.levels.total(),
            "reproducer": str(finding.path),
            "reproduced": finding.example.reproduced,
            "detail": crash.detail,
            "levels": [label(level) for level in self.levels if level in finding.levels],
            "backtrace": [asdict(call) for call in fold(crash.backtrace)],
        }


def _check_writable(folder: Path) -> None:
    """Fail at the start, rather than hours later at the first finding."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise NlectlError(
            f"cannot save findings in {folder}: {nearest} is not a folder that you can write to",
            "Name another with --output.",
        )
