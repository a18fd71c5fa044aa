"""Keeps a second thread out. The library runs without the GIL, so it could free what is in use."""

import _thread

from nlectl.errors import StateError


def busy() -> StateError:
    return StateError("another thread is running this game", "Give each thread its own, or a lock.")


class Lock(_thread.RLock):  # type: ignore[misc]
    """`with` raises rather than waits. Its holder may enter again, as a task's hook does."""

    def __enter__(self) -> None:  # type: ignore[override]
        if not self.acquire(False):
            raise busy()
