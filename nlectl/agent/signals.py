"""Turns the signals that would end the process into a request to stop training."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = "SIGINT SIGTERM SIGHUP SIGQUIT SIGUSR1 SIGUSR2 SIGALRM SIGXCPU".split()


class StopRequest:
    """A signal only sets a flag, so that no update is interrupted. A later one interrupts."""

    def __init__(self) -> None:
        self._first: float | None = None
        self._may_interrupt = True
        self._previous: dict[signal.Signals, Any] = {}

    def __enter__(self) -> "StopRequest":
        for number in (signal.Signals[name] for name in _SIGNALS):
            is_fatal = signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler)
            if is_fatal or number == signal.SIGINT:  # under nohup, SIGHUP stays ignored
                self._previous[number] = signal.signal(number, self._handle)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def is_made(self) -> bool:
        return self._first is not None

    @contextmanager
    def uninterrupted(self) -> Iterator[None]:
        self._may_interrupt = False
        try:
            yield
        finally:
            self._may_interrupt = True

    def _handle(self, number: int, frame: object) -> None:
        if self._first is None:
            self._first = time.monotonic()
        # Programs such as `timeout` send one signal twice.
        elif self._may_interrupt and time.monotonic() - self._first > 1:
            raise KeyboardInterrupt
