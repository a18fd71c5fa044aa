"""The flags with which `stress` and `repro` choose what plays the games."""

from enum import Enum
from typing import TYPE_CHECKING, Annotated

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


def choose_target(against: Rival | None, python: str | None) -> "Target":
    from nlectl.stress.process import Target

    if python and not against:
        raise SettingsError("--python says where nle is installed", "Add --against nle.")
    return Target(against.value, python) if against else Target()
