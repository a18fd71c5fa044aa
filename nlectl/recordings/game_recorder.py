"""Records one game. The library encodes its ttyrec as it is stepped, and this writes the files."""

import errno
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from nlectl.engine.game import Game
from nlectl.engine.history import History, HistoryBuilder
from nlectl.engine.lock import busy
from nlectl.engine.reproducer import encode_around_keys, encode_reseeds, to_json
from nlectl.engine.settings import Settings
from nlectl.engine.task_fields import TaskInfo
from nlectl.errors import RecordingError, StateError
from nlectl.loader import library
from nlectl.recordings.episode_files import EpisodeFiles, Extent, GrowingFile, append_whole
from nlectl.recordings.shared_file import SharedFile

_NEVER = 1e9  # as an age, in seconds
#: Each write repeats every reseed. With more bytes of them than this, only the timer causes one.
_MANY_RESEEDS = 1 << 16


class Flags:
    """Which of some games have something to write. Any thread may raise one, in C too."""

    def __init__(self, count: int) -> None:
        ffi = library().ffi
        self.of_game, self.of_any = ffi.new("bool[]", count), ffi.new("bool *")
        self._bytes = ffi.buffer(self.of_game)

    def lower(self) -> list[int]:
        """The games whose flags were raised."""
        self.of_any[0] = False
        raised = [flag.start() for flag in re.finditer(b"\1", self._bytes[:])]
        for index in raised:
            self.of_game[index] = False
        return raised


class _Written(NamedTuple):
    """How much of an episode is in its files."""

    pieces: int = 0
    keys: int = 0
    seedings: int = 0
    ttyrec: Extent = Extent()
    reproducer: Extent = Extent()


class _Recording:
    """The ttyrec of one episode, and the reproducer beside it.

    Ctrl-C can land on any line. So a write takes effect by one assignment, and can be repeated.
    """

    def __init__(self, ttyrec: Path, files: EpisodeFiles, settings: Settings) -> None:
        self.ttyrec = SharedFile(ttyrec) if files.shares_ttyrec else GrowingFile(ttyrec)
        self._reproducer = files.reproducer and GrowingFile(files.reproducer)
        self._settings, self._history = settings, HistoryBuilder()
        self.written = _Written()

    def write(self, piece: Any) -> None:
        """Of an `nlectl_recording`. The reproducer goes first, to have every key of the ttyrec."""
        if piece.is_lost:
            raise OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))
        buffer, written = library().ffi.buffer, self.written
        if piece.history and self._reproducer:
            written = self._write_keys(self._reproducer, piece.history)
        if piece.size:
            blocks, end = buffer(piece.blocks, piece.size)[:], buffer(piece.stream_end)[:]
            written = written._replace(ttyrec=self.ttyrec.write(written.ttyrec, blocks, end))
        self.written = written._replace(pieces=piece.number)

    def _write_keys(self, file: GrowingFile, newest: Any) -> _Written:
        history, written = self._history, self.written
        history.truncate(written.keys, written.seedings)
        history.add(newest)
        before_keys, after_keys = b"", written.reproducer.ending
        if not written.seedings:
            first = to_json(self._settings, History(history.seedings[0][1]))
            before_keys, after_keys = encode_around_keys(first)
        if reseeds := history.seedings[max(written.seedings, 1) :]:
            after_keys = encode_reseeds(reseeds, after_keys)
        more = before_keys + history.keys[written.keys :].hex().encode()
        extent = file.write(written.reproducer, more, after_keys)
        return written._replace(
            keys=len(history.keys), seedings=len(history.seedings), reproducer=extent
        )

    def finish(self, state: int, task: TaskInfo | None) -> None:
        if self._reproducer and self.written.seedings:
            record = to_json(self._settings, self._history.build(), state, task)
            self._reproducer.write(self.written.reproducer, b"", encode_around_keys(record)[1])
        if isinstance(self.ttyrec, SharedFile):
            self.ttyrec.finish()

    def abandon(self, *, in_child: bool = False) -> None:
        if isinstance(self.ttyrec, SharedFile):
            self.ttyrec.release(in_child=in_child)


