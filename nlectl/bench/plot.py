"""The ratios as a picture."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from nlectl.bench.runner import Result
from nlectl.errors import NlectlError, SettingsError
from nlectl.files import write_atomically


def check_can_plot(path: Path) -> None:
    """So that minutes of measuring do not end in one of these errors."""
    if path.suffix.lower() not in (".png", ".svg", ".pdf") or not path.parent.is_dir():
        raise SettingsError(
            f"the plot must be a .png, .svg or .pdf in a folder that exists: {path}"
        )
    for package in ("matplotlib", "nle"):
        if not find_spec(package):
            raise NlectlError(f"the plot needs {package}", f"Run `pip install {package}`.")


def _is_shown(result: Result) -> bool:
    """A group's summary has no rates of its own."""
    return bool(result.nle) or result.nlectl is None


def save_plot(results: Sequence[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    shown = [(result, result.ratio) for result in results if result.ratio and _is_shown(result)]
    figure = Figure(figsize=(8, 1.2 + 0.36 * len(shown)), layout="constrained")
    axes = figure.subplots()
    for row, (result, ratio) in enumerate(shown):
        lowest, highest = result.lowest or ratio, result.highest or ratio
        axes.barh(row, ratio - 1, left=1, height=0.6, color="#3b7dd8")
        axes.hlines(row, lowest, highest, color="black")
        axes.text(max(highest, 1) * 1.06, row, f"{ratio:.1f}x", va="center")
    axes.set_yticks(range(len(shown)), [result.title for result, _ in shown])
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.margins(x=0.12)
    axes.set_xlabel("Times faster or smaller than nle (the line spans all rounds)")
    axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=110)
    write_atomically(path, picture.getvalue())
