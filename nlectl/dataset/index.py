"""A folder's SQLite index, which lies in the cache. Nothing is ever written into the folder."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from nlectl.artifacts.lookup import cache_folder
from nlectl.dataset import record_store, xlogfile
from nlectl.dataset.episode import PackedRecord
from nlectl.dataset.layouts import FoundGame, GameFinder
from nlectl.dataset.listing import Listing
from nlectl.dataset.record_store import RecordStore, as_text
from nlectl.engine.checksum import game_code
from nlectl.errors import RecordingError, SettingsError
from nlectl.progress import Progress

#: An index of another layout has another name.
_LAYOUT = 1
_UNUSED_SECONDS = 30 * 24 * 3600
_BUSY_SECONDS = 600

_OF_RECORD = ("task", "end_status", "truncated", "steps", "frames")
_TEXTS = xlogfile.TEXTS | {"task"}
#: What `where` may name.
FIELDS = ("gameid", "path", "has_ttyrec", "has_keys", *_OF_RECORD, *xlogfile.FIELDS)
#: A game's `identity` comes from its path, and so outlasts an update, which its gameid need not.
_GAMES = (
    "gameid INTEGER PRIMARY KEY, path TEXT, has_ttyrec INTEGER, has_keys INTEGER, "
    + "".join(f"{f} {'TEXT COLLATE NOCASE' if f in _TEXTS else 'INTEGER'}, " for f in FIELDS[4:])
    + "identity INTEGER, ttyrecs BLOB, record INTEGER, record_name TEXT"
)
_TABLES = f"""
    BEGIN; {record_store.TABLES}
    CREATE TABLE games ({_GAMES});
    CREATE INDEX games_by_identity ON games (identity);
    CREATE TABLE problems (name TEXT, problem TEXT);
    CREATE TABLE listing (fingerprint TEXT);
    INSERT INTO listing VALUES ('');
    PRAGMA user_version = {_LAYOUT}; COMMIT;
"""

Parameters = Sequence[Any] | Mapping[str, Any]


class StoredGame(NamedTuple):
    name: str
    ttyrecs: list[str]
    #: Whether the index knows of one episode in its ttyrec, so that any others are not this game.
    is_described: bool
    record: PackedRecord | None
    record_name: str
    #: From the check of its record. `problem` is None if there has been none.
    frames: int
    steps: int | None
    problem: str | None


class Index:
    def __init__(self, root: str) -> None:
        """A record that one library plays, another may not, so each has an index of its own."""
        name = hashlib.sha256(os.fsencode(f"{_LAYOUT} {game_code()} {root}")).hexdigest()[:32]
        self.root, self.path = root, cache_folder() / "datasets" / f"{name}.sqlite"

    def update(self, progress: Progress) -> None:
        listing = Listing(self.root)
        with self._naming_errors():
            if self._fingerprint() == listing.fingerprint:
                with suppress(OSError):
                    self.path.touch()
                return
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            _delete_unused(self.path.parent)
            with FileLock(f"{self.path}.lock"):
                if (known := self._fingerprint()) is None:
                    self.path.unlink(missing_ok=True)
                if known != listing.fingerprint:
                    with closing(self._connect("rwc")) as database:
                        if known is None:
                            database.executescript(_TABLES)
                        _rebuild(database, listing, progress)

    def _fingerprint(self) -> str | None:
        """None if there is no index, or a damaged one."""
        if not self.path.exists():
            return None
        with closing(self._connect("rw")) as database:  # which may have a journal to roll back
            try:
                if database.execute("PRAGMA user_version").fetchone() == (_LAYOUT,):
                    return str(database.execute("SELECT * FROM listing").fetchone()[0])
            except sqlite3.OperationalError:
                raise
            except sqlite3.DatabaseError:
                pass
        return None

    def check_records(self, identities: Iterable[int], progress: Progress) -> None:
        """Of these games. Those beside a ttyrec and its xlogfile are played only if need be."""
        query = "SELECT identity, id FROM games JOIN records ON id = record WHERE problem IS NULL"
        with self._naming_errors(), closing(self._connect("rw")) as database:
            if not database.execute(f"{query} LIMIT 1").fetchone():
                return
            wanted = set(identities)
            with FileLock(f"{self.path}.lock"):
                records = {record for game, record in database.execute(query) if game in wanted}
                RecordStore(database).check(sorted(records), progress)

    def select(self, where: str | None, parameters: Parameters) -> list[tuple[int, int]]:
        """Each game's id and identity."""
        query = f"SELECT gameid, identity FROM games WHERE (\n{where or 1}\n) ORDER BY gameid"
        with self.reading() as database:
            database.execute("SELECT 1 FROM games LIMIT 1")  # so that any later error is of `where`
            database.set_authorizer(_only_reads_games)
            try:
                values = _plain(parameters)
                # Only a condition can stand both within brackets and without.
                database.execute(f"EXPLAIN SELECT 1 FROM games WHERE\n{where or 1}", values)
                return database.execute(query, values).fetchall()
            except (sqlite3.Error, sqlite3.Warning, ValueError, OverflowError) as error:
                raise SettingsError(
                    f"where={where!r:.200} is not a condition on the games: {error}",
                    f"Put text in single quotes. The fields are: {', '.join(FIELDS)}.",
                ) from error

    def problems(self) -> dict[str, str]:
        with self.reading() as database:
            return dict(database.execute("SELECT * FROM problems ORDER BY rowid"))

    def game(self, database: sqlite3.Connection, identity: int) -> StoredGame | None:
        """None if another process has found its files gone."""
        with self._naming_errors():
            row = database.execute(
                "SELECT path, ttyrecs, version, fields, own, record_name,"
                " records.frames, records.steps, problem"
                " FROM games LEFT JOIN records ON id = record LEFT JOIN shared ON digest = shared"
                " WHERE identity = ?",
                [identity],
            ).fetchall()
        if not row:
            return None
        name, ttyrecs, version, shared, own, *checked = row[0]
        paths = [os.fsdecode(each) for each in ttyrecs.split(b"\0") if each]
        return StoredGame(name, paths, bool(version), own and PackedRecord(shared, own), *checked)

    def connect(self) -> sqlite3.Connection:
        """For reading alone."""
        with self._naming_errors():
            database = self._connect("rw")
            database.execute("PRAGMA query_only = ON")
            return database

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with closing(self.connect()) as database, self._naming_errors():
            yield database

    def _connect(self, mode: str) -> sqlite3.Connection:
        uri = f"{self.path.as_uri()}?mode={mode}"
        return sqlite3.connect(uri, _BUSY_SECONDS, uri=True, check_same_thread=False)

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise RecordingError(
                f"cannot use the dataset's index {self.path}: {error}",
                "If it is damaged, delete it. NLECTL_CACHE_DIR must be a writable folder.",
            ) from error


