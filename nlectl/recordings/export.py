"""Writes a recording as an asciicast, a GIF or a PNG. Each is drawn from the emulated screen."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from nlectl.errors import RecordingError, SettingsError
from nlectl.files import replacing
from nlectl.progress import Progress, silently
from nlectl.recordings.gif import write_gif
from nlectl.recordings.timeline import END, Pace, Timeline
from nlectl.screen.cells import Screen
from nlectl.screen.painter import Painter, fit
from nlectl.screen.picture import PALETTE, save_png, to_indexed, to_picture

GIF_FRAME_LIMIT = 100_000

# A GIF counts in hundredths of a second, and browsers slow down anything under two of them.
_SHORTEST_DELAY, _LONGEST_DELAY, _LAST_DELAY = 2, 0xFFFF, 200

#: Each screen, and the seconds from the start at which it appears.
Film = Iterator[tuple[float, Screen]]


def export(
    timeline: Timeline,
    path: Path,
    start: int = 0,
    end: int | None = None,
    pace: Pace | None = None,
    progress: Progress = silently,
) -> None:
    """The name's suffix picks the format. A PNG shows the last frame of the range."""
    suffix = check_format(path)
    timeline.seek(END if end is None else end)
    last, size = timeline.frame, timeline.size
    if suffix == ".png":
        timeline.go_to(max(start, last))
        save_png(to_picture(*timeline.screen()), path)
        return
    timeline.go_to(start)
    if suffix == ".gif" and last - start >= GIF_FRAME_LIMIT:
        raise RecordingError(
            f"{last - start + 1:,} frames are more than the limit of {GIF_FRAME_LIMIT:,} for a GIF",
            "Choose a part with --start and --end, or export an asciicast.",
        )
    with replacing(path) as file:
        _WRITERS[suffix](_film(timeline, last, size, pace or Pace(), progress), file)


def check_format(path: Path) -> str:
    if path.suffix.lower() not in (*_WRITERS, ".png"):
        raise SettingsError(f"cannot export to {path}", "End its name in .cast, .gif or .png.")
    return path.suffix.lower()


def _film(
    timeline: Timeline, last: int, size: tuple[int, int], pace: Pace, progress: Progress
) -> Film:
    clock, first = 0.0, timeline.frame
    while True:
        progress("Exporting", timeline.frame - first + 1, last - first + 1)
        yield clock, fit(timeline.screen(), "", *size)
        if timeline.frame >= last:
            return
        clock += pace.wait(timeline)
        timeline.seek(timeline.frame + 1)


def _write_asciicast(film: Film, file: IO[bytes]) -> None:
    """Version 2 of asciinema's format."""
    painter = Painter()
    for index, (clock, screen) in enumerate(film):
        if not index:
            height, width = screen.chars.shape
            file.write(f"{json.dumps({'version': 2, 'width': width, 'height': height})}\n".encode())
        if output := painter.paint(screen):
            file.write(f"{json.dumps([round(clock, 6), 'o', output])}\n".encode())


def _write_gif(film: Film, file: IO[bytes]) -> None:
    write_gif(((to_indexed(*screen), delay) for screen, delay in _with_delays(film)), PALETTE, file)


def _with_delays(film: Film) -> Iterator[tuple[Screen, int]]:
    """A screen that would be gone too soon gives its time to the next."""
    since, waiting = 0, next(film)[1]
    for clock, screen in film:
        delay = round(clock * 100) - since
        if delay >= _SHORTEST_DELAY and not _are_alike(screen, waiting):
            yield waiting, min(delay, _LONGEST_DELAY)
            since += delay
        waiting = screen
    yield waiting, _LAST_DELAY


def _are_alike(one: Screen, other: Screen) -> bool:
    same_cells = np.array_equal(one.chars, other.chars) and np.array_equal(one.colors, other.colors)
    return same_cells and one.cursor == other.cursor


_WRITERS: dict[str, Callable[[Film, IO[bytes]], None]] = {
    ".cast": _write_asciicast,
    ".gif": _write_gif,
}
