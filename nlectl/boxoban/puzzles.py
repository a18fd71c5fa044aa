"""Boxoban's puzzles. A reset reads one file of them, and parses only the one that it draws."""

import codecs
import gzip
import os
import warnings
import zlib
from pathlib import Path

import numpy as np

from nlectl.boxoban import download
from nlectl.boxoban.download import FILE_SIZE, PUBLISHED
from nlectl.core.arguments import check_choice
from nlectl.errors import LevelError, SettingsError
from nlectl.files import read_limited


def check_levels_dir(given: object) -> Path | None:
    """It stays the same folder if the program changes its own."""
    if given is None and not (given := os.environ.get("NLECTL_BOXOBAN_DIR")):
        return None
    if not isinstance(given, str | os.PathLike):
        raise SettingsError(f"levels_dir is a folder's path, not {given!r:.60}")
    return Path(os.path.expanduser(os.fsdecode(given))).absolute()  # noqa: PTH111


class Puzzles:
    """One folder of the data set, such as "medium/train", in the user's copy or else in ours."""

    def __init__(self, part: str, root: Path | None) -> None:
        check_choice("level_set/level_mode", part, list(PUBLISHED))
        self._total, self._is_ours = PUBLISHED[part], root is None
        self._folder = download.fetch_levels(part) if root is None else root / part
        suffix = ".txt.gz" if self._is_ours else ".txt"
        hint = "levels_dir is the folder that holds hard/, medium/ and unfiltered/."
        try:
            self._names = download.files_in(self._folder, suffix)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise LevelError(f"cannot read the puzzles in {self._folder}: {cause}", hint) from None
        if not self._names:
            raise LevelError(f"{self._folder} has no {suffix} file of puzzles", hint)
        if len(self._names) != download.file_count(part):
            self._warn()

    def draw(self, rng: np.random.Generator) -> list[str]:
        """The rows of a puzzle. Each is as likely as any other, even one of a short file."""
        files: dict[int, list[bytes]] = {}
        while True:
            file, place = divmod(int(rng.integers(len(self._names) * FILE_SIZE)), FILE_SIZE)
            if file not in files:
                files[file] = self._read(file)
            if place < len(files[file]):
                return self._rows(file, files[file][place])

    def count(self) -> int:
        last = len(self._names) - 1
        return last * FILE_SIZE + len(self._read(last))

    def at(self, number: int) -> list[str]:
        """The rows of a puzzle. A short file repeats its own, so that the later numbers stay."""
        file, place = divmod(number, FILE_SIZE)
        puzzles = self._read(file)
        return self._rows(file, puzzles[place % len(puzzles)])

    def _rows(self, file: int, puzzle: bytes) -> list[str]:
        title, *lines = puzzle.decode("ascii", "replace").splitlines() or [""]
        rows = [row for line in lines if (row := line.rstrip())]
        if fault := _fault_in(rows):
            raise self._damaged(file, f"the puzzle {title.strip()[:20]!r} {fault}")
        return rows

    def _read(self, file: int) -> list[bytes]:
        content = read_limited(self._folder / self._names[file], download.BYTE_LIMIT, LevelError)
        try:
            text = gzip.decompress(content) if self._is_ours else content
        except (OSError, EOFError, zlib.error) as error:
            raise self._damaged(file, str(error)) from None
        before, *puzzles = text.removeprefix(codecs.BOM_UTF8).split(b";")
        if before.strip() or not 0 < len(puzzles) <= FILE_SIZE:
            cause = (
                f'it is not 1 to {FILE_SIZE:,} puzzles in ASCII, each after a line such as "; 0"'
            )
            raise self._damaged(file, cause)
        if len(puzzles) != min(FILE_SIZE, self._total - file * FILE_SIZE):
            self._warn()
        return puzzles

    def _damaged(self, file: int, cause: str) -> LevelError:
        hint = "Delete that file, and it is downloaded again." if self._is_ours else ""
        return LevelError(f"{self._folder / self._names[file]} is damaged: {cause}", hint)

    def _warn(self) -> None:
        warnings.warn(
            f"{self._folder} does not hold the {self._total:,} puzzles that were published,"
            " so a seed may give another level than it does with those",
            stacklevel=1,
        )


def _fault_in(rows: list[str]) -> str:
    squares = "".join(rows)
    if strange := set(squares) - set("#@$. "):
        return f"has the character {min(strange)!a}"
    if len(set(map(len, rows))) != 1:
        return "is not a rectangle"
    if set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) != {"#"}:
        return "has no wall all around it"
    if squares.count("@") != 1 or not 0 < squares.count("$") == squares.count("."):
        return "does not have one player, and a goal for each box"
    return ""
