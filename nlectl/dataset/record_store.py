"""The index's copy of each reproducer and key log, so that a game is read and checked only once.

A unit is a reproducer's file or one piece of a key log. It goes by a digest of its bytes, so a file
that grows, moves or is touched costs no replay.
"""

import hashlib
import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nlectl.dataset.checking import Checker
from nlectl.dataset.episode import PackedRecord, step_count
from nlectl.dataset.listing import Listing, why_unread
from nlectl.engine.reproducer import SIZE_LIMIT, Reproducer
from nlectl.errors import FormatError, NlectlError
from nlectl.files import read_limited
from nlectl.machine import usable_cores
from nlectl.progress import Progress
from nlectl.recordings.key_log import SUFFIX
from nlectl.recordings.key_log_reader import read_pieces, unpack_piece

TABLES = """
    CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT, units TEXT, problem TEXT);
    CREATE TABLE units (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE);
    CREATE TABLE shared (digest BLOB PRIMARY KEY, fields TEXT);
    CREATE TABLE records (
        id INTEGER PRIMARY KEY AUTOINCREMENT, unit INTEGER, shared BLOB,
        task TEXT, end_status INTEGER, truncated INTEGER, steps INTEGER, frames INTEGER,
        problem TEXT, -- NULL until it has been checked
        log_line TEXT, own BLOB
    );
    CREATE INDEX records_by_unit ON records (unit);
"""
#: Other processes cannot read while a transaction is being written.
_SECONDS_IN_TRANSACTION = 1
_CHECKS_FOR_A_THREAD = 8


class RecordStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._sql, self._commit = database.execute, database.commit
        self._committed_at = time.monotonic()

    def update(self, listing: Listing, progress: Progress) -> None:
        """Read the files that have changed."""
        stamps = {
            f.path + name: str(each) for f in listing.folders for name, each in f.records.items()
        }
        known = {os.fsdecode(p): stamp for p, stamp in self._sql("SELECT path, stamp FROM files")}
        for path in known.keys() - stamps.keys():
            self._sql("DELETE FROM files WHERE path = ?", [os.fsencode(path)])
        changed = [path for path, stamp in stamps.items() if known.get(path) != stamp]
        for done, path in enumerate(changed, 1):
            progress("Reading keys", done, len(changed))
            units, problem = self._read(Path(listing.root, path))
            row = os.fsencode(path), stamps[path], json.dumps(units), problem
            self._sql("REPLACE INTO files VALUES (?, ?, ?, ?)", row)
            self._commit_now_and_then()
        self._commit()

    def _read(self, path: Path) -> tuple[list[int], str]:
        units, problems = [], list[str]()
        try:
            if _is_key_log(path.name):
                for piece in read_pieces(path, problems.append):
                    units.append(self._unit(piece, unpack_piece))
                    self._commit_now_and_then()
            else:
                units.append(self._unit(read_limited(path, SIZE_LIMIT, FormatError), _from_json))
        except NlectlError as error:
            problems.append(why_unread(error, path))
        return units, problems[0] if problems else ""

    def _unit(self, content: bytes, read: Callable[[bytes], Iterable[Reproducer]]) -> int:
        digest = _digest(content)
        if found := self._sql("SELECT id FROM units WHERE digest = ?", [digest]).fetchone():
            return int(found[0])
        rows = [(PackedRecord.of(record), _facts(record)) for record in read(content)]
        unit = self._sql("INSERT INTO units VALUES (NULL, ?)", [digest]).lastrowid
        for packed, facts in rows:
            shared = _digest(packed.shared.encode())
            self._sql("INSERT OR IGNORE INTO shared VALUES (?, ?)", [shared, packed.shared])
            self._sql(
                "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?)",
                [unit, shared, *facts, packed.own],
            )
        return unit or 0

    def records_in(self, path: str) -> list[tuple[int, str]] | None:
        """Each record, and where in a key log it is. None if it has none because of damage."""
        query = "SELECT units, problem FROM files WHERE path = ?"
        units, problem = self._sql(query, [os.fsencode(path)]).fetchone()
        query = (
            "SELECT records.id, hex(digest) FROM records JOIN units ON units.id = unit"
            " WHERE unit = ? ORDER BY records.id"
        )
        records = [
            (record, f"{digest} {number}" if _is_key_log(path) else "")
            for unit in json.loads(units)
            for number, (record, digest) in enumerate(self._sql(query, [unit]))
        ]
        return None if problem and not records else records

    def problems(self) -> dict[str, str]:
        rows = self._sql("SELECT path, problem FROM files WHERE problem != ''")
        return {os.fsdecode(path): problem for path, problem in rows}

    def drop_unused(self) -> None:
        used = {u for (units,) in self._sql("SELECT units FROM files") for u in json.loads(units)}
        if unused := {unit for (unit,) in self._sql("SELECT id FROM units")} - used:
            for unit in unused:
                self._sql("DELETE FROM units WHERE id = ?", [unit])
                self._sql("DELETE FROM records WHERE unit = ?", [unit])
            self._sql("DELETE FROM shared WHERE digest NOT IN (SELECT shared FROM records)")

    def packed(self, record: int) -> PackedRecord:
        query = "SELECT fields, own FROM records JOIN shared ON digest = shared WHERE id = ?"
        return PackedRecord(*self._sql(query, [record]).fetchone())

    def check(self, records: Sequence[int], progress: Progress) -> None:
        """Play each, on every core. An interrupted call loses about a second of this work."""
        checker, threads = Checker(), usable_cores()
        size, pool = threads * _CHECKS_FOR_A_THREAD, ThreadPoolExecutor(threads)
        try:
            for start in range(0, len(records), size):
                progress("Checking games", start, len(records))
                chosen = records[start : start + size]
                results = list(pool.map(checker.check, list(map(self.packed, chosen))))
                for record, (problem, frames, line) in zip(chosen, results, strict=True):
                    self._sql(
                        "UPDATE records SET problem = ?, frames = ?, log_line = ? WHERE id = ?",
                        [as_text(problem), frames, line, record],
                    )
                self._commit_now_and_then()
                progress("Checking games", start + len(chosen), len(records))
        finally:
            pool.shutdown(cancel_futures=True)
        self._commit()

    def _commit_now_and_then(self) -> None:
        if time.monotonic() > self._committed_at + _SECONDS_IN_TRANSACTION:
            self._commit()
            self._committed_at = time.monotonic()


def as_text(text: str) -> str:
    """SQLite takes only Unicode, which a file's name or a JSON string need not be."""
    return text.encode("utf-8", "replace").decode()


def _is_key_log(name: str) -> bool:
    return name.lower().endswith(SUFFIX)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:16]


def _from_json(content: bytes) -> Iterator[Reproducer]:
    """A run's folder holds other JSON too."""
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise FormatError(f"is not JSON ({error})") from error
    if isinstance(document, dict) and document.keys() >= {"format", "seed", "keys"}:
        yield document


def _facts(record: Reproducer) -> tuple[str | int | None, ...]:
    task, status, keys = record.get("task"), record.get("end_status"), record["keys"]
    return (
        as_text(task) if isinstance(task, str) else None,
        status if status in (-1, 0, 1, 2) else None,
        bool(record.get("truncated")) if "end_status" in record else None,
        step_count(record),
        len(keys) // 2 if isinstance(keys, str) else 0,
    )
