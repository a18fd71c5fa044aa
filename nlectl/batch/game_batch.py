"""Games that the library plays side by side, into shared arrays. It follows commands alone."""

import dataclasses
import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.crops import Crop, add_crops
from nlectl.batch.rules import Rules
from nlectl.batch.step_logs import StepLogs
from nlectl.batch.structs import record_type
from nlectl.batch.watches import SlotWatches, Watch, to_native
from nlectl.engine import observations
from nlectl.engine.game import Game
from nlectl.engine.history import Seeds
from nlectl.engine.lock import Lock
from nlectl.engine.settings import Settings
from nlectl.engine.snapshot import Snapshot
from nlectl.engine.task_fields import TaskInfo
from nlectl.engine.views import NO_VIEWS, Views
from nlectl.errors import GameCrashed, StateError
from nlectl.loader import library
from nlectl.tasks import Goal

Commands = NDArray[np.int32]


_native_rules = lru_cache(maxsize=64)(Rules.to_native)  # so that slots share their cache lines


def step_commands(keys: Sequence[int]) -> list[int]:
    """Each action's. One that has an earlier one's key carries its index, for recordings."""
    firsts = {key: index for index, key in reversed(list(enumerate(keys)))}
    flag = library().c.NLECTL_INDEXED
    return [key if firsts[key] == i else flag | i << 8 | key for i, key in enumerate(keys)]


@lru_cache(maxsize=256)
def split_pages(pages: bytes) -> tuple[str, ...]:
    """Each ends in NUL. Most have been seen before, and are found sooner than decoded."""
    return tuple(pages.decode("utf-8", "replace").split("\0")[:-1])


class SlotState(NamedTuple):
    game: Snapshot | None  # None before the first reset
    progress: bytes  # an nlectl_progress
    outcome: bytes  # an nlectl_outcome


class StepReport(NamedTuple):
    """The messages and the distinct events of all the keys of one step."""

    messages: bytearray
    events: dict[bytes, None]


