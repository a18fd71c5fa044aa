"""nlectl replay"""

import dataclasses
import math
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nlectl.cli.common import JsonFlag, print_json
from nlectl.errors import SettingsError

if TYPE_CHECKING:
    from nlectl.recordings.info import Info
    from nlectl.recordings.reader import Reader
    from nlectl.recordings.timeline import Pace, Timeline

_FIXED_WAIT = 0.2


def _positive(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value >= 1e-6):
        raise typer.BadParameter("it must be a number above 0")
    return value


def _nle_flag(letter: str, name: str, meaning: str) -> Any:
    spellings = dict.fromkeys((name.replace("_", "-"), name))
    return typer.Option(*spellings, letter, help=f"{meaning} As in nle-ttyplay.")


def command(
    file: Annotated[str, typer.Argument(help="A ttyrec: raw, bzip2, gzip or xz. - is stdin.")],
    speed: Annotated[
        float, typer.Option("--speed", "-s", help="The speed multiplier.", callback=_positive)
    ] = 1,
    max_idle: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", help="Limit pauses to this length.", callback=_positive),
    ] = None,
    start: Annotated[int, typer.Option(metavar="N", help="The first frame, from 0.")] = 0,
    end: Annotated[int | None, typer.Option(metavar="N", help="The last frame.")] = None,
    paused: Annotated[bool, typer.Option("--paused", help="Start paused.")] = False,
    follow: Annotated[
        bool, typer.Option("--follow", "--peek", "-p", help="Follow a file as it is written.")
    ] = False,
    size: Annotated[
        str | None, typer.Option(metavar="COLUMNSxROWS", help="The recorded terminal's size.")
    ] = None,
    frame: Annotated[
        int | None, typer.Option(metavar="N", help="Print or export one frame; -1 is the last.")
    ] = None,
    info: Annotated[bool, typer.Option("--info", help="Print a summary of the file.")] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Write a .cast, .gif or .png file.")
    ] = None,
    as_json: JsonFlag = False,
    plain: Annotated[bool, _nle_flag("-1", "--no_input", "Read it as version 1.")] = False,
    no_wait: Annotated[bool, _nle_flag("-n", "--no_wait", "Do not wait between frames.")] = False,
    fixed: Annotated[bool, _nle_flag("-f", "--fixed_frame_wait", "Use 0.2 s per frame.")] = False,
    _keys: Annotated[bool, _nle_flag("-i", "--print_inputs", "Show keys (always on).")] = False,
) -> None:
    """Play a recording, describe it, or export it.

    Keys: space pauses, + and - change the speed, 1 resets it, comma and
    period step, the arrows seek, h and l go from level to level, g goes to a
    frame, and q quits.

    Example: nlectl replay game.ttyrec3.bz2 --max-idle 1 --export game.gif
    """
    from nlectl.outputs import Outputs
    from nlectl.progress import progress_bar
    from nlectl.recordings import export as exports
    from nlectl.recordings.info import summarize
    from nlectl.recordings.reader import Reader
    from nlectl.recordings.timeline import Pace, Timeline

    if start < 0 or (end is not None and end < start):
        raise SettingsError("--start must be at least 0, and --end must not be before it")
    if info and (frame is not None or export):
        raise SettingsError("--info cannot be combined with --frame or --export")
    if as_json and not (info or export or frame is not None):
        raise SettingsError("--json needs --info, --frame or --export")
    if follow and (info or export or frame is not None or not sys.stdout.isatty()):
        raise SettingsError("--follow needs a terminal, and excludes --info, --frame and --export")
    if export:
        exports.check_format(export)
        Outputs("/dev/stdin" if file == "-" else file).named(export)
    pace = Pace(speed, max_idle, 0 if no_wait or follow else _FIXED_WAIT if fixed else None)
    screen_size = _parse_size(size) if size is not None else None

    reader = Reader(file, follow=follow, plain=plain or None)
    rewinds = bool(export) or (sys.stdout.isatty() if frame is None else frame < -1)
    with closing(Timeline(reader, screen_size, rewinds=rewinds)) as timeline, _warning_of(reader):
        if frame is not None:
            timeline.go_to(frame)
            start = end = timeline.frame
        if info:
            _print_info(summarize(reader), as_json)
        elif export:
            with progress_bar() as progress:
                exports.export(timeline, export, start, end, pace, progress)
            print_json({"export": str(export)}) if as_json else print(export)
        elif frame is not None:
            _print_frame(timeline, as_json)
        else:
            _watch(timeline, pace, start, end, paused=paused, follow=follow)


@contextmanager
def _warning_of(reader: "Reader") -> Iterator[None]:
    """Damage is also what explains an error such as a missing frame."""
    try:
        yield
    finally:
        if reader.warning:
            print(f"warning: {reader.warning}", file=sys.stderr)


def _parse_size(text: str) -> tuple[int, int]:
    match = re.fullmatch(
        r"\s*([0-9]{1,9})\s*[x\N{MULTIPLICATION SIGN}]\s*([0-9]{1,9})\s*", text, re.IGNORECASE
    )
    if not match:
        raise SettingsError(f"--size is columns and rows, such as 132x50, not {text!r}")
    return int(match[2]), int(match[1])


def _watch(
    timeline: "Timeline", pace: "Pace", start: int, end: int | None, *, paused: bool, follow: bool
) -> None:
    """Prints the last screen on exit. Without a terminal, nothing else is printed."""
    from nlectl.recordings.timeline import END
    from nlectl.recordings.viewer import Viewer
    from nlectl.screen.ansi import print_screen
    from nlectl.screen.terminal import full_screen

    timeline.go_to(start) if start else timeline.seek(0, wait=False)
    last = END if end is None else end
    if not sys.stdout.isatty():
        timeline.seek(last)
        _print_frame(timeline, as_json=False)
        return
    if follow and not start:
        timeline.seek(last, wait=False)
    with full_screen() as terminal:
        Viewer(timeline, terminal, pace, last, paused).run()
    chars, colors, _ = timeline.screen()
    print_screen(chars, colors, trim=True)


def _print_frame(timeline: "Timeline", as_json: bool) -> None:
    from nlectl.screen.ansi import to_text

    chars, _, cursor = timeline.screen()
    if as_json:
        facts = {"frame": timeline.frame, "key": timeline.key, "score": timeline.score}
        print_json({**facts, "cursor": cursor, "lines": to_text(chars).split("\n")})
    else:
        print(to_text(chars))


def _print_info(info: "Info", as_json: bool) -> None:
    if as_json:
        print_json(dataclasses.asdict(info))
        return
    started = datetime.fromtimestamp(info.started, timezone.utc)
    lines = {
        "version": info.version,
        "output records": f"{info.output_records:,}",
        "keys": f"{info.keys:,}",
        "final score": "not recorded" if info.final_score is None else f"{info.final_score:,}",
        "screen": f"{info.columns}x{info.rows}",
        "started": f"{started:%Y-%m-%d %H:%M:%S} UTC",
        "length": f"{info.seconds:.3g} s" if info.seconds < 60 else timedelta(0, int(info.seconds)),
        "truncated": "yes" if info.truncated else "no",
    }
    for name, value in lines.items():
        print(f"{name:16}{value}")
