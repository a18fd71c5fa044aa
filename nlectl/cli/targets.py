"""The flags that `stress` and `repro` share: what plays the games, and how they are judged."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nlectl.cli.common import ProfileName
from nlectl.cli.process import CLOSED
from nlectl.errors import SettingsError

if TYPE_CHECKING:
    from nlectl.stress.process import Target


AgainstFlag = Annotated[
    Literal["nle"] | None,
    typer.Option(case_sensitive=False, help="Play on an installed nle instead."),
]
CompareFlag = Annotated[
    str | None,
    typer.Option(
        metavar="nle|DIR",
        help="Play each game on nle too, or on that artifact, and compare every observation.",
    ),
]
PythonFlag = Annotated[
    str | None,
    typer.Option(
        metavar="PATH", help="A Python (3.7 or later) with nle. nlectl need not be installed in it."
    ),
]
ProfileFlag = Annotated[
    ProfileName | None,
    typer.Option(
        case_sensitive=False,
        help="The build profile to play on. ubsan also finds undefined behaviour.",
    ),
]
KnownFlag = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH",
        help='A finding, or a folder of them, that does not fail the run. "nethack" is the list '
        "of NetHack's own bugs. Repeatable.",
    ),
]
JunitFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write the results as JUnit XML too.")
]


def choose_target(
    against: str | None,
    python: str | None,
    profile: str | None,
    library: Path | None,
    compare: str | None = None,
) -> "Target":
    from nlectl.compat.real_nle import disable_stand_in
    from nlectl.progress import progress_bar
    from nlectl.stress.process import Target

    if python and not (against or str(compare).lower() == "nle"):
        raise SettingsError(
            "--python says where nle is installed", "Add --against nle or --compare nle."
        )
    if against and compare is not None:
        raise SettingsError("--compare checks nlectl's games, so it cannot go with --against")
    if against and (profile or library):
        flag = "--profile" if profile else "--library"
        raise SettingsError(f"{flag} names a build of nlectl's, so it cannot go with --against")
    disable_stand_in()
    target = Target(
        against or "nlectl", against and python, profile, str(library) if library else None
    )
    with progress_bar() as progress:
        target.artifact(progress)  # build it now, with a progress bar
    return target


@contextmanager
def followed_by_report(path: Path | None, write: Callable[[Path], None]) -> Iterator[None]:
    """Writes the report after the block's output, even if that fails, as it does after `| head`."""
    try:
        yield
    except OSError as error:
        if path:
            write(path)
        if not (path and error.errno in CLOSED):
            raise
    else:
        if path:
            write(path)
