"""The stage of a campaign that looks for unreached code: it chooses which games go on."""

import bisect
import hashlib
import itertools
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from nlectl.engine.history import History, Seeds
from nlectl.engine.reproducer import Reproducer, to_json
from nlectl.portable.navigation.level_names import Level
from nlectl.stress.coverage import Coverage
from nlectl.stress.guided.corpus import Corpus, Entry
from nlectl.stress.guided.rounds import Round, Rounds, RoundsResult
from nlectl.stress.moves import draw_settings
from nlectl.stress.plan import Plan
from nlectl.stress.replay import opening

DEFAULT_KEY_COUNT = 150  # of a trial

_KEYS_PER_BATCH, _KEYS_IN_A_MOVE = 12_000, 20
_NEW_GAME_SHARE, _TRIALS_OF_NEW_GAME = 0.2, 3
_LEAST_TRIALS = 6  # of a kept game. A long one has more, so that replaying it is worth the time
_ALL_OBSERVATIONS_SHARE = 0.02
_CUT_SHARE, _LONGEST_CUT = 0.25, 40  # some rounds begin a little before the game's end
_SHORT_GAME = 300  # keys; the chance of a longer one falls with its length
_GAMES_PER_WEIGHT = 1000  # a game that is kept late has rarer edges, and so a greater weight
_LONGEST_GAME = 20_000
#: Settings that decide what is a finding, and not what is played. The campaign's own apply.
_CHECKS = ("stack_size", "strict", "hang_budget")


@dataclass
class _Pool:
    """The games of one level. Those that are short, new or have led to new ones go on most."""

    trials_left: int
    entries: list[Entry] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    def add(self, entry: Entry, weight: float) -> None:
        if not entry.has_crashed and entry.key_count < _LONGEST_GAME:
            cost = (1 + entry.key_count / _SHORT_GAME) * (10 if entry.has_ended else 1)
            self.entries.append(entry)
            self.weights.append(weight / cost)

    def draw(self, rng: random.Random) -> Iterator[int | None]:
        """Indices of games, without end. None stands for a new game."""
        totals = list(itertools.accumulate(self.weights))
        while True:
            is_new = not totals or rng.random() < _NEW_GAME_SHARE
            yield None if is_new else bisect.bisect_left(totals, rng.random() * totals[-1])


class Search:
    title = "Searching"
    is_timed = True

    def __init__(self, plan: Plan, corpus: Corpus, coverage: Coverage) -> None:
        self._plan, self._corpus, self._coverage = plan, corpus, coverage
        self.size, self.done = plan.size(), 0
        self._key_count = plan.key_count or DEFAULT_KEY_COUNT
        self._checks = {n: v for n, v in to_json(plan.settings, None).items() if n in _CHECKS}
        self._levels = itertools.cycle(plan.levels)
        self._pools = {level: _Pool(len(plan.trials_of(i))) for i, level in enumerate(plan.levels)}
        # With the corpus in the seed, a campaign that resumes does not play the same trials again.
        digest = hashlib.sha256(f"{plan.seed} {plan.shard}".encode())
        by_name = {level and str(level): pool for level, pool in self._pools.items()}
        for entry in corpus.entries:
            (by_name.get(None) or by_name[entry.level]).add(entry, 1)
            digest.update(entry.game["keys"].encode())
        self._rng = random.Random(digest.digest())

    def next_batch(self) -> Rounds | None:
        if not any(pool.trials_left for pool in self._pools.values()):
            return None
        level = next(level for level in self._levels if self._pools[level].trials_left)
        pool, rounds, keys = self._pools[level], [], 0
        for parent in pool.draw(self._rng):
            rounds.append(self._round(level, pool, parent))
            pool.trials_left -= rounds[-1].trials
            keys += rounds[-1].trials * (self._key_count + _KEYS_IN_A_MOVE)
            if not pool.trials_left or keys >= _KEYS_PER_BATCH:
                break
        return Rounds(level, tuple(rounds), self._coverage.edges, self._key_count, self._teleports)

    def add(self, batch: Rounds, result: RoundsResult) -> None:
        pool = self._pools[batch.level]
        # A round whose game never gets to its snapshot counts as one trial.
        pool.trials_left += sum(each.trials for each in batch.rounds) - result.counts["trials"]
        self.done += result.counts["trials"]
        level = str(batch.level) if batch.level else None
        for kept in result.kept:
            if kept.edges & ~self._coverage.edges:  # or another runner was first
                entry = Entry(kept.game, level, has_ended=kept.has_ended)
                self._corpus.add(entry)
                self._coverage.edges |= kept.edges
                pool.add(entry, 1 + len(pool.entries) / _GAMES_PER_WEIGHT)
        for index in dict.fromkeys(kept.round for kept in result.kept):
            if (parent := batch.rounds[index].parent) is not None:
                pool.weights[parent] *= 1.5

    def _round(self, level: Level | None, pool: _Pool, parent: int | None) -> Round:
        if parent is None:
            game, trials = self._new_game(level), _TRIALS_OF_NEW_GAME
        else:
            game = self._start(pool.entries[parent])
            trials = max(_LEAST_TRIALS, len(game["keys"]) // self._key_count)
            pool.weights[parent] /= 2
        seed, observes_all = self._rng.getrandbits(53), self._rng.random() < _ALL_OBSERVATIONS_SHARE
        return Round(game, parent, seed, min(trials, pool.trials_left), observes_all)

    @property
    def _teleports(self) -> tuple[Level, ...] | None:
        named = tuple(filter(None, self._plan.levels))
        return named if named or self._plan.settings.data_files else None

    def _new_game(self, level: Level | None) -> Reproducer:
        plan = self._plan
        settings = draw_settings(self._rng, plan.settings, plan.names_character, bool(level))
        return to_json(settings, History(Seeds.of(self._rng.getrandbits(48))))

    def _start(self, entry: Entry) -> Reproducer:
        is_cut = entry.has_ended or self._rng.random() < _CUT_SHARE
        count = entry.key_count - (self._rng.randint(1, _LONGEST_CUT) if is_cut else 0)
        game = opening(entry.game, max(0, count))
        for name in (*_CHECKS, "observations"):
            game.pop(name, None)
        return game | self._checks
