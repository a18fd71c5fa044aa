"""The `nlectl` command. Each module parses one command's flags, calls the library and prints."""

import sys
from typing import Annotated

import typer

import nlectl
from nlectl.cli import (
    bench,
    build,
    dataset,
    env_report,
    envs,
    play,
    replay,
    repro,
    run,
    stress,
    train,
    wizlevelport,
)
from nlectl.cli import eval as eval_
from nlectl.cli.process import handle_signals_and_errors

app = typer.Typer(
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # rich truncates long flags, and shows a value for boolean ones
    # The streams would spell out the escape codes of typer's own colours.
    context_settings={"help_option_names": ["-h", "--help"], "color": False},
)
app.command("build")(build.command)
app.command("stress")(stress.command)
app.command("reset-stress", short_help="The same as stress.")(stress.command)
app.command("repro")(repro.command)
app.command("wizlevelport")(wizlevelport.command)
app.command("env-report")(env_report.command)
app.command("envs")(envs.command)
app.command("play")(play.command)
app.command("replay")(replay.command)
app.command("dataset")(dataset.command)
app.command("run", context_settings=run.CONTEXT)(run.command)
app.command("train", context_settings=eval_.CONTEXT)(train.command)
app.command("eval", context_settings=eval_.CONTEXT)(eval_.command)
app.command("bench")(bench.command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nlectl {nlectl.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Build, play and stress-test NetHack: exactly nle's games, reproducibly and fast.

    Example: nlectl stress --levels 10-12

    Exit codes: 0 success, 1 failure, 2 usage error, 3 the game crashed, 130 interrupted.
    """


def main() -> None:
    with handle_signals_and_errors():
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="nlectl", standalone_mode=False))
