"""Every error that nlectl raises on purpose, with the exit code that a command gives for it."""

from __future__ import annotations  # nlectl.portable imports this on Python 3.7

import inspect
import itertools
import warnings
from traceback import walk_stack
from typing import Any

EXIT_FAILED = 1
EXIT_USAGE = 2
EXIT_FINDING = 3
EXIT_INTERRUPTED = 130


class NlectlError(Exception):
    """The base of nlectl's errors. `hint` says what to try."""

    exit_code = EXIT_FAILED

    def __init__(self, message: str | NlectlError, hint: str = "") -> None:
        """Gymnasium's async env raises a worker's error again, as `type(error)(error)`."""
        self.message, self.hint = str(message), hint
        if isinstance(message, NlectlError):
            vars(self).update(vars(message))
        super().__init__(self.message)

    def add_hint(self, hint: str) -> None:
        self.hint = f"{self.hint}\n{hint}" if self.hint else hint

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}" if self.hint else self.message


class BuildError(NlectlError):
    """The library could not be built or loaded."""


class VersionError(NlectlError, ImportError):
    """A package that is installed is too old for this part of nlectl."""


class SettingsError(NlectlError, ValueError):
    """A character, option, seed or other setting is not valid."""

    exit_code = EXIT_USAGE


class OptionsWarning(UserWarning):
    """What NetHack passes over in a player's options, with a line of text for each."""


def warn(warning: Warning) -> None:
    """From the user's own line, however deep in nlectl or Gymnasium the caller is."""
    modules = (
        frame.f_globals.get("__name__", "") for frame, _ in walk_stack(inspect.currentframe())
    )
    inner = itertools.takewhile(lambda name: name.startswith(("nlectl.", "gymnasium.")), modules)
    level = len(list(inner)) + 1
    warnings.warn(warning, stacklevel=level)


class ArgumentError(SettingsError, TypeError):
    """An argument that is unknown, or given twice."""


class LevelError(NlectlError, ValueError):
    """A level is misnamed, cannot be reached, or has a mistake in its description."""

    exit_code = EXIT_USAGE
    #: For a mistake in a description: where it is, if that is known, and what it is.
    file: str | None = None
    line: int | None = None
    cause: str | None = None
    #: For a level that a function made: the environments whose levels were bad.
    envs: tuple[int, ...] = ()


class ActionError(NlectlError, ValueError):
    """A key or an action is not valid."""

    exit_code = EXIT_USAGE


class StateError(NlectlError, RuntimeError):
    """The game cannot do that now: it is over, not begun, closed or running on another thread."""


class HookError(NlectlError):
    """A task's method, an event or a reward function raised, or returned what it should not."""


class FormatError(NlectlError, ValueError):
    """A stored reproducer or game is damaged, foreign or from a newer nlectl."""


class RecordingError(NlectlError):
    """A recording cannot be read or written."""


class GameCrashed(NlectlError):
    """NetHack panicked, faulted, overflowed its stack or hung. The next reset works."""

    exit_code = EXIT_FINDING

    def __init__(
        self,
        kind: str | GameCrashed,
        detail: str = "",
        reproducer: dict[str, Any] | None = None,
        addresses: tuple[int, ...] = (),
    ) -> None:
        if isinstance(kind, GameCrashed):
            super().__init__(kind)
            return
        super().__init__(f"the game crashed ({kind}): {detail}")
        self.kind = kind
        self.detail = detail
        #: The crash's reproducer, ready for `json.dumps` or `nlectl.save_reproducer`.
        self.reproducer = reproducer or {}
        #: The calls in progress, innermost first, as offsets into the library.
        self.addresses = addresses

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind, self.detail), vars(self)
