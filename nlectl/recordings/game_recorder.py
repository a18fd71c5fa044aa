"""Records one game. The library encodes its ttyrec as it is stepped, and this writes the files."""

import errno
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nlectl.engine.game import Game
from nlectl.engine.history import History, HistoryBuilder
from nlectl.engine.lock import busy
from nlectl.engine.reproducer import TaskInfo, encode_around_keys, encode_reseeds, to_json
from nlectl.engine.settings import Settings
from nlectl.errors import RecordingError, StateError
from nlectl.loader import library
from nlectl.recordings.episode_files import EpisodeFiles, GrowingFile, append_whole
from nlectl.recordings.shared_file import SharedFile

_NEVER = 1e9  # as an age, in seconds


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


class _Recording:
    """The ttyrec of one episode, and the reproducer beside it."""

    def __init__(self, ttyrec: Path, files: EpisodeFiles, settings: Settings) -> None:
        self.ttyrec = SharedFile(ttyrec) if files.shares_ttyrec else GrowingFile(ttyrec)
        self._reproducer = files.reproducer and GrowingFile(files.reproducer)
        self._settings, self._history = settings, HistoryBuilder()
        self._stream_end = self._after_keys = b""

    def add(self, taken: Any) -> None:
        """Take over an `nlectl_recording`."""
        ffi, history = library().ffi, self._history
        if taken.size:
            self.ttyrec.pending += ffi.buffer(taken.blocks, taken.size)
            self._stream_end = ffi.buffer(taken.stream_end)[:]
        if taken.history and self._reproducer:
            key_count, seeding_count = len(history.keys), len(history.seedings)
            history.add(taken.history)
            if not seeding_count:
                first = to_json(self._settings, History(history.seedings[0][1]))
                before_keys, self._after_keys = encode_around_keys(first)
                self._reproducer.pending += before_keys
            if reseeds := history.seedings[max(seeding_count, 1) :]:
                self._after_keys = encode_reseeds(reseeds, self._after_keys)
            self._reproducer.pending += history.keys[key_count:].hex().encode()

    @property
    def has_begun(self) -> bool:
        return bool(self._stream_end)

    @property
    def is_slow_to_write(self) -> bool:
        """Each write repeats every reseed. With many, only the timer should cause one."""
        return len(self._after_keys) > 1 << 16

    def write(self) -> None:
        """The reproducer goes first, so that it holds every key of the ttyrec."""
        if self.ttyrec.pending:
            if self._reproducer:
                self._reproducer.write(self._after_keys)
            self.ttyrec.write(self._stream_end)

    def finish(self, state: int, task: TaskInfo | None) -> None:
        if self._reproducer and self._history.seedings:
            record = to_json(self._settings, self._history.build(), state, task)
            self._reproducer.write(encode_around_keys(record)[1])
        if self.ttyrec.pending:
            self.ttyrec.write(self._stream_end)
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
        #: A write that failed, for `Recorder.check` to raise.
        self.error: RecordingError | None = None
        game.recorder = self

    @property
    def is_over(self) -> bool:
        return bool(self._c.nlectl_state(self._block))

    @property
    def allows_jump(self) -> bool:
        return bool(self._files and not self._files.ttyrec and not self.is_over)

    def begin(self) -> None:
        self.finish()
        files = self._names(self._episode_count)
        with self._lock:
            self._game.raise_for(self._c.nlectl_prepare_recording(self._native, bool(files.ttyrec)))
            if files.ttyrec:
                self._recording = _Recording(files.ttyrec, files, self._game.settings)
            self._files, self._episode_count = files, self._episode_count + 1

    def write(self, least_age: float | None = None) -> None:
        """Write the full blocks, and the records that have waited for `least_age` seconds.

        With no age, the library has asked for it: at the start, to make the files, or for a block.
        """
        with self._lock:
            recording = self._recording
            if recording and not (least_age is None and recording.is_slow_to_write):
                if least_age is None:
                    least_age = _NEVER if recording.has_begun else 0
                with self._noting_errors(recording.ttyrec.path):
                    self._take(recording, least_age)
                    recording.write()

    def _take(self, recording: _Recording, least_age: float) -> None:
        taken = self._ffi.new("nlectl_recording *")
        self._c.nlectl_take_recording(self._native, int(least_age * 1e6), taken)
        with self._ffi.gc(taken.history, self._c.nlectl_release_history):
            if taken.is_lost:
                raise OSError(errno.ENOMEM, os.strerror(errno.ENOMEM))
            recording.add(taken)

    def finish(self) -> None:
        with self._lock:
            if not (files := self._files):
                return
            # Both are read first, as making the game quit changes them.
            state, task = self._c.nlectl_checksum(self._block), self._task_info()
            quits = bool(files.xlogfile and files.logs_unfinished)
            if self._c.nlectl_stop_recording(self._native, quits):
                raise busy()
            if recording := self._recording:
                with self._noting_errors(recording.ttyrec.path):
                    self._take(recording, 0)
                    recording.finish(state, task)
            self._files = self._recording = None
            line = self._ffi.string(self._c.nlectl_log_line(self._native)).partition(b"\n")[0]
            if line and files.xlogfile:
                if files.ttyrec and files.ttyrec.exists():
                    line += b"\tttyrecname=" + os.fsencode(files.ttyrec.name)
                with self._noting_errors(files.xlogfile):  # nle's importer takes ASCII alone
                    append_whole(files.xlogfile, re.sub(rb"[\x80-\xff]", b"?", line) + b"\n")

    def close(self) -> None:
        with suppress(StateError):
            self.finish()
        with self._lock:
            if self._c.nlectl_detach_recorder(self._native):  # another thread still runs the game
                self.write(0)
                self._ffi.gc(self._native, None)
        self._game.recorder = self._files = self._recording = None

    def leave_to_parent(self) -> None:
        """In the child of a fork: the running episode's files are the parent's."""
        self._lock = threading.RLock()
        if self._recording:
            self._recording.abandon(in_child=True)
        self._files = self._recording = None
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
