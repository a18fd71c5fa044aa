"""nlectl bench"""

import dataclasses
import sys
from pathlib import Path
from typing import Annotated

import typer

from nlectl.cli.common import JsonFlag, print_json


def command(
    only: Annotated[
        list[str] | None, typer.Option(help="A measurement's name, as the table gives it.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Rounds for each engine.")] = 7,
    envs: Annotated[
        int, typer.Option(min=1, max=4096, help="How many games run side by side.")
    ] = 256,
    scale: Annotated[
        float, typer.Option(min=0.001, max=1000, help="Multiplies each round's length.")
    ] = 1.0,
    plot: Annotated[Path | None, typer.Option(help="Save the ratios as a picture.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure speed and memory, beside nle where it is installed.

    Example: nlectl bench --only vector --only memory --plot ratios.png
    """
    from rich.console import Console
    from rich.table import Column, Table

    from nlectl.bench import runner
    from nlectl.bench.plot import check_can_plot, save_plot
    from nlectl.bench.speed import Size
    from nlectl.engine.loader import library
    from nlectl.progress import progress_bar

    if plot:
        check_can_plot(plot)
    library()  # built first, if need be, under its own progress bar
    with progress_bar() as progress:
        results = runner.run(only or (), Size(envs, scale), rounds, progress)

    if as_json:
        measurements = [dataclasses.asdict(result) for result in results]
        print_json({"rounds": rounds, "envs": envs, "scale": scale, "measurements": measurements})
    else:
        numbers = (Column(name, justify="right") for name in ("nlectl", "nle", "ratio", "spread"))
        table = Table("name", "measurement", "unit", *numbers, box=None, pad_edge=False)
        for r in results:
            table.add_row(
                *(r.name, r.title, r.unit, f"{r.nlectl:,.0f}"),
                "" if r.nle is None else f"{r.nle:,.0f}",
                f"{r.ratio:.{1 if r.nle else 2}f}x" if r.ratio else "",
                f"{r.lowest:.{1 if r.nle else 2}f}-{r.highest:.{1 if r.nle else 2}f}"
                if r.lowest
                else "",
            )
        Console(width=None if sys.stdout.isatty() else 120).print(table)
    if not any(result.ratio for result in results):
        print("For ratios, install nle: pip install nle==1.3.0", file=sys.stderr)
    if plot:
        save_plot(results, plot)
