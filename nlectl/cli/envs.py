"""nlectl envs"""

from typing import Annotated, Any

import typer

from nlectl.cli.common import JsonFlag, print_json
from nlectl.minihack_tasks import NAMED
from nlectl.screen.table import aligned
from nlectl.tasks import BUILT_IN, TaskSpec, matching_tasks


def command(
    pattern: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATTERN]",
            help='A part of an id, such as keyroom or "room*dark", or a family.',
        ),
    ] = None,
    download: Annotated[
        bool, typer.Option("--download", help="Fetch their levels now, to play them offline later.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """List the environments' ids, with each one's actions, step limit and goal.

    Example: nlectl envs keyroom
    """
    ids = matching_tasks(pattern or "")
    if download:
        from nlectl.catalogue.recipes import fetch_levels

        fetch_levels(NAMED[task] for task in ids if task in NAMED)
    entries = [_entry(BUILT_IN[task]) for task in ids]
    if as_json:
        print_json(entries)
        return
    rows = [(e["id"], str(e["actions"]), f"{e['max_episode_steps']:,}") for e in entries]
    goals = ["Goal", *(entry["goal"] for entry in entries)]
    for line, goal in zip(aligned([("Id", "Actions", "Steps"), *rows]), goals, strict=True):
        print(f"{line}  {goal}")


def _entry(spec: TaskSpec) -> dict[str, Any]:
    actions = spec.default("actions")
    return {
        "id": spec.namespace + spec.id,
        "family": spec.family,
        "actions": len(actions),
        "action_keys": [int(key) for key in actions],
        "max_episode_steps": spec.max_episode_steps,
        "goal": spec.summary,
    }
