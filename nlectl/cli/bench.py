"""nlectl bench"""

import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nlectl.cli.common import JsonFlag, LibraryFlag, print_json

if TYPE_CHECKING:
    from nlectl.bench.runner import Result


def command(
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A measurement, as the table names it. Repeatable."),
    ] = None,
    rounds: Annotated[
        int, typer.Option(metavar="N", min=1, max=1000, help="Rounds for each engine.")
    ] = 7,
    envs: Annotated[
        int, typer.Option(metavar="N", min=1, max=4096, help="How many games run side by side.")
    ] = 256,
    scale: Annotated[
        float,
        typer.Option(metavar="X", min=0.001, max=1000, help="Multiplies each round's length."),
    ] = 1.0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the ratios as a picture.")
    ] = None,
    _library: LibraryFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure speed and memory, beside nle where it is installed.

    Example: nlectl bench --only vector --only memory --plot ratios.png
    """
    from nlectl.bench import runner
    from nlectl.bench.plot import check_can_plot, save_plot
    from nlectl.bench.speed import Size
    from nlectl.compat.real_nle import disable_stand_in
    from nlectl.loader import library
    from nlectl.outputs import Outputs
    from nlectl.progress import progress_bar

    disable_stand_in()
    if plot:
        check_can_plot(Outputs().named(plot))
    library()  # built first, if need be, under its own progress bar
    with progress_bar() as progress:
        results = runner.run(only or (), Size(envs, scale), rounds, progress)

    if as_json:
        measurements = [dataclasses.asdict(result) for result in results]
        print_json({"rounds": rounds, "envs": envs, "scale": scale, "measurements": measurements})
    else:
        print(_table(results))
    if not any(result.ratio for result in results):
        print("For ratios, install nle: pip install nle==1.3.0", file=sys.stderr)
    if plot:
        save_plot(results, plot)


def _table(results: "list[Result]") -> str:
    from nlectl.screen.table import aligned

    rows = [["name", "measurement", "unit", "nlectl", "nle", "ratio", "spread"]]
    for result in results:
        style = ".2f" if result.nlectl and not result.nle else ".1f"  # a ratio to nlectl itself
        rows.append(
            [
                *(result.name, result.title, result.unit),
                *("" if rate is None else f"{rate:,.0f}" for rate in (result.nlectl, result.nle)),
                f"{result.ratio:{style}}x" if result.ratio else "",
                f"{result.lowest:{style}}-{result.highest:{style}}" if result.lowest else "",
            ]
        )
    notes = [f"{each.name} is left out: {each.left_out}" for each in results if each.left_out]
    return "\n".join([*aligned(rows, text_columns=3), *notes])
