"""An iterator of batches, whose position can be saved and resumed."""

import os
import secrets
import weakref
from collections.abc import Mapping
from typing import Any

from nlectl.dataset.order import Order, check_shard, loader_worker
from nlectl.dataset.request import Request
from nlectl.dataset.rows import RowPosition, Rows
from nlectl.dataset.selection import Selection
from nlectl.engine.checks import check_number
from nlectl.engine.history import SEED_LIMIT
from nlectl.errors import FormatError, RecordingError, SettingsError, StateError
from nlectl.machine import usable_cores
from nlectl.recordings.decoder import Arrays

FORMAT = 1
ROW_LIMIT = 16_384
THREAD_LIMIT = 256
_LARGEST = (1 << 63) - 1
#: More would wait for one another's Python.
_MOST_USUAL_THREADS = 8


class Batches:
    """`Dataset.batches` makes one. Nothing is read ahead, so its position is always exact."""

    def __init__(
        self,
        selection: Selection,
        request: Request,
        batch_size: int,
        seq_length: int,
        *,
        shuffle: bool,
        seed: int | None,
        loop: bool,
        shard: tuple[int, int],
        num_threads: int | None,
    ) -> None:
        self._selection, self._request, self._loop = selection, request, bool(loop)
        self._batch_size = check_number("batch_size", batch_size, 1, ROW_LIMIT)
        self._length = check_number("seq_length", seq_length, 1, _LARGEST)
        request.check_fits(self._batch_size * self._length)
        seed = (
            secrets.randbits(53) if seed is None else check_number("seed", seed, 0, SEED_LIMIT - 1)
        )
        self._seed, self._shard = seed if shuffle else None, check_shard(shard)
        if num_threads is not None:
            num_threads = check_number("num_threads", num_threads, 1, THREAD_LIMIT)
        self._threads = num_threads
        self._next_turn, self._positions = 0, list[RowPosition]([None] * self._batch_size)
        #: Whose position that is.
        self._worker = loader_worker()
        self._rows: Rows | None = None

    def __iter__(self) -> "Batches":
        return self

    def __next__(self) -> Arrays:
        """After an error or Ctrl-C, the next call gives the batch that this one did not."""
        try:
            rows = self._rows if self._rows and self._rows.pid == os.getpid() else self._open()
            if (batch := rows.fill(self._length)) is None:
                self._next_turn, self._positions = rows.next_turn, rows.positions()
                raise StopIteration
        except BaseException:
            self.close()
            raise
        self._next_turn, self._positions = rows.next_turn, rows.positions()
        return batch

    def _open(self) -> Rows:
        """Not before the first batch, as only a DataLoader's worker knows that it is one."""
        worker, count = loader_worker(), len(self._selection.gameids)
        if self._next_turn and worker != self._worker:
            raise StateError(
                "these batches were begun outside this worker, whose games are others",
                "Call data.batches in the IterableDataset's __iter__.",
            )
        self._worker = worker
        order = Order(count, [self._shard, worker], self._seed, self._loop)
        if self._loop and not len(order) and (not count or worker[0] == 0):
            raise RecordingError(
                f"there is no game to loop over: the dataset has {count}, "
                f"for {self._shard[1]} shard{'s' * (self._shard[1] > 1)}"
            )
        usual = 1 if worker[1] > 1 else min(usable_cores(), _MOST_USUAL_THREADS)
        threads = self._threads or usual
        self._rows = Rows(
            self._selection, self._request, order, threads, self._next_turn, self._positions
        )
        self._close_rows = weakref.finalize(self, _close, self._rows)
        return self._rows

    def close(self) -> None:
        """Frees its files, games and threads. It can still go on from where it is."""
        if self._rows:
            self._rows = None
            self._close_rows()

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch, ready for JSON."""
        rows = [position and list(position) for position in self._positions]
        place = {"seed": self._seed, "next_turn": self._next_turn, "rows": rows}
        return {"format": FORMAT, **self._conditions(), **place}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from there, with that seed. `keys`, `seq_length` and the threads may differ."""
        if not isinstance(state, Mapping) or "format" not in state:
            raise FormatError(f"this is not what state_dict() returned: {state!r:.60}")
        if state["format"] != FORMAT:
            problem = f"the position has format {state['format']!r:.20}, and this reads {FORMAT}"
            raise FormatError(problem, "A newer nlectl may read it.")
        for name, value in self._conditions().items():
            if state.get(name) != value and name == "games":
                hint = "The folder's games and `where` must be as they were."
                raise SettingsError("the position is in a dataset of other games", hint)
            if state.get(name) != value:
                raise SettingsError(f"the position has {name}={state.get(name)!r:.40}, not {value}")
        try:
            next_turn = check_number("next_turn", state["next_turn"], 0, _LARGEST)
            seed = (
                self._seed
                if self._seed is None
                else check_number("seed", state["seed"], 0, SEED_LIMIT - 1)
            )
            positions = [row and _check_position(row, next_turn) for row in state["rows"]]
            if len(positions) != self._batch_size:
                raise ValueError("it has another number of rows")
        except (ValueError, LookupError, TypeError) as error:
            raise FormatError(f"the position is damaged: {error}") from error
        self.close()
        self._worker = loader_worker()
        self._seed, self._next_turn, self._positions = seed, next_turn, positions

    def _conditions(self) -> dict[str, Any]:
        """What a position's numbers depend on."""
        return {
            "games": self._selection.digest,
            "batch_size": self._batch_size,
            "shuffle": self._seed is not None,
            "loop": self._loop,
            "shard": list(self._shard),
            "worker": list(loader_worker()),
            "agent_steps": self._request.agent_steps,
            "final_observations": self._request.final_observations,
        }

    def __getstate__(self) -> dict[str, Any]:
        """For a DataLoader's worker that is spawned."""
        return {name: v for name, v in vars(self).items() if name != "_close_rows"} | {
            "_rows": None
        }


def _check_position(row: Any, next_turn: int) -> RowPosition:
    turn, served = row
    return check_number("a turn", turn, 0, next_turn - 1), check_number(
        "a frame", served, 0, _LARGEST
    )


def _close(rows: Rows) -> None:
    if rows.pid == os.getpid():  # the child of a fork has none of its threads
        rows.close()
