"""nle's ttyrecs.db. A function that is given no `conn` opens that file in the working folder."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from nlectl.dataset import xlogfile

DB = "ttyrecs.db"
logger = logging.getLogger("db")

_Name = str | os.PathLike[str]
#: A connection, a cursor or None.
_Open = Any

_GAME_COLUMNS = [
    (field, str if field in xlogfile.TEXTS | xlogfile.BITS else int) for field in xlogfile.FIELDS
]
_TABLES = {
    "meta": "ctime REAL, mtime REAL",
    "ttyrecs": "path TEXT, part INTEGER, size INTEGER, mtime REAL, gameid INTEGER, "
    "PRIMARY KEY (gameid, part, path)",
    "games": "gameid INTEGER PRIMARY KEY, "
    + ", ".join(f"{field} {'TEXT' if kind is str else 'INTEGER'}" for field, kind in _GAME_COLUMNS),
    "datasets": "gameid INTEGER, dataset_name TEXT, PRIMARY KEY (dataset_name, gameid)",
    "roots": "dataset_name TEXT PRIMARY KEY, root TEXT, ttyrec_version INTEGER",
}


def exists(filename: _Name = DB) -> bool:
    return Path(filename).exists()


def connect(
    filename: _Name = DB, new: bool = False, rw: bool | None = None, **kwargs: Any
) -> sqlite3.Connection:
    if exists(filename) == bool(new):
        fault = "exists already" if new else "does not exist. nle.dataset.db.create makes one"
        raise AssertionError(f"the database {os.fspath(filename)} {fault}")
    address = Path(filename).absolute().as_uri() + ("" if new or rw else "?mode=ro")
    connection: sqlite3.Connection = sqlite3.connect(address, uri=True, **kwargs)
    return connection


@contextmanager
def db(
    conn: _Open = None,
    filename: _Name = DB,
    new: bool = False,
    rw: bool | None = None,
    **kwargs: Any,
) -> Iterator[Any]:
    """`conn`, or else a connection that is closed afterwards."""
    if conn:
        yield conn
    else:
        with closing(connect(filename, new, rw, **kwargs)) as opened:
            yield opened


@contextmanager
def _changing(conn: _Open, commit: bool = True, filename: _Name = DB) -> Iterator[Any]:
    with db(conn, filename, rw=True) as opened:
        yield opened
        opened.execute("UPDATE meta SET mtime = ?", [time.time()])
        if commit:
            opened.commit()


def _rows(conn: _Open, query: str, *values: Any) -> Iterator[Any]:
    with db(conn) as opened:
        yield from opened.execute(query, values)


def _row(conn: _Open, what: str, query: str, *values: Any) -> Any:
    if not (rows := list(_rows(conn, query, *values))):
        raise ValueError(f"the database has no {what}")
    return rows[0]


def _of_dataset(column: str, name: str, conn: _Open) -> Any:
    query = f"SELECT {column} FROM roots WHERE dataset_name = ?"
    return _row(conn, f"dataset {name!r}", query, name)[0]


def create(filename: _Name = DB) -> None:
    with db(filename=filename, new=True) as conn:
        conn.execute("BEGIN")
        for table, columns in _TABLES.items():
            conn.execute(f"CREATE TABLE {table} ({columns})")
        conn.execute("INSERT INTO meta VALUES (?, ?)", [time.time()] * 2)
        conn.commit()
    logger.info("Made the empty database %s", filename)


def vacuum(conn: _Open = None) -> None:
    with db(conn, rw=True) as opened:
        opened.execute("VACUUM")


def ls(conn: _Open = None) -> Iterator[Any]:
    return _rows(conn, "SELECT rowid, path FROM ttyrecs ORDER BY 1")


def get_row(rowid: str | int = "1", conn: _Open = None) -> Any:
    return _row(conn, f"row {rowid}", "SELECT rowid, * FROM ttyrecs WHERE rowid = ?", rowid)


def get_meta(conn: _Open = None) -> Any:
    """When the database was made, and when it was last changed."""
    return _row(conn, "times", "SELECT * FROM meta")


def get_root(dataset_name: str, conn: _Open = None) -> Any:
    return _of_dataset("root", dataset_name, conn)


def get_ttyrec_version(dataset_name: str, conn: _Open = None) -> Any:
    return _of_dataset("ttyrec_version", dataset_name, conn)


def get_most_recent_games(n: int = 1, conn: _Open = None) -> list[int]:
    return [row[0] for row in _rows(conn, "SELECT gameid FROM games ORDER BY 1 DESC LIMIT ?", n)]


def count_games(dataset_name: str, conn: _Open = None) -> Any:
    query = "SELECT count(gameid) FROM datasets WHERE dataset_name = ?"
    return _row(conn, "games", query, dataset_name)[0]


def get_games(dataset_name: str, conn: _Open = None) -> Iterator[Any]:
    query = (
        "SELECT name, gameid, starttime, endtime FROM datasets JOIN games USING (gameid) "
        "WHERE dataset_name = ? ORDER BY gameid"
    )
    return _rows(conn, query, dataset_name)


def set_root(dataset_name: str, root: _Name) -> None:
    with _changing(None) as conn:
        values = os.path.abspath(root), dataset_name  # noqa: PTH100 (links stay as they are)
        conn.execute("UPDATE roots SET root = ? WHERE dataset_name = ?", values)


def create_dataset(
    dataset_name: str, root: str, ttyrec_version: int = 0, conn: _Open = None, commit: bool = True
) -> None:
    with _changing(conn, commit) as opened:
        opened.execute("INSERT INTO roots VALUES (?, ?, ?)", (dataset_name, root, ttyrec_version))


def delete_dataset(dataset_name: str, conn: _Open = None, commit: bool = True) -> None:
    with _changing(conn, commit) as opened:
        for table in ("datasets", "roots"):
            opened.execute(f"DELETE FROM {table} WHERE dataset_name = ?", [dataset_name])


def add_games(dataset_name: str, *gameids: int, conn: _Open = None, commit: bool = True) -> None:
    with _changing(conn, commit) as opened:
        pairs = ((gameid, dataset_name) for gameid in gameids)
        opened.executemany("INSERT INTO datasets VALUES (?, ?)", pairs)


def drop_games(dataset_name: str, *gameids: int, conn: _Open = None, commit: bool = True) -> None:
    with _changing(conn, commit) as opened:
        pairs = ((gameid, dataset_name) for gameid in gameids)
        opened.executemany("DELETE FROM datasets WHERE (gameid, dataset_name) = (?, ?)", pairs)


def delete_games_with_select(
    select: str, not_in: bool = False, conn: _Open = None, commit: bool = True
) -> None:
    """`select` is run anew for each table."""
    with _changing(conn, commit) as opened:
        for table in ("ttyrecs", "datasets", "games"):
            opened.execute(f"DELETE FROM {table} WHERE gameid {'NOT ' * not_in}IN ({select})")
