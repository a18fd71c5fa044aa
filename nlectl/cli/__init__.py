"""The `nlectl` command. Each module parses one command's flags, calls the library and prints."""

import errno
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from nlectl.cli import (
    bench,
    build,
    env_report,
    play,
    replay,
    repro,
    run,
    stress,
    train,
    wizlevelport,
)
from nlectl.cli import eval as eval_
from nlectl.errors import EXIT_INTERRUPTED, NlectlError

app = typer.Typer(
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("build")(build.command)
app.command("bench")(bench.command)
app.command("play")(play.command)
app.command("replay")(replay.command)
app.command("stress")(stress.command)
app.command("reset-stress", short_help="The same as stress.")(stress.command)
app.command("repro")(repro.command)
app.command("wizlevelport")(wizlevelport.command)
app.command("env-report")(env_report.command)
app.command("run", context_settings=run.CONTEXT)(run.command)
app.command("train", context_settings=eval_.CONTEXT)(train.command)
app.command("eval", context_settings=eval_.CONTEXT)(eval_.command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nlectl {version('nlectl')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Build, play and stress-test NetHack: exactly nle's games, reproducibly and fast."""


def _finish_output() -> None:
    """A reader that has gone, as after `| head` or a closed terminal, is no failure."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes again
            if error.errno not in (errno.EPIPE, errno.EIO):
                sys.exit(f"error: cannot write the output: {error.strerror}")


def main() -> None:
    try:
        app(prog_name="nlectl")
    except NlectlError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    finally:
        _finish_output()
