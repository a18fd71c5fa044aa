"""Plays a plan's batches in one worker, and reruns each crash to confirm it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import zip_longest
from typing import Any, Protocol

from nlectl.engine.reproducer import Reproducer, to_json
from nlectl.portable.navigation.level_names import Level
from nlectl.portable.stress_worker.journal import ABANDONED, TRIAL
from nlectl.stress import edges
from nlectl.stress.comparison import Comparer
from nlectl.stress.plan import Batch, Plan, policy_vocabulary
from nlectl.stress.process import Worker, WorkerDied
from nlectl.stress.provenance import FIELD, Provenance
from nlectl.stress.replay import MAX_KILLS, TooManyKills, replay, with_keys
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
        seed = self.reproducer["seed"]
        number = seed if isinstance(seed, int) else seed["core"]
        return not self.reproduced, len(self.reproducer["keys"]), number


@dataclass
class BatchResult:
    level: Level | None
    #: "trials", and how many of them were "reached", "absent", "missed", "crashed" and "slow".
    counts: Counter[str] = field(default_factory=Counter)
    stack_peaks: list[tuple[int, int]] = field(default_factory=list)  # each with its seed
    occurrences: list[Occurrence] = field(default_factory=list)
    misses: list[Occurrence] = field(default_factory=list)
    comparisons: Counter[str] = field(default_factory=Counter)  # by their outcome
    reasons: Counter[str] = field(default_factory=Counter)  # of those that are counted apart
    equal_frames: int = 0
    edges: int = 0
    cpu_seconds: float = 0
    workers_killed: int = 0
    given_up: bool = False  # too many were killed, and nothing else is filled in
    provenance: Provenance = field(default_factory=Provenance)


class Job(Protocol):
    """A batch of other games than the plan's trials. It is pickled for a cluster."""

    def play(self, runner: "Runner") -> BatchResult: ...


