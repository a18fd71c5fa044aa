"""nlectl dataset"""

import dataclasses
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nlectl.cli.common import JsonFlag, LibraryFlag, print_json
from nlectl.screen.table import aligned

if TYPE_CHECKING:
    from nlectl.dataset.summary import Spread, Summary

_MOST_LISTED = 13  # the roles
_NAME_WIDTH = 70


def command(
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="It holds ttyrecs, reproducers or key logs."),
    ],
    where: Annotated[
        str | None,
        typer.Option(
            metavar="SQL", help="Only these games, as in \"role = 'Val' AND turns > 99\"."
        ),
    ] = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Count the steps of every ttyrec, however many.")
    ] = False,
    _library: LibraryFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Sum up a folder of games: their steps, roles, scores, depths and commonest deaths.

    Example: nlectl dataset nld-aa --where "points > 1000"
    """
    from nlectl.dataset import Dataset, SkippedWarning
    from nlectl.dataset.summary import summarize
    from nlectl.progress import progress_bar

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SkippedWarning)  # the summary lists them
        data = Dataset(folder, where)
        with progress_bar() as progress:
            summary = summarize(data, exact, progress)
    if as_json:
        print_json(dataclasses.asdict(summary))
    else:
        print("\n".join(_lines(summary)))


def _lines(summary: "Summary") -> Iterator[str]:
    steps = f"{summary.steps:,}"
    if summary.steps_are_estimated:
        steps = (
            f"about {float(f'{summary.steps:.2g}'):,.0f}, from a sample. --exact counts them all"
        )
    if summary.agent_steps:
        steps += f", of which {summary.agent_steps:,} were an agent's"
    sources = f"{summary.with_ttyrec:,} with a ttyrec, {summary.with_keys:,} with their keys"
    yield f"Games   {summary.games:,} ({sources})"
    yield f"Steps   {steps}"
    yield f"Scores  {_spread(summary.scores)}"
    yield f"Depths  {_spread(summary.depths)}"
    tallies = {"Tasks": summary.tasks, "Roles": summary.roles, "Commonest deaths": summary.deaths}
    for title, tally in tallies.items():
        if tally:
            listed = list(tally.items())[:_MOST_LISTED]
            rows = [(_one_line(name), f"{n:,}", f"{n / summary.games:.1%}") for name, n in listed]
            yield from ("", title, *(f"  {line}" for line in aligned(rows)), *_more(len(tally)))
    if skipped := list(summary.skipped.items()):
        yield from ("", f"Skipped: {len(skipped):,}")
        yield from (f"  {name!r} {problem}" for name, problem in skipped[:_MOST_LISTED])
        yield from _more(len(skipped))


def _spread(spread: "Spread | None") -> str:
    if not spread:
        return "not known"
    middle = f"median {spread.median:,.1f}".removesuffix(".0")
    return f"{middle}, mean {spread.mean:,.1f}, from {spread.least:,} to {spread.most:,}"


def _one_line(name: str) -> str:
    return repr(name[:_NAME_WIDTH])[1:-1]


def _more(count: int) -> list[str]:
    return [f"  and {count - _MOST_LISTED:,} more, which --json lists"] * (count > _MOST_LISTED)
