"""What a worker process does for a guided campaign. `search` and `measure` are its requests."""

import random
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.observations import layouts
from nlectl.errors import SettingsError, StateError
from nlectl.portable.navigation.level_names import Level
from nlectl.portable.stress_worker.engine import Crashed
from nlectl.portable.stress_worker.journal import TRIAL, Journal
from nlectl.portable.stress_worker.serve import teleport_outcome
from nlectl.stress import edges
from nlectl.stress.guided.journaled_game import JournaledGame, OutOfKeys, State
from nlectl.stress.moves import OBSERVATIONS, Player

_LAST_MOVES = (1, 2, 4, 8)  # how many of a trial's moves are tried alone, to keep a shorter game
_OVERRUN = 2000  # keys that a trial's last move may take


def search(
    journal: Journal,
    rounds: list[dict[str, Any]],
    reached: str,
    key_count: int,
    levels: list[dict[str, Any]] | None,
) -> dict[str, Any]:
    """`reached` is the campaign's edges, and `levels` where its moves may teleport."""
    novelty = _Novelty(edges.decode(reached))
    allowed = None if levels is None else [Level(**level) for level in levels]
    replies = []
    for index, each in enumerate(rounds):
        journal.counters[TRIAL] = index
        game = _game(journal, each["observes_all"])
        round_ = _Round(game, Player(game, allowed), novelty)
        novelty.forget()
        novelty.is_watched = not each["observes_all"]  # which runs code that the game does not
        round_.play(each, key_count)
        replies.append(round_.reply)
    return {"rounds": replies}


def measure(journal: Journal, games: list[dict[str, Any]], needs: list[str] | None) -> Any:
    """For each game, the fields of a `Played`. With `needs`, it stops once it has those edges."""
    game, replies = _game(journal, False), list[dict[str, Any]]()
    for index, record in enumerate(games):
        journal.counters[TRIAL] = index
        try:
            _play_until(game, record, edges.decode(needs[index]) if needs else None)
        except Crashed as crash:
            replies.append({"crashes": [journal.report(crash.to_json())]})
        except SettingsError as error:
            replies.append({"refusal": error.message})
        else:
            replies.append({**edges.take(), "key_count": game.key_count, "has_ended": game.done})
    return {"games": replies}


def _play_until(game: JournaledGame, record: dict[str, Any], needed: int | None) -> None:
    flags = edges.flags()
    missing = np.flatnonzero(edges.to_flags(needed, len(flags))) if needed else None
    flags[:] = False
    for _ in game.replaying(record):
        if missing is not None and not len(missing := missing[~flags[missing]]):
            return


@cache
def _game(journal: Journal, observes_all: bool) -> JournaledGame:
    return JournaledGame(journal, tuple(layouts()) if observes_all else OBSERVATIONS)


class _Novelty:
    """The library's flags stay set for the edges that are known, so a new one changes the count."""

    def __init__(self, reached: int) -> None:
        self._flags = edges.flags()
        self._known = edges.to_flags(reached, len(self._flags))
        self._count = reached.bit_count()
        self.is_watched = True

    def has_any(self) -> bool:
        return self.is_watched and bool(np.count_nonzero(self._flags) > self._count)

    def new_edges(self) -> NDArray[np.intp]:
        return np.flatnonzero(self._flags != self._known)

    def has_all(self, wanted: NDArray[np.intp]) -> bool:
        return bool(self._flags[wanted].all())

    def accept(self) -> NDArray[np.intp]:
        new = self.new_edges()
        self._known[new] = True
        self._count += len(new)
        return new

    def forget(self) -> None:
        self._flags[:] = self._known


@dataclass
class _Round:
    """Several trials that go on from one snapshot."""

    game: JournaledGame
    player: Player
    novelty: _Novelty

    def __post_init__(self) -> None:
        self._origins: list[State] = []  # the game's start, if a shorter game may go on from there
        self.reply: dict[str, Any] = {"trials": 0, "kept": [], "crashes": []}
        self.reply |= {"outcome": "missed", "miss": None}

    def play(self, plan: dict[str, Any], key_count: int) -> None:
        try:
            start = self._arrive(plan)
        except Crashed as crash:
            self._note(crash)
            return
        except (SettingsError, StateError):  # the drawn options were refused, or the game ended
            self.reply["outcome"] = "absent"
            return
        rng = random.Random(plan["seed"])
        while start and self.reply["trials"] < plan["trials"]:
            self.reply["trials"] += 1
            try:
                self._trial(start, rng, plan["parent"] is None, key_count)
            except Crashed as crash:
                self._note(crash)

    def _arrive(self, plan: dict[str, Any]) -> State | None:
        game = self.game
        steps = game.replaying(plan["game"])
        next(steps)
        if "reseeds" not in plan["game"] and not plan["level"]:
            self._origins = [game.save()]
        for _ in steps:
            pass
        goal = plan["level"] and not game.done and Level(**plan["level"])
        outcome, miss = teleport_outcome(game, goal) if goal else ("reached", None)
        self.reply |= {"outcome": outcome, "miss": miss and game.journal.report(miss)}
        if outcome != "reached":
            return None
        game.note_arrival()
        if self.novelty.has_any():
            self._keep()
        return None if game.done else game.save()

    def _trial(self, start: State, rng: random.Random, is_new: bool, key_count: int) -> None:
        game = self.game
        game.restore(start)
        while key_count > 0 and not game.done:
            starts = self._play_moves(rng, is_new, key_count)
            if not self.novelty.has_any():
                return
            key_count -= max(1, game.key_count - len(start.keys))
            self._shorten(start, starts)
            self._keep()
            start, is_new = game.save(), False

    def _play_moves(self, rng: random.Random, is_new: bool, key_count: int) -> list[int]:
        """Until one takes a new edge. Returns the game's number of keys before each."""
        game, has_news = self.game, self.novelty.has_any
        starts, enough = [game.key_count], game.key_count + key_count
        with game.limited_to(enough + _OVERRUN), suppress(OutOfKeys, StateError):
            self.player.begin(rng, is_new)
            while (count := game.key_count) < enough and not has_news():
                starts.append(count)
                self.player.move()
        return starts

    def _shorten(self, start: State, starts: list[int]) -> None:
        """Leaves the game at the end of the fewest moves that take all of the new edges."""
        keys, wanted = self.game.keys, self.novelty.new_edges()
        tails = dict.fromkeys(keys[starts[-count:][0] :] for count in _LAST_MOVES)
        for origin in (*self._origins, start):
            for tail in tails:
                if len(origin.keys) + len(tail) < len(keys):
                    try:
                        self._replay(origin, tail)
                    except Crashed as crash:
                        self._note(crash)
                    if self.novelty.has_all(wanted):
                        return
        self._replay(start, keys[len(start.keys) :])

    def _replay(self, origin: State, keys: bytes) -> None:
        self.game.restore(origin)
        self.novelty.forget()
        with suppress(StateError):
            for key in keys:
                self.game.press(key)

    def _keep(self) -> None:
        new = self.novelty.accept()
        kept = {"keys": self.game.keys.hex(), "edges": new.tolist(), "ended": self.game.done}
        self.reply["kept"].append(kept)

    def _note(self, crash: Crashed) -> None:
        self.reply["crashes"].append(self.game.journal.report(crash.to_json()))
        self.novelty.forget()
