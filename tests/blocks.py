"""A game's own memory, for the tests that plant values in it."""

import numpy as np

from nlectl.artifacts import native
from nlectl.loader import library

LAYOUT = native.block_layout()


def address_of(game):
    return int(library().ffi.cast("uintptr_t", game.block))


def words_of(game, size=1 << 21):
    """A writable view from the game's state to beyond the end of its heap."""
    ffi = library().ffi
    memory = ffi.buffer(ffi.cast("char *", game.block) + LAYOUT["STATE_START"], size)
    return np.frombuffer(memory, np.uint64)
