"""The handling of signals, output streams and errors that all commands share."""

import errno
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Literal, NoReturn, TextIO

import typer

from nlectl.errors import EXIT_FAILED, EXIT_INTERRUPTED, NlectlError
from nlectl.streams import escaping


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
    with redirect_stdout(escaping(sys.stdout)), redirect_stderr(escaping(sys.stderr)), _exiting():
        yield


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
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes again
            if error.errno not in (errno.EPIPE, errno.EIO):
                _fail(f"cannot write the output: {error.strerror}")
