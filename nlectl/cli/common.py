"""What every command does alike."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
DesFlag = Annotated[Path | None, typer.Option(help="Begin on the level in this des file.")]


def level_settings(des: Path | None) -> dict[str, Any]:
    """What --des adds to a game's settings."""
    if des is None:
        return {}
    from nlectl import levels

    return levels.level_settings(des)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1))
