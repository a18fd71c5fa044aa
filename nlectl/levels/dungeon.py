"""NetHack's own plan of the dungeon, with a special level put first.

This edits what dgn_comp wrote at build time. The records are those of NetHack's dgn_file.h.
"""

from functools import cache

import numpy as np

from nlectl.engine.block import stock_files

_START = 44  # after the version and the number of dungeons
_PLACE = [("first", "<i2"), ("choices", "<i2")]


def _record(*fields: tuple[str, str], numbers: str) -> "np.dtype[np.void]":
    return np.dtype([("name", "S24"), *fields, *((name, "<i4") for name in numbers.split())])


_DUNGEON = _record(("file", "S24"), *_PLACE, numbers="flags chance levels branches entry bones")
_LEVEL = _record(*_PLACE, numbers="chance variants chain flags bones")
_BRANCH = _record(*_PLACE, numbers="chain kind is_up")


@cache
def dungeon_with_first_level(name: str) -> bytes:
    plan = bytearray(stock_files()["dungeon"])
    offset = _START
    while offset < len(plan):
        dungeon = np.frombuffer(plan, _DUNGEON, 1, offset)[0]
        offset += _DUNGEON.itemsize
        for kind, count in ((_LEVEL, dungeon["levels"]), (_BRANCH, dungeon["branches"])):
            chains = np.frombuffer(plan, kind, count, offset)["chain"]
            chains[chains >= 0] += 1  # each counts the levels from the start of the file
            offset += kind.itemsize * int(count)
    np.frombuffer(plan, _DUNGEON, 1, _START)["levels"] += 1
    level = np.array((name.encode(), 1, 1, 100, 0, -1, 0, 0), _LEVEL)
    split = _START + _DUNGEON.itemsize
    return bytes(plan[:split] + level.tobytes() + plan[split:])
