"""The undefined behaviour that a game met, as a library of the ubsan profile notes it.

A game goes on after undefined behaviour, unless that also crashes it. It notes each place once,
and at most 128, until its next reset. Other profiles note nothing: see `is_checked`.
"""

from dataclasses import dataclass

from nlectl.diagnostics.backtrace import Frame, symbolize
from nlectl.engine.game import Game
from nlectl.loader import library


@dataclass(frozen=True)
class UndefinedBehaviour:
    what: str
    frame: Frame

    def __str__(self) -> str:
        return f"{self.frame.file}:{self.frame.line}: {self.what}, in {self.frame.function}"


def is_checked() -> bool:
    """Whether the loaded library looks for undefined behaviour."""
    return bool(library().artifact.manifest["profile"] == "ubsan")


def undefined_behaviour(game: Game) -> list[UndefinedBehaviour]:
    """What the game has met since its last reset, oldest first. It may have ended or crashed."""
    loaded = library()
    notes = loaded.ffi.new("nlectl_undefined[]", loaded.c.NLECTL_MAX_UNDEFINED)
    count = loaded.c.nlectl_undefined_behaviour(game.block, notes)
    reports = (
        UndefinedBehaviour(loaded.string(note.what), symbolize([note.address])[0])
        for note in notes[0:count]
    )
    return list(dict.fromkeys(reports))  # one line can hold several checks
