"""The flags that several commands take."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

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
ProfileName = Literal["release", "debug", "ubsan"]


def game_settings(character: str | None, des: Path | None) -> dict[str, Any]:
    """What --character and --des add to a game's settings."""
    settings = {} if character is None else {"character": character}
    if des is None:
        return settings
    from nlectl import levels

    return settings | levels.level_settings(des)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1))
