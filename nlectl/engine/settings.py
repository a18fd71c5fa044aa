"""A game's settings: checked, and in one spelling, so that equal ones give equal games."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from nlectl.defaults import (
    DEFAULT_CHARACTER,
    DEFAULT_HANG_BUDGET,
    DEFAULT_OPTIONS,
    DEFAULT_STACK_SIZE,
)
from nlectl.engine.checks import check_line, check_lines, check_number
from nlectl.engine.start import Start
from nlectl.errors import SettingsError
from nlectl.files import read_limited
from nlectl.gamedata import characters
from nlectl.loader import library

OPTION_LIMIT = 10_000
WIZKIT_LIMIT = 1_000
RC_SIZE_LIMIT = 1 << 18
RC_FILE_LIMIT = 100
DATA_SIZE_LIMIT = 1 << 24
NAME_SIZE_LIMIT = 31
#: Between the texts of several rc files, since a section ends only with its file.
RC_SEPARATOR = "\n\0\n"

DataFiles = Mapping[str, bytes | os.PathLike[str]]
#: Each file's name and content, sorted by name.
Files = tuple[tuple[str, bytes], ...]


@dataclass(frozen=True)
class RcFile:
    """An entry of `options`, like "@FILE" once it has been read. One with no name never warns."""

    name: str
    text: str
    #: False if its lines were made here, so that their numbers would tell the user nothing.
    has_lines: bool = True


@dataclass(frozen=True)
class Settings:
    """Make one with `check_settings`."""

    character: str = DEFAULT_CHARACTER
    wizard: bool = False
    options: tuple[str, ...] = DEFAULT_OPTIONS
    rc: str = ""
    wizkit: tuple[str, ...] = ()
    spawn_monsters: bool = True
    player_name: str | None = None
    data_files: Files = ()
    stack_size: int = DEFAULT_STACK_SIZE
    strict: bool = False
    hang_budget: int = DEFAULT_HANG_BUDGET
    #: It names no character, and is None if it would change nothing.
    start: Start | None = None


def check_settings(
    *,
    character: str | None = DEFAULT_CHARACTER,
    wizard: bool = False,
    options: Iterable[str | RcFile] | None = None,
    rc: str = "",
    wizkit: Iterable[str] = (),
    spawn_monsters: bool = True,
    player_name: str | None = None,
    data_files: DataFiles | None = None,
    stack_size: int = DEFAULT_STACK_SIZE,
    strict: bool = False,
    hang_budget: int = DEFAULT_HANG_BUDGET,
    start: Start | None = None,
) -> Settings:
    """All the checks that need no running game. NetHack itself judges each option later."""
    c = library().c
    listed, files = split_options(options)
    rc = RC_SEPARATOR.join([rc] * bool(rc) + [file.text for file in files])
    kit = check_lines("wizkit", wizkit, WIZKIT_LIMIT)
    if kit and not wizard:
        raise SettingsError("a wizkit needs wizard mode", "Pass wizard=True.")
    named = check_line("character", "" if character is None else character)
    if not isinstance(start, Start | None):
        raise SettingsError(f"start takes an nlectl.Start, not {start!r:.60}")
    settings = Settings(
        character=characters.spell(characters.parse(named)),
        wizard=bool(wizard),
        options=listed,
        rc=_check_rc(rc),
        wizkit=kit,
        spawn_monsters=bool(spawn_monsters),
        player_name=None if player_name is None else _check_name(player_name),
        data_files=read_data_files(data_files or {}),
        stack_size=check_number(
            "stack_size", stack_size, c.NLECTL_MIN_STACK_SIZE, c.NLECTL_MAX_STACK_SIZE
        ),
        strict=bool(strict),
        hang_budget=check_number("hang_budget", hang_budget, 1, 1 << 62),
    )
    return with_start(settings, start) if start else settings


def with_data_files(settings: Settings, files: Files) -> Settings:
    """As `replace`, in a fifth of the time, since a reset to another level does this twice."""
    changed = object.__new__(Settings)
    vars(changed).update(vars(settings), data_files=files)
    return changed


def with_start(settings: Settings, start: Start) -> Settings:
    character = settings.character if start.character is None else start.character
    return replace(settings, character=character, start=_beyond_character(start))


@lru_cache(maxsize=4096)
def _beyond_character(start: Start) -> Start | None:
    rest = replace(start, character=None)
    return None if rest == Start() else rest


def check_snapshot_fits(theirs: Settings, ours: Settings, *ignored: str) -> None:
    if theirs is not ours and theirs != ours:
        names = [k for k, v in vars(ours).items() if k not in ignored and vars(theirs)[k] != v]
        if names:
            raise SettingsError(
                f"the snapshot is of a game with other settings: {', '.join(names)}"
            )


def encode(text: str) -> bytes:
    """Text as the game gets it. Bytes of an rc file that were not UTF-8 come back unchanged."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise SettingsError(f"the settings hold text that is not valid Unicode: {error}") from error


