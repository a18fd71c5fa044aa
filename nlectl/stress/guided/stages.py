"""What a campaign does with a corpus: it plays it, searches on from it, and shrinks it."""

from collections.abc import Iterator
from typing import Any

from nlectl.stress import edges
from nlectl.stress.campaign import Stage
from nlectl.stress.coverage import Coverage
from nlectl.stress.guided.corpus import Corpus, Entry
from nlectl.stress.guided.playback import CorpusPlayback, Playback
from nlectl.stress.guided.search import Search
from nlectl.stress.guided.shrink import cover
from nlectl.stress.plan import Plan, Shard
from nlectl.stress.replay import opening

_RESET_COST = 20  # in keys, so that a game with none is not free


def corpus_stages(
    plan: Plan, corpus: Corpus, coverage: Coverage | None, shrinks: bool
) -> Iterator[Stage[Any, Any]]:
    """Each is made when the one before has ended. Only playing needs no `coverage`."""
    yield (first := CorpusPlayback(corpus, Shard() if plan.has_trials or shrinks else plan.shard))
    corpus.skip({entry: each.refusal for entry, each in first.played.items() if each.refusal})
    corpus.is_played = True
    if not coverage:
        return
    if not shrinks:
        first.played.clear()
    if plan.has_trials:
        yield Search(plan, corpus, coverage)
    if shrinks:
        added = [entry for entry in corpus.entries if entry not in first.played]
        yield (second := Playback("Playing the new games", added))
        yield from _shrink(corpus, {e: p.edges for e, p in (first.played | second.played).items()})


def _shrink(corpus: Corpus, taken: dict[Entry, str]) -> Iterator[Stage[Any, Any]]:
    """A user's own files stay, and so does a game that crashes."""
    sound = [entry for entry in corpus.entries if not entry.has_crashed]
    free = 0
    for entry in sound:
        free |= 0 if entry.is_own else edges.decode(taken[entry])
    costs = {entry: entry.key_count + _RESET_COST for entry in sound if entry.is_own}
    needs = cover(costs, lambda entry: edges.decode(taken[entry]), free)
    yield (cut := Playback("Shrinking the corpus", list(needs), needs))
    unwanted = set(costs) - set(needs)
    for entry in needs:
        if not entry.has_crashed and (count := cut.played[entry].key_count) < entry.key_count:
            corpus.add(Entry(opening(entry.game, count), entry.level))
            unwanted.add(entry)
    corpus.remove(unwanted)  # last, so that a kill loses nothing
