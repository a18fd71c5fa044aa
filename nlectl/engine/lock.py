"""Keeps a second thread out. The library runs without the GIL, so it could free what is in use."""

import _thread
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from nlectl.errors import StateError


def busy() -> StateError:
    return StateError("another thread is running this game", "Give each thread its own, or a lock.")


def awaits_recv(*_: object) -> NoReturn:
    raise StateError("the games are playing the step that was sent", "Call recv() first.")


class Lock(_thread.RLock):  # type: ignore[misc]
    """`with` raises rather than waits. Its holder may enter again, as a task's hook does."""

    def __enter__(self) -> None:  # type: ignore[override]
        if not self.acquire(False):
            raise busy()

    def lend(self) -> None:
        """The library's threads have the games, so nobody may enter."""
        vars(self)["acquire"] = awaits_recv

    @contextmanager
    def even_if_lent(self) -> Iterator[None]:
        if not super().acquire(False):
            raise busy()
        try:
            yield
        finally:
            self.release()

    def take_back(self) -> None:
        vars(self).pop("acquire", None)
