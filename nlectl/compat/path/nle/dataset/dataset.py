"""nle's batches of frames. Programs use several of the private names, so those are nle's too."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from nlectl.recordings.decoder import Arrays

from .._pyconverter import Converter
from . import db

#: Gives a converter its next file, and returns whether there was one.
_Load = Callable[[Converter], bool]


def convert_frames(
    converter: Converter,
    chars: Any,
    colors: Any,
    curs: Any,
    timestamps: Any,
    actions: Any,
    scores: Any,
    resets: Any,
    gameids: Any,
    load_fn: _Load,
) -> None:
    """Fill one row of a batch, with zeros after the last file.

    As in nle, `resets` keeps its old value at the frame where a game's later part begins.
    """
    arrays, start = (chars, colors, curs, timestamps, actions, scores), 0
    resets[0] = 0
    while True:
        end = len(chars) - converter.convert(*(array[start:] for array in arrays))
        resets[start + 1 : end], gameids[start:end] = 0, converter.gameid
        if (start := end) == len(chars):
            return
        if not load_fn(converter):
            break
        if converter.part == 0:
            resets[start] = 1
    for array in (*arrays, resets, gameids):
        array[start:] = 0


def _ttyrec_generator(
    batch_size: int,
    seq_length: int,
    rows: int,
    cols: int,
    load_fns: Sequence[_Load] | _Load,
    map_fn: Callable[..., Iterable[None]],
    ttyrec_version: int,
) -> Iterator[Arrays]:
    """Every batch is in the same arrays. In nle 0.9, all rows share one function that loads."""
    loads = [load_fns] * batch_size if callable(load_fns) else load_fns
    converters = [Converter(rows, cols, ttyrec_version) for _ in range(batch_size)]
    if not all(load(converter) for load, converter in zip(loads, converters, strict=True)):
        raise AssertionError(f"there are too few games for a batch_size of {batch_size}")
    layouts = Converter(rows, cols, ttyrec_version)._terminal.layouts
    layouts |= {"done": ((), "uint8"), "gameids": ((), "int32")}
    arrays = {
        key: np.zeros((batch_size, seq_length, *shape), dtype)
        for key, (shape, dtype) in layouts.items()
    }
    keys = "tty_chars tty_colors tty_cursor timestamps done gameids keypresses scores".split()
    while True:
        list(map_fn(convert_frames, converters, *arrays.values(), loads))
        yield {key: arrays[key] for key in keys[: 5 + ttyrec_version]}
        if not arrays["gameids"][:, -1].any():
            return


class TtyrecDataset:
    """Iterates over dicts of arrays whose shapes begin with (batch_size, seq_length).

    Each row goes on from the last batch, and `done` marks the first frame of its next game.
    `subselect_sql` is a query for gameids, and `shuffle` uses NumPy's global generator.
    """

    def __init__(
        self,
        dataset_name: str,
        batch_size: int = 128,
        seq_length: int = 32,
        rows: int = 24,
        cols: int = 80,
        dbfilename: str | os.PathLike[str] = db.DB,
        threadpool: Executor | None = None,
        gameids: Iterable[int] | None = None,
        shuffle: bool = True,
        loop_forever: bool = False,
        subselect_sql: str | None = None,
        subselect_sql_args: Iterable[Any] | None = None,
    ) -> None:
        self.batch_size, self.seq_length, self.rows, self.cols = batch_size, seq_length, rows, cols
        self.shuffle, self.loop_forever = shuffle, loop_forever
        self.dbfilename, self.subselect_sql = dbfilename, subselect_sql
        self._threadpool = threadpool
        self._map: Any = partial(threadpool.map, timeout=60) if threadpool else map

        chosen = "JOIN datasets USING (gameid) WHERE dataset_name = ?"
        self._sql_args: tuple[Any, ...] = (dataset_name,)
        if subselect_sql:
            chosen += f" AND gameid IN ({subselect_sql})"
            self._sql_args += tuple(subselect_sql_args or ())
        self._core_sql = f"SELECT gameid, part, path FROM ttyrecs {chosen} ORDER BY 1, 2, 3"
        self._meta_sql = f"SELECT games.* FROM games {chosen} ORDER BY gameid"
        self._meta: Any = None
        self._games: dict[int, list[tuple[int, str]]] = defaultdict(list)
        with db.db(filename=dbfilename) as conn:
            self._rootpath = db.get_root(dataset_name, conn)
            self._ttyrec_version = db.get_ttyrec_version(dataset_name, conn)
            for gameid, part, path in conn.execute(self._core_sql, self._sql_args):
                self._games[gameid].append((part, path))
        self._gameids = list(self._games if gameids is None else gameids)

    def __iter__(self) -> Iterator[Arrays]:
        gameids = list(self._gameids)
        if self.shuffle:
            np.random.shuffle(gameids)
        return self._batches(gameids, self.batch_size, self.seq_length)

    def get_ttyrecs(self, gameids: Sequence[int], chunk_size: int | None = None) -> list[Arrays]:
        """Whole games, one in each row, as copies of their batches."""
        batches = self._batches(gameids, len(gameids), chunk_size or self.seq_length)
        return [{key: array.copy() for key, array in batch.items()} for batch in batches]

    def get_ttyrec(self, gameid: int, chunk_size: int | None = None) -> list[Arrays]:
        return self.get_ttyrecs([gameid], chunk_size)

    def get_paths(self, gameid: int) -> list[str]:
        return [path for _, path in self._games.get(gameid, ())]

    def populate_metadata(self) -> None:
        with db.db(filename=self.dbfilename) as conn:
            conn.row_factory = sqlite3.Row
            rows = conn.execute(self._meta_sql, self._sql_args)
            self._meta_cols = [column[0] for column in rows.description]
            self._meta = {row["gameid"]: [row] for row in rows}

    def get_meta(self, gameid: int) -> Any:
        """The game's row in the table of games, or None."""
        if self._meta is None:
            self.populate_metadata()
        return self._meta.get(gameid, [None])[0]

    def get_meta_columns(self) -> list[str]:
        if self._meta is None:
            self.populate_metadata()
        return self._meta_cols

    def _batches(self, gameids: Sequence[int], size: int, length: int) -> Iterator[Arrays]:
        loads = self._make_load_fns(gameids, size)
        version = self._ttyrec_version
        return _ttyrec_generator(size, length, self.rows, self.cols, loads, self._map, version)

    def _make_load_fns(self, gameids: Sequence[int], batch_size: int) -> list[_Load]:
        """The games are dealt to the rows in turn. Looping fills every row, as in nle 0.9."""
        count = len(gameids) if self.loop_forever and len(gameids) else batch_size
        firsts = (row % count for row in range(batch_size))
        return [self._make_one_load_fn(gameids[first::batch_size]) for first in firsts]

    def _make_one_load_fn(self, gameids: Iterable[int]) -> _Load:
        waiting = cycle(gameids) if self.loop_forever else iter(gameids)

        def load(converter: Converter) -> bool:
            gameid, part = converter.gameid, converter.part + 1
            if part >= len(self.get_paths(gameid)):
                if (following := next(waiting, None)) is None:
                    return False
                gameid, part = following, 0
            if not (paths := self.get_paths(gameid)):
                raise IndexError(f"the dataset has no game with the gameid {gameid}")
            converter.load_ttyrec(Path(self._rootpath, paths[part]), gameid, part)
            return True

        return load

    _make_load_fn = _make_one_load_fn  # its name in nle 0.9
