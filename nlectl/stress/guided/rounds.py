"""A runner's part in the search: it has its worker play rounds, and checks what they found."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from nlectl.engine.observations import layouts
from nlectl.engine.reproducer import Reproducer
from nlectl.portable.navigation.level_names import Level
from nlectl.stress import edges
from nlectl.stress.moves import OBSERVATIONS
from nlectl.stress.replay import with_keys
from nlectl.stress.runner import BatchResult, Runner


@dataclass(frozen=True)
class Round:
    """Trials that go on from the end of one game."""

    game: Reproducer
    parent: int | None  # its index among its level's games; None if it is not from the corpus
    seed: int  # of its moves
    trials: int
    observes_all: bool


@dataclass(frozen=True)
class Kept:
    game: Reproducer
    edges: int  # those that were new
    has_ended: bool
    round: int  # its index in the batch


@dataclass
class RoundsResult(BatchResult):
    kept: list[Kept] = field(default_factory=list)


@dataclass(frozen=True)
class Rounds:
    level: Level | None
    rounds: tuple[Round, ...]
    reached: int  # the campaign's edges, which is how a runner learns of the others' games
    key_count: int
    teleports: tuple[Level, ...] | None  # where moves may go; None is anywhere

    def play(self, runner: Runner) -> RoundsResult:
        result, level = RoundsResult(self.level), self.level and asdict(self.level)

        def request(indices: list[int]) -> list[Any]:
            reply = runner.worker.request(
                "call",
                function="nlectl.stress.guided.in_worker:search",
                rounds=[{**vars(self.rounds[index]), "level": level} for index in indices],
                reached=edges.encode(self.reached),
                key_count=self.key_count,
                levels=None if self.teleports is None else list(map(asdict, self.teleports)),
            )
            result.cpu_seconds += reply["cpu_seconds"]
            return list(reply["rounds"])

        for index, reply in enumerate(runner.play_each(len(self.rounds), request, _died)):
            self._read(runner, index, reply, result)
        for kept in result.kept:
            runner.compare(kept.game, self.level, result)
        return result

    def _read(self, runner: Runner, index: int, reply: Any, result: RoundsResult) -> None:
        played, trials = self.rounds[index], max(1, reply["trials"])
        result.counts += Counter(trials=trials)
        if reply["outcome"] != "missed" or reply["miss"]:  # else it crashed on the way
            result.counts[reply["outcome"]] += trials
        if reply["miss"] and played.parent is None:
            result.misses.append(runner.occurrence(reply["miss"], played.game, self.level))
        observations = tuple(layouts()) if played.observes_all else OBSERVATIONS
        for report in reply["crashes"]:
            seen = runner.confirm(report, played.game, self.level, observations)
            result.occurrences += [seen] if seen else []
            result.counts["crashed" if seen else "slow"] += 1
        for kept in reply["kept"]:
            new = sum(1 << edge for edge in kept["edges"])
            result.kept.append(
                Kept(with_keys(played.game, kept["keys"]), new, kept["ended"], index)
            )


def _died(crash: dict[str, Any]) -> dict[str, Any]:
    outcome = "reached" if crash["arrival"] else "missed"
    return {"trials": 1, "outcome": outcome, "miss": None, "kept": [], "crashes": [crash]}
