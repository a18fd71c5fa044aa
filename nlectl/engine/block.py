"""Makes the library's games, and keeps alive all that they point to."""

import errno
import resource
import sys
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from nlectl.engine.history import Seeds
from nlectl.engine.observations import Observation, layouts
from nlectl.engine.settings import Settings, encode, rc_texts, with_data_files
from nlectl.errors import SettingsError
from nlectl.gamedata import characters
from nlectl.gamedata.nhdat import read_archive
from nlectl.loader import library
from nlectl.portable.navigation.level_names import SPECIAL_LEVELS, Level, parse_level


@dataclass(frozen=True)
class _NativeSettings:
    pointer: Any
    owned: list[Any]


class Block:
    """Owns an `nlectl_game`, which is destroyed with the last reference to `pointer`."""

    def __init__(self, settings: Settings, observation: Observation) -> None:
        ffi, c = library().ffi, library().c
        native, buffers = _native(settings), _buffers(observation)
        created = c.nlectl_create(native.pointer, buffers)
        if not created:
            raise MemoryError(f"cannot make another game: {_limit_reached(ffi.errno)}")
        self._in_use = in_use = [native, buffers]
        destroy = c.nlectl_destroy
        self.pointer = ffi.gc(created, lambda game, _in_use=in_use: destroy(game))

    def set_settings(self, settings: Settings) -> int:
        native = _native(settings)
        status: int = library().c.nlectl_set_settings(self.pointer, native.pointer)
        if not status:
            self._in_use[0] = native
        return status

    def set_buffers(self, observation: Observation) -> int:
        buffers = _buffers(observation)
        status: int = library().c.nlectl_set_buffers(self.pointer, buffers)
        if not status:
            self._in_use[1] = buffers
        return status


def _buffers(observation: Observation) -> list[Any]:
    ffi = library().ffi
    return [ffi.from_buffer(observation[k]) if k in observation else ffi.NULL for k in layouts()]


@lru_cache(maxsize=32)
def check_accepted(settings: Settings) -> None:
    """Start a game once, so that a setting that NetHack refuses is reported when it is given."""
    trial, c = Block(settings, {}).pointer, library().c
    if c.nlectl_reset(trial, Seeds(0, 0).to_native()) == c.NLECTL_BAD_SETTINGS:
        raise refusal(trial)


def report_options(settings: Settings, seed: int) -> Any:
    """An `nlectl_options_report`, which stops short where NetHack refuses an option."""
    ffi, c, usual = library().ffi, library().c, _native(settings)
    report = ffi.new("nlectl_options_report *")
    asking = ffi.new("nlectl_settings *", usual.pointer[0])
    asking.report, asking.setups = report, ffi.NULL
    trial = Block(settings, {})
    c.nlectl_set_settings(trial.pointer, asking)
    c.nlectl_reset(trial.pointer, Seeds(seed, seed).to_native())
    return report


def refusal(block: Any) -> SettingsError:
    complaint = library().string(library().c.nlectl_last_crash(block).message)
    return SettingsError("".join(c if c.isprintable() else ascii(c)[1:-1] for c in complaint))


@cache
def stock_files() -> dict[str, bytes]:
    return read_archive(library().read("nhdat"))


@cache
def _symbol_sets() -> bytes:
    return library().read("symbols")


def _file_rows(files: dict[str, bytes]) -> list[Any]:
    """The fields of each `nlectl_file`, which keep alive what they point to."""
    view = library().ffi.from_buffer
    return [(view(encode(name) + b"\0"), view(data), len(data)) for name, data in files.items()]


@lru_cache(maxsize=8)
def _archive_table(nhdat: bytes | None = None, missing: bytes = b"") -> tuple[Any, list[Any]]:
    """Made once, since settings that differ in anything else would each pay for 150 files."""
    files = stock_files() if nhdat is None else read_archive(nhdat)
    kept = {name: data for name, data in files.items() if encode(name) not in missing.split()}
    rows = _file_rows({**kept, "symbols": _symbol_sets()})
    return library().ffi.new("nlectl_file[]", rows), rows


