"""Games recorded from the nle 1.3.0 x86-64 Linux wheel, and the means to hold ours against them.

Each has a running CRC-32 of its observations, noted every STRIDE frames and at the end. The
frame after a game's last key is left out.
"""

import gzip
import json
import zlib
from pathlib import Path

import nlectl

DATA = Path(__file__).with_name("data")
STRIDE = 25
# Every key but screen_descriptions, which changes nle's game.
KEYS = tuple(
    "glyphs chars colors specials blstats message program_state internal inv_glyphs "
    "inv_letters inv_oclasses inv_strs tty_chars tty_colors tty_cursor misc".split()
)

with gzip.open(DATA / "parity.jsonl.gz", "rt") as lines:
    GAMES = {case["name"]: case for case in map(json.loads, lines)}


def new_game(case, keys=KEYS, **settings):
    return nlectl.Game(case["character"], keys, wizard=case["wizard"], **settings)


def frames(game, case):
    yield game.reset(seed=case["seed"])
    for key in bytes.fromhex(case["keys"]):
        frame = game.step(key)
        if game.done:
            return
        yield frame


def checksums(observations, keys=KEYS):
    crc, noted = 0, []
    for index, frame in enumerate(observations):
        for key in keys:
            crc = zlib.crc32(frame[key].tobytes(), crc)
        if index % STRIDE == 0:
            noted.append(crc)
    return [*noted, crc]


def frozen(observation):
    """A copy that compares with ==."""
    return {key: array.tobytes() for key, array in observation.items()}


def press(game, keys):
    for key in keys:
        game.step(key)
    return game.observation
