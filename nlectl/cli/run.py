"""nlectl run"""

from typing import Annotated

import typer

from nlectl.cli.common import LibraryFlag

#: Every argument after the program's name is passed to the program, even --help.
CONTEXT = {"allow_interspersed_args": False}


def command(
    program: Annotated[
        str, typer.Argument(help="A Python file, a module with -m, or a command such as mh-play.")
    ],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="Passed to the program unchanged.")
    ] = None,
    is_module: Annotated[
        bool, typer.Option("-m", help="The program is a module, as in python -m.")
    ] = False,
    nle: Annotated[
        str | None,
        typer.Option(
            metavar="VERSION",
            help="Insist on an interface: 0.9 for gym's, or 1.3 for Gymnasium's. A version before"
            " 0.9 gives 0.9's, with that version's shorter blstats.",
            show_default="by the program's imports",
        ),
    ] = None,
    seed_challenge: Annotated[
        bool,
        typer.Option("--seed-challenge", help="Let NetHackChallenge take seeds, as some forks do."),
    ] = False,
    _library: LibraryFlag = None,
) -> None:
    """Run a program written for nle or minihack on nlectl, unchanged.

    In the program and its child processes, importing nle loads nlectl's compatibility layer.

    Example: nlectl run train.py --env NetHackScore-v0
    """
    from nlectl.compat import launch

    launch.run(launch.command_line(program, arguments or [], is_module), nle, seed_challenge)
