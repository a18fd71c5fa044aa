"""Ends a step that was sent to a vector environment, if nobody is going to receive it."""

import multiprocessing
import weakref
from contextlib import suppress
from multiprocessing import util

from nlectl.core.env_core import EnvCore
from nlectl.errors import GameCrashed, HookError, LevelError


def end_step(core: EnvCore) -> None:
    """It is played to its end, so that recordings hold it."""
    with core.receive() as rest, suppress(GameCrashed, HookError, LevelError):
        if rest:
            rest()


class Guard:
    """Keeps the core, whose memory the library's threads are using, until `env` or Python ends.

    Finalizers run from the newest to the oldest, so these come before those that close recordings.
    """

    def __init__(self, env: object, core: EnvCore, members: object) -> None:
        """It keeps the `members` too, which hooks need."""
        self._at_end = weakref.finalize(env, lambda _kept: end_step(core), members)
        # A child of multiprocessing leaves without running what `atexit` holds.
        is_child = multiprocessing.parent_process()
        self._in_child = is_child and util.Finalize(None, self._at_end, exitpriority=1)

    def cancel(self) -> None:
        self._at_end.detach()
        if self._in_child:
            self._in_child.cancel()
