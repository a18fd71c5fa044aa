"""Records episodes as their keys alone, all in one file. docs/formats.md describes it."""

import json
import os
import secrets
import threading
import weakref
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from nlectl.batch.game_batch import GameBatch
from nlectl.engine.reproducer import to_json
from nlectl.engine.settings import Settings
from nlectl.errors import RecordingError
from nlectl.recordings.episode_files import append_whole
from nlectl.recordings.flusher import watch
from nlectl.recordings.recorder import Recorder

FORMAT = 1
SUFFIX = ".keys.gz"
GZIP = 31  # as zlib's `wbits`

#: A piece ends with the episode that takes it past this, so that damage loses little.
_PIECE_SIZE = 1 << 20

_Episode = tuple[Settings, bytes]


class KeyLog:
    """`add` only packs an episode. The flusher's thread compresses and writes it."""

    def __init__(self, folder: str, batch: GameBatch, recorder: Recorder | None) -> None:
        """An episode for which `recorder` writes a reproducer is left out."""
        file = _File(Path(folder), batch, recorder)
        self.add, self.flush, self.leave_to_parent = file.add, file.flush, file.leave_to_parent
        self.close = weakref.finalize(self, file.close)
        watch(self)

    @property
    def is_open(self) -> bool:
        return self.close.alive


class _File:
    def __init__(self, folder: Path, batch: GameBatch, recorder: Recorder | None) -> None:
        assert batch.step_logs
        self._folder, self._recorder = folder, recorder
        self._batch, self._steps = batch, batch.step_logs
        self._tag, self._lock = secrets.token_hex(4), threading.RLock()
        self._waiting: deque[_Episode] = deque()
        self._error: OSError | None = None

    def add(self, indices: Iterable[int]) -> None:
        """These games' episodes, as far as they have been played. It raises if a write failed."""
        self._pack(indices)
        if self._error:
            self._raise_error()

    def _pack(self, indices: Iterable[int]) -> None:
        for index in indices:
            is_ours = not (self._recorder and self._recorder.has_reproducer(index))
            if is_ours and (packed := self._steps.pack_episode(index)):
                self._waiting.append((self._batch.games[index].settings, packed))

    def flush(self, least_age: float = 0) -> None:
        """After an error the episodes go on waiting, as room may be made for them."""
        with self._lock:
            path = self._folder / f"nle.{os.getpid()}.{self._tag}{SUFFIX}"
            for piece in _pieces(self._waiting.copy()):
                try:
                    append_whole(path, self._encode(piece))
                except OSError as error:
                    self._error = error
                    return
                self._error = None
                for _ in piece:
                    self._waiting.popleft()

    def _encode(self, episodes: list[_Episode]) -> bytes:
        """Settings are told apart by identity first, since a hash would cost more than the rest."""
        distinct = {id(settings): settings for settings, _ in episodes}
        numbers = {each: number for number, each in enumerate(dict.fromkeys(distinct.values()))}
        number_of = {identity: numbers[settings] for identity, settings in distinct.items()}
        head = {
            "format": FORMAT,
            "task": self._batch.task_id,
            "action_set": self._steps.action_set.hex(),
            "settings": [to_json(settings, None) for settings in numbers],
            "episodes": [number_of[id(settings)] for settings, _ in episodes],
        }
        line = json.dumps(head, separators=(",", ":")).encode() + b"\n"
        deflate = zlib.compressobj(4, wbits=GZIP, strategy=zlib.Z_FILTERED)  # keys seldom repeat
        return deflate.compress(line + b"".join(packed for _, packed in episodes)) + deflate.flush()

    def _raise_error(self) -> None:
        if error := self._error:
            self._error = None
            raise RecordingError(f"cannot record into {self._folder}: {error.strerror}") from error

    def close(self) -> None:
        self._pack(range(len(self._batch.games)))
        self.flush()
        self._raise_error()

    def leave_to_parent(self) -> None:
        self._lock = threading.RLock()
        self._waiting.clear()
        for index in range(len(self._batch.games)):
            self._steps.clear(index)


def _pieces(episodes: Iterable[_Episode]) -> Iterator[list[_Episode]]:
    piece, size, seen = [], 0, set()
    for settings, packed in episodes:
        piece.append((settings, packed))
        size += len(packed)
        if id(settings) not in seen:
            seen.add(id(settings))
            size += sum(len(content) for _, content in settings.data_files)
        if size >= _PIECE_SIZE:
            yield piece
            piece, size, seen = [], 0, set()
    if piece:
        yield piece
