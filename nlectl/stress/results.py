"""What a campaign has found. The order in which its batches end makes no difference."""

import hashlib
import re
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol

from nlectl.engine.reproducer import Reproducer, encode
from nlectl.errors import NlectlError
from nlectl.files import make_folder
from nlectl.outputs import Outputs
from nlectl.portable.navigation.level_names import Level
from nlectl.stress.comparison import OUTCOMES
from nlectl.stress.coverage import Coverage
from nlectl.stress.folders import check_writable, write_report
from nlectl.stress.known import Known, Label
from nlectl.stress.plan import Plan
from nlectl.stress.provenance import FIELD, Provenance
from nlectl.stress.replay import MISSED, TooManyKills, annotated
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
    """Of all the crashes of one bug, or misses of one level, the best example is kept."""

    example: Occurrence
    stem: str
    label: Label | None = None
    path: Path | None = None  # None if it could not be saved
    levels: Counter[Level | None] = field(default_factory=Counter)
    outputs: Outputs = field(default_factory=Outputs)  # its own, so it supersedes no other's file

    @property
    def fails(self) -> bool:
        return not (self.label and self.label.passes)


class CorpusCounts(Protocol):
    played: int
    is_played: bool

    def to_json(self) -> dict[str, Any]: ...


class Results:
    def __init__(
        self,
        plan: Plan,
        folder: Path,
        known: Known | None = None,
        corpus: CorpusCounts | None = None,
    ) -> None:
        check_writable(folder, "findings", "--output")
        self.plan, self._folder, self._known = plan, folder, known or Known()
        self.corpus = corpus
        self.coverage = Coverage(plan.target.artifact()) if plan.marks_edges else None
        self.levels = {level: LevelStats() for level in plan.levels}
        self._findings: dict[tuple[str, str], Finding] = {}
        self._misses: dict[Level | None, Finding] = {}
        self.comparisons, self.reasons, self.equal_frames = Counter[str](), Counter[str](), 0
        self.trials = self.workers_killed = 0
        self.seconds = self.cpu_seconds = 0.0
        self.provenance = plan.target.provenance()
        self._builds: dict[str | None, Provenance] = {}  # by target, as a cluster can have several
        self.interrupted = False
        self.error: NlectlError | None = None  # the first, which ends the campaign

    @property
    def findings(self) -> list[Finding]:
        """The commonest first."""
        by_name = (self._findings[identity] for identity in sorted(self._findings))
        return sorted(by_name, key=lambda finding: -finding.levels.total())

    @property
    def misses(self) -> dict[Level | None, Finding]:
        return {level: self._misses[level] for level in self.levels if level in self._misses}

    @property
    def files(self) -> list[Path]:
        return [kept.path for kept in (*self.findings, *self.misses.values()) if kept.path]

    @property
    def untried(self) -> list[Level | None]:
        levels = self.levels.items() if self.plan.has_trials else ()
        return [level for level, stats in levels if not stats.counts["trials"]]

    @property
    def unreached(self) -> list[Level | None]:
        """The levels that had trials, none of which arrived."""
        tried = ((level, s.counts) for level, s in self.levels.items() if s.counts["trials"])
        return [level for level, counts in tried if not counts["reached"]]

    @property
    def unreachable(self) -> list[Level | None]:
        """The levels that the dungeon had, and that the teleports never got to."""
        return [level for level in self.unreached if self.levels[level].counts["missed"]]

    @property
    def is_empty_shard(self) -> bool:
        if self.corpus and not self.plan.has_trials:
            has_games = self.corpus.to_json()["games"] > 0
            return has_games and self.corpus.is_played and not self.corpus.played
        return self.plan.size() == 0

    @property
    def reached_nothing(self) -> bool:
        if self.corpus and not self.plan.has_trials:
            return not self.corpus.played
        return not any(stats.counts["reached"] for stats in self.levels.values())

    @property
    def status(self) -> str:
        if self.interrupted:
            return "interrupted"
        if self.error:
            return "error"
        if any(finding.fails for finding in self.findings):
            return "found"
        if self.reached_nothing and not self.is_empty_shard:
            return "reached-nothing"
        if self.reasons and not self.equal_frames:
            return "compared-nothing"
        return "missed" if self.unreachable else "passed"

    @property
    def stack_size(self) -> int | None:
        return self.plan.settings.stack_size if self.plan.target.engine == "nlectl" else None

    def add(self, batch: BatchResult) -> None:
        self.workers_killed += batch.workers_killed
        if batch.given_up:
            raise TooManyKills.in_a_row()
        self._check_same_build(batch.provenance)
        stats = self.levels.get(batch.level, LevelStats())  # a corpus's games count for no level
        stats.counts += batch.counts
        stats.stack_peaks.update(peak for peak, _ in batch.stack_peaks)
        stats.highest_peak = max(
            filter(None, [stats.highest_peak, *batch.stack_peaks]), default=None
        )
        self.trials += batch.counts["trials"]
        self.cpu_seconds += batch.cpu_seconds
        self.comparisons += batch.comparisons
        self.reasons += batch.reasons
        self.equal_frames += batch.equal_frames
        if self.coverage:
            self.coverage.edges |= batch.edges
        engine = self.plan.target.engine
        for seen in batch.occurrences:
            if (identity := seen.crash.identity) not in self._findings:
                known = self._known.label(seen.crash, engine)
                self._findings[identity] = Finding(seen, _file_stem(seen.crash.name), known)
            self._count(self._findings[identity], seen)
        for seen in batch.misses:
            first = Finding(seen, _name(f"{MISSED} {seen.level}"))
            self._count(self._misses.setdefault(seen.level, first), seen)

    def restore_files(self) -> None:
        """Runs that share a folder share a file of equal content, which its writer may improve."""
        for kept in (*self.findings, *self.misses.values()):
            if kept.path and not _holds(kept.path, kept.example):
                kept.path = None
                self._save(kept, kept.example)

    def write_coverage(self, path: Path) -> None:
        """A run that measured nothing, or only a part of its corpus, leaves an old report alone."""
        if self.coverage and self.coverage.edges and (not self.corpus or self.corpus.is_played):
            write_report(Outputs(*self.files).named(path), self.coverage.lcov())

    def _check_same_build(self, played: Provenance) -> None:
        if self.coverage and played.library_sha256 != self.provenance.library_sha256:
            raise NlectlError(
                f"a worker plays a {played.target} library whose edges are not this one's",
                "A campaign that measures coverage needs one kind of machine, and one build.",
            )
        if not self._builds:
            self.provenance = played
        first = self._builds.setdefault(played.target, played)
        if played != first or played.nle_version != self.provenance.nle_version:
            raise NlectlError(
                f"the workers do not all play the same build of {played.engine}",
                "Install the same one on every node, and do not rebuild it during a campaign.",
            )

    def _count(self, kept: Finding, seen: Occurrence) -> None:
        if not kept.levels or seen.rank() < kept.example.rank():
            self._save(kept, seen)
        kept.levels[seen.level] += 1

    def _save(self, kept: Finding, example: Occurrence) -> None:
        stem = ("nle-" if self.plan.target.engine == "nle" else "") + kept.stem
        try:
            folder = make_folder(self._folder)
            kept.path = kept.outputs.write_unnamed(folder, stem, ".json", encode(_record(example)))
        except NlectlError as error:
            self.error = self.error or error
            if kept.path:  # the report describes the example that is on the disk
                return
        kept.example = example

    def to_json(self) -> dict[str, Any]:
        return {
            "engine": self.plan.target.engine,
            "nle_version": self.provenance.nle_version,
            FIELD: self.provenance.to_json(self.plan.flags),
            "seed": self.plan.seed,
            "status": self.status,
            "error": self.error and str(self.error),
            "trials": self.trials,
            "seconds": round(self.seconds, 3),
            "cpu_seconds": round(self.cpu_seconds, 3),
            "interrupted": self.interrupted,
            "workers_killed": self.workers_killed,
            "stack_size": self.stack_size,
            "lines_reached": self.coverage and self.coverage.lines_reached,
            "lines_total": self.coverage and self.coverage.lines_total,
            "corpus": self.corpus and self.corpus.to_json(),
            "comparison": self._comparison_json(),
            "levels": [self._level_json(level) for level in self.levels if self.plan.has_trials],
            "untried_levels": list(map(label, self.untried)),
            "unreached_levels": list(map(label, self.unreached)),
            "findings": [self._finding_json(finding) for finding in self.findings],
            "missed": [_miss_json(miss) for miss in self.misses.values()],
        }

    def _comparison_json(self) -> dict[str, Any] | None:
        if not (reference := self.plan.reference):
            return None
        counts = {outcome: self.comparisons[outcome] for outcome in OUTCOMES}
        apart = {"equal_frames": self.equal_frames, "reasons": dict(sorted(self.reasons.items()))}
        return {"reference": reference.library or reference.engine, **counts, **apart}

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
            **_file_json(finding),
            "known": bool(finding.label),
            "fails": finding.fails,
            "reproduced": finding.example.reproduced,
            "detail": crash.detail,
            "levels": [label(level) for level in self.levels if level in finding.levels],
            "backtrace": [asdict(call) for call in fold(crash.backtrace)],
        }


def _miss_json(miss: Finding) -> dict[str, Any]:
    level, detail = label(miss.example.level), miss.example.crash.detail
    return {"level": level, "count": miss.levels.total(), "detail": detail, **_file_json(miss)}


def _file_json(kept: Finding) -> dict[str, Any]:
    if kept.path:
        return {"reproducer": str(kept.path)}
    return {"reproducer": None, "unsaved_reproducer": _record(kept.example)}


def _record(example: Occurrence) -> Reproducer:
    return annotated(example.reproducer, example.crash)


def _holds(path: Path, example: Occurrence) -> bool:
    with suppress(OSError):
        return path.read_bytes() == encode(_record(example))
    return False


def _file_stem(signature: str) -> str:
    if ":" in signature:  # it quotes a message, and two of those may differ only in punctuation
        return f"{_name(signature)}-{hashlib.sha256(signature.encode()).hexdigest()[:6]}"
    return _name(signature)


def _name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")
