"""The flags that several commands take."""

import json
import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def _use_library(folder: Path | None) -> Path | None:
    """Through the environment, so that every child process loads it too."""
    if folder is not None:
        os.environ["NLECTL_LIBRARY"] = str(folder.absolute())
    return folder


CharacterFlag = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help='The hero, such as val-dwa-law-fem or valkyrie; "@" is random.',
        show_default="a monk",
    ),
]
DesFlag = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Start on the custom level in this des file.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
LibraryFlag = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        callback=_use_library,
        help="Play on this artifact, as `nlectl build` prints it.",
    ),
]
ProfileName = Literal["release", "debug", "ubsan", "coverage"]


def game_settings(character: str | None, des: Path | None) -> dict[str, Any]:
    """What --character and --des add to a game's settings."""
    settings = {} if character is None else {"character": character}
    if des is None:
        return settings
    from nlectl import levels

    return settings | levels.level_settings(des)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1))
