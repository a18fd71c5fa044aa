"""Which level each episode of a custom-level task plays."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.core.task import Task
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Files, Settings, with_data_files
from nlectl.errors import LevelError
from nlectl.levels.compiler import compile_level, with_level
from nlectl.levels.server import Server, shared_server
from nlectl.levels.source import Des, Source, read_source
from nlectl.tasks import Goal

MakesLevel = Callable[[np.random.Generator], Des]
#: What `des_file` takes.
Levels = Des | Sequence[Des] | MakesLevel
#: Where each reset gets a level: compiled ones to draw from, or a function.
Stream = tuple[bytes, ...] | MakesLevel

_NOT_LISTED = -1


class LevelChoice(Task):
    chosen_settings = ("data_files",)

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        #: The data files of each game's next episode. If it has a stream, that replaces the level.
        self.files: list[Files] = []
        self.streams: list[Stream | None] = []
        #: Where each episode's level stands in the list that it was drawn from.
        self._places: list[int] = []
        self._has_list = False
        self._joined_with: tuple[list[Any], Stream | None] = [], None
        #: What functions have made for a reset that another game's bad level then stopped.
        self._made: dict[int, tuple[Seeds, bytes]] = {}
        #: Held once levels begin to change, so that the compiler stays running.
        self._server: Server | None = None

    def close(self) -> None:
        self._server = None

    def add_game(self, files: Files, levels: Any = None) -> None:
        """A vector's games join one by one, and share the list that they are all given."""
        row = len(self.files)
        self.files.append(files)
        self.streams.append(None)
        self._places.append(_NOT_LISTED)
        if is_list(levels) and self._joined_with[1] and list(levels) == self._joined_with[0]:
            self.use_stream(row, self._joined_with[1])
        elif levels is not None:
            self.use_level([levels], [row])
            if is_list(levels):
                self._joined_with = list(levels), self.streams[row]
            self._server = None

    def use_stream(self, row: int, stream: Stream | None) -> None:
        self.streams[row] = stream
        self._has_list |= isinstance(stream, tuple)
        self._made.pop(row, None)

    def use_level(self, des_file: Any, rows: Iterable[int]) -> None:
        """A list has an entry for each row. If one level is bad, nothing changes."""
        rows = list(rows)
        entries = list(des_file) if is_list(des_file) else [des_file] * len(rows)
        if len(entries) != len(rows):
            raise LevelError(
                f"there are {len(entries)} levels for {len(rows)} environments",
                "To have each environment draw from a list, give [levels] * envs.num_envs.",
            )
        distinct = {id(entry): entry for entry in entries}
        self._server = self._server or shared_server()
        levels = {key: _compile(each) for key, each in distinct.items() if is_one_level(each)}
        streams = {key: _stream(each) for key, each in distinct.items() if key not in levels}
        for row, key in zip(rows, map(id, entries), strict=True):
            self.use_stream(row, streams.get(key))
            if key in levels:
                self.files[row] = with_level(self.files[row], levels[key])

    def choose_settings(self, seeds: Mapping[int, Seeds], settings: dict[int, Settings]) -> None:
        made = self._make_levels(seeds)
        for row, last in settings.items():
            self._places[row] = _NOT_LISTED
            if isinstance(stream := self.streams[row], tuple):
                self._places[row] = place = _draw(seeds[row], len(stream))
                made[row] = stream[place]
            if row in made:
                self.files[row] = with_level(self.files[row], made[row])
            if last.data_files != (files := self.files[row]):
                settings[row] = with_data_files(last, files)

    def skip_choice(self, row: int) -> None:
        self._places[row] = _NOT_LISTED

    def _make_levels(self, seeds: Mapping[int, Seeds]) -> dict[int, bytes]:
        """For the rows that have a function."""
        errors: dict[int, LevelError] = {}
        for row, seed in seeds.items():
            if callable(make := self.streams[row]) and self._made.get(row, [None])[0] != seed:
                self._server = self._server or shared_server()
                try:
                    self._made[row] = seed, compile_level(_call(make, seed))
                except LevelError as error:
                    errors[row] = error
        if errors:
            first = errors[min(errors)]
            first.envs = tuple(sorted(errors))
            first.add_hint(f"The function was making a level for seed {seeds[min(errors)].core}.")
            raise first
        return {row: self._made.pop(row)[1] for row in seeds if row in self._made}

    def labels(self) -> Mapping[str, NDArray[np.int64]]:
        labels = super().labels()
        return {**labels, "level": np.array(self._places, np.int64)} if self._has_list else labels

    def get_state(self, row: int) -> Any:
        """A stream is the environment's, as `seeds` are, so no snapshot holds one."""
        state = {"next_files": self.files[row], "level": self._places[row]}
        return state | {"was_drawn": True} if self.streams[row] else state

    def set_state(self, row: int, state: Any) -> None:
        """A level that was drawn for one episode does not become this game's own."""
        if self.streams[row] or not (state.get("was_drawn") and self.files[row]):
            self.files[row] = state["next_files"]
        self._places[row] = state.get("level", _NOT_LISTED)
        self._has_list |= self._places[row] != _NOT_LISTED


def is_list(levels: Any) -> bool:
    if isinstance(levels, np.ndarray):
        return levels.ndim > 0
    return isinstance(levels, Sequence) and not isinstance(levels, str | bytes | bytearray)


def is_one_level(levels: Any) -> bool:
    return hasattr(levels, "get_des") or not (is_list(levels) or callable(levels))


def _stream(levels: Any) -> Stream:
    if not is_list(levels):
        function: MakesLevel = levels
        return function
    if not len(levels):
        raise LevelError("the list of levels is empty")
    compiled = []
    for place, level in enumerate(levels):
        try:
            compiled.append(_compile(level))
        except LevelError as error:
            error.add_hint(f"It is level {place} of the list.")
            raise
    return tuple(compiled)


def _compile(des: Any) -> bytes:
    return compile_level(read_source(des))


def _draw(seeds: Seeds, count: int) -> int:
    """Unrelated to whatever else the seed chooses, such as the start."""
    digest = hashlib.blake2b(seeds.core.to_bytes(8, "little"), digest_size=8, person=b"level")
    return int.from_bytes(digest.digest(), "little") % count


def _call(make: MakesLevel, seeds: Seeds) -> Source:
    name = f"the level function {getattr(make, '__name__', type(make).__name__)}"
    try:
        des = make(np.random.default_rng(seeds.core))
        if isinstance(des, str | os.PathLike) or hasattr(des, "get_des"):
            return read_source(des)
    except LevelError:
        raise
    except Exception as error:
        raise LevelError(f"{name} raised {error!r:.200}") from error
    raise LevelError(
        f"{name} returned {des!r:.60}", "Return a file's path, its text or a LevelGenerator."
    )
