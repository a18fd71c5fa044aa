"""Plays a plan's batches in one worker, and reruns each crash to confirm it."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from nlectl.engine.reproducer import Reproducer, to_json
from nlectl.portable.navigation.level_names import Level
from nlectl.portable.stress_worker.journal import ARRIVED, TRIAL
from nlectl.stress.plan import Batch, Plan, policy_vocabulary
from nlectl.stress.process import Worker, WorkerDied
from nlectl.stress.provenance import FIELD, Provenance
from nlectl.stress.replay import MAX_KILLS, TooManyKills, replay
from nlectl.stress.triage import Crash, classify_crash

_RERUN_HANG_FACTOR = 4  # a hang is rerun with this many times the usual limit
_KEYS_IN_A_LEAK_CHECK = 20


@dataclass(frozen=True)
class Occurrence:
    """One crash in one trial, or one trial that missed its level."""

    crash: Crash
    reproducer: Reproducer
    level: Level | None
    reproduced: bool

    def rank(self) -> tuple[bool, int, int]:
        """Among crashes of one bug, the lowest rank makes the best example."""
        return not self.reproduced, len(self.reproducer["keys"]), self.reproducer["seed"]


@dataclass
class BatchResult:
    level: Level | None
    #: "trials", and how many of them were "reached", "absent", "missed", "crashed" and "slow".
    counts: Counter[str] = field(default_factory=Counter)
    stack_peaks: list[tuple[int, int]] = field(default_factory=list)  # each with its seed
    occurrences: list[Occurrence] = field(default_factory=list)
    misses: list[Occurrence] = field(default_factory=list)
    cpu_seconds: float = 0
    workers_killed: int = 0
    given_up: bool = False  # too many were killed, and nothing else is filled in
    provenance: Provenance = field(default_factory=Provenance)


class Runner:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._settings = plan, to_json(plan.settings, None)
        vocabulary = policy_vocabulary(plan.settings.wizard) if plan.key_count else None
        self._worker = Worker(plan.target, vocabulary)
        self._best: dict[tuple[str, str], Occurrence] = {}

    def stop(self) -> None:
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()

    def run(self, batch: Batch) -> BatchResult:
        kills_before = self._worker.kills
        try:
            result = self._run(batch)
        except TooManyKills:
            result = BatchResult(batch.level, given_up=True)
        result.workers_killed = self._worker.kills - kills_before
        return result

    def _run(self, batch: Batch) -> BatchResult:
        result = BatchResult(batch.level)
        for trial, (arrival, peak, reports, miss) in self._play(batch, result).items():
            seed = self._plan.game_seed(batch.level, trial)
            wanted = [
                report for report in reports if report["kind"] == "leak" or not batch.for_leaks
            ]
            checked = [self._confirm(report, seed, batch.level) for report in wanted]
            occurrences = {seen.crash.identity: seen for seen in checked if seen}
            result.occurrences += occurrences.values()
            if batch.for_leaks:
                continue
            result.counts["trials"] += 1
            if arrival != "missed" or miss:  # else it crashed on the way
                result.counts[arrival] += 1
            if miss:
                result.misses.append(self._occurrence(miss, seed, batch.level))
            if reports:
                result.counts["crashed" if occurrences else "slow"] += 1
            if peak is not None and arrival == "reached":
                result.stack_peaks.append((peak, seed))
        result.provenance = self._worker.provenance
        return result

    def _play(self, batch: Batch, result: BatchResult) -> dict[int, Any]:
        """If a trial kills the worker, it is read from the journal, and the others are rerun."""
        plan, journal = self._plan, self._worker.journal
        key_count = (
            min(plan.key_count, _KEYS_IN_A_LEAK_CHECK) if batch.for_leaks else plan.key_count
        )
        played: dict[int, Any] = {}
        kills_before = self._worker.kills
        while left := [trial for trial in batch.trials if trial not in played]:
            journal.counters[TRIAL] = left[0]
            try:
                reply = self._worker.request(
                    "trials",
                    settings=self._settings,
                    level=batch.level and asdict(batch.level),
                    seeds=[(trial, plan.game_seed(batch.level, trial)) for trial in left],
                    key_count=key_count,
                    for_leaks=batch.for_leaks,
                )
            except WorkerDied as died:
                if died.was_killed:
                    if self._worker.kills - kills_before >= MAX_KILLS:
                        raise TooManyKills.in_a_row() from died
                    continue
                arrival = "reached" if journal.counters[ARRIVED] else "missed"
                crash = {
                    **died.crash,
                    "keys": journal.keys_pressed().hex(),
                    "arrival": journal.arrival(),
                }
                played[journal.counters[TRIAL]] = arrival, None, [crash], None
            else:
                played.update(zip(left, reply["trials"], strict=True))
                result.cpu_seconds += 0 if batch.for_leaks else reply["cpu_seconds"]
        return played

    def _occurrence(self, report: dict[str, Any], seed: int, level: Level | None) -> Occurrence:
        crash = classify_crash(
            report["kind"], report["detail"], report["stacks"], self._worker.library_path
        )
        reproducer = {"format": self._settings["format"], "seed": seed, **self._settings}
        reproducer |= {"keys": report["keys"], "kind": crash.kind, "signature": crash.signature}
        if level:
            reproducer["level"] = str(level)
            reproducer |= {"arrival": report["arrival"]} if report["arrival"] else {}
        reproducer[FIELD] = self._worker.provenance.to_json(self._plan.flags)
        return Occurrence(crash, reproducer, level, True)

    def _confirm(self, report: dict[str, Any], seed: int, level: Level | None) -> Occurrence | None:
        """None for a step that was only slow. Other crashes count even if they do not repeat."""
        candidate = self._occurrence(report, seed, level)
        first, reproducer = candidate.crash, candidate.reproducer
        best = self._best.get(first.identity)
        is_hang = first.kind == "hang"
        if best and best.rank() < candidate.rank() and not is_hang:  # it will never be written
            return replace(candidate, reproduced=False)
        again = replay(self._worker, reproducer, _RERUN_HANG_FACTOR if is_hang else 1).crash
        if is_hang:  # use the rerun's signature: the first run may have stopped in a slow loop
            return replace(candidate, crash=again) if again else None
        if not again or again.identity != first.identity:
            return replace(candidate, reproduced=False)
        self._best[first.identity] = candidate
        return candidate
