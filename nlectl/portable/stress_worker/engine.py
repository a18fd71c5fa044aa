"""The interface through which a worker plays a game, on nlectl or on nle."""

from __future__ import annotations

import abc
import zlib
from typing import TYPE_CHECKING, Any

from nlectl.portable.navigation.level_names import GEHENNOM, MAIN
from nlectl.portable.navigation.teleport import DEPTH, DLEVEL, DNUM
from nlectl.portable.stress_worker.journal import (
    ARRIVED,
    BRANCH,
    KEY_CAPACITY,
    KEY_COUNT,
    LEVEL,
    RESETS,
    Journal,
)

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

COMPARED_KEYS = ("glyphs", "blstats", "message")
SCREEN_KEYS = ("tty_chars", "tty_colors", "tty_cursor")


class Crashed(Exception):
    """`stacks` holds backtraces of [function, file, line]. nle's hangs have many samples."""

    def __init__(self, kind: str, detail: str, stacks: Sequence[Any] = ()) -> None:
        super().__init__(detail)
        self.kind, self.detail, self.stacks = kind, detail, list(stacks)

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "detail": self.detail, "stacks": self.stacks}


class Engine(abc.ABC):
    """Seeds are in a reproducer's JSON form. Any call that runs the game may raise Crashed.

    A subclass is made with a journal, the settings as JSON, a factor for the limit past which a
    step is a hang, and the observations that it needs beside COMPARED_KEYS.
    """

    version: str | None = None  # of nle
    library_path: str | None = None  # of nle's libnethack.so
    reads_menus_on_screen = False
    #: Whether `stack_peak` counts the reset, whose peak would hide that of most later levels.
    measures_reset = False
    observation: dict[str, Any]
    misc: Sequence[int]
    blstats: Sequence[int]

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self._counters, self._key_bytes = journal.counters, journal.key_bytes

    @classmethod  # noqa: B027
    def prepare_process(cls, send_reply: Callable[[Any], None]) -> None:
        """Called once, before the first game. `send_reply` writes to the parent process."""

    @classmethod
    def isolated(cls, play: Callable[[], Any], heap_fill: int) -> Any:
        """Call `play`, which makes an engine, so that no earlier game has an effect on it."""
        return play()

    def reset(self, seed: Any) -> None:
        self._counters[KEY_COUNT] = 0
        self._counters[RESETS] += 1
        self._reset(seed)

    def press(self, key: int) -> None:
        count = self._counters[KEY_COUNT]
        self._key_bytes[count % KEY_CAPACITY] = key
        self._counters[KEY_COUNT] = count + 1
        self._step(key)

    def replay(self, reproducer: dict[str, Any]) -> None:
        for _ in self.replaying(reproducer):
            pass

    def replaying(self, reproducer: dict[str, Any]) -> Iterator[None]:
        """Pauses after the reset and after each key. Keys after the game's end are left out."""
        reseeds = list(reversed(reproducer.get("reseeds") or ()))
        self.reset(reproducer["seed"])
        yield
        for count, key in enumerate(bytes.fromhex(reproducer["keys"])):
            if self.done:
                return
            while reseeds and reseeds[-1]["at"] == count:
                self.reseed(reseeds.pop()["seed"])
            self.press(key)
            yield

    def place(self) -> list[int]:
        """The hero's branch, and the level's number in it."""
        return [self.blstats[DNUM], self.blstats[DLEVEL]]

    def note_arrival(self) -> None:
        self._counters[ARRIVED] = True
        self._counters[BRANCH], self._counters[LEVEL] = self.place()

    def depth(self) -> int | None:
        """In the main dungeon and Gehennom."""
        return self.blstats[DEPTH] if self.blstats[DNUM] in (MAIN, GEHENNOM) else None

    def message(self) -> bytes:
        return bytes(self.observation["message"]).partition(b"\0")[0]

    def checksums(self) -> dict[str, int]:
        return {key: zlib.crc32(self.observation[key]) for key in COMPARED_KEYS}

    def screen(self) -> dict[str, str]:
        return {key: bytes(self.observation[key]).hex() for key in SCREEN_KEYS}

    @property
    @abc.abstractmethod
    def done(self) -> bool: ...

    @abc.abstractmethod
    def _reset(self, seed: Any) -> None: ...

    @abc.abstractmethod
    def _step(self, key: int) -> None: ...

    @abc.abstractmethod
    def reseed(self, seed: Any) -> None: ...

    @abc.abstractmethod
    def read_menu(self) -> list[str]: ...

    @abc.abstractmethod
    def close(self) -> None: ...

    def stack_peak(self) -> int | None:
        """The most stack used since the reset, in bytes, if the engine can measure it."""
        return None

    def undefined_behaviour(self) -> list[dict[str, Any]]:
        """Undefined behaviour since the reset, as crashes. Only the ubsan profile reports any."""
        return []

    def hidden_state(self) -> list[int]:
        """What describing a square changes unseen, in an engine where it does. It ends the game."""
        return []

    def relocate(self) -> None:  # noqa: B027
        """Play the next game at another address in memory, if the engine can."""
