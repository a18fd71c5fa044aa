"""Run as a script, so that a broken engine cannot take the report down: prints one JSON line."""

import json
import os
import sys
import zlib
from pathlib import Path
from typing import Any

#: A walk, three teleports and some searching. The checksum is that of nle 1.3.0's game.
GAME = {"seed": 7, "character": "val-dwa-law-fem", "wizard": True}
KEYS = (
    b"\x1bhjklLJ\x1b\x1611\r\x1b\x06\x1b9s\x1bHK\x1b\x1640\r\x1b\x1b\x1638\r\x1b\x06\x1b20s\x1bi "
)
OBSERVED = ("glyphs", "blstats", "message", "inv_strs", "tty_chars", "tty_colors")
CHECKSUM = 0xB1429AC3


def self_test() -> dict[str, Any]:
    from nlectl.engine.game import Game

    game = Game.from_reproducer({"format": 1, **GAME, "keys": ""}, OBSERVED)
    checksum = 0
    for key in KEYS:
        for array in game.step(key).values():
            checksum = zlib.crc32(array.tobytes(), checksum)
    return {"passed": checksum == CHECKSUM, "checksum": f"{checksum:08x}"}


def replay(path: str) -> dict[str, Any]:
    from contextlib import closing

    from nlectl.engine.reproducer import load_reproducer
    from nlectl.stress import process
    from nlectl.stress import replay as replays

    reproducer = load_reproducer(path)
    with closing(process.Worker(process.Target())) as worker:
        crash = replays.replay(worker, reproducer).crash
    return replays.annotated({}, crash) if crash else {}


if __name__ == "__main__":
    # This nlectl, but with the packages that the user's own programs would find.
    if (home := str(Path(__file__).resolve().parents[2])) not in map(os.path.realpath, sys.path):
        sys.path.insert(0, home)
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
