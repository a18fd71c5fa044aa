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


def task_settings(task: str, seed: int, character: str | None, des: Path | None) -> dict[str, Any]:
    """Those of this task's episode with this seed, as far as they are the task's own."""
    import gymnasium

    from nlectl.tasks import check_takes_level, task_name

    check_takes_level(task := task_name(task), des is not None)
    flags: dict[str, Any] = {"character": character, "des_file": des}
    given = {name: value for name, value in flags.items() if value is not None}
    with gymnasium.make(f"nlectl/{task}", strict=True, **given) as env:
        env.reset(seed=seed)
        settings = env.get_wrapper_attr("game").settings
    chosen = {name: getattr(settings, name) for name in ("character", "options", "spawn_monsters")}
    return chosen | {"data_files": dict(settings.data_files)}


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1))
