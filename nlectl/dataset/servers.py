"""How a public server keeps its games, as NLD-NAO does.

Each player has a folder with a ttyrec for each sitting, whose name is the time at which it began.
Only those times, and the start and end of each game in the xlogfiles, tell which game a file is of.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime, timezone
from typing import TypeVar

Game = TypeVar("Game")

#: A recording begins at the login, which may be this many seconds before its game does.
LOGIN_SECONDS = 300
#: A game that its player left within so many turns was only a roll for a better start.
_SCUMMING_TURNS = 10
_NAME = re.compile(r"(\d{4})-(\d\d)-(\d\d)\.(\d\d)\D(\d\d)\D(\d\d)(\.\d+)?\.ttyrec", re.IGNORECASE)


def time_in_name(name: str) -> float | None:
    """Of a file such as 2019-07-25.22:03:29.ttyrec.bz2. Archives replace its colons."""
    if not (found := _NAME.match(name.rpartition("/")[2])):
        return None
    year, month, day, hour, minute, second = map(int, found.groups()[:6])
    try:
        began = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    except ValueError:
        return None
    return began.timestamp() + float(found[7] or 0)


def match_files(
    names: Iterable[str], games: Iterable[tuple[int, int, Game]]
) -> Iterator[tuple[str, Game, bool]]:
    """One player's files in order of time, each with the first game that had not ended by then.

    A game is given after its start and its end. The flag says whether the file belongs to that
    game, which it does not if it began too long before.
    """
    timed = sorted((time, name) for name in names if (time := time_in_name(name)) is not None)
    waiting = sorted(games, key=lambda game: game[0])[::-1]
    for time, name in timed:
        while waiting and time > waiting[-1][1]:
            waiting.pop()
        if waiting:
            start, _, game = waiting[-1]
            yield name, game, time >= start - LOGIN_SECONDS


def is_scummed(turns: int | None, death: str | None) -> bool:
    """Whether the NetHack Learning Dataset leaves such a game out."""
    most = _SCUMMING_TURNS if death in ("quit", "escaped") else 0
    return turns is None or turns <= most
