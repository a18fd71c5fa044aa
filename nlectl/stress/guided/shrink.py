"""Chooses games with few keys that take the same edges as all of them together."""

import heapq
from collections.abc import Callable, Mapping
from typing import TypeVar

Game = TypeVar("Game")


def cover(
    costs: Mapping[Game, int], edges_of: Callable[[Game], int], free: int = 0
) -> dict[Game, int]:
    """The chosen games, each with the edges that it is needed for. The `free` ones need none.

    The least cost is NP-hard to find. This is the usual greedy choice, less the games that its
    later choices make needless.
    """
    games = list(costs)
    # A game's gain only falls, so one that is still the best when it is checked is the best.
    heap = [(-float("inf"), index) for index in range(len(games))]
    chosen, covered = {}, free
    while heap:
        _, index = heapq.heappop(heap)
        taken = edges_of(games[index]) & ~free
        gain = (taken & ~covered).bit_count() / costs[games[index]]
        if gain and heap and -gain > heap[0][0]:
            heapq.heappush(heap, (-gain, index))
        elif gain:
            chosen[games[index]] = taken
            covered |= taken
    return _assign(_without_needless(chosen, costs))


def _without_needless(chosen: dict[Game, int], costs: Mapping[Game, int]) -> dict[Game, int]:
    """The cheapest first. The dearest are the first to be dropped."""
    order, of_cheaper = sorted(chosen, key=costs.__getitem__), [0]
    for game in order:
        of_cheaper.append(of_cheaper[-1] | chosen[game])
    of_cheaper.pop()
    needed, of_dearer = [], 0
    for game in reversed(order):
        if chosen[game] & ~(of_cheaper.pop() | of_dearer):
            needed.append(game)
            of_dearer |= chosen[game]
    return {game: chosen[game] for game in reversed(needed)}


def _assign(chosen: dict[Game, int]) -> dict[Game, int]:
    needs, covered = {}, 0
    for game, taken in chosen.items():
        needs[game] = taken & ~covered
        covered |= taken
    return needs
