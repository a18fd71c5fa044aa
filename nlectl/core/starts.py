"""Which start each episode has: a `Start`, or a game that goes on from a snapshot."""

import bisect
import itertools
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from nlectl.core.arguments import check_finite
from nlectl.core.key_meanings import check_key_meanings
from nlectl.core.snapshot import EnvSnapshot
from nlectl.engine.block import check_accepted
from nlectl.engine.game import Game
from nlectl.engine.reproducer import load_reproducer
from nlectl.engine.settings import Settings
from nlectl.engine.snapshot import Snapshot
from nlectl.engine.start import Start
from nlectl.errors import SettingsError

START_LIMIT = 1_000_000

#: A mapping is a reproducer, and a path names one's file.
AnyStart = Start | Snapshot | EnvSnapshot | Mapping[str, Any] | str | os.PathLike[str]


class Drawn(NamedTuple):
    #: For `nlectl_slot`: 0 for no start, -1 for one that is in no set, and else 1 + its index.
    number: int
    start: Start | Snapshot | None


NO_START = Drawn(0, None)


class StartSet:
    """The starts that resets draw from. It never changes."""

    def __init__(self, starts: Sequence[Start | Snapshot], weights: Any) -> None:
        self.starts, self.weights = tuple(starts), None
        if weights is not None:
            self.weights = tuple(check_finite("a start's weight", w) for w in as_list(weights))
            if len(self.weights) != len(starts):
                raise SettingsError(
                    f"there are {len(self.weights)} weights for {len(starts)} starts"
                )
            if min(self.weights, default=0) < 0 or not (top := max(self.weights, default=0)):
                raise SettingsError("no start's weight may be below 0, and one must be above it")
            self._ends = list(itertools.accumulate(weight / top for weight in self.weights))

    def draw(self, fraction: float) -> Drawn:
        """`fraction` is at least 0, and below 1."""
        if self.weights is None:
            index = int(fraction * len(self.starts))
        else:
            index = bisect.bisect(self._ends, fraction * self._ends[-1])
        return Drawn(index + 1, self.starts[index])


NO_STARTS = StartSet((), None)


def is_one(given: Any) -> bool:
    return isinstance(given, str | Mapping) or not isinstance(given, Iterable)


def check_starts(
    given: list[Any], like: Game, settings: Settings, keys: Sequence[int]
) -> list[Start | Snapshot]:
    """Those for an environment with these `settings`, whose games observe what `like` does."""
    understood = {key: _understood(each) for key, each in {id(s): s for s in given}.items()}
    starts = [understood[id(each)] for each in given]
    if snapshots := [each for each in understood.values() if isinstance(each, Snapshot)]:
        with Game.from_settings(settings, like.observation_keys, **like.views.arguments()) as trial:
            for snapshot in snapshots:
                trial.use_settings(snapshot.settings)
                trial.restore(snapshot)
                if trial.done:
                    raise SettingsError("the game of one of the starts is over")
                check_key_meanings(snapshot.settings, keys)
                if not trial.is_mortal:
                    check_immortal_allowed(settings)
    return starts


def check_immortal_allowed(settings: Settings) -> None:
    """A game that is a start keeps its own settings, but it may not make the hero immortal."""
    if _is_mortal(settings):
        raise SettingsError(
            "that game is in wizard mode or explore mode, and this environment is not",
            "Pass wizard=True, or use an nlectl.Start, whose hero is mortal.",
        )


@lru_cache(maxsize=1)
def _is_mortal(settings: Settings) -> bool:
    with Game.from_settings(
        Settings(wizard=settings.wizard, options=settings.options, rc=settings.rc)
    ) as game:
        game.reset(0)
        return game.is_mortal


def as_list(given: Any) -> list[Any]:
    if is_one(given):
        return [given]
    if operator.length_hint(given) <= START_LIMIT:
        listed = list(itertools.islice(given, START_LIMIT + 1))
        if len(listed) <= START_LIMIT:
            return listed
    raise SettingsError(f"there are more starts than the limit of {START_LIMIT:,}")


def _understood(given: Any) -> Start | Snapshot:
    if isinstance(given, Start):
        _check_items(tuple(given.items))
        return given
    if isinstance(given, Snapshot):
        return given
    if isinstance(given, EnvSnapshot):
        if not given.slot.game:
            raise SettingsError("a snapshot from before the first reset is no start")
        return given.slot.game
    if isinstance(given, os.PathLike) or (isinstance(given, str) and given.endswith(".json")):
        return Snapshot.from_json(_as_unmarked(load_reproducer(given)))
    if isinstance(given, Mapping) and not isinstance(given, dict) and "format" not in given:
        raise SettingsError(f"{given!r:.60} is no start", "For an archive's, give its values().")
    if isinstance(given, Mapping):
        return Snapshot.from_json(_as_unmarked(given))
    raise SettingsError(
        f"a start is an nlectl.Start, a snapshot or a reproducer, not {given!r:.60}",
        "For a level, give nlectl.Start(level=...).",
    )


def _as_unmarked(record: Mapping[str, Any]) -> dict[str, Any]:
    """Its actions will not be this episode's, and a user may have edited its keys."""
    return {name: value for name, value in record.items() if name != "automatic_keys"}


@lru_cache(maxsize=4096)
def _check_items(items: tuple[str, ...]) -> None:
    if items:
        check_accepted(Settings(start=Start(items=items)))
