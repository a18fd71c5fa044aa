"""Adds a folder to the database. Each game gets the gameid that nle would give it."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

from nlectl.dataset import servers
from nlectl.dataset.xlogfile import parse_entry, typed

from . import db

XLOGFILE_COLUMNS = db._GAME_COLUMNS
FIVE_MINS = servers.LOGIN_SECONDS
#: For programs that import it: a time with underscores, split at them.
ALT_TIMEFMT = re.compile(r"(.*\.\d{2})_(\d{2})_(\d{2}.*)")

_MISSING = -1


def add_nledata_directory(path: db._Name, name: str, filename: db._Name = db.DB) -> None:
    """`path` holds the folders that environments have saved into, as NLD-AA's does."""
    with _new_dataset(path, name, filename, ttyrec_version=0) as (conn, root):
        for xlogfile in sorted(_find(root, "*/*.xlogfile")):
            folder, stem = os.path.split(xlogfile.removesuffix(".xlogfile"))
            names = {
                Path(file).name for file in _find(folder, f"{glob.escape(stem)}.*.ttyrec*.bz2")
            }
            if not names:
                continue
            version, *others = {name.rpartition("ttyrec")[2].removesuffix(".bz2") for name in names}
            if others or not version.isdecimal():
                raise AssertionError(f"{xlogfile} needs all .ttyrec2.bz2 or all .ttyrec3.bz2 files")
            query = "UPDATE roots SET ttyrec_version = ? WHERE dataset_name = ?"
            conn.execute(query, (int(version), name))
            files: list[str] = []
            with Path(xlogfile).open("rb") as lines:
                recorded = xlogfile_gen_filter(lines, names, files, folder)
                gameids = _add_games(conn, name, map(_game, recorded))
            _add_files(conn, files, gameids, root)


def add_altorg_directory(path: db._Name, name: str, filename: db._Name = db.DB) -> None:
    """`path` holds players' folders, xlogfiles and a blacklist, as NLD-NAO's does."""
    with _new_dataset(path, name, filename, ttyrec_version=1) as (conn, root):
        for xlogfile in sorted(_find(root, "xlogfile.*"), reverse=True):
            separator = ":" if xlogfile.endswith(".txt") else "\t"
            _add_games(conn, name, game_data_generator(xlogfile, separator=separator))
        # In nle a line that ends in a newline matches no file. Leaving more files out would change
        # which games the published dataset has, and a damaged file does no harm here.
        banned = Path(root, "blacklist.txt").read_text(errors="replace").rpartition("\n")[2]
        files, games = defaultdict(list), defaultdict(list)
        for file in _find(root, "*/*.ttyrec.bz2"):
            if file != f"{root}/{banned}":
                files[file.split("/")[-2].lower()].append(file)
        for player, *game in db.get_games(name, conn):
            games[player.lower()].append(game)
        for player, own_files in files.items():
            pairs = assign_ttyrecs_to_games(own_files, games.get(player, []))
            _add_files(conn, [file for file, _ in pairs], [gameid for _, gameid in pairs], root)
        conn.executemany(
            "UPDATE games SET name = ? WHERE gameid = ?",
            ((f"Player{n}", game[0]) for n, own in enumerate(games.values()) for game in own),
        )
        # As in nle, these two take such games out of every dataset in the database.
        db.delete_games_with_select("SELECT gameid FROM ttyrecs", True, conn, commit=False)
        conn.create_function("is_scummed", 2, servers.is_scummed)
        scummed = "SELECT gameid FROM games WHERE turns NOT NULL AND is_scummed(turns, death)"
        db.delete_games_with_select(scummed, False, conn, commit=False)


@contextmanager
def _new_dataset(
    path: db._Name, name: str, filename: db._Name, ttyrec_version: int
) -> Iterator[tuple[Any, str]]:
    """An error leaves the database as it was."""
    root = os.path.abspath(path)  # noqa: PTH100 (links stay as they are)
    print(f"Reading {root} into {filename}, as the dataset {name!r}")
    with db._changing(None, filename=filename) as conn:
        db.create_dataset(name, root, ttyrec_version, conn, commit=False)
        yield conn, root
    with db.db(filename=filename, rw=True) as conn:
        db.vacuum(conn)
        print(f"The dataset {name!r} has {db.count_games(name, conn):,} games")


def _find(folder: str, pattern: str) -> list[str]:
    return glob.glob(f"{glob.escape(folder)}/{pattern}")  # noqa: PTH207 (it skips hidden files)


def _add_games(conn: Any, name: str, games: Iterable[tuple[Any, ...]]) -> list[int]:
    added = conn.executemany(
        f"INSERT INTO games VALUES (NULL{', ?' * len(XLOGFILE_COLUMNS)})", games
    )
    newest_first = db.get_most_recent_games(added.rowcount, conn)
    db.add_games(name, *newest_first, conn=conn, commit=False)
    return newest_first[::-1]


def _add_files(conn: Any, files: list[str], gameids: list[int], root: str) -> None:
    rows = ttyrec_data_generator(files, gameids, root)
    conn.executemany("INSERT INTO ttyrecs VALUES (?, ?, ?, ?, ?)", rows)


def _game(line: bytes, separator: str = "\t") -> tuple[Any, ...]:
    """Every line is a game, even a blank one, as it uses up a gameid."""
    entry = parse_entry(line.decode("latin-1"), separator)
    found = (
        (kind, entry.get(field) if kind is str else typed(entry, field))
        for field, kind in XLOGFILE_COLUMNS
    )
    return tuple(kind(_MISSING) if value is None else value for kind, value in found)


def game_data_generator(
    xlogfile: db._Name,
    filter: Callable[[list[bytes]], Iterable[bytes]] = iter,  # noqa: A002 (nle's name)
    separator: str = "\t",
) -> Iterator[tuple[Any, ...]]:
    with Path(xlogfile).open("rb") as file:
        yield from (_game(line, separator) for line in filter(file.readlines()))


def xlogfile_gen_filter(
    gen: Iterable[bytes], ttyrecnames: set[str], ttyrecs: list[str], ttydir: str
) -> Iterator[bytes]:
    """The lines that name one of these recordings. Their paths are added to `ttyrecs`."""
    for line in gen:
        if (name := parse_entry(line.decode("latin-1")).get("ttyrecname")) in ttyrecnames:
            ttyrecs.append(f"{ttydir}/{name}")
            yield line


def ttyrec_data_generator(
    ttyrecs: Iterable[str], gameids: Iterable[int], root: str
) -> Iterator[tuple[str, int, int, float, int]]:
    """Rows for the table of files. Neighbours with the same gameid are the parts of one game."""
    for gameid, pairs in groupby(zip(ttyrecs, gameids, strict=False), lambda pair: pair[1]):
        for part, (file, _) in enumerate(pairs):
            status = Path(file).stat()
            yield os.path.relpath(file, root), part, status.st_size, status.st_mtime, gameid


def altorg_filename_to_timestamp(filename: str) -> float:
    time = servers.time_in_name(filename)
    return _MISSING if time is None else time


def assign_ttyrecs_to_games(ttyrecs: Iterable[str], games: Iterable[Any]) -> list[tuple[str, int]]:
    """Each game is a gameid, a start and an end. A file from before a game gets minus its id."""
    matches = servers.match_files(ttyrecs, ((start, end, gameid) for gameid, start, end in games))
    pairs = ((file, gameid if belongs else -gameid) for file, gameid, belongs in matches)
    return [pair for pair in pairs if pair[1] != _MISSING]
