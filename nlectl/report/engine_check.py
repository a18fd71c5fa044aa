"""Runs the self-test or replays a reproducer, and prints the result as a line of JSON.

It is run as a script, so that a broken engine cannot crash `env-report` itself.
"""

import json
import os
import sys
import zlib
from itertools import chain
from pathlib import Path
from typing import Any


def self_test() -> dict[str, Any]:
    from nlectl.builder import known_game
    from nlectl.engine.game import Game

    game = Game("", known_game.OBSERVATION_KEYS, known_game.OPTIONS, wizard=True)
    checksum = 0
    for frame in chain([game.reset(known_game.SEED)], map(game.step, known_game.KEYS)):
        checksum = zlib.crc32(b"".join(array.tobytes() for array in frame.values()), checksum)
    return {"passed": f"{checksum:08x}" == known_game.CHECKSUM, "checksum": f"{checksum:08x}"}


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
    if (root := str(Path(__file__).resolve().parents[2])) not in map(os.path.realpath, sys.path):
        sys.path.insert(0, root)
    from nlectl.errors import NlectlError

    try:
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    except NlectlError as error:
        print(json.dumps({"error": error.message}))