class GameBatch:
    """Slot `i` plays `games[i]`, and writes row `i` of `arrays`, `outcomes` and `places`.

    A command is a step, which is a key or from `step_commands`; `SKIP`; or `prepare_episode`'s.
    """

    def __init__(
        self,
        settings: Settings,
        rules: Rules,
        keys: Iterable[str],
        count: int,
        crops: Sequence[Crop] = (),
        *,
        messages: bool = False,
        places: bool = False,
        events: bool = False,
        views: Views = NO_VIEWS,
        threads: int = 1,
    ) -> None:
        self._ffi, self._c = ffi, c = library().ffi, library().c
        self.SKIP = c.NLECTL_SKIP
        self.SOME_ENDED, self.SOME_FAILED = c.NLECTL_SOME_ENDED, c.NLECTL_SOME_FAILED
        #: What records call the task.
        self.task_id = ""
        self.step_logs: StepLogs | None = None
        self._rules, self._native_rules = rules, [None] * count  # held for the slots
        self._slots = ffi.new("nlectl_slot[]", count)
        whole = observations.allocate(keys, count)
        cropped, self._crops = add_crops(crops, self._slots)
        self.arrays = {**whole, **cropped}
        self.outcomes = np.zeros(count, record_type("nlectl_outcome"))
        self.places = np.zeros(count * places, record_type("nlectl_place"))
        self._events = ffi.new("nlectl_events[]", count * events)
        self._messages_size = c.NLECTL_MESSAGES_SIZE if messages else 0
        #: Each slot's messages, for `split_pages`. Slot 0's come first.
        self.pages = ffi.buffer(ffi.new("char[]", count * self._messages_size))
        self.games = [
            Game.writing_to(settings, {key: rows[index] for key, rows in whole.items()}, views)
            for index in range(count)
        ]
        #: One for the batch and all its games.
        self.lock = Lock()
        for game in self.games:
            game.engine_lock = self.lock
        self.watches = [SlotWatches(self._slots, i, self.lock) for i in range(count * events)]
        # Held here too, so that closing a game cannot leave its slot with freed memory.
        self._blocks = [game.block for game in self.games]
        outcomes = ffi.from_buffer("nlectl_outcome[]", self.outcomes)
        first_place = ffi.from_buffer("nlectl_place[]", self.places)
        texts = ffi.from_buffer(self.pages)
        for index, slot in enumerate(self._slots):
            slot.outcome = outcomes + index
            slot.messages = texts + index * self._messages_size if messages else ffi.NULL
            slot.place = first_place + index if places else ffi.NULL
            slot.events = self._events + index if events else ffi.NULL
            c.nlectl_attach_game(self._slots + index, self._blocks[index])

        if not (native := c.nlectl_create_batch(self._slots, count, threads)):
            raise MemoryError("no memory is left for the games")
        self._native = ffi.gc(native, c.nlectl_destroy_batch)
        #: Plays what was loaded in the background. Until `finish`, keep the batch untouched.
        self.start = partial(c.nlectl_start_batch, self._native)
        #: Plays what was loaded, or waits for it. Returns the bits `SOME_ENDED` and `SOME_FAILED`.
        self.finish = partial(c.nlectl_finish_batch, self._native)
        #: Steps slot 0 with a key and output buffers, and returns its `nlectl_status`.
        self.step_first = partial(c.nlectl_step_slot, self._slots + 0)
        #: The same, but the step then needs `settle`.
        self.play_first = partial(c.nlectl_play_slot, self._slots + 0)
        #: Gives each step that has only its penalty and verdict its status and its reward.
        self.settle = partial(c.nlectl_settle_batch, self._slots, count)
        #: The fields of slot 0's outcome, in a fifth of the time that numpy takes.
        layout = "".join(kind.char for kind, *_ in (self.outcomes.dtype.fields or {}).values())
        self.first_outcome = partial(struct.Struct(layout).unpack_from, self.outcomes.data)

    def set_goal(self, goal: Goal, index: int) -> None:
        """From the next step on. Each slot needs one before its first reset."""
        self._slots[index].rules = self._native_rules[index] = _native_rules(self._rules, goal)

    def lift_step_limit(self) -> None:
        """From each slot's next `set_goal` on."""
        self._rules = dataclasses.replace(self._rules, max_steps=0)

    def progressions(self) -> NDArray[np.float64]:
        """A view of each slot's."""
        ffi, slots = self._ffi, self._slots
        start, stride = ffi.offsetof("nlectl_slot", "progress", "progression"), ffi.sizeof(slots[0])
        return np.ndarray(len(slots), np.float64, ffi.buffer(slots), start, (stride,))

    def is_void(self, index: int) -> bool:
        """Whether the step that is being judged can neither succeed nor earn."""
        return bool(self._slots[index].is_void)

    def steps_and_wrapper_limit(self, index: int) -> tuple[int, int]:
        slot = self._slots[index]
        return slot.progress.steps, slot.wrapper_step_limit

    def set_wrapper_step_limit(self, index: int, limit: int) -> None:
        self._slots[index].wrapper_step_limit = limit

    def prepare_episode(
        self, index: int, seeds: Seeds, origin: Settings | Snapshot, start: int = 0
    ) -> int:
        """Returns the command that begins it. Its outcomes keep the number `start`."""
        game, slot = self.games[index], self._slots[index]
        slot.seeds, slot.start = seeds.native_fields, start
        if isinstance(origin, Snapshot):
            game.use_settings(origin.settings)
            game.resume(origin, seeds)
            return int(self._c.NLECTL_RESUME)
        game.use_settings(origin)
        if game.episode_recorder:
            game.episode_recorder.begin()
        return int(self._c.NLECTL_RESET)

    def load(self, commands: Commands, outputs: Any = None, settles: bool = True) -> None:
        """Unless it `settles`, the steps have only their penalties and verdicts until `settle`."""
        native = self._ffi.from_buffer("int32_t[]", commands)
        self._c.nlectl_load_batch(self._native, native, settles, outputs or self._ffi.NULL)

    def continue_step(self, index: int, key: int) -> int:
        """Presses a further key in an unsettled step, and returns its `nlectl_status`."""
        return int(self._c.nlectl_continue_step(self._slots + index, key))

    def has_declined(self, index: int) -> bool:
        """Whether the library cancelled a question, a line or a menu after the last key."""
        return bool(self._slots[index].has_declined)

    def drop_index(self, index: int) -> None:
        """The last step was none of the actions."""
        self._c.nlectl_drop_index(self._slots + index)

    def add_to_report(self, index: int, report: StepReport) -> None:
        """What the last key led to. The next would write over it."""
        start, size = index * self._messages_size, self._slots[index].outcome.messages_size
        if len(report.messages) + size <= self._messages_size:
            report.messages.extend(self.pages[start : start + size])
        for event in self.events(index) if len(self._events) else ():
            report.events[self._ffi.buffer(self._ffi.addressof(event))[:]] = None

    def use_report(self, index: int, report: StepReport) -> None:
        """From here on, `messages` and `events` give these."""
        slot, start, size = self._slots[index], index * self._messages_size, len(report.messages)
        self.pages[start : start + size] = report.messages
        slot.outcome.messages_size = size
        if events := list(report.events)[: self._c.NLECTL_MAX_EVENTS]:
            self._ffi.memmove(slot.events.list, packed := b"".join(events), len(packed))
            slot.events.count = len(events)

    def crash(self, index: int, status: int) -> GameCrashed | None:
        """The crash that a slot's status stands for, if any. Any other failure is raised."""
        if status == self._c.NLECTL_NOT_RUNNING:
            began = self.games[index].has_begun
            raise StateError(f"the episode {'is over' if began else 'has not begun'}", "Reset it.")
        try:
            self.games[index].raise_for(status)
        except GameCrashed as crash:
            return crash
        return None

    def messages(self, index: int, size: int | None = None) -> list[str]:
        """Each page of messages in the last step. `size` is its outcome's `messages_size`."""
        if size is None:
            size = self._slots[index].outcome.messages_size
        start = index * self._messages_size
        return list(split_pages(self.pages[start : start + size])) if size else []

    def events(self, index: int) -> Sequence[Any]:
        """Each `nlectl_event` of the last step. The next step writes over them."""
        events = self._events[index]
        return list(events.list[0:count]) if (count := events.count) else ()

    def has_occurred(self, index: int, watch: Watch, key: int, state: bytearray) -> bool:
        """Whether one event occurred in the last step. The library may change its `state`."""
        native, _held = to_native((watch,))
        byte = self._ffi.from_buffer("uint8_t[]", state)
        return bool(self._c.nlectl_has_occurred(self._slots + index, native, key, byte))

    def log_steps(self, action_set: bytes) -> None:
        """From here on, `task_info` has each step's reward."""
        self.step_logs = self.step_logs or StepLogs(self._slots, action_set)

    def task_info(self, index: int) -> TaskInfo:
        slot, game = self._slots[index], self.games[index]
        status, steps = slot.outcome.end_status, slot.progress.steps
        log = self.step_logs.read(index) if self.step_logs and not slot.is_unsettled else None
        truncated = self._c.nlectl_is_truncated(self._slots + index)
        return TaskInfo(self.task_id, steps, status, game.death if status else None, truncated, log)

    def snapshot(self, index: int) -> SlotState:
        game, slot, buffer = self.games[index], self._slots[index], self._ffi.buffer
        if slot.is_unsettled:  # a hook is taking it, so a copy is settled as the step will be
            slot = self._ffi.new("nlectl_slot *", slot)[0]
            slot.outcome = _kept = self._ffi.new("nlectl_outcome *", slot.outcome[0])
            self._c.nlectl_settle_batch(self._ffi.addressof(slot), 1)
        progress = buffer(self._ffi.addressof(slot, "progress"))[:]
        return SlotState(
            game.snapshot() if game.has_begun else None, progress, buffer(slot.outcome)[:]
        )

    def restore(self, index: int, state: SlotState) -> None:
        game, slot = self.games[index], self._slots[index]
        if state.game:
            game.use_settings(state.game.settings)
            game.restore(state.game)
            self._c.nlectl_update_views(self._slots + index)
        if self.step_logs:
            self.step_logs.clear(index)
        self._ffi.buffer(self._ffi.addressof(slot, "progress"))[:] = state.progress
        self._ffi.buffer(slot.outcome)[:] = state.outcome
        slot.outcome.messages_size = 0
        if slot.events:
            slot.events.count = 0