class Runner:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._settings = plan, to_json(plan.settings, None)
        vocabulary = policy_vocabulary(plan.settings.wizard) if plan.key_count else None
        self.worker = Worker(plan.target, vocabulary)
        self._comparer = plan.reference and Comparer(self.worker, plan.reference)
        self._best: dict[tuple[str, str], Occurrence] = {}

    def stop(self) -> None:
        self.worker.stop()
        if self._comparer:
            self._comparer.stop()

    def close(self) -> None:
        self.worker.close()
        if self._comparer:
            self._comparer.close()

    def run(self, batch: Batch | Job) -> BatchResult:
        kills_before = self.worker.kills
        try:
            result = self._run_trials(batch) if isinstance(batch, Batch) else batch.play(self)
        except TooManyKills:
            result = BatchResult(None, given_up=True)
        result.workers_killed = self.worker.kills - kills_before
        result.provenance = self.worker.provenance
        return result

    def play_each(
        self,
        count: int,
        request: Callable[[list[int]], list[Any]],
        died: Callable[[dict[str, Any]], Any],
    ) -> list[Any]:
        """The replies to `request` for that many games, which it gets by their indices.

        If a game kills the worker, `died` makes its reply of its crash, and the others are rerun.
        """
        journal, replies = self.worker.journal, dict[int, Any]()
        kills_before, most = self.worker.kills, count
        while left := [index for index in range(count) if index not in replies][:most]:
            journal.counters[TRIAL], most = 0, count
            try:
                replies.update(zip(left, request(left), strict=True))
            except WorkerDied as death:
                if death.was_killed:
                    if self.worker.kills - kills_before >= MAX_KILLS:
                        raise TooManyKills.in_a_row() from death
                elif journal.counters[ABANDONED]:  # nle died as it freed the game before
                    most = journal.counters[TRIAL] or count  # so that this one gets a new process
                else:
                    replies[left[journal.counters[TRIAL]]] = died(journal.report(death.crash))
        return [replies[index] for index in range(count)]

    def _run_trials(self, batch: Batch) -> BatchResult:
        result = BatchResult(batch.level)
        seeds = [self.plan.game_seed(batch.level, trial) for trial in batch.trials]
        played = self._play_trials(batch, seeds, result)
        for seed, (arrival, peak, reports, miss, keys) in zip(seeds, played, strict=True):
            game = {"format": self._settings["format"], "seed": seed, **self._settings}
            wanted = [
                report for report in reports if report["kind"] == "leak" or not batch.for_leaks
            ]
            checked = [self.confirm(report, game, batch.level) for report in wanted]
            occurrences = {seen.crash.identity: seen for seen in checked if seen}
            result.occurrences += occurrences.values()
            if batch.for_leaks:
                continue
            if keys is not None:
                self.compare({**game, "keys": keys}, batch.level, result)
            result.counts["trials"] += 1
            if arrival != "missed" or miss:  # else it crashed on the way
                result.counts[arrival] += 1
            if miss:
                result.misses.append(self.occurrence(miss, game, batch.level))
            if reports:
                result.counts["crashed" if occurrences else "slow"] += 1
            if peak is not None and arrival == "reached":
                result.stack_peaks.append((peak, seed))
        return result

    def _play_trials(self, batch: Batch, seeds: list[int], result: BatchResult) -> list[Any]:
        plan = self.plan
        key_count = (
            min(plan.key_count, _KEYS_IN_A_LEAK_CHECK) if batch.for_leaks else plan.key_count
        )

        def request(indices: list[int]) -> list[Any]:
            self._take_edges()  # of the reruns before
            reply = self.worker.request(
                "trials",
                settings=self._settings,
                level=batch.level and asdict(batch.level),
                seeds=[(batch.trials[index], seeds[index]) for index in indices],
                key_count=key_count,
                for_leaks=batch.for_leaks,
                with_keys=bool(plan.reference),
            )
            if not batch.for_leaks:
                result.cpu_seconds += reply["cpu_seconds"]
                result.edges |= self._take_edges()
            return [(*trial, keys) for trial, keys in zip_longest(reply["trials"], reply["keys"])]

        def died(crash: dict[str, Any]) -> Any:
            return "reached" if crash["arrival"] else "missed", None, [crash], None, None

        return self.play_each(len(seeds), request, died)

    def _take_edges(self) -> int:
        if not self.plan.marks_edges:
            return 0
        return edges.decode(
            self.worker.request("call", function="nlectl.stress.edges:take")["edges"]
        )

    def compare(self, game: Reproducer, level: Level | None, result: BatchResult) -> None:
        """With the plan's reference, if it has one."""
        if self._comparer:
            found_with = self.worker.provenance.to_json(self.plan.flags)
            compared = self._comparer.compare({**game, FIELD: found_with})
            result.comparisons[compared.outcome] += 1
            result.reasons.update(filter(None, [compared.reason]))
            result.equal_frames += compared.frames
            if compared.crash and compared.reproducer:
                result.occurrences.append(
                    Occurrence(compared.crash, compared.reproducer, level, True)
                )

    def occurrence(
        self, report: dict[str, Any], game: Reproducer, level: Level | None
    ) -> Occurrence:
        """`report` is a worker's, and its keys take the place of the game's."""
        crash = report.get("crash") or classify_crash(
            report["kind"], report["detail"], report["stacks"], self.worker.library_path
        )
        reproducer = with_keys(game, report["keys"])
        reproducer |= {"kind": crash.kind, "signature": crash.signature}
        if level:
            reproducer["level"] = str(level)
            reproducer |= {"arrival": report["arrival"]} if report["arrival"] else {}
        reproducer[FIELD] = self.worker.provenance.to_json(self.plan.flags)
        return Occurrence(crash, reproducer, level, True)

    def confirm(
        self,
        report: dict[str, Any],
        game: Reproducer,
        level: Level | None,
        observed: Sequence[str] = (),
    ) -> Occurrence | None:
        """None for a step that was only slow. Other crashes count even if they do not repeat.

        The reproducer notes those of the `observed` keys that its crash needs.
        """
        candidate = self.occurrence(report, game, level)
        first = candidate.crash
        best = self._best.get(first.identity)
        is_hang = first.kind == "hang"
        if best and best.rank() < candidate.rank() and not is_hang:  # it will never be written
            return replace(candidate, reproduced=False)
        for needed in _ever_more(observed):
            reproducer = candidate.reproducer | ({"observations": needed} if needed else {})
            factor = _RERUN_HANG_FACTOR if is_hang else 1
            again = replay(self.worker, reproducer, factor, with_screen=not observed).crash
            if is_hang and again:  # its signature: the first run may have stopped in a slow loop
                return replace(candidate, crash=again, reproducer=reproducer)
            if again and again.identity == first.identity:
                self._best[first.identity] = replace(candidate, reproducer=reproducer)
                return self._best[first.identity]
        return None if is_hang else replace(candidate, reproducer=reproducer, reproduced=False)


def _ever_more(keys: Sequence[str]) -> list[list[str]]:
    return [[], *([key] for key in keys), *([list(keys)] if len(keys) > 1 else [])]
