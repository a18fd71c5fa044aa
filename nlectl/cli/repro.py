"""nlectl repro"""

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nlectl.cli.common import JsonFlag, print_json
from nlectl.cli.targets import AgainstFlag, ProfileFlag, PythonFlag, choose_target
from nlectl.errors import EXIT_FINDING, SettingsError

if TYPE_CHECKING:
    from nlectl.stress.replay import Outcome

_WRITTEN = {"minimized": "the minimal reproducer", "script": "a script for nle"}


def command(
    file: Annotated[Path, typer.Argument(help="A reproducer, as stress writes them.")],
    minimize: Annotated[
        bool, typer.Option("--minimize", help="Shrink its keys, into FILE.min.json.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder for what this writes.", show_default="FILE's"),
    ] = None,
    against: AgainstFlag = None,
    python: PythonFlag = None,
    profile: ProfileFlag = None,
    debugger: Annotated[
        bool, typer.Option("--debugger", help="Open gdb or lldb at the crash.")
    ] = False,
    play: Annotated[
        bool, typer.Option("--play", help="Play on from its end, or from the key before its crash.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Replay a reproducer, and show what happens. Exits with 3 if the game crashes.

    Example: nlectl repro nlectl-findings/panic-in-mklev.json --minimize
    """
    from nlectl.engine.game import Game
    from nlectl.engine.reproducer import encode, load_reproducer
    from nlectl.files import make_folder
    from nlectl.outputs import Outputs
    from nlectl.progress import progress_bar
    from nlectl.stress.debugger import debug
    from nlectl.stress.minimize import shrink
    from nlectl.stress.nle_script import nle_script
    from nlectl.stress.process import Worker
    from nlectl.stress.replay import annotated, replay

    if debugger and as_json:
        raise SettingsError("--debugger takes over the terminal, so it cannot go with --json")
    if play:
        if minimize or against or python or profile or debugger or as_json:
            raise SettingsError("--play takes over the terminal, so it goes with no other flag")
        from nlectl.play.session import play_from_reproducer

        play_from_reproducer(load_reproducer(file))
        return
    target, reproducer = choose_target(against, python, profile), load_reproducer(file)
    written: dict[str, Path] = {}
    outputs, folder = Outputs(file), output or file.parent
    with closing(Worker(target)) as worker:
        outcome = replay(worker, reproducer)
        if "checksum" in reproducer and not (outcome.crash or against or python or profile):
            Game.from_reproducer(reproducer)  # which raises if the replay has gone astray
        if minimize and outcome.crash:
            with progress_bar() as progress:
                reproducer, outcome = shrink(worker, reproducer, outcome, progress)
            assert outcome.crash
            written["minimized"] = outputs.write_unnamed(
                make_folder(folder),
                file.stem.removesuffix(".min"),
                ".min.json",
                encode(annotated(reproducer, outcome.crash)),
            )
        elif minimize:
            print("The game does not crash, so there is nothing to minimize.", file=sys.stderr)
    if against:
        script = nle_script(reproducer, outcome).encode()
        written["script"] = outputs.write_unnamed(make_folder(folder), file.stem, ".nle.py", script)

    if as_json:
        paths = {name: str(path) for name, path in written.items()}
        print_json({**outcome.to_json(), "nle_version": worker.version, **paths})
    else:
        _show(outcome, reproducer.get("signature"), written)
    if debugger and outcome.crash:
        debug(target, reproducer, outcome.crash)
    if outcome.crash:
        raise typer.Exit(EXIT_FINDING)


def _show(outcome: "Outcome", expected: object, written: dict[str, Path]) -> None:
    from nlectl.screen.ansi import print_screen
    from nlectl.stress.summary import outcome_text

    if outcome.screen:
        print_screen(outcome.screen["tty_chars"], outcome.screen["tty_colors"])
        print()
    print(outcome_text(outcome, expected))
    for name, path in written.items():
        print(f"Wrote {_WRITTEN[name]}: {path}")
    sys.stdout.flush()
