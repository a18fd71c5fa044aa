"""A game at one moment."""

from typing import Any

from nlectl.engine.history import History, read_history
from nlectl.engine.reproducer import Reproducer, history_from_json, settings_from_json, to_json
from nlectl.engine.settings import Settings
from nlectl.loader import library
from nlectl.pickling import pickled_from


@pickled_from("nlectl")
class Snapshot:
    """What `Game.snapshot` gives and `Game.restore` takes. It never changes.

    In its own process it holds a copy of the game's memory. A pickled one holds the seeds and
    keys alone, and its first restore plays them again.
    """

    __slots__ = ("_history", "image", "settings")

    def __init__(self, settings: Settings, image: Any, history: History | None = None) -> None:
        self.settings = settings
        self.image = image  # an nlectl_snapshot, or None
        self._history = history

    @property
    def history(self) -> History:
        return self._history or read_history(library().c.nlectl_snapshot_history(self.image))

    def reproducer(self) -> Reproducer:
        return to_json(self.settings, self.history)

    def __copy__(self) -> "Snapshot":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Snapshot":
        return self

    def __getstate__(self) -> Reproducer:
        return self.reproducer()

    def __setstate__(self, state: Reproducer) -> None:
        self.settings = settings_from_json(state)
        self.image = None
        self._history = history_from_json(state)
