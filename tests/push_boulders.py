"""Solves Sokoban and Boxoban from the map's characters, for find_endings.py."""

import heapq
import itertools
import random
from functools import cache

import numpy as np

MOVES = {"k": (-1, 0), "l": (0, 1), "j": (1, 0), "h": (0, -1)}


def _squares(chars, symbols):
    return frozenset(map(tuple, np.argwhere(np.isin(chars, list(symbols))).tolist()))


def _beyond(square, key, times=1):
    return square[0] + times * MOVES[key][0], square[1] + times * MOVES[key][1]


def _walks(start, floor):
    """The keys to each square that can be reached."""
    walks, queue = {start: ""}, [start]
    for square in queue:
        for key in MOVES:
            if (new := _beyond(square, key)) in floor and new not in walks:
                walks[new] = walks[square] + key
                queue.append(new)
    return walks


@cache
def _pushes_to(targets, floor):
    """How far a lone boulder is from a target. From a square that is left out, it reaches none."""
    pushes, queue = dict.fromkeys(targets, 0), sorted(targets)
    for square in queue:
        for key in MOVES:
            if (new := _beyond(square, key)) not in pushes and {new, _beyond(new, key)} <= floor:
                pushes[new] = pushes[square] + 1
                queue.append(new)
    return pushes


def _is_stuck(square, boulders, floor, holding=frozenset()):
    """Whether it can move along neither axis. The boulders in `holding` count as walls."""
    holding |= {square}

    def blocks(other):
        return (
            other not in floor
            or other in holding
            or (other in boulders and _is_stuck(other, boulders, floor, holding))
        )

    return all(any(blocks(_beyond(square, key)) for key in axis) for axis in ("kj", "hl"))


def solve(chars, most_states=50_000):
    """Keys that fill every pit or cover every fountain, or None.

    States queue by their progress and by the hero's freedom, so that no dead end takes every turn.
    """
    floor, pits = _squares(chars, b".@`^{<>%"), _squares(chars, b"^")
    fountains, (hero,) = _squares(chars, b"{"), _squares(chars, b"@")
    rng, order, seen = random.Random(0), itertools.count(), set()
    queues = {None: [(0, 0, hero, _squares(chars, b"`"), pits, "")]}
    while len(seen) < most_states and (waiting := [queue for queue in queues.values() if queue]):
        _, _, hero, boulders, pits, keys = heapq.heappop(rng.choice(waiting))
        if not pits and fountains <= boulders:
            return keys
        walks = _walks(hero, floor - boulders - pits)
        if (state := (min(walks), boulders, pits)) in seen:
            continue
        seen.add(state)
        for boulder, key in itertools.product(sorted(boulders), MOVES):
            behind, ahead = _beyond(boulder, key, -1), _beyond(boulder, key)
            if behind not in walks or ahead not in floor or ahead in boulders:
                continue
            moved, left = boulders - {boulder} | {ahead} - pits, pits - {ahead}
            pushes, needed = _pushes_to(left | fountains, floor), len(left | fountains)
            distances = sorted(
                pushes[each]
                for each in moved
                if each in fountains or (each in pushes and not _is_stuck(each, moved, floor))
            )
            if len(distances) >= needed:
                far = sum(distances[: needed if fountains else 1])
                entry = far, next(order), boulder, moved, left, keys + walks[behind] + key
                kind = needed, len(distances), len(walks) // 8
                heapq.heappush(queues.setdefault(kind, []), entry)
    return None
