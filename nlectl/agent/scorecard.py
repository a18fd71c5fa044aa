"""Formats an evaluation's results as text."""

import shlex
from collections.abc import Iterator
from typing import Any

from nlectl.agent.summary import CONFIDENCE
from nlectl.screen.ansi import printable
from nlectl.screen.table import aligned

_ENDINGS_SHOWN = 10
_INTERVAL = f"{CONFIDENCE:.0%} interval"
_COLUMNS = {
    "mean": "mean",
    "mean_interval": _INTERVAL,
    "median": "median",
    "median_interval": _INTERVAL,
    "max": "max",
}
#: Each row's title, its key in the document, and its numbers' format.
_ROWS = (
    ("score", "score", ",.1f"),
    ("return", "reward", ",.2f"),
    ("depth", "depth", ",.2f"),
    ("steps", "steps", ",.1f"),
)


def lines(document: dict[str, Any]) -> Iterator[str]:
    """`document` is what `nlectl eval --json` prints."""
    episodes = document["episodes"]
    yield (
        f"{document['env']}, trained for {document['trained_steps']:,} steps: "
        f"{document['policy']} actions on seeds {episodes[0]['seed']} to {episodes[-1]['seed']}\n"
    )
    yield from _table(document)
    yield "\nHow they ended"
    endings = list(document["endings"].items())
    if others := sum(count for _, count in endings[_ENDINGS_SHOWN:]):
        endings[_ENDINGS_SHOWN:] = [("in other ways, which --json lists", others)]
    for ending, count in endings:
        yield f"{count:7,}  {printable(ending)}"
    if recorded := [episode for episode in episodes if episode["recording"]]:
        best = max(recorded, key=lambda episode: episode["reward"])["recording"]
        yield f"\nRecorded {len(recorded):,}. For the best: nlectl replay {shlex.quote(best)}"


def _table(document: dict[str, Any]) -> Iterator[str]:
    rows = [["", *_COLUMNS.values()]]
    for title, name, style in _ROWS:
        rows.append([title, *(_format_value(document[name][key], style) for key in _COLUMNS)])
    if document["success"]["rate"]:
        rate, interval = (_format_value(value, ".1%") for value in document["success"].values())
        rows.append(["success", rate, interval, "", "", ""])
    yield from aligned(rows)


def _format_value(value: float | list[float] | None, style: str) -> str:
    numbers = value if isinstance(value, list) else [] if value is None else [value]
    return " to ".join(format(number, style) for number in numbers)
