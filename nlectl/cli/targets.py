"""The flags with which `stress` and `repro` choose what plays the games."""

from enum import Enum
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nlectl.errors import SettingsError

if TYPE_CHECKING:
    from nlectl.stress.process import Target


class Rival(str, Enum):
    NLE = "nle"


AgainstFlag = Annotated[
    Rival | None, typer.Option(case_sensitive=False, help="Play on an installed nle instead.")
]
PythonFlag = Annotated[
    str | None,
    typer.Option(help="The interpreter that has nle: Python 3.7 or later. It needs no nlectl."),
]
ProfileFlag = Annotated[
    Literal["release", "debug", "ubsan"] | None,
    typer.Option(help="The kind of library to play on. ubsan also finds undefined behaviour."),
]


def choose_target(against: Rival | None, python: str | None, profile: str | None) -> "Target":
    from nlectl.progress import progress_bar
    from nlectl.stress.process import Target

    if python and not against:
        raise SettingsError("--python says where nle is installed", "Add --against nle.")
    if profile and against:
        raise SettingsError("--profile names a build of nlectl's, so it cannot go with --against")
    target = Target(against.value if against else "nlectl", python, profile)
    with progress_bar() as progress:
        target.library_folder(progress)  # builds it now, where that can be seen
    return target
