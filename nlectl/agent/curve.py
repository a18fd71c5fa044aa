"""Plots the learning curve."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from PIL import Image

from nlectl.agent.log import Row
from nlectl.files import replacing

_WIDTH, _HEIGHT, _DPI = 800, 320, 100
_POINTS = 50
_EPISODES_PER_POINT = 10


def points(rows: Iterable[Row]) -> tuple[list[float], ...]:
    """Splits the log into equal bins. Gives each bin's last step, mean return and success rate."""
    table = np.fromiter(
        ((r.step, r.episodes, r.mean_episode_return, r.success_rate) for r in rows if r.episodes),
        (float, 4),
    )
    count = min(_POINTS, len(table), math.ceil(table[:, 1].sum() / _EPISODES_PER_POINT))
    bins = np.array_split(table, count) if count else []
    means = [(bin_[-1, 0], *np.average(bin_[:, 2:], 0, weights=bin_[:, 1])) for bin_ in bins]
    return tuple([float(mean[column]) for mean in means] for column in range(3))


def is_curve(path: Path) -> bool:
    """Whether `save_curve` drew this picture. An empty file is what a power cut left of one."""
    with suppress(OSError), Image.open(path) as picture:
        return picture.size == (_WIDTH, _HEIGHT) and "Matplotlib" in picture.info.get(
            "Software", ""
        )
    return path.is_file() and not path.stat().st_size


def save_curve(rows: Iterable[Row], title: str, path: Path) -> None:
    steps, returns, successes = points(rows)
    shown = {"Mean return": returns} | ({"Success rate": successes} if any(successes) else {})
    figure = Figure(figsize=(_WIDTH / _DPI, _HEIGHT / _DPI), layout="constrained")
    figure.suptitle(title if steps else f"{title}: no episode has ended yet")
    for column, (name, values) in enumerate(shown.items(), 1):
        axes = figure.add_subplot(1, len(shown), column, xlabel="Training steps", ylabel=name)
        axes.plot(steps, values, ".-", color="#3b7dd8")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
        if values is successes:
            axes.set_ylim(0, 1.02)
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=_DPI)
