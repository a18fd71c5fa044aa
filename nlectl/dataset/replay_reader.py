"""A game's frames from its keys, which the library plays again."""

from contextlib import suppress
from typing import Any

import numpy as np

from nlectl import tables
from nlectl.batch.crops import add_crops
from nlectl.core.observer import Observer
from nlectl.dataset.episode import Episode
from nlectl.dataset.request import Request
from nlectl.engine import observations
from nlectl.engine.game import Game
from nlectl.engine.playback import Playback
from nlectl.engine.settings import Settings
from nlectl.engine.views import Views
from nlectl.errors import GameCrashed
from nlectl.loader import library
from nlectl.recordings.decoder import Arrays

#: What goes with the observation that an episode's last step returned.
_AFTER_LAST_STEP = {"actions": -1}


class ObservedGame:
    """One game with its crops, which plays one episode after another."""

    def __init__(
        self, observer: Observer, settings: Settings, views: Views, *, as_in_an_env: bool
    ) -> None:
        """In an environment, a game that ends goes on showing its last live frame."""
        ffi, c = library().ffi, library().c
        self._slots = ffi.new("nlectl_slot[]", 1)
        whole = observations.allocate(observer.whole_keys, 1)
        cropped, self._crops = add_crops(observer.crops, self._slots)
        #: Each has one row.
        self.arrays = whole | cropped
        self.game = Game.writing_to(settings, {key: rows[0] for key, rows in whole.items()}, views)
        self.slot = self._slots + 0
        self.slot.game = self.game.block
        if as_in_an_env:
            c.nlectl_attach_game(self.slot, self.game.block)

    def begin(self, episode: Episode) -> Playback:
        self.game.use_settings(episode.settings)
        self.game.reset(episode.history.seeds)
        return Playback(self.game, episode.history)


class Replayer:
    """Each row of a batch keeps one, as a new game costs more than a reset."""

    def __init__(self, request: Request, settings: Settings) -> None:
        ffi, c = library().ffi, library().c
        self.request, observer = request, request.observer
        self.observed = observed = ObservedGame(
            observer, settings, request.views, as_in_an_env=request.agent_steps
        )
        sources = {key: observed.arrays[key] for key in observer.native_keys}
        spans = [(ffi.NULL, ffi.from_buffer(array), array.nbytes) for array in sources.values()]
        score = ffi.cast("char *", c.nlectl_live_blstats(observed.game.block) + tables.NLE_BL_SCORE)
        self._spans = ffi.new("nlectl_span[]", [*spans, (ffi.NULL, score, 4), ()])  # its low half
        self._types = {key: array.dtype for key, array in sources.items()} | {"scores": np.int32}
        self.frames = ffi.new("nlectl_frame_copies *", (observed.slot, self._spans, 0))

    def aim_at(self, arrays: Arrays) -> Arrays:
        """Returns the arrays that stand in for any of another type."""
        stand_ins, from_buffer = {}, library().ffi.from_buffer
        for span, (key, kind) in zip(self._spans, self._types.items(), strict=False):
            if (target := arrays[key]).dtype != kind:
                target = stand_ins[key] = np.empty(target.shape, kind)
            span.target = from_buffer(target)
        self.frames.row = 0
        return stand_ins


class ReplayReader:
    """A `GameReader`, for a record that has been checked to have so many `frames`."""

    def __init__(self, replayer: Replayer, episode: Episode, name: str, frames: int) -> None:
        self.problems: dict[str, str] = {}
        self._replayer, self._name, request = replayer, name, replayer.request
        self._columns: dict[str, Any]
        if request.agent_steps:
            self._places, self._columns = episode.steps()
        else:
            self._places = np.arange(frames)
            self._columns = {"keypresses": np.frombuffer(episode.history.keys, np.uint8)}
        self._count, self._next = len(self._places), 0
        if request.final_observations and self._count:
            self._count += 1
            for key, column in self._columns.items():
                self._columns[key] = np.append(column, _AFTER_LAST_STEP.get(key, 0))
        self._playback = replayer.observed.begin(episode)
        self._marks = np.frombuffer(self._playback.marked_keys, np.uint16)
        if request.agent_steps:  # so that a scene has all of a step's messages
            self._marks[self._places] |= library().c.NLECTL_ACTION

    def read(self, arrays: Arrays) -> int:
        replayer, c, first = self._replayer, library().c, self._next
        end = min(first + len(arrays["done"]), self._count)
        stand_ins, shown = replayer.aim_at(arrays), self._places[first:end]
        self._marks[shown] |= c.NLECTL_SHOWN
        is_final = first < end and end > len(self._places)
        with suppress(GameCrashed):  # as it did when it was recorded
            if is_final or len(shown):
                self._playback.play(None if is_final else int(shown[-1]) + 1, replayer.frames)
        if is_final and replayer.frames.row == len(shown):
            c.nlectl_copy_frame(replayer.frames)
        if (count := int(replayer.frames.row)) < end - first:
            self.problems[self._name] = "ended early, while these keys were being observed"
            self._count = first + count
        self._next = first + count
        for key, array in stand_ins.items():
            arrays[key][:count] = array[:count]
        for key, column in self._columns.items():
            arrays[key][:count] = column[first : self._next]
        return count

    def skip(self, count: int) -> None:
        self._next = min(self._next + count, self._count)

    def close(self) -> None:
        """The replayer goes on to its next game."""
