"""The corpus: a folder of reproducers. A name is a hash of its game, so copying merges folders."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nlectl.engine.reproducer import (
    Reproducer,
    encode,
    for_this_library,
    history_from_json,
    load_reproducer,
    observations_from_json,
    settings_from_json,
    to_json,
)
from nlectl.engine.settings import Settings
from nlectl.errors import FormatError, NlectlError, SettingsError
from nlectl.files import make_folder, only_writer
from nlectl.outputs import Outputs
from nlectl.stress.folders import check_writable, reproducers_in
from nlectl.stress.plan import Plan

_MOST_KEYS = 2_000_000  # in one game; a worker's journal holds a few more


@dataclass(eq=False)
class Entry:
    game: Reproducer
    level: str | None = None  # that it was made for, if its campaign named levels
    paths: list[Path] = field(default_factory=list)  # merged folders may each have a copy
    is_own: bool = True  # a campaign wrote its file, which a shrink may therefore delete
    has_ended: bool = False
    has_crashed: bool = False

    @property
    def key_count(self) -> int:
        return len(self.game["keys"]) // 2


class Corpus:
    """Without a folder, the games last as long as the campaign."""

    def __init__(self, folder: Path | None, plan: Plan) -> None:
        self.folder = folder
        self.played = self.added = self.removed = self.skipped = 0
        self.first_skipped: str | None = None  # its path, and why
        self.is_played = False  # to its end
        paths = reproducers_in(folder) if folder and folder.exists() else []
        linked, entries = _linked(paths, folder or Path()), dict[object, Entry]()
        for path in paths:
            entry, settings = _read(path)
            entry.is_own &= path not in linked
            if cause := _misfit(entry, settings, plan):
                self._skip(entry, cause)
            elif (first := entries.setdefault(path.name if entry.is_own else path, entry)) != entry:
                first.paths.append(path)
        self.entries = sorted(entries.values(), key=lambda entry: entry.key_count)

    def to_json(self) -> dict[str, Any]:
        counts = ("played", "added", "removed", "skipped", "first_skipped")
        return {
            "folder": self.folder and str(self.folder),
            "games": len(self.entries),
            "keys": sum(entry.key_count for entry in self.entries),
            **{name: getattr(self, name) for name in counts},
        }

    def add(self, entry: Entry) -> None:
        if self.folder:
            content = encode(entry.game | ({"level": entry.level} if entry.level else {}))
            stem, folder = _stem(entry.game), make_folder(self.folder)
            entry.paths = [Outputs().write_unnamed(folder, stem, ".json", content)]
        self.entries.append(entry)
        self.added += 1

    def skip(self, causes: Mapping[Entry, str]) -> None:
        """Go on without these games, whose files stay."""
        self.entries = [entry for entry in self.entries if entry not in causes]
        for entry, cause in causes.items():
            self._skip(entry, cause)

    def _skip(self, entry: Entry, cause: str) -> None:
        self.skipped += 1
        self.first_skipped = self.first_skipped or f"{entry.paths[0]}: {cause}"

    def remove(self, unwanted: set[Entry]) -> None:
        """And all but one copy of each other game."""
        before, self.entries = self.entries, [e for e in self.entries if e not in unwanted]
        wanted = {path for entry in self.entries for path in entry.paths[:1]}
        for path in (path for entry in before for path in entry.paths if path not in wanted):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise NlectlError(f"cannot delete {path}: {error.strerror}") from error
            self.removed += 1


@contextmanager
def open_corpus(
    folder: Path | None, plan: Plan, shrinks: bool, *outputs: Path | None
) -> Iterator[Corpus]:
    """`outputs` are the findings' folder and the campaign's reports."""
    with ExitStack() as held:
        if folder:
            _check_folder(folder, outputs, is_needed=not plan.has_trials)
        if folder and (plan.has_trials or shrinks):
            check_writable(folder, "the corpus", "--corpus")
        if folder and shrinks:  # each of two would delete games that the other relies on
            busy = f"another campaign is going to shrink {folder}"
            held.enter_context(only_writer(make_folder(folder) / "shrink", busy))
        yield Corpus(folder, plan)


def _check_folder(folder: Path, outputs: Iterable[Path | None], is_needed: bool) -> None:
    for path in filter(None, outputs):
        if _real(path).is_relative_to(_real(folder)):
            raise SettingsError(
                f"{path} lies in the corpus, which is to hold only its games",
                "Name a place outside it, or another --corpus.",
            )
    if not os.path.isdir(folder) and (is_needed or os.path.lexists(folder)):  # noqa: PTH112
        raise SettingsError(f"--corpus takes a folder, and {folder} is not one")


def _read(path: Path) -> tuple[Entry, Settings]:
    stored = for_this_library(load_reproducer(path))
    settings, history = settings_from_json(stored), history_from_json(stored)
    if len(history.keys) > _MOST_KEYS:
        raise FormatError(f"{path} has more than a corpus's limit of {_MOST_KEYS:,} keys")
    game, level = to_json(settings, history), stored.get("level")
    is_own = path.name == f"{_stem(game)}.json" and stored.keys() <= {*game, "level"}
    if observations := observations_from_json(stored):
        game["observations"] = list(observations)
    return Entry(game, level if isinstance(level, str) else None, [path], is_own), settings


def _linked(paths: Sequence[Path], folder: Path) -> set[Path]:
    """Those that are reached through a link, and those that such a link leads to."""
    root = _real(folder)
    places = {path: root / path.relative_to(folder) for path in paths}
    targets = {_real(path) for path in paths if _real(path) != places[path]}
    return {path for path in paths if _real(path) in targets}


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _stem(game: Reproducer) -> str:
    """The same on every library, since a corpus outlives the edits to a user's source."""
    fields = {name: value for name, value in game.items() if name not in ("format", "library")}
    return f"game-{hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]}"


def _misfit(entry: Entry, game: Settings, plan: Plan) -> str | None:
    """Such a game would claim lines that this campaign's own may not reach."""
    wanted = plan.settings
    if wanted.data_files and game.data_files != wanted.data_files:
        return "it is not of the level in --des"
    if plan.names_character and game.character != wanted.character:
        return "its hero is not the one of --character"
    if None not in plan.levels and not (game.wizard and entry.level in {*map(str, plan.levels)}):
        return "it was not made for one of --levels"
    return None
