"""The handling of signals, output streams and errors that all commands share."""

import errno
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, Literal, NoReturn, TextIO, cast

import typer

from nlectl.errors import EXIT_FAILED, EXIT_INTERRUPTED, NlectlError
from nlectl.streams import escaping

#: The errors of writing to a pipe or a terminal that has been closed.
CLOSED = (errno.EPIPE, errno.EIO)


@contextmanager
def handle_signals_and_errors() -> Iterator[None]:
    # A scheduler's time limit or a closed terminal then cleans up as Ctrl-C does.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale can encode the game's symbols
    # Python has None for a closed stream, and the next file to be opened would get its number.
    if sys.stdin is None:
        sys.stdin = _open_null("r")
    if sys.stderr is None:
        sys.stderr = _open_null("w")
    if sys.stdout is None:
        _fail("cannot write the output: standard output is closed")
    stderr = cast("TextIO", _Optional(sys.stderr))
    with redirect_stdout(escaping(sys.stdout)), redirect_stderr(escaping(stderr)), _exiting():
        yield


class _Optional:
    """A stream that is given up when it fails, since no work should stop for its progress."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
        except OSError:
            _discard_output(self._stream)
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError:
            _discard_output(self._stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _discard_output(stream: TextIO) -> None:
    with Path(os.devnull).open("wb") as null:
        os.dup2(null.fileno(), stream.fileno())


def _open_null(mode: Literal["r", "w"]) -> TextIO:
    file = Path(os.devnull).open(mode, errors="replace")  # noqa: SIM115 (open until the exit)
    os.set_inheritable(file.fileno(), True)
    return file


@contextmanager
def _exiting() -> Iterator[None]:
    """Turns an error into its message and exit code."""
    try:
        yield
    except NlectlError as error:
        _fail(str(error), error.exit_code)
    except typer.TyperException as error:
        command = context.command_path if (context := getattr(error, "ctx", None)) else "nlectl"
        _fail(f"{error.format_message()}\nSee `{command} --help`.", error.exit_code)
    except OSError as error:
        _fail(": ".join(map(str, filter(None, [error.filename, error.strerror or error]))))
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    finally:
        _flush_output()


def _fail(text: str, exit_code: int = EXIT_FAILED) -> NoReturn:
    with suppress(OSError):
        print(f"error: {text}", file=sys.stderr)
    sys.exit(exit_code)


def _flush_output() -> None:
    """A closed pipe or terminal, as after `| head`, is not an error."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError as error:
            _discard_output(stream)  # Python flushes again
            if error.errno not in CLOSED:
                _fail(f"cannot write the output: {error.strerror}")
