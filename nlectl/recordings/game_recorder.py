"""The library's recorder, which writes from whichever thread steps a game."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nlectl.engine.game import Game
from nlectl.engine.reproducer import to_json
from nlectl.loader import library


class Tapes:
    """An `nlectl_recorder` for each of some games. Name, attach, then detach them."""

    def __init__(self, count: int, every: int) -> None:
        self._ffi, self._c = ffi, c = library().ffi, library().c
        #: Item 0 is the errno of a write that failed, or 0.
        self.error = ffi.new("int *")
        created = [c.nlectl_create_recorder(every, self.error) for _ in range(count)]
        if not all(created):
            raise MemoryError("no memory is left for a recording")
        self._tapes = [ffi.gc(tape, c.nlectl_destroy_recorder) for tape in created]
        self._blocks: list[Any] = [None] * count  # a game must outlive its use by a tape

    def name(self, stems: Sequence[Path], only_file: Path | None) -> None:
        file = os.fsencode(only_file) if only_file else self._ffi.NULL
        for tape, stem in zip(self._tapes, stems, strict=True):
            if not self._c.nlectl_name_recorder(tape, os.fsencode(stem), file):
                raise MemoryError("no memory is left for a recording")

    def attach(self, index: int, game: Game) -> None:
        """Follow `game` from its next reset. The tape's earlier game, if running, quits."""
        fields = json.dumps(to_json(game.settings, None))[1:-1].encode()
        block = game.block
        game.raise_for(self._c.nlectl_attach_recorder(self._tapes[index], block, fields))
        self._blocks[index] = block

    def flush(self, least_age: float = 0) -> None:
        self._c.nlectl_flush_recorders(self._tapes, len(self._tapes), int(least_age * 1e6))

    def detach(self) -> None:
        self.flush()  # for a game that another thread is still running
        for index, tape in enumerate(self._tapes):
            if self._c.nlectl_attach_recorder(tape, self._ffi.NULL, b"") == self._c.NLECTL_OK:
                self._blocks[index] = None
            else:
                self._ffi.gc(tape, None)  # the game still points at it
