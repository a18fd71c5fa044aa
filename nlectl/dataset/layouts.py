"""Which games a folder holds, and which files and line of an xlogfile belong to each."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nlectl.dataset import servers
from nlectl.dataset.listing import COMPRESSED, TTYREC_ENDING, Folder, Listing, in_order
from nlectl.dataset.xlogfile import Entry, read_entries, typed

_ENDING = re.compile(rf"({TTYREC_ENDING}|\.json)\Z", re.IGNORECASE)
_COMPRESSED = re.compile(rf"{COMPRESSED}\Z", re.IGNORECASE)


class FoundGame(NamedTuple):
    #: Its first file, from the dataset's folder.
    path: str
    ttyrecs: Sequence[str]
    entry: Entry | None
    #: The file that has its keys, and the index's number for that record.
    record_path: str | None = None
    record: int | None = None
    #: In a key log: its number, and a name for its place that damage elsewhere does not change.
    number: int = 0
    piece: str = ""


class GameFinder:
    def __init__(
        self, listing: Listing, records_in: Callable[[str], list[tuple[int, str]] | None]
    ) -> None:
        self._listing, self._records_in = listing, records_in
        self.problems = dict(listing.problems)
        self._of_servers: set[str] = set()
        self._blacklisted: set[tuple[str, str | float]] = set()

    def games_in(self, folder: Folder) -> Iterator[FoundGame]:
        """Give it each folder before those within it."""
        for name in folder.blacklists:
            for line in self._blacklist(folder.path + name):
                path = PurePosixPath(line.strip().replace("\\", "/"))
                parent = f"{path.parent}/".removeprefix("./")
                self._blacklisted.add(_blacklist_key(folder.path + parent, path.name))
        players: dict[str, list[Folder]] = defaultdict(list)
        for each in folder.subfolders:
            if any(map(servers.time_in_name, each.ttyrecs)):
                players[PurePosixPath(each.path).name.lower()].append(each)
        named: dict[str, Entry] = {}
        times: dict[str, array[int]] = defaultdict(lambda: array("q"))
        for number, entry in enumerate(self._entries(folder)):
            if "ttyrecname" in entry:
                named.setdefault(PurePosixPath(entry["ttyrecname"]).name, entry)
            elif (player := entry.get("name", "").lower()) in players:
                times[player].extend(_times(entry, number))
        yield from self._own_games(folder, named)
        if any(times.values()):
            yield from self._server_games(folder, players, times)

    def _own_games(self, folder: Folder, named: dict[str, Entry]) -> Iterator[FoundGame]:
        """One for each ttyrec, with the reproducer of its name, and one for each other record."""
        names = self._allowed(folder)
        if folder.path in self._of_servers:
            names = [name for name in names if servers.time_in_name(name) is None]
        ttyrecs = set(names)
        entries = {_stem(name): entry for name, entry in named.items()}
        records = {_stem(name): name for name in folder.records}
        present = set(map(_stem, folder.ttyrecs))
        for name in named:
            if _stem(name) not in present:
                self.problems[folder.path + name] = "is missing, though an xlogfile names it"
        alone = (name for name in folder.records if _stem(name) not in present)
        for name in in_order([*names, *alone]):
            path, entry = folder.path + name, entries.get(stem := _stem(name))
            if name not in ttyrecs:
                for number, (record, piece) in enumerate(self._records_in(path) or ()):
                    yield FoundGame(path, (), entry, path, record, number, piece)
                continue
            beside = folder.path + records[stem] if stem in records else ""
            if (found := self._records_in(beside) if beside else []) is None:  # it is damaged
                yield FoundGame(path, (path,), entry, beside)
            else:
                yield FoundGame(path, (path,), entry, *((beside, found[0][0]) if found else ()))

    def _server_games(
        self, folder: Folder, players: dict[str, list[Folder]], times: dict[str, "array[int]"]
    ) -> Iterator[FoundGame]:
        """The xlogfiles are read a second time, as a server's have millions of lines."""
        files: dict[int, list[str]] = defaultdict(list)
        for player, folders in players.items():
            self._of_servers.update(each.path for each in folders)
            paths = {name: each.path + name for each in folders for name in self._allowed(each)}
            own = times[player]
            games = zip(own[::3], own[1::3], own[2::3], strict=True)
            for name, number, belongs in servers.match_files(paths, games):
                if belongs:
                    files[number].append(paths[name])
        for number, entry in enumerate(self._entries(folder)):
            if parts := files.get(number):
                yield FoundGame(parts[0], parts, entry)

    def _allowed(self, folder: Folder) -> list[str]:
        """Of a file that is there both compressed and not, only the compressed one counts."""
        names = {_COMPRESSED.sub("", name): name for name in sorted(folder.ttyrecs)}.values()
        banned = self._blacklisted
        return [n for n in names if not banned or _blacklist_key(folder.path, n) not in banned]

    def _blacklist(self, path: str) -> list[str]:
        try:
            return Path(self._listing.root, path).read_text("utf-8-sig", "replace").splitlines()
        except OSError as error:
            self.problems[path] = f"cannot be read: {error.strerror}"
            return []

    def _entries(self, folder: Folder) -> Iterator[Entry]:
        for name in in_order(folder.xlogfiles):
            try:
                yield from read_entries(Path(self._listing.root, folder.path, name))
            except OSError as error:
                self.problems[folder.path + name] = f"cannot be read: {error.strerror}"


def _stem(name: str) -> str:
    return _ENDING.sub("", name)


def _blacklist_key(folder: str, name: str) -> tuple[str, str | float]:
    return folder.lower(), servers.time_in_name(name) or name.lower()


def _times(entry: Entry, number: int) -> tuple[int, ...]:
    """A game that is left out still takes its files, under a number that no line has."""
    start, end, turns = (typed(entry, field) for field in ("starttime", "endtime", "turns"))
    if not isinstance(start, int) or not isinstance(end, int) or isinstance(turns, str):
        return ()
    return start, end, -1 if servers.is_scummed(turns, entry.get("death")) else number
