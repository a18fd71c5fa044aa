"""The bot's nine games, played on the raw game of nlectl and of nle.

As a program it measures whichever nlectl is installed, so it uses only what every release has.
"""

import ctypes
import gzip
import json
import math
import os
import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import nlectl

KEYS = ("glyphs", "blstats", "message")
CLOCK = 1_700_000_000  # as in every game of nlectl's
PARTS = 7  # of each game, so that the default number of rounds plays all of it

#: A game's reset, and its step.
Calls = tuple[Callable[[], object], Callable[[int], Any]]


def bot_games() -> list[dict[str, Any]]:
    """The AutoAscend bot of Maciej and Michał Sypetkowski played them on nle."""
    with gzip.open(Path(__file__).with_name("bot_games.jsonl.gz")) as lines:
        return list(map(json.loads, lines))


def on_nlectl(record: dict[str, Any]) -> Calls:
    game = nlectl.Game(record["character"], KEYS, record["options"])
    return lambda: game.reset(nlectl.Seeds(**record["seed"])), game.step


def on_nle(record: dict[str, Any]) -> Calls:
    game = import_module("nle.nethack").Nethack(
        KEYS, f"Agent-{record['character']}", None, record["options"], fix_moon_phase=True
    )

    def reset() -> None:
        game.set_initial_seeds(**record["seed"])
        game.reset()
        _set_birthday(game.dlpath)

    return reset, game.step


def _set_birthday(path: str) -> None:
    """nle reads it from the clock. It names shopkeepers, and a longer name can add a --More--."""
    library = ctypes.CDLL(path, os.RTLD_NOLOAD)
    ctypes.c_long.in_dll(library, "ubirthday").value = CLOCK
    handle = ctypes.c_void_p(library._handle)  # noqa: SLF001
    ctypes.CDLL(None).dlclose(handle)  # or nle could not load it anew


def _parts(calls: Calls, keys: bytes, share: float) -> Iterator[int]:
    (reset, step), length = calls, math.ceil(share * len(keys))
    while True:
        reset()
        for start in range(0, len(keys), length):
            for key in (part := keys[start : start + length]):
                step(key)
            yield len(part)


def in_parts(engine: Callable[[dict[str, Any]], Calls], scale: float = 1) -> Callable[[], int]:
    """Each call plays the next part of every game, and returns its number of steps."""
    games = [_parts(engine(g), bytes.fromhex(g["keys"]), scale / PARTS) for g in bot_games()]
    return lambda: sum(map(next, games))


if __name__ == "__main__":
    rounds, steps = (in_parts(on_nlectl), in_parts(on_nle)), 0
    times = [0.0, 0.0]
    for _ in range(PARTS):
        for side, run in enumerate(rounds):
            start, count = time.thread_time(), run()
            times[side] += time.thread_time() - start
        steps += count
    ours, theirs = (steps / each for each in times)
    print(f"{ours:,.0f} steps/s on nlectl and {theirs:,.0f} on nle: {ours / theirs:.2f}x")
