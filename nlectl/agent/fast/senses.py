"""Turns observations into the network's input: what lies in each of the eight directions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor

from nlectl import tables
from nlectl.actions import CompassDirection, CompassDirectionLonger
from nlectl.agent.fast.kinds import TRAITS, Kind
from nlectl.agent.fast.memory import AREA, COMPASS, HEIGHT, NEIGHBOURS, RADIUS, WIDTH, Memory
from nlectl.engine.observations import layouts

OBSERVATION_KEYS = ("glyphs", "blstats", "message")
#: The keys of a step and of a run in each direction.
MOVES = [
    int(moves[name])
    for name in "N NE E SE S SW W NW".split()
    for moves in (CompassDirection, CompassDirectionLonger)
]
MESSAGES = 1024
#: The frontier, and each kind after this one, are sensed anywhere on the map.
_FAR = Kind.BOULDER.value
_FAR_KINDS = len(Kind) - _FAR
_HUNGER_STATES = 5
DIRECTION_SIZE = len(Kind) + TRAITS.shape[1] + _FAR_KINDS + 6 + 10
STATUS_SIZE = len(Kind) + _HUNGER_STATES + 7

_ONE_HOT = np.eye(len(Kind), dtype=np.float32)
_HEADINGS = COMPASS / np.hypot(*COMPASS.T)[:, None]
_DIAGONAL = np.arange(8) % 2
#: Odd numbers, by which a message's first 24 bytes are hashed.
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def _offsets(down: int, right: int) -> NDArray[np.int64]:
    return np.mgrid[-down : down + 1, -right : right + 1].reshape(2, -1).T


def _sectors() -> tuple[NDArray[Any], NDArray[Any]]:
    """For each offset from the hero, its nearest direction and its inverse square distance."""
    offsets = _offsets(HEIGHT, WIDTH)
    squared = np.square(offsets).sum(1)
    return (offsets @ _HEADINGS.T).argmax(1), (squared > 0) / np.maximum(squared, 1)


def _patches() -> Tensor:
    """Averages a window over two patches for each direction: around the next square, and a cone."""
    offsets = _offsets(RADIUS, RADIUS)
    distances = np.maximum(np.hypot(*offsets.T), 1)[:, None]
    beside = np.abs(offsets[:, None] - COMPASS).max(2) <= 1
    cone = (offsets @ _HEADINGS.T / distances > 0.8) / distances
    weights = np.stack([beside, cone], 2)
    return torch.tensor(weights / weights.sum(0), dtype=torch.float32).flatten(1)


_SECTORS, _CLOSENESS = _sectors()
_PATCHES = _patches()
#: A square counts a little for the two directions beside its own.
_SPREAD = torch.eye(8) + 0.1 * (torch.eye(8).roll(1, 0) + torch.eye(8).roll(-1, 0))
#: Numbers each square so that the difference of two is an index into `_SECTORS`, less `_CENTRE`.
_SPACED = (np.arange(HEIGHT)[:, None] * (2 * WIDTH + 1) + np.arange(WIDTH)).ravel()
_CENTRE = len(_SECTORS) // 2


class Percept(NamedTuple):
    """Each field has a row for each game."""

    directions: Tensor
    status: Tensor
    #: A hash of the message.
    message: Tensor
    #: The number of actions stands for none.
    last_action: Tensor

    def to(self, device: torch.device) -> "Percept":
        return Percept(*(part.to(device) for part in self))


class Senses:
    def __init__(self, games: int, keys: Sequence[int]) -> None:
        self._memory, self._games = Memory(games), np.arange(games)
        #: Each action's place in `MOVES`. It is one past the end for any other action, or for none.
        self._moves = np.array([MOVES.index(k) if k in MOVES else len(MOVES) for k in (*keys, -1)])
        #: The actions since the last one that took time or moved the hero, by that place.
        self._tried = np.zeros((games, len(MOVES) + 1), bool)
        self._heading = np.zeros((games, 2))
        self._idle = np.zeros(games, np.int64)
        self._last_stats = np.zeros((*layouts()["blstats"][0], games), np.int64)
        #: The number of squares that the last step showed to each hero for the first time.
        self.discovered = np.zeros(games, np.int64)
        self.gained_experience = np.zeros(games, bool)

    def perceive(self, observation: dict[str, Any], is_first: Any, actions: Any) -> Percept:
        """Call it once for each step. `actions` are those that led to the observation."""
        memory, stats = self._memory, observation["blstats"].T.copy()
        changes, self._last_stats = (stats - self._last_stats) * ~is_first, stats
        self.gained_experience = changes[tables.NLE_BL_EXP] > 0
        has_left = changes[[tables.NLE_BL_DNUM, tables.NLE_BL_DLEVEL]].any(0)
        is_new_level, before = is_first | has_left, memory.here
        position = stats[tables.NLE_BL_X], stats[tables.NLE_BL_Y]
        self.discovered = memory.update(observation["glyphs"], *position, is_new_level)

        actions = np.where(is_first, len(self._moves) - 1, actions)
        has_moved = memory.here != before
        is_idle = ~(has_moved | is_new_level) & (changes[tables.NLE_BL_TIME] == 0)
        self._tried[self._games, self._moves[actions]] = True
        self._tried &= is_idle[:, None]
        self._idle = (self._idle + 1) * is_idle
        shift = np.subtract(np.divmod(memory.here, WIDTH), np.divmod(before, WIDTH)).T
        self._heading += np.where(has_moved[:, None], 0.25 * (np.sign(shift) - self._heading), 0)
        self._heading[is_new_level] = 0
        status = self._status(stats, changes)

        words = np.ascontiguousarray(observation["message"][:, : _MIXERS.nbytes]).view("<u8")
        message = ((words @ _MIXERS) >> np.uint64(54)).astype(np.int64)
        parts = *self._next_squares(actions), self._nearby(), self._far_away()
        return Percept(torch.cat(parts, 2), *map(torch.from_numpy, (status, message, actions)))

    def _status(self, stats: NDArray[Any], changes: NDArray[Any]) -> NDArray[np.float32]:
        memory, hit_points = self._memory, stats[tables.NLE_BL_HP]
        hunger = np.minimum(stats[tables.NLE_BL_HUNGER], _HUNGER_STATES - 1)
        columns = [
            _ONE_HOT[memory.ground.take(memory.here)],
            _ONE_HOT[hunger, :_HUNGER_STATES],
            hit_points / np.maximum(stats[tables.NLE_BL_HPMAX], 1),
            changes[tables.NLE_BL_HP] < 0,
            np.log1p(stats[tables.NLE_BL_XP]) / 2,
            np.arcsinh(stats[tables.NLE_BL_DEPTH]) / 2,
            np.minimum(stats[tables.NLE_BL_TIME] / 1000, 3),
            np.log1p(memory.visits.take(memory.here), dtype=np.float32) / 2,
            np.log1p(self._idle) / 2,
        ]
        return np.column_stack(columns).astype(np.float32)

    def _next_squares(self, actions: NDArray[Any]) -> list[Tensor]:
        memory = self._memory
        places = memory.here[:, None] + NEIGHBOURS
        kinds, visits = memory.kinds.take(places), memory.visits.take(places).astype(np.float32)
        is_open, is_visited = kinds >= Kind.FLOOR.value, visits > 0
        ages = np.log1p(np.where(is_visited, memory.ages(places), 2000), dtype=np.float32)
        fewest = np.where(is_open, visits, 255).min(1, keepdims=True)
        oldest = (ages * is_open).max(1, keepdims=True)
        numbers = np.empty((10, *places.shape), np.float32)
        numbers[0] = is_visited
        numbers[1] = np.log1p(visits) / 2
        numbers[2] = np.clip(visits - fewest, 0, 3) / 2
        numbers[3] = ages / 4
        numbers[4] = is_open & (ages == oldest)
        numbers[5], numbers[6] = self._tried[:, 0:-1:2], self._tried[:, 1::2]
        numbers[7] = self._moves[actions, None] // 2 == np.arange(8)
        numbers[8] = self._heading @ _HEADINGS.T
        numbers[9] = _DIAGONAL
        traits = TRAITS.take(memory.glyphs.take(places), 0)
        return [
            *map(torch.from_numpy, (_ONE_HOT.take(kinds, 0), traits, numbers.transpose(1, 2, 0)))
        ]

    def _nearby(self) -> Tensor:
        """How much is unseen, is open and has been walked on, in each patch."""
        memory, games = self._memory, len(self._games)
        top, left = np.divmod(memory.here - RADIUS * (WIDTH + 1), WIDTH)
        kinds, visits = (
            sliding_window_view(layer.reshape(-1, WIDTH), (2 * RADIUS + 1,) * 2)[top, left]
            for layer in (memory.kinds, memory.visits)
        )
        layers = np.stack([kinds == Kind.UNSEEN.value, kinds >= Kind.FLOOR.value, visits > 0])
        shares = torch.from_numpy(layers.astype(np.float32)).view(3 * games, -1) @ _PATCHES
        return 2 * shares.view(3, games, 8, 2).permute(1, 2, 0, 3).flatten(2)

    def _far_away(self) -> Tensor:
        """For the frontier and each notable kind, how near it is in each direction."""
        memory, games = self._memory, len(self._games)
        kinds = memory.kinds.ravel()
        frontier, notable = np.flatnonzero(memory.frontier()), np.flatnonzero(kinds > _FAR)
        game, square = np.divmod(np.concatenate([frontier, notable]), AREA)
        offsets = _SPACED[square] + (_CENTRE - _SPACED[memory.here % AREA])[game]
        bins = (_SECTORS[offsets] * games + game) * _FAR_KINDS
        bins[len(frontier) :] += kinds[notable] - _FAR
        sums = np.bincount(bins, _CLOSENESS[offsets], 8 * games * _FAR_KINDS).astype(np.float32)
        spread = (_SPREAD @ torch.from_numpy(sums).view(8, -1)).numpy()
        return torch.from_numpy(2 * np.sqrt(np.sqrt(spread))).view(8, games, -1).transpose(0, 1)
