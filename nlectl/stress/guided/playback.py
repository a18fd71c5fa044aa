"""The stage of a campaign that plays the games of a corpus as they are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

from nlectl.engine.reproducer import Reproducer
from nlectl.errors import SettingsError
from nlectl.stress import edges
from nlectl.stress.guided.corpus import Corpus, Entry
from nlectl.stress.plan import Shard
from nlectl.stress.replay import replay
from nlectl.stress.runner import BatchResult, Runner

_KEYS_PER_BATCH = 20_000  # a reset costs about as much as 100 keys


@dataclass(frozen=True)
class Played:
    edges: str = edges.encode(0)  # a corpus has too many sets to hold them in any larger form
    key_count: int = 0
    has_ended: bool = False
    crashes: Sequence[dict[str, Any]] = ()  # as a worker reports them
    refusal: str | None = None  # of its settings


@dataclass
class GamesResult(BatchResult):
    played: list[Played] = field(default_factory=list)


@dataclass(frozen=True)
class Games:
    first: int  # the place of its first game in the stage
    games: tuple[Reproducer, ...]
    needs: tuple[int, ...] | None  # for each game, the edges after which it stops
    reports: bool  # whether its crashes and divergences are findings

    def play(self, runner: Runner) -> GamesResult:
        result = GamesResult(None)
        measured = self._measure(runner, result) if runner.plan.marks_edges else ()
        for game, first in zip_longest(self.games, measured):
            played = first or _replay(runner, game)
            if first and "observations" in game and not first.crashes:
                played = replace(first, crashes=_replay(runner, game).crashes)
            result.played.append(played)
            result.edges |= 0 if played.crashes else edges.decode(played.edges)
            if self.reports and not played.refusal:
                seen = (runner.confirm(crash, game, None) for crash in played.crashes)
                result.occurrences += filter(None, seen)
                runner.compare(game, None, result)
        return result

    def _measure(self, runner: Runner, result: GamesResult) -> list[Played]:
        def request(indices: list[int]) -> list[Played]:
            reply = runner.worker.request(
                "call",
                function="nlectl.stress.guided.in_worker:measure",
                games=[self.games[index] for index in indices],
                needs=self.needs and [edges.encode(self.needs[index]) for index in indices],
            )
            result.cpu_seconds += reply["cpu_seconds"]
            return [Played(**fields) for fields in reply["games"]]

        return runner.play_each(len(self.games), request, lambda crash: Played(crashes=[crash]))


def _replay(runner: Runner, game: Reproducer) -> Played:
    try:
        outcome = replay(runner.worker, game)
    except SettingsError as error:
        return Played(refusal=error.message)
    crashes = outcome.crashes or filter(None, [outcome.crash])
    keys = game["keys"][: 2 * outcome.key_count]
    return Played(crashes=[{"crash": crash, "keys": keys} for crash in crashes])


class Playback:
    is_timed = False

    def __init__(
        self,
        title: str,
        entries: Sequence[Entry],
        needs: Mapping[Entry, int] | None = None,
    ) -> None:
        self.title, self.size, self.done = title, len(entries), 0
        self.played: dict[Entry, Played] = {}
        self._entries, self._needs, self._reports = entries, needs, False
        self._next = 0

    def next_batch(self) -> Games | None:
        first, keys = self._next, 0
        while self._next < self.size and keys < _KEYS_PER_BATCH:
            keys += 100 + self._entries[self._next].key_count
            self._next += 1
        if not (entries := self._entries[first : self._next]):
            return None
        needs = None if self._needs is None else tuple(self._needs[entry] for entry in entries)
        return Games(first, tuple(entry.game for entry in entries), needs, self._reports)

    def add(self, batch: Games, result: GamesResult) -> None:
        for index, played in enumerate(result.played, batch.first):
            entry = self._entries[index]
            entry.has_ended, entry.has_crashed = played.has_ended, bool(played.crashes)
            self.played[entry] = played
        self.done = len(self.played)


class CorpusPlayback(Playback):
    """The first of a campaign, whose crashes are findings."""

    def __init__(self, corpus: Corpus, shard: Shard) -> None:
        super().__init__("Playing the corpus", corpus.entries[shard.index :: shard.count])
        self._corpus, self._reports = corpus, True

    def add(self, batch: Games, result: GamesResult) -> None:
        super().add(batch, result)
        self._corpus.played += sum(not played.refusal for played in result.played)
