"""Boxoban's puzzles as levels."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from nlectl.boxoban.puzzles import Puzzles
from nlectl.levels import escaping
from nlectl.levels.generator import LevelGenerator

#: A wall becomes iron bars, which can be seen through.
_TERRAIN = str.maketrans("#@$. ", "F....")


def boxoban_levels(
    level_set: str, level_mode: str, flags: Iterable[str], levels_dir: Path | None
) -> Callable[[np.random.Generator], LevelGenerator]:
    part = f"{level_set}/{level_mode}" if level_mode else level_set
    puzzles = Puzzles(part, levels_dir)
    all_flags = [escaping.one_of("flag", flag, escaping.FLAGS) for flag in flags]
    all_flags += ["noteleport", "premapped"]

    def make(rng: np.random.Generator) -> LevelGenerator:
        rows = puzzles.draw(rng)
        level = LevelGenerator("\n".join(rows).translate(_TERRAIN), flags=all_flags)
        adders = {"$": level.add_boulder, ".": level.add_fountain, "@": level.set_start_pos}
        for wanted, add in adders.items():
            for y, row in enumerate(rows):
                for x, square in enumerate(row):
                    if square == wanted:
                        add((x, y))
        return level

    return make
