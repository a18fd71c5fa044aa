"""Plays a plan's batches in one worker, and reruns each crash before it is believed."""

from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from nlectl.engine.reproducer import Reproducer, to_json
from nlectl.portable.navigation.level_names import Level
from nlectl.portable.stress_worker.journal import ARRIVED, TRIAL
from nlectl.stress.plan import Batch, Plan, policy_words
from nlectl.stress.process import Worker, WorkerDied
from nlectl.stress.replay import MOST_KILLS, keeps_being_killed, replay
from nlectl.stress.triage import Crash, name_crash

_HANG_PATIENCE = 4
_KEYS_IN_A_LEAK_CHECK = 20


@dataclass(frozen=True)
class Sighting:
    crash: Crash
    reproducer: Reproducer
    level: Level | None
    reproduced: bool

    def rank(self) -> tuple[bool, int, int]:
        """The lower, the better an example of its signature."""
        return not self.reproduced, len(self.reproducer["keys"]), self.reproducer["seed"]


@dataclass
class BatchResult:
    level: Level | None
    #: "trials", and how many of them were "reached", "absent", "missed", "crashed" and "slow".
    counts: Counter[str] = field(default_factory=Counter)
    stack_peaks: list[tuple[int, int]] = field(default_factory=list)  # each with its seed
    sightings: list[Sighting] = field(default_factory=list)
    cpu_seconds: float = 0
    workers_killed: int = 0
    version: str | None = None


class Runner:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._setup = plan, to_json(plan.settings, None)
        self._worker = Worker(plan.target)
        self._best: dict[str, Sighting] = {}
        if plan.key_count:
            self._worker.greeting = {"do": "learn", "words": policy_words(plan.settings.wizard)}

    def stop(self) -> None:
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()

    def run(self, batch: Batch) -> BatchResult:
        result = BatchResult(batch.level)
        for trial, (arrival, peak, reports) in self._play(batch, result).items():
            seed = self._plan.game_seed(batch.level, trial)
            wanted = [
                report for report in reports if report["kind"] == "leak" or not batch.for_leaks
            ]
            checked = [self._confirm(report, seed, batch.level) for report in wanted]
            sightings = {seen.crash.signature: seen for seen in checked if seen}
            result.sightings += sightings.values()
            if batch.for_leaks:
                continue
            result.counts["trials"] += 1
            if arrival != "missed" or not reports:
                result.counts[arrival] += 1
            if reports:
                result.counts["crashed" if sightings else "slow"] += 1
            if peak is not None and arrival == "reached":
                result.stack_peaks.append((peak, seed))
        result.version = self._worker.version
        return result

    def _play(self, batch: Batch, result: BatchResult) -> dict[int, Any]:
        """A trial that takes its worker down is read from the journal. The rest are played anew."""
        plan, journal = self._plan, self._worker.journal
        key_count = (
            min(plan.key_count, _KEYS_IN_A_LEAK_CHECK) if batch.for_leaks else plan.key_count
        )
        played: dict[int, Any] = {}
        while left := [trial for trial in batch.trials if trial not in played]:
            journal.counters[TRIAL] = left[0]
            try:
                reply = self._worker.ask(
                    "trials",
                    setup=self._setup,
                    level=batch.level and asdict(batch.level),
                    seeds=[(trial, plan.game_seed(batch.level, trial)) for trial in left],
                    key_count=key_count,
                    for_leaks=batch.for_leaks,
                )
            except WorkerDied as death:
                if death.was_killed:
                    result.workers_killed += 1
                    if result.workers_killed == MOST_KILLS:
                        raise keeps_being_killed() from death
                    continue
                arrival = "reached" if journal.counters[ARRIVED] else "missed"
                crash = {**death.crash, "keys": journal.pressed().hex()}
                played[journal.counters[TRIAL]] = arrival, None, [crash]
            else:
                played.update(zip(left, reply["trials"], strict=True))
                result.cpu_seconds += 0 if batch.for_leaks else reply["cpu_seconds"]
        return played

    def _confirm(self, report: dict[str, Any], seed: int, level: Level | None) -> Sighting | None:
        """None for a step that was only slow. Other crashes count even if they do not repeat."""
        first = name_crash(report["kind"], report["detail"], report["stacks"])
        reproducer = {"format": self._setup["format"], "seed": seed, **self._setup}
        reproducer |= {"keys": report["keys"], "kind": first.kind, "signature": first.signature}
        hoped_for, best = Sighting(first, reproducer, level, True), self._best.get(first.signature)
        is_hang = first.kind == "hang"
        if best and best.rank() < hoped_for.rank() and not is_hang:  # it will never be written
            return replace(hoped_for, reproduced=False)
        again = replay(self._worker, reproducer, _HANG_PATIENCE if is_hang else 1).crash
        if is_hang:  # the rerun names it, since it has outlasted any loop that is only slow
            return replace(hoped_for, crash=again) if again else None
        if not again or again.signature != first.signature:
            return replace(hoped_for, reproduced=False)
        self._best[first.signature] = hoped_for
        return hoped_for
