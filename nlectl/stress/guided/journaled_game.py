"""A worker's game that can go back to a snapshot, and keeps its keys in the journal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from nlectl.engine.controls import GameControls
from nlectl.engine.game import Game
from nlectl.engine.history import History
from nlectl.engine.settings import Settings
from nlectl.engine.snapshot import Snapshot
from nlectl.errors import StateError
from nlectl.portable.navigation.teleport import DLEVEL, DNUM
from nlectl.portable.stress_worker.journal import (
    ARRIVED,
    BRANCH,
    KEY_CAPACITY,
    KEY_COUNT,
    LEVEL,
    RESETS,
    Journal,
)


class OutOfKeys(Exception):
    """A move has gone on for too long."""


@dataclass(frozen=True)
class State:
    snapshot: Snapshot
    keys: bytes


class JournaledGame:
    """`press` raises GameCrashed, or StateError once the game is over."""

    def __init__(self, journal: Journal, observation_keys: Sequence[str]) -> None:
        self._journal, self._counters, self._keys = journal, journal.counters, journal.key_bytes
        self._game = Game(observation_keys=observation_keys)
        self._step, self._limit = self._game.step, KEY_CAPACITY
        controls = GameControls(self._game)
        self.observation, self.read_menu = self._game.observation, controls.read_menu
        self.misc, self.blstats = controls.misc, controls.blstats

    @property
    def settings(self) -> Settings:
        return self._game.settings

    @property
    def done(self) -> bool:
        return self._game.done

    @property
    def key_count(self) -> int:
        return self._counters[KEY_COUNT]

    @property
    def keys(self) -> bytes:
        return self._journal.keys_pressed()

    def note_arrival(self) -> None:
        self._counters[ARRIVED] = True
        self._counters[BRANCH], self._counters[LEVEL] = self.blstats[DNUM], self.blstats[DLEVEL]

    def report(self, crash: dict[str, Any]) -> dict[str, Any]:
        """The crash, with the keys and the arrival that led to it."""
        return {**crash, "keys": self.keys.hex(), "arrival": self._journal.arrival()}

    def press(self, key: int) -> None:
        count = self._counters[KEY_COUNT]
        if count >= self._limit:
            raise OutOfKeys
        self._keys[count], self._counters[KEY_COUNT] = key, count + 1
        try:
            self._step(key)
        except StateError:
            self._counters[KEY_COUNT] = count
            raise

    @contextmanager
    def limited_to(self, key_count: int) -> Iterator[None]:
        self._limit = min(key_count, KEY_CAPACITY)
        try:
            yield
        finally:
            self._limit = KEY_CAPACITY

    def replay(self, settings: Settings, history: History) -> Iterator[None]:
        """Pauses after the reset and after each key. Keys after the game's end are left out."""
        self._counters[KEY_COUNT], self._counters[ARRIVED] = 0, False
        self._counters[RESETS] += 1
        self._game.use_settings(settings)
        self._game.reset(history.seeds)
        yield
        reseeds = list(reversed(history.reseeds))
        for count, key in enumerate(history.keys):
            while reseeds and reseeds[-1][0] == count and not self.done:
                self._game.reseed(reseeds.pop()[1])
            try:
                self.press(key)
            except StateError:
                return
            yield
        for _, seeds in reversed(reseeds if not self.done else ()):
            self._game.reseed(seeds)

    def save(self) -> State:
        return State(self._game.snapshot(), self.keys)

    def restore(self, state: State) -> None:
        self._keys[: len(state.keys)], self._counters[KEY_COUNT] = state.keys, len(state.keys)
        self._counters[RESETS] += 1
        self._game.restore(state.snapshot)
