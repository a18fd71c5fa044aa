"""A game's settings: checked, and in one spelling, so that equal ones give equal games."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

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
DATA_SIZE_LIMIT = 1 << 24
NAME_SIZE_LIMIT = 31

DataFiles = Mapping[str, bytes | os.PathLike[str]]
#: Each file's name and content, sorted by name.
Files = tuple[tuple[str, bytes], ...]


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
    options: Iterable[str] | None = None,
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
    listed = check_lines("options", DEFAULT_OPTIONS if options is None else options, OPTION_LIMIT)
    files = [_read_rc(line[1:]) for line in listed if line.startswith("@")]
    rc = "\n".join([rc, *files] if rc else files)
    # A list in one string becomes its options: NetHack would recurse once for each comma.
    split = [part for line in listed if not line.startswith("@") for part in line.split(",")]
    kit = check_lines("wizkit", wizkit, WIZKIT_LIMIT)
    if kit and not wizard:
        raise SettingsError("a wizkit needs wizard mode", "Pass wizard=True.")
    named = check_line("character", "" if character is None else character)
    if not isinstance(start, Start | None):
        raise SettingsError(f"start takes an nlectl.Start, not {start!r:.60}")
    settings = Settings(
        character=characters.spell(characters.parse(named)),
        wizard=bool(wizard),
        options=check_lines("options", split, OPTION_LIMIT),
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


def _read_rc(path: str) -> str:
    content = read_limited(Path(path).expanduser(), RC_SIZE_LIMIT, SettingsError)
    return content.decode("utf-8-sig", "surrogateescape")


def _check_rc(rc: str) -> str:
    if len(rc) > RC_SIZE_LIMIT:
        raise SettingsError(f"the rc file is larger than the limit of {RC_SIZE_LIMIT:,} bytes")
    if "\0" in rc:
        raise SettingsError("the rc file holds zero bytes", "Save it as UTF-8 rather than UTF-16.")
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
