"""Plays a recording in the terminal."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from nlectl import actions
from nlectl.recordings.timeline import END, Pace, Timeline
from nlectl.screen.keyboard import ESCAPE, Key, key_name
from nlectl.screen.terminal import Terminal

_JUMPS: dict[Key, int] = {
    "right": 10, "left": -10, "up": 100, "down": -100, "page-up": 1000, "page-down": -1000,
}  # fmt: skip
_SLOWEST, _FASTEST = 1 / 1024, 1 << 20
_REDRAW_INTERVAL = 1 / 60
_FRAMES_BETWEEN_KEYS = 20_000
_HELP = "space pause  ,. step  arrows seek  h/l level  g go  +-1 speed  i info  q quit"


@cache
def _action_names() -> dict[int, str]:
    """Where a key has two names, the one that comes first among the actions."""
    known = (*actions.ACTIONS, *actions.UnsafeActions, *actions.WizardCommand)
    runs = set(actions.CompassDirectionLonger)
    return {int(key): f"RUN {key.name}" if key in runs else key.name for key in reversed(known)}


def describe_key(key: int) -> str:
    name = _action_names().get(key)
    return f"{key_name(key)} ({name})" if name else key_name(key)


class Viewer:
    """`run` returns at the last frame unless paused there, or when the user quits."""

    def __init__(
        self, timeline: Timeline, terminal: Terminal, pace: Pace, last: int, paused: bool
    ) -> None:
        self._timeline, self._terminal, self._pace = timeline, terminal, pace
        self._last = last
        self._paused = paused
        self._typed_number: str | None = None
        self._shows_help = self._shows_status = self._quit = False
        self._shown_since = time.monotonic()
        self._commands: dict[Key, Callable[[], None]] = {
            "home": lambda: self._go_to(0),
            "end": lambda: self._go_to(END, pause=True),
        }
        for keys, command in {
            " ": self._toggle_pause,
            "+f=": lambda: self._set_speed(self._pace.speed * 2),
            "-s": lambda: self._set_speed(self._pace.speed / 2),
            "1": lambda: self._set_speed(1),
            ".": lambda: self._go_to(timeline.frame + 1, pause=True),
            ",": lambda: self._go_to(timeline.frame - 1, pause=True),
            "h": lambda: self._seek_with(timeline.seek_previous_clear),
            "l": lambda: self._seek_with(timeline.seek_next_clear),
            "g:": self._ask_for_frame,
            "?": self._show_help,
            "i": self._show_status,
            "q\033": self._leave,
        }.items():
            self._commands.update(dict.fromkeys(map(ord, keys), command))

    def run(self) -> None:
        while not self._quit:
            wait = self._play_due_frames()
            self._draw()
            if self._at_end and self._playing:
                return
            if (key := self._terminal.read_key(wait)) is not None:
                self._take(key)

    @property
    def _at_end(self) -> bool:
        return self._timeline.at_end or self._timeline.frame >= self._last

    @property
    def _playing(self) -> bool:
        return not self._paused and self._typed_number is None

    def _play_due_frames(self) -> float:
        """Returns the seconds until there is more to do. Frames are timed from one fixed start."""
        timeline, now = self._timeline, time.monotonic()
        if timeline.gap is None and not timeline.at_end:
            timeline.seek(timeline.frame, wait=False)  # a live recording may have grown
            self._shown_since = min(self._shown_since, now) if timeline.gap else now
        while self._playing and not self._at_end and timeline.gap is not None:
            due = self._shown_since + self._pace.wait(timeline)
            if due > now:
                return max(due - now, _REDRAW_INTERVAL)
            timeline.seek(timeline.frame + 1, wait=False)
            self._shown_since = due
            if time.monotonic() > now + _REDRAW_INTERVAL:
                self._shown_since = max(due, now)  # it cannot keep up, and owes no time for that
                return 0
        return _REDRAW_INTERVAL if self._playing else 1

    def _draw(self) -> None:
        covers = self._shows_help or self._shows_status or self._typed_number is not None
        self._terminal.show(self._timeline.screen(), self._status(), covers=covers)

    def _status(self) -> str:
        if self._typed_number is not None:
            return f"go to frame: {self._typed_number}_"
        if self._shows_help:
            return _HELP
        timeline = self._timeline
        (rows, columns), (most_rows, most_columns) = timeline.size, self._terminal.size
        last = f"/{timeline.length - 1}" if timeline.length else ""
        parts = (
            f"frame {timeline.frame}{last}" if timeline.frame >= 0 else "no output",
            timeline.key is not None and f"key {describe_key(timeline.key)}",
            timeline.score is not None and f"score {timeline.score}",
            f"{self._pace.speed:g}x",
            "paused" if self._paused else timeline.gap is None and not self._at_end and "waiting",
            (rows > most_rows or columns > most_columns) and f"cropped from {columns}x{rows}",
            "? help",
        )
        return "  ".join(part for part in parts if part)

    def _take(self, key: Key) -> None:
        self._shows_help = self._shows_status = False
        if self._typed_number is not None:
            self._type_number(self._typed_number, key)
        elif key in _JUMPS:
            self._go_to(self._timeline.frame + _JUMPS[key])
        elif key in self._commands:
            self._commands[key]()

    def _type_number(self, number: str, key: Key) -> None:
        if isinstance(key, int) and chr(key) in "0123456789":
            self._typed_number = (number + chr(key))[:15]
        elif key in (ord("\b"), 0x7F):
            self._typed_number = number[:-1]
        elif key in (ord("\r"), ord("\n"), ESCAPE):
            self._typed_number = None
            self._shown_since = time.monotonic()
            if number and key != ESCAPE:
                self._go_to(int(number), pause=True)

    def _go_to(self, frame: int, *, pause: bool = False) -> None:
        """A long way is gone in stages, so that it shows, and so that a key can stop it."""
        timeline, frame = self._timeline, max(0, min(frame, self._last))
        while True:
            stage = min(frame, max(timeline.frame, timeline.furthest) + _FRAMES_BETWEEN_KEYS)
            timeline.seek(stage, wait=False)
            if stage == frame or timeline.frame < stage or self._terminal.read_key(0) is not None:
                break
            self._draw()
        self._paused |= pause or self._at_end  # a seek too far is no reason to leave
        self._shown_since = time.monotonic()

    def _seek_with(self, seek: Callable[[], None]) -> None:
        seek()
        self._go_to(self._timeline.frame)

    def _toggle_pause(self) -> None:
        self._paused = not self._paused
        self._shown_since = time.monotonic()

    def _set_speed(self, speed: float) -> None:
        self._pace = replace(self._pace, speed=min(max(speed, _SLOWEST), _FASTEST))
        self._shown_since = time.monotonic()

    def _ask_for_frame(self) -> None:
        self._typed_number = ""

    def _show_help(self) -> None:
        self._shows_help = True

    def _show_status(self) -> None:
        self._shows_status = True

    def _leave(self) -> None:
        self._quit = True
