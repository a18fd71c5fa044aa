"""A game at one moment."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nlectl.engine.history import History, read_history
from nlectl.engine.reproducer import (
    Reproducer,
    marked_history_from_json,
    settings_from_json,
    state_from_json,
    to_json,
)
from nlectl.engine.settings import Settings
from nlectl.engine.task_fields import TaskInfo
from nlectl.loader import library
from nlectl.migrations import game_fields
from nlectl.pickling import pickled_from, seal


@pickled_from("nlectl")
class Snapshot:
    """What `Game.snapshot` gives and `Game.restore` takes. It never changes.

    In its own process it holds a copy of the game's memory. A pickled one holds the seeds and
    keys alone, and its first restore plays them again.
    """

    __slots__ = ("_history", "_state", "image", "settings")

    def __init__(self, settings: Settings, image: Any) -> None:
        self.settings = settings
        self.image = image  # an nlectl_snapshot, or None
        self._history: History | None = None

    @classmethod
    def from_json(cls, record: Reproducer) -> "Snapshot":
        snapshot = cls.__new__(cls)
        cls._load(snapshot, record)
        return snapshot

    def _load(self, record: Reproducer) -> None:
        self.settings, self._history = settings_from_json(record), marked_history_from_json(record)
        self.image, self._state = None, state_from_json(record, self.settings, self._history)

    @property
    def history(self) -> History:
        image = self.image  # held, as a restore on another thread may replace it
        return self._history or read_history(library().c.nlectl_snapshot_history(image))

    @property
    def state(self) -> int:
        """The game's checksum, or 0 if it is not known."""
        return self._state if self._history else library().c.nlectl_snapshot_checksum(self.image)

    @contextmanager
    def native_history(self) -> Iterator[Any]:
        """Its `nlectl_history`, or None if it has only been unpickled."""
        image = self.image
        yield image and library().c.nlectl_snapshot_history(image)

    def jump(self, game: Any) -> bool:
        """Bring a `Game` here without playing all the keys, if that can be done."""
        image, c = self.image, library().c
        if not image or (status := c.nlectl_restore(game.block, image)) == c.NLECTL_NO_IMAGE:
            return False
        game.raise_for(status)
        return True

    def reproducer(self, task: TaskInfo | None = None) -> Reproducer:
        return to_json(self.settings, self.history, self.state, task)

    def __copy__(self) -> "Snapshot":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Snapshot":
        return self

    def __getstate__(self) -> dict[str, Any]:
        return seal(self.reproducer())

    def __setstate__(self, state: Any) -> None:
        self._load(game_fields(state))