def _plain(parameters: Any) -> Any:
    """SQLite would take numpy's numbers for bytes, which equal nothing."""

    def convert(value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    if isinstance(parameters, Mapping):
        return {name: convert(value) for name, value in parameters.items()}
    is_list = isinstance(parameters, list | tuple | np.ndarray)
    return list(map(convert, parameters if is_list else [parameters]))


def _only_reads_games(action: int, table: str | None, *_: str | None) -> int:
    may_read = action == sqlite3.SQLITE_READ and table == "games"
    is_allowed = may_read or action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION)
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY


def _delete_unused(folder: Path) -> None:
    for path in folder.glob("*.sqlite"):
        with suppress(OSError):
            if time.time() > path.stat().st_mtime + _UNUSED_SECONDS:
                path.unlink()
                Path(f"{path}.lock").unlink()


def _rebuild(database: sqlite3.Connection, listing: Listing, progress: Progress) -> None:
    """The games are gathered apart, so that readers wait only while they are put in place."""
    store, sql = RecordStore(database), database.execute
    store.update(listing, progress)
    finder = GameFinder(listing, store.records_in)
    sql(f"CREATE TEMP TABLE found ({_GAMES})")
    insert = f"INSERT INTO found VALUES (NULL{', ?' * (len(FIELDS) + 3)})"
    total, done = sum(max(len(f.ttyrecs), len(f.records)) for f in listing.folders), 0
    for folder in listing.folders:
        for game in finder.games_in(folder):
            progress("Indexing", min(done := done + 1, total), total)
            sql(insert, _row(game))
    database.commit()

    problems = {as_text(path): why for path, why in (finder.problems | store.problems()).items()}
    without_line = "FROM found JOIN records ON id = record WHERE version IS NULL"
    unchecked = sql(
        "SELECT DISTINCT id FROM found JOIN records ON id = record"
        " WHERE problem IS NULL AND (version IS NULL OR NOT has_ttyrec)"
    ).fetchall()
    store.check([record for (record,) in unchecked], progress)
    rejected = "FROM found JOIN records ON id = record WHERE problem != '' AND NOT has_ttyrec"
    problems |= dict(sql(f"SELECT record_name, problem {rejected}"))
    sql(f"DELETE FROM found WHERE gameid IN (SELECT gameid {rejected})")
    update = f"UPDATE found SET {' = ?, '.join(xlogfile.FIELDS)} = ? WHERE gameid = ?"
    for (gameid,) in sql(f"SELECT gameid {without_line} AND log_line != ''").fetchall():
        (line,) = sql(f"SELECT log_line {without_line} AND gameid = ?", [gameid]).fetchone()
        sql(update, [*_logged(xlogfile.parse_entry(line)), gameid])
    facts = ", ".join(_OF_RECORD)
    sql(
        f"UPDATE found SET ({facts}) = (SELECT {facts} FROM records WHERE id = record) WHERE record"
    )
    database.commit()

    columns = ", ".join((*FIELDS[1:], "identity, ttyrecs, record, record_name"))
    sql("DELETE FROM games")
    sql(f"INSERT INTO games ({columns}) SELECT {columns} FROM found ORDER BY gameid")
    sql("DELETE FROM problems")
    rows = ((name, as_text(problem)) for name, problem in problems.items())
    database.executemany("INSERT INTO problems VALUES (?, ?)", rows)
    store.drop_unused()
    sql("UPDATE listing SET fingerprint = ?", [listing.fingerprint])
    database.commit()


def _row(game: FoundGame) -> list[Any]:
    digest = hashlib.sha256(os.fsencode(f"{game.piece} {game.path}")).digest()
    record_name = f"episode {game.number} of {game.path}" if game.piece else game.record_path
    return [
        as_text(game.path),
        bool(game.ttyrecs),
        game.record is not None,
        *[None] * len(_OF_RECORD),
        *_logged(game.entry),
        int.from_bytes(digest[:8], "little", signed=True),
        os.fsencode("\0".join(game.ttyrecs)),
        game.record,
        as_text(record_name or ""),
    ]


def _logged(entry: xlogfile.Entry | None) -> list[str | int | None]:
    return [xlogfile.typed(entry or {}, field) for field in xlogfile.FIELDS]
