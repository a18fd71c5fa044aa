"""The rows of a batch. Each goes through one game after another."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from nlectl.dataset.episode import Episode
from nlectl.dataset.index import StoredGame
from nlectl.dataset.order import Order
from nlectl.dataset.replay_reader import Replayer, ReplayReader
from nlectl.dataset.request import GameReader, Request
from nlectl.dataset.selection import Selection
from nlectl.dataset.ttyrec_reader import TtyrecReader
from nlectl.errors import FormatError, RecordingError
from nlectl.recordings.decoder import Arrays

#: A game's turn in the order, and how many of its frames have been served.
RowPosition = tuple[int, int] | None


class _Row:
    def __init__(self, request: Request, root: str) -> None:
        self._request, self._root = request, root
        self._replayer: Replayer | None = None
        self.reader: GameReader | None = None
        self._game: StoredGame | None = None
        self.turn: int | None = None
        self.place = self.served = self.filled = self._gameid = 0
        self.arrays: Arrays = {}

    def begin(self, game: StoredGame, gameid: int, place: int, turn: int, served: int) -> None:
        self._game, self._gameid = game, gameid
        self.place, self.turn, self.served = place, turn, served

    def fill(self) -> None:
        """Until the row is full, or its game is over. Any thread may run this."""
        if not self.reader:
            assert self._game
            self.reader = self._open(self._game)
            self.reader.skip(self.served)
        arrays = self.arrays
        rest = (
            {key: array[self.filled :] for key, array in arrays.items()} if self.filled else arrays
        )
        if count := self.reader.read(rest):
            rest["gameids"][:count], rest["valid"][:count] = self._gameid, True
            rest["done"][0] |= not self.served
        self.served, self.filled = self.served + count, self.filled + count

    def _open(self, game: StoredGame) -> GameReader:
        if game.ttyrecs and not self._request.needs_keys:
            return TtyrecReader(game, self._root, self._request.terminal_size)
        assert game.record
        episode = Episode.of(game.record)
        self._replayer = self._replayer or Replayer(self._request, episode.settings)
        return ReplayReader(self._replayer, episode, game.record_name, game.frames)

    def end(self) -> None:
        if self.reader:
            self.reader.close()
        self.reader = self._game = self.turn = None


class Rows:
    """The threads only fill rows. Games are dealt between their rounds, row by row."""

    def __init__(
        self,
        selection: Selection,
        request: Request,
        order: Order,
        threads: int,
        next_turn: int,
        positions: list[RowPosition],
    ) -> None:
        self._selection, self._request, self._order = selection, request, order
        self.next_turn, self.pid = next_turn, os.getpid()
        self._database = selection.index.connect()
        self._pool = ThreadPoolExecutor(threads, "nlectl-dataset") if threads > 1 else None
        self._rows = [_Row(request, selection.index.root) for _ in positions]
        #: The places of the games that had no frame to give. A loop over those alone would hang.
        self._barren: set[int] = set()
        for row, position in zip(self._rows, positions, strict=True):
            if position and (place := order.game_at(position[0])) is not None:
                self._begin(row, place, *position)
            elif position:
                raise FormatError("the position is damaged: it is past the last game")

    def positions(self) -> list[RowPosition]:
        return [None if row.turn is None else (row.turn, row.served) for row in self._rows]

    def fill(self, length: int) -> Arrays | None:
        """None once no frame is left."""
        batch = self._request.allocate(len(self._rows), length)
        for index, row in enumerate(self._rows):
            row.arrays, row.filled = {key: array[index] for key, array in batch.items()}, 0
        waiting = self._rows
        while waiting := [row for row in waiting if row.turn is not None or self._deal(row)]:
            self._each(_Row.fill, waiting)
            for row in waiting:
                self._after_round(row, length)
            waiting = [row for row in waiting if row.filled < length]
        for row in self._rows:
            for array in row.arrays.values() if row.filled < length else ():
                array[row.filled :] = 0
            row.arrays = {}
        return self._request.finish(batch) if any(row.filled for row in self._rows) else None

    def _each(self, work: Callable[[_Row], None], rows: list[_Row]) -> None:
        done: Iterable[Any] = (self._pool.map if self._pool and len(rows) > 1 else map)(work, rows)
        for _ in done:
            pass

    def _after_round(self, row: _Row, length: int) -> None:
        if row.reader and row.reader.problems:
            self._selection.skip(row.reader.problems)
            row.reader.problems.clear()
        if row.filled < length:
            (self._barren.discard if row.served else self._barren.add)(row.place)
            row.end()

    def _deal(self, row: _Row) -> bool:
        while (place := self._order.game_at(turn := self.next_turn)) is not None:
            if len(self._barren) == len(self._order):
                raise RecordingError("none of the games has a frame to serve, so none can loop")
            self.next_turn += 1
            if self._begin(row, place, turn, 0):
                return True
            self._barren.add(place)
        return False

    def _begin(self, row: _Row, place: int, turn: int, served: int) -> bool:
        selection = self._selection
        gameid = int(selection.gameids[place])
        game = selection.index.game(self._database, int(selection.identities[place]))
        if not game:
            selection.skip({f"game {gameid}": "is no longer there"})
        elif problem := self._problem(game):
            selection.skip({game.record_name or game.name: problem})
        else:
            row.begin(game, gameid, place, turn, served)
        return row.turn is not None

    def _problem(self, game: StoredGame) -> str:
        if game.ttyrecs and not self._request.needs_keys:
            return ""
        if not game.record:
            return "is not a reproducer"
        if game.problem is None or (self._request.needs_ttyrec and not game.ttyrecs):
            return "has changed since the dataset was opened"
        if self._request.agent_steps and game.steps is None:
            return game.problem or "does not hold the agent's steps"
        return game.problem

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        for row in self._rows:
            row.end()
        self._database.close()
