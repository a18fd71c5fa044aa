"""What each frame of a batch is to hold, and what a row needs in order to fill it."""

import math
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from nlectl.core.observer import Observer, box_of
from nlectl.engine.views import Views
from nlectl.errors import SettingsError
from nlectl.recordings.arrays import MEMORY_LIMIT, check_size
from nlectl.recordings.decoder import Arrays, frame_layouts

TERMINAL_KEYS = ("tty_chars", "tty_colors", "tty_cursor")
GAME_SIZE = (24, 80)

Layouts = dict[str, tuple[tuple[int, ...], Any]]

_ALWAYS: Layouts = {
    "keypresses": ((), np.uint8),
    "scores": ((), np.int32),
    "done": ((), bool),
    "gameids": ((), np.int32),
    "valid": ((), bool),
}
_OF_STEPS: Layouts = {
    "actions": ((), np.int64),
    "rewards": ((), np.float64),
    "terminated": ((), bool),
    "truncated": ((), bool),
}


class GameReader(Protocol):
    """Gives one game's frames in order. It is used by one thread at a time."""

    #: By name, why a file or a record was passed over. The caller empties it.
    problems: dict[str, str]

    def read(self, arrays: Arrays) -> int:
        """Fill the first rows of these arrays. It returns how many: fewer at the game's end."""

    def skip(self, count: int) -> None: ...

    def close(self) -> None: ...


class Request:
    def __init__(
        self,
        keys: Iterable[str],
        *,
        agent_steps: bool,
        final_observations: bool,
        terminal_size: tuple[int, int],
        crop_size: tuple[int, int],
        crop_pad: int,
        views: Views,
    ) -> None:
        if final_observations and not agent_steps:
            raise SettingsError("final_observations needs agent_steps=True")
        self.agent_steps, self.final_observations = agent_steps, final_observations
        self.views = views
        self.terminal_size = _check_size(terminal_size)
        always = _ALWAYS | (_OF_STEPS if agent_steps else {})
        keys = list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]
        if steps_only := [key for key in _OF_STEPS if key in keys and not agent_steps]:
            raise SettingsError(f"{steps_only[0]} needs agent_steps=True")
        observed = [key for key in keys if key not in (*always, "timestamps")]
        self.observer = observer = Observer(observed, crop_size, crop_pad, True)
        #: What only a game's keys can give, and what only its ttyrec can. Either may be empty.
        self.needs_keys = next((key for key in observer.keys if key not in TERMINAL_KEYS), "")
        self.needs_keys = (
            "agent_steps" if agent_steps else next(iter(views.arguments()), self.needs_keys)
        )
        self.needs_ttyrec = "another terminal_size" if self.terminal_size != GAME_SIZE else ""
        self.needs_ttyrec = "timestamps" if "timestamps" in keys else self.needs_ttyrec
        if self.needs_keys and self.needs_ttyrec:
            raise SettingsError(
                f"{self.needs_keys} comes from a game's keys, and {self.needs_ttyrec} from its "
                "ttyrec, so they cannot be had together"
            )
        crops = {crop.name: box_of(crop.source, crop.shape) for crop in observer.crops}
        boxes = {key: crops.get(key) or box_of(key) for key in observer.native_keys}
        #: Of the arrays that the readers fill.
        self.layouts: Layouts = {key: (box.shape, box.dtype) for key, box in boxes.items()} | always
        if not agent_steps:
            recorded = frame_layouts(*self.terminal_size)
            self.layouts |= {key: recorded[key] for key in recorded if key in (*boxes, *keys)}
        self.keys = (*observer.keys, *({"timestamps"} & {*keys}), *always)

    def check_fits(self, frames: int) -> None:
        made = [(box.shape, box.dtype) for box in self.observer.boxes.values() if box]
        layouts = (*self.layouts.values(), *(made if self.observer.derived else ()))
        size = frames * sum(math.prod(shape) * np.dtype(kind).itemsize for shape, kind in layouts)
        if size > MEMORY_LIMIT:
            raise SettingsError(
                f"a batch would take {size / 2**30:,.1f} GiB, "
                f"past the limit of {MEMORY_LIMIT >> 30} GiB",
                "Choose a smaller batch_size or seq_length, or fewer keys.",
            )

    def allocate(self, *counts: int) -> Arrays:
        arrays = {k: np.empty((*counts, *shape), kind) for k, (shape, kind) in self.layouts.items()}
        arrays["done"][:] = False
        return arrays

    def finish(self, arrays: Arrays) -> Arrays:
        """Adds the observations that are made from others, and leaves out those others."""
        valid = arrays["valid"]
        for key, derived in self.observer.derived.items():
            box, sources = derived.box, {name: arrays[name][valid] for name in derived.sources}
            blank = (
                np.zeros(valid.shape + box.shape, box.dtype)
                if box
                else np.full(valid.shape, "", object)
            )
            blank[valid] = np.asarray(derived.make(sources), blank.dtype)
            arrays[key] = blank
        return {key: arrays[key] for key in self.keys}


def _check_size(size: Any) -> tuple[int, int]:
    is_pair = isinstance(size, tuple | list) and len(size) == 2
    if not is_pair or not all(isinstance(each, int | np.integer) for each in size):
        raise SettingsError(f"terminal_size is (rows, columns), not {size!r:.60}")
    check_size(*size)
    return int(size[0]), int(size[1])