class GameRecorder:
    """A game's `EpisodeRecorder`. Any thread may call `write`, even while the game runs."""

    def __init__(
        self,
        game: Game,
        names: Callable[[int], EpisodeFiles],
        task_info: Callable[[], TaskInfo | None],
        flags: Flags,
        index: int,
    ) -> None:
        ffi, c = self._ffi, self._c = library().ffi, library().c
        self._game, self._names, self._task_info = game, names, task_info
        self._flags, self._index = flags, index
        block, destroy = game.block, c.nlectl_destroy_recorder
        created = c.nlectl_create_recorder(block, flags.of_game + index, flags.of_any)
        if not created:
            raise MemoryError("no memory is left for a recording")
        self._block = block
        self._native = ffi.gc(created, lambda native, _in_use=(block, flags): destroy(native))
        self._lock = threading.RLock()
        self._episode_count = 0
        self._files: EpisodeFiles | None = None  # of the episode that has not been finished
        self._recording: _Recording | None = None
        self._ending: tuple[int, TaskInfo | None] | None = None  # once `finish` has begun
        self.has_reproducer = False
        #: A write that failed, for `Recorder.check` to raise.
        self.error: RecordingError | None = None
        game.episode_recorder = self

    @property
    def is_over(self) -> bool:
        return bool(self._c.nlectl_state(self._block))

    @property
    def allows_jump(self) -> bool:
        return bool(self._files and not self._files.ttyrec and not self.is_over)

    @property
    def is_recording(self) -> bool:
        return bool(self._recording)

    def discard(self) -> None:
        with self._lock:
            self._c.nlectl_drop_recording(self._native)
            if (files := self._files) and self._recording and not files.shares_ttyrec:
                for path in filter(None, (files.ttyrec, files.reproducer)):
                    path.unlink(missing_ok=True)  # which the timer may have made
            self._episode_count -= bool(files)
            self._files = self._recording = None

    def begin(self) -> None:
        self.finish()
        files = self._names(self._episode_count)
        with self._lock:
            self._game.raise_for(self._c.nlectl_prepare_recording(self._native, bool(files.ttyrec)))
            settings, self._ending = self._game.settings, None
            self._recording = _Recording(files.ttyrec, files, settings) if files.ttyrec else None
            self.has_reproducer = bool(files.reproducer)
            self._files, self._episode_count = files, self._episode_count + 1

    def write(self, least_age: float | None = None) -> None:
        """Write the full blocks, and the records that have waited for `least_age` seconds.

        With no age, the library has asked for it: at the start, to make the files, or for a block.
        """
        with self._lock:
            if not (recording := self._recording):
                return
            if least_age is None:
                if len(recording.written.reproducer.ending) > _MANY_RESEEDS:
                    return
                least_age = _NEVER if recording.written.ttyrec.size else 0
            with self._noting_errors(recording.ttyrec.path):
                self._write_piece(recording, least_age)

    def _write_piece(self, recording: _Recording, least_age: float) -> None:
        take = self._c.nlectl_take_recording
        recording.write(take(self._native, recording.written.pieces, int(least_age * 1e6)))

    def finish(self) -> None:
        """If it is interrupted, the next call completes it."""
        with self._lock:
            if not (files := self._files):
                return
            is_retry = bool(self._ending)
            # Both are read first, as making the game quit changes them.
            self._ending = self._ending or (self._c.nlectl_checksum(self._block), self._task_info())
            quits = bool(files.xlogfile and files.logs_unfinished)
            if self._c.nlectl_stop_recording(self._native, quits):
                self._ending = None
                raise busy()
            if recording := self._recording:
                with self._noting_errors(recording.ttyrec.path):
                    for _ in range(2):  # the first may repeat a piece that was interrupted
                        self._write_piece(recording, 0)
                    recording.finish(*self._ending)
            if files.xlogfile:
                with self._noting_errors(files.xlogfile):
                    self._write_log_line(files.xlogfile, files.ttyrec, is_retry)
            self._files = self._recording = None

    def _write_log_line(self, xlogfile: Path, ttyrec: Path | None, is_retry: bool) -> None:
        if line := self._ffi.string(self._c.nlectl_log_line(self._native)).partition(b"\n")[0]:
            if ttyrec and ttyrec.exists():
                line += b"\tttyrecname=" + os.fsencode(ttyrec.name)
            line = re.sub(rb"[\x80-\xff]", b"?", line) + b"\n"  # nle's importer takes ASCII alone
            if not (is_retry and xlogfile.is_file() and xlogfile.read_bytes().endswith(line)):
                append_whole(xlogfile, line)

    def close(self) -> None:
        with suppress(StateError):
            self.finish()
        with self._lock:
            if self._c.nlectl_detach_recorder(self._native):  # another thread still runs the game
                self.write(0)
                self._ffi.gc(self._native, None)
        self._game.episode_recorder = self._files = self._recording = None

    def leave_to_parent(self) -> None:
        """In the child of a fork: the running episode's files are the parent's."""
        self._lock = threading.RLock()
        if self._recording:
            self._recording.abandon(in_child=True)
        self._files = self._recording = None
        self.has_reproducer = False
        self._c.nlectl_forget_parent(self._native)

    @contextmanager
    def _noting_errors(self, path: Path) -> Iterator[None]:
        """After an error this episode is recorded no further, but later ones are."""
        try:
            yield
        except OSError as cause:
            self._c.nlectl_drop_recording(self._native)
            if self._recording:
                self._recording.abandon()
            self._recording = None
            self.error = RecordingError(f"cannot record into {path.parent}: {cause.strerror}")
            self.error.__cause__ = cause
            self._flags.of_game[self._index] = self._flags.of_any[0] = True