def split_options(options: Any) -> tuple[tuple[str, ...], list[RcFile]]:
    """The options themselves, and the rc files that they name."""
    options = DEFAULT_OPTIONS if options is None else options
    is_many = isinstance(options, Iterable) and not isinstance(options, str)
    listed: list[str] = []
    files: list[RcFile] = []
    for count, entry in enumerate(options if is_many else [options], 1):
        if isinstance(entry, RcFile):
            files.append(entry)
        elif (line := check_line("options", entry)).startswith("@"):
            files.append(read_rc(line[1:]))
        else:
            listed += line.split(",")  # NetHack would recurse once for each comma
        if count > OPTION_LIMIT:
            raise SettingsError(f"options has more than the limit of {OPTION_LIMIT:,} entries")
    return check_lines("options", listed, OPTION_LIMIT), files


def read_rc(path: str | os.PathLike[str]) -> RcFile:
    # Path.expanduser raises for an unknown user.
    content = read_limited(os.path.expanduser(path), RC_SIZE_LIMIT, SettingsError)  # noqa: PTH111
    if b"\0" in content:
        raise SettingsError(f"{path} holds zero bytes", "Save it as UTF-8 rather than UTF-16.")
    return RcFile(str(path), _check_rc(content.decode("utf-8-sig", "surrogateescape")))


def rc_texts(rc: str) -> list[str]:
    """Each file's, from the `rc` of some settings."""
    return rc.split(RC_SEPARATOR) if rc else []


def _check_rc(rc: str) -> str:
    if len(rc) > RC_SIZE_LIMIT:
        raise SettingsError(f"the rc file is larger than the limit of {RC_SIZE_LIMIT:,} bytes")
    if "\0" in rc.replace(RC_SEPARATOR, ""):
        raise SettingsError("the rc file holds zero bytes")
    if rc.count(RC_SEPARATOR) >= RC_FILE_LIMIT:
        raise SettingsError(f"there are more rc files than the limit of {RC_FILE_LIMIT}")
    return re.sub(r"\r\n?", "\n", rc)


def _check_name(name: str) -> str:
    name = check_line("player_name", name)
    # NetHack reads what follows a hyphen as a character, and its score files split at the others.
    if not 0 < len(encode(name)) <= NAME_SIZE_LIMIT or re.search(r"[-,\t]", name):
        raise SettingsError(
            f"player_name takes 1 to {NAME_SIZE_LIMIT} bytes with no hyphen, comma or tab, "
            f"not {name!r:.80}"
        )
    return name


def read_data_files(files: DataFiles) -> Files:
    if not isinstance(files, Mapping):
        raise SettingsError("data_files maps each file's name to its bytes or its Path")
    contents: dict[str, bytes] = {}
    size = 0
    for name, source in files.items():
        is_plain = re.fullmatch(r"[!-~]{1,255}", check_line("data_files", name))
        if not is_plain or name in ("rc", "wizkit"):
            raise SettingsError(f"a data file cannot be named {name!r}")
        if isinstance(source, os.PathLike):
            contents[name] = read_limited(source, DATA_SIZE_LIMIT, SettingsError)
        elif isinstance(source, bytes | bytearray):
            contents[name] = bytes(source)
        else:
            raise SettingsError(f"the data file {name!r} must be bytes or a Path")
        size += len(name) + len(contents[name])
        if size > DATA_SIZE_LIMIT:
            raise SettingsError(f"data_files is larger than the limit of {DATA_SIZE_LIMIT:,} bytes")
    return tuple(sorted(contents.items()))
