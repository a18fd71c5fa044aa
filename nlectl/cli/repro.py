"""nlectl repro"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nlectl.cli.common import JsonFlag, LibraryFlag, print_json
from nlectl.cli.targets import (
    AgainstFlag,
    CompareFlag,
    JunitFlag,
    KnownFlag,
    ProfileFlag,
    PythonFlag,
    choose_target,
    followed_by_report,
)
from nlectl.errors import NlectlError, SettingsError

if TYPE_CHECKING:
    from nlectl.stress.suite import Verdict


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Reproducers, as stress writes them, or folders."),
    ],
    minimize: Annotated[
        bool, typer.Option("--minimize", help="Shrink the game, into FILE.min.json.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for what this writes.", show_default="FILE's"),
    ] = None,
    against: AgainstFlag = None,
    compare: CompareFlag = None,
    python: PythonFlag = None,
    profile: ProfileFlag = None,
    library: LibraryFlag = None,
    known: KnownFlag = None,
    junit: JunitFlag = None,
    debugger: Annotated[
        bool, typer.Option("--debugger", help="Open gdb or lldb at the crash.")
    ] = False,
    play: Annotated[
        bool, typer.Option("--play", help="Play on from its end, or from the key before its crash.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Replay reproducers, and show what happens. Exits with 3 if a game crashes.

    Example: nlectl repro nlectl-findings/panic-in-mklev.json --minimize
    """
    from nlectl.outputs import Outputs
    from nlectl.stress import suite
    from nlectl.stress.comparison import choose_reference
    from nlectl.stress.debugger import debug
    from nlectl.stress.folders import declare_report
    from nlectl.stress.junit import write_verdicts
    from nlectl.stress.known import Known
    from nlectl.stress.verdict_text import suite_line, suite_totals

    is_suite = len(paths) > 1 or paths[0].is_dir()
    if is_suite and (play or debugger):
        raise SettingsError("--play and --debugger take over the terminal, so they take one file")
    if debugger and as_json:
        raise SettingsError("--debugger takes over the terminal, so it cannot go with --json")
    if play and any([minimize, against, compare, python, profile, known, junit, debugger, as_json]):
        raise SettingsError(
            "--play takes over the terminal, so it goes with no other flag than --library"
        )
    target = choose_target(against, python, profile, library, compare)
    if play:
        from nlectl.play.session import play_from_reproducer

        play_from_reproducer(suite.load_for(paths[0], target))
        return

    write_scripts = bool(against and (output or not is_suite))
    reference = None if compare is None else choose_reference(compare, python)
    request = suite.Request(target, Known(known or ()), minimize, write_scripts, output, reference)
    verdicts = suite.list_files(paths)
    if junit:
        inputs = *request.known.files, *(verdict.path for verdict in verdicts)
        declare_report(junit, Outputs(*inputs), "--junit")
    decided = suite.decide(verdicts, request)

    def write_report(path: Path) -> None:
        list(decided)  # those that were left when the output failed
        write_verdicts(path, verdicts)

    with followed_by_report(junit, write_report):
        for verdict in decided:
            if not is_suite:
                _show(verdict, minimize, as_json)
            elif not as_json:
                print(suite_line(verdict), flush=True)
        if is_suite and as_json:
            print_json({"results": [verdict.to_json() for verdict in verdicts]})
        elif is_suite:
            print(suite_totals(verdicts))
    first = verdicts[0]
    if first.error and not is_suite:
        raise first.error
    if first.not_checked and not is_suite:
        raise NlectlError(f"not checked: {first.not_checked}")
    if debugger and first.outcome.crash and not first.interrupted:
        debug(first.target, first.reproducer, first.outcome.crash)
    raise typer.Exit(suite.exit_code(verdicts))


def _show(verdict: "Verdict", minimize: bool, as_json: bool) -> None:
    from nlectl.screen.ansi import print_screen
    from nlectl.stress.verdict_text import verdict_text

    if not (verdict.outcome.crash or verdict.not_checked or verdict.status == "passed"):
        return
    if minimize and not (verdict.error or verdict.interrupted or "minimized" in verdict.written):
        print("The game does not crash, so there is nothing to minimize.", file=sys.stderr)
    if as_json:
        print_json(verdict.to_json())
        return
    if screen := verdict.outcome.screen:
        print_screen(screen["tty_chars"], screen["tty_colors"])
        print()
    print(verdict_text(verdict), flush=True)