def _native(settings: Settings) -> _NativeSettings:
    """A level may change at every reset, so only its game holds it, and no cache."""
    own = dict(settings.data_files)
    archive = tuple((name, own.pop(name)) for name in ("missing", "nhdat") if name in own)
    if not own:
        return _to_native(settings)
    return _with_files(_to_native(with_data_files(settings, archive)), own)


def _with_files(native: _NativeSettings, files: dict[str, bytes]) -> _NativeSettings:
    """The game opens the first file that has the name, so these hide any that it had."""
    ffi, rows = library().ffi, _file_rows(files)
    pointer = ffi.new("nlectl_settings *", native.pointer[0])
    table, count = ffi.new("nlectl_file[]", len(rows) + pointer.file_count), len(rows)
    table[0:count], table[count : len(table)] = rows, pointer.files[0 : pointer.file_count]
    pointer.files, pointer.file_count = table, len(table)
    owned = [native, rows, table]
    if any(name == "symbols" or name.startswith("rc ") for name in files):  # a setup reads these
        pointer.setups = _new_setups(owned)
    return _NativeSettings(pointer, owned)


def _new_setups(owned: list[Any]) -> Any:
    ffi, c = library().ffi, library().c
    owned.append(ffi.gc(c.nlectl_create_setups(), c.nlectl_destroy_setups))
    return owned[-1]


@lru_cache(maxsize=256)
def _to_native(settings: Settings) -> _NativeSettings:
    """Its only data files, if it has any, are those that choose the archive."""
    ffi = library().ffi
    owned: list[Any] = []

    def keep(value: Any) -> Any:
        owned.append(value)
        return value

    def string(text: str) -> Any:
        return keep(ffi.new("char[]", encode(text)))

    files, _ = keep(_archive_table(**dict(settings.data_files)))
    texts = {f"rc {number}": text or "\n" for number, text in enumerate(rc_texts(settings.rc), 1)}
    texts["wizkit"] = "\n".join(settings.wizkit)
    role, race, gender, alignment = characters.parse(settings.character)
    fields = {
        "role": role,
        "race": race,
        "gender": gender,
        "alignment": alignment,
        "player_name": string(settings.player_name) if settings.player_name else ffi.NULL,
        "options": keep(ffi.new("char *[]", [*map(string, settings.options), ffi.NULL])),
        "files": files,
        "file_count": len(files),
        "wizard_mode": settings.wizard,
        "spawn_monsters": settings.spawn_monsters,
        "strict": settings.strict,
        "stack_size": settings.stack_size,
        "hang_budget": settings.hang_budget,
        "setups": _new_setups(owned),
    }
    if start := settings.start:
        level = parse_level(start.level) if start.level else Level()
        native_start = {
            "special_level": string(SPECIAL_LEVELS[level.name]) if level.name else ffi.NULL,
            "branch": library().c.NLECTL_UNNAMED if level.branch is None else level.branch,
            "level": level.number,
            "experience_level": start.experience_level,
            "items": keep(ffi.new("char *[]", [*map(string, start.items), ffi.NULL])),
        }
        fields["start"] = keep(ffi.new("nlectl_start *", native_start))
    native = _NativeSettings(ffi.new("nlectl_settings *", fields), owned)
    return _with_files(native, {name: encode(text) for name, text in texts.items() if text})


def _limit_reached(error: int) -> str:
    if error == errno.EMFILE:
        return f"a process holds at most {library().c.NLECTL_MAX_GAMES:,}. Close some first"
    if error == errno.EADDRNOTAVAIL:
        return "each reserves 16 MiB, and this system's address space has room for no more"
    for limit, flag in ((resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")):
        if resource.getrlimit(limit)[0] != resource.RLIM_INFINITY:
            return f"each reserves 16 MiB of address space, which `ulimit {flag}` limits"
    if sys.platform == "linux":
        return (
            "each takes up to three mappings, which the sysctl vm.max_map_count limits, "
            "and reserves 16 MiB, which vm.overcommit_memory=2 limits"
        )
    return "each reserves 16 MiB of address space, and the system refuses to map more"
