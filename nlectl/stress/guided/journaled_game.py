"""A worker's game that can go back to a snapshot, and keeps its keys in the journal."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from nlectl.engine.reproducer import library_fields, settings_from_json
from nlectl.engine.settings import Settings
from nlectl.engine.snapshot import Snapshot
from nlectl.errors import StateError
from nlectl.portable.stress_worker.journal import ARRIVED, KEY_CAPACITY, KEY_COUNT, RESETS, Journal
from nlectl.stress.nlectl_engine import NlectlEngine


class OutOfKeys(Exception):
    """A move has gone on for too long."""


@dataclass(frozen=True)
class State:
    snapshot: Snapshot
    keys: bytes


class JournaledGame(NlectlEngine):
    """It takes the settings of each game that it replays. Its `press` may also raise OutOfKeys, or
    StateError once the game is over.
    """

    def __init__(self, journal: Journal, observed: Sequence[str]) -> None:
        super().__init__(journal, library_fields(), 1, observed)
        self._limit = KEY_CAPACITY

    @property
    def settings(self) -> Settings:
        return self._game.settings

    @property
    def key_count(self) -> int:
        return self._counters[KEY_COUNT]

    @property
    def keys(self) -> bytes:
        return self.journal.keys_pressed()

    def press(self, key: int) -> None:
        count = self._counters[KEY_COUNT]
        if count >= self._limit:
            raise OutOfKeys
        self._key_bytes[count], self._counters[KEY_COUNT] = key, count + 1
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

    def replaying(self, reproducer: dict[str, Any]) -> Iterator[None]:
        self._counters[ARRIVED] = False
        self._game.use_settings(settings_from_json(reproducer))
        return super().replaying(reproducer)

    def save(self) -> State:
        return State(self._game.snapshot(), self.keys)

    def restore(self, state: State) -> None:
        self._key_bytes[: len(state.keys)] = state.keys
        self._counters[KEY_COUNT] = len(state.keys)
        self._counters[RESETS] += 1
        self._game.restore(state.snapshot)
