"""What each hero has seen of its level, and where it has been."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.agent.fast.kinds import BLANK, KINDS, Kind
from nlectl.engine.observations import layouts

#: The maps have a margin of wall, so that a window of this radius always fits.
RADIUS = 4
_ROWS, _COLUMNS = layouts()["glyphs"][0]
HEIGHT, WIDTH = _ROWS + 2 * RADIUS, _COLUMNS + 2 * RADIUS
AREA = HEIGHT * WIDTH
#: The place in such a map of each square of an observation.
_PLACES = np.arange(AREA).reshape(HEIGHT, WIDTH)[RADIUS:-RADIUS, RADIUS:-RADIUS].ravel()
#: The eight directions as (down, right), clockwise from north.
COMPASS = np.array([(-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1)])
NEIGHBOURS = COMPASS @ (WIDTH, 1)


class Memory:
    """Each map has a row for each game. `take` and `put` reach a square by a single number."""

    def __init__(self, games: int) -> None:
        self._shown = np.full((games, len(_PLACES)), BLANK, np.int16)
        self._unexplored = np.full(AREA, Kind.WALL, np.uint8)
        self._unexplored[_PLACES] = Kind.UNSEEN
        self._clock = 0
        self.glyphs = np.zeros((games, AREA), np.int16)
        self.kinds = np.zeros((games, AREA), np.uint8)
        #: What was last seen on each square other than a creature, such as the hero.
        self.ground = np.zeros((games, AREA), np.uint8)
        self.visits = np.zeros((games, AREA), np.uint8)
        self._visited_at = np.zeros((games, AREA), np.int64)
        #: Each hero's square.
        self.here = np.zeros(games, np.int64)

    def update(self, glyphs: Any, x: Any, y: Any, is_new_level: Any) -> NDArray[np.int64]:
        """Gives the number of squares that each hero sees for the first time."""
        games = len(glyphs)
        if (rows := np.flatnonzero(is_new_level)).size:
            self._shown[rows] = self.glyphs[rows] = BLANK
            self.kinds[rows] = self.ground[rows] = self._unexplored
            self.visits[rows] = 0

        # A step changes only a few squares, so only those are looked at.
        glyphs = glyphs.reshape(games, -1)
        game, square = np.divmod(np.flatnonzero(glyphs != self._shown), len(_PLACES))
        shown = self._shown[game, square] = glyphs[game, square]
        places, kinds = game * AREA + _PLACES[square], KINDS[shown]
        before = self.ground.take(places)
        is_ground = (kinds != Kind.UNSEEN) & (kinds < Kind.PET)
        self.glyphs.put(places, shown)
        self.kinds.put(places, np.where(kinds == Kind.UNSEEN, before, kinds))
        self.ground.put(places[is_ground], kinds[is_ground])
        found = np.bincount(game[is_ground & (before == Kind.UNSEEN)], minlength=games)

        here = np.arange(games) * AREA + _PLACES.take(y * _COLUMNS + x, mode="clip")
        around = here[:, None] + NEIGHBOURS
        self.kinds.put(around[self.kinds.take(around) == Kind.UNSEEN], Kind.WALL)  # solid rock
        self._clock += 1
        self._visited_at.put(here, self._clock)
        self.visits.put(here, np.minimum(self.visits.take(here), 254) + (here != self.here))
        self.visits.put(here[rows], 1)
        self.here = here
        return np.where(is_new_level, 0, found)

    def ages(self, places: NDArray[Any]) -> NDArray[Any]:
        """The steps since the hero stood on these squares. It is meaningless without a visit."""
        return self._clock - self._visited_at.take(places)

    def frontier(self) -> NDArray[np.bool_]:
        """Over all maps in a row, the open squares that border on an unseen one."""
        kinds = self.kinds.ravel()
        unseen, found = kinds == Kind.UNSEEN.value, np.zeros(kinds.shape, bool)
        inner = found[WIDTH:-WIDTH]
        for shift in NEIGHBOURS[::2]:
            inner |= unseen[WIDTH + shift : len(kinds) - WIDTH + shift]
        found &= kinds >= Kind.FLOOR.value
        return found
