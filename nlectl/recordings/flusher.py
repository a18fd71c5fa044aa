"""A thread that writes what slow or idle games have played, in case the process is killed."""

import multiprocessing
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import ExitStack
from multiprocessing import util
from typing import Protocol

#: The longest that a record stays in memory alone is about twice this, in seconds.
FLUSH_INTERVAL = 0.4


class Writer(Protocol):
    @property
    def is_open(self) -> bool: ...
    @property
    def close(self) -> Callable[[], object]: ...

    def flush(self, least_age: float) -> None:
        """Write at least what has waited for so many seconds."""

    def leave_to_parent(self) -> None:
        """In the child of a fork: what has been played so far is the parent's to write."""


class _Flusher:
    def __init__(self) -> None:
        self._writers: weakref.WeakKeyDictionary[Writer, None] = weakref.WeakKeyDictionary()
        self._lock = threading.RLock()
        self._is_running = False
        os.register_at_fork(
            before=self._lock.acquire,
            after_in_parent=self._lock.release,
            after_in_child=self._start_in_child,
        )
        # A child of multiprocessing leaves without running what `atexit` holds.
        util.register_after_fork(self, _Flusher._close_at_exit)
        if multiprocessing.parent_process():
            self._close_at_exit()

    def _close_at_exit(self) -> None:
        util.Finalize(None, self._close_all, exitpriority=0)

    def _close_all(self) -> None:
        """The newest goes first, as at any exit."""
        with ExitStack() as closing:
            for writer in self._open_writers():
                closing.callback(writer.close)

    def watch(self, writer: Writer) -> None:
        with self._lock:
            self._writers[writer] = None
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="nlectl-recorder", daemon=True).start()

    def flush(self, least_age: float) -> bool:
        """Returns whether any writer is open."""
        with self._lock:
            writers = self._open_writers()
            for writer in writers:
                writer.flush(least_age)
            return bool(writers)

    def _open_writers(self) -> list[Writer]:
        return [writer for writer in self._writers if writer.is_open]

    def _run(self) -> None:
        while True:
            time.sleep(FLUSH_INTERVAL)
            with self._lock:
                if not self.flush(FLUSH_INTERVAL):
                    self._is_running = False
                    return

    def _start_in_child(self) -> None:
        self._lock.release()
        self._is_running = False
        for writer in self._open_writers():
            writer.leave_to_parent()
            self.watch(writer)


_flusher = _Flusher()
watch = _flusher.watch


def flush_all() -> None:
    """Write out every recording of this process, up to now."""
    _flusher.flush(0)
