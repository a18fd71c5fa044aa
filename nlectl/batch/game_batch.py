"""Games that play under a task's rules, side by side, into shared arrays."""

import secrets
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.crops import Crop, add_crops
from nlectl.batch.rules import Rules
from nlectl.batch.slot_state import EpisodeState, record_type
from nlectl.engine import observations
from nlectl.engine.game import Game
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Settings
from nlectl.errors import GameCrashed, StateError
from nlectl.loader import library

_RESET_TRIES = 20


def _layout(record: np.dtype[np.void]) -> struct.Struct:
    return struct.Struct("".join(record[name].char for name in record.names or ()))


class Episodes:
    """Episode `i` plays `games[i]`, and writes row `i` of `arrays` and of `outcomes`."""

    def __init__(
        self,
        settings: Settings,
        rules: Rules,
        keys: Iterable[str],
        count: int,
        messages: bool,
        crops: Sequence[Crop] = (),
    ) -> None:
        self._ffi, self._c = ffi, c = library().ffi, library().c
        self.reset_order: int = c.NLECTL_RESET
        self.skip_order: int = c.NLECTL_SKIP
        self.rules = rules
        #: Called whenever games have run, to raise what a recorder could not from C.
        self.after_run: Callable[[], None] | None = None
        self._whole = observations.allocate(keys, count)
        self.outcomes = np.zeros(count, record_type("nlectl_outcome"))
        #: The fields of episode 0's outcome, in a fifth of the time that numpy takes.
        self.first_outcome = partial(_layout(self.outcomes.dtype).unpack_from, self.outcomes.data)
        self._messages_size = c.NLECTL_MESSAGES_SIZE if messages else 0
        self._messages = np.zeros((count, self._messages_size), np.uint8)
        self._message_bytes = self._messages.reshape(-1).data
        self._native_rules = rules.to_native()
        self._tasks = ffi.new("nlectl_task[]", count)
        #: Steps episode 0 with a key and handouts, in the least time that a call can take. Give
        #: its status to `check_first`, unless that is 0 and there is no `after_run`.
        self.step_first = partial(c.nlectl_task_step, self._tasks + 0)
        cropped, self._crops = add_crops(crops, self._tasks)
        self.arrays = {**self._whole, **cropped}
        self.places = np.zeros(count * rules.goal.notes_place, record_type("nlectl_place"))
        places = ffi.from_buffer("nlectl_place[]", self.places)
        outcomes = ffi.from_buffer("nlectl_outcome[]", self.outcomes)
        for index, task in enumerate(self._tasks):
            task.rules = self._native_rules
            task.outcome = outcomes + index
            task.messages = ffi.from_buffer(self._messages[index]) if messages else ffi.NULL
            task.place = places + index if rules.goal.notes_place else ffi.NULL
            task.progress.seed_stream = secrets.randbits(64)
        self.use_settings(settings)

    def use_settings(self, settings: Settings) -> None:
        """Replace every game with a new one, which needs a reset."""
        games = [self._new_game(index, settings) for index in range(len(self._tasks))]
        # Held here too, so that closing a game cannot leave its task with freed memory.
        blocks = [game.block for game in games]
        for index, block in enumerate(blocks):
            self._c.nlectl_task_attach(self._tasks + index, block)
        self.games, self._blocks = games, blocks

    def replace_game(self, index: int, settings: Settings) -> None:
        """As `use_settings`, for one game."""
        game = self._new_game(index, settings)
        self._c.nlectl_task_attach(self._tasks + index, game.block)
        self.games[index], self._blocks[index] = game, game.block

    def _new_game(self, index: int, settings: Settings) -> Game:
        return Game.writing_to(settings, {key: rows[index] for key, rows in self._whole.items()})

    def observe_too(self, keys: Iterable[str]) -> None:
        """Add to `arrays`. Each game is replaced, by one that plays its keys again."""
        more = observations.allocate((k for k in keys if k not in self._whole), len(self.games))
        self._whole |= more
        self.arrays |= more
        for index, earlier in enumerate(self.games):
            self.replace_game(index, earlier.settings)
            if earlier.has_begun:
                self.games[index].restore(earlier.snapshot())

    def use_rules(self, rules: Rules) -> None:
        """From the next step on. `notes_place` stays as it was."""
        native = rules.to_native()
        self.rules, self._native_rules[0] = rules, native[0]

    def steps(self, index: int) -> int:
        return int(self._tasks[index].progress.steps)

    def has_next_seeds(self, index: int) -> bool:
        return bool(self._tasks[index].progress.has_next_seeds)

    def seed(self, index: int, seed: int) -> None:
        """The next reset plays `seed`, if the rules allow it, and later ones follow from it."""
        progress = self._tasks[index].progress
        progress.seed_stream = seed
        progress.has_next_seeds = False
        if not len(self.rules.seeds) or np.uint64(seed) in self.rules.seeds:
            self.set_next_seeds(index, Seeds.of(seed))

    def set_next_seeds(self, index: int, seeds: Seeds) -> None:
        """For one reset."""
        native, progress = seeds.to_native(), self._tasks[index].progress
        progress.next_seeds = native[0]
        progress.has_next_seeds = True

    def reseed(self, index: int, seeds: Seeds) -> None:
        """New random numbers for this game, and other seeds for the episodes after it."""
        if not self.games[index].done:
            self.games[index].reseed(seeds)
        self._tasks[index].progress.seed_stream = seeds.core

    def check_first(self, status: int) -> GameCrashed | None:
        if self.after_run:
            self.after_run()
        return self._crash(0, status) if status else None

    def run(
        self,
        orders: NDArray[np.int32],
        autoreset: bool = False,
        threads: int = 1,
        handouts: Any = None,
    ) -> dict[int, GameCrashed]:
        """Give each episode a key, `reset_order` or `skip_order`. Returns the crashes.

        An episode that crashes as it begins is begun again, with the next seed.
        """
        crashes: dict[int, GameCrashed] = {}
        copies = handouts or self._ffi.NULL
        for _ in range(_RESET_TRIES):
            batch = self._tasks, self._ffi.from_buffer("int32_t[]", orders), len(orders)
            all_is_well = self._c.nlectl_run_tasks(*batch, autoreset, threads, copies)
            if self.after_run:
                self.after_run()
            if all_is_well:
                return crashes
            statuses = self.outcomes["status"]
            retries = np.full_like(orders, self.skip_order)
            for index in np.flatnonzero((statuses != 0) & (orders != self.skip_order)).tolist():
                if crash := self._crash(index, statuses[index]):
                    crashes[index] = crash
                    if self.outcomes["began"][index]:
                        retries[index] = self.reset_order
            if self.reset_order not in retries:
                return crashes
            orders = retries
        raise crashes[orders.tolist().index(self.reset_order)]

    def _crash(self, index: int, status: int) -> GameCrashed | None:
        if status == self._c.NLECTL_NOT_RUNNING:
            began = self.games[index].has_begun
            raise StateError(f"the episode {'is over' if began else 'has not begun'}", "Reset it.")
        try:
            self.games[index].raise_for(status)
        except GameCrashed as crash:
            return crash
        return None

    def messages(self, index: int, size: int) -> list[str]:
        """Each page of messages in the last step. `size` is its outcome's `messages_size`."""
        if not size:
            return []
        start = index * self._messages_size
        return str(self._message_bytes[start : start + size - 1], "utf-8", "replace").split("\0")

    def snapshot(self, index: int) -> EpisodeState:
        game, task = self.games[index], self._tasks[index]
        return EpisodeState(
            game.snapshot() if game.has_begun else None,
            bytes(self._ffi.buffer(self._ffi.addressof(task, "progress"))),
            bytes(self._ffi.buffer(task.outcome)),
        )

    def restore(self, index: int, state: EpisodeState) -> None:
        game, task = self.games[index], self._tasks[index]
        if state.game:
            game.restore(state.game)
            self._c.nlectl_task_show(self._tasks + index)
        elif game.has_begun:
            raise StateError("the snapshot was taken before the first reset")
        self._ffi.buffer(self._ffi.addressof(task, "progress"))[:] = state.progress
        self._ffi.buffer(task.outcome)[:] = state.outcome
        task.outcome.messages_size = 0
