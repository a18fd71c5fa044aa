"""Makes the library's games, and keeps alive all that they point to."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from nlectl.engine.history import Seeds
from nlectl.engine.observations import Observation, layouts
from nlectl.engine.settings import Settings, encode
from nlectl.errors import SettingsError
from nlectl.gamedata import characters
from nlectl.gamedata.nhdat import read_archive
from nlectl.loader import library


@dataclass(frozen=True)
class _NativeSettings:
    pointer: Any
    owned: list[Any]


def new_block(settings: Settings, observation: Observation) -> Any:
    """An `nlectl_game` that writes into these arrays. It is destroyed with its last reference."""
    return _create(_accepted(settings), observation)


def _create(settings: _NativeSettings, observation: Observation) -> Any:
    ffi, c = library().ffi, library().c
    buffers = [ffi.from_buffer(observation[k]) if k in observation else ffi.NULL for k in layouts()]
    block = c.nlectl_create(settings.pointer, buffers)
    if not block:
        raise MemoryError("no address space is left for another game, which reserves 16 MiB")
    destroy = c.nlectl_destroy
    return ffi.gc(block, lambda block, _kept=(settings, buffers): destroy(block))


@lru_cache(maxsize=32)
def _accepted(settings: Settings) -> _NativeSettings:
    """Start a game once, so that a setting that NetHack refuses is reported when it is given."""
    native, c = _to_native(settings), library().c
    trial = _create(native, {})
    if c.nlectl_reset(trial, Seeds(0, 0).to_native()) == c.NLECTL_BAD_SETTINGS:
        raise refusal(trial)
    return native


def refusal(block: Any) -> SettingsError:
    complaint = library().string(library().c.nlectl_last_crash(block).message)
    return SettingsError("".join(c if c.isprintable() else ascii(c)[1:-1] for c in complaint))


@cache
def stock_files() -> dict[str, bytes]:
    return read_archive((library().artifact.folder / "nhdat").read_bytes())


@cache
def _symbol_sets() -> bytes:
    return (library().artifact.folder / "symbols").read_bytes()


def _files(settings: Settings) -> dict[str, bytes]:
    own = dict(settings.data_files)
    archive = read_archive(own.pop("nhdat")) if "nhdat" in own else stock_files()
    texts = {"rc": settings.rc, "wizkit": "\n".join(settings.wizkit)}
    typed = {name: encode(text) for name, text in texts.items() if text}
    return {**archive, "symbols": _symbol_sets(), **own, **typed}


def _to_native(settings: Settings) -> _NativeSettings:
    ffi = library().ffi
    owned: list[Any] = []

    def keep(value: Any) -> Any:
        owned.append(value)
        return value

    def string(text: str) -> Any:
        return keep(ffi.new("char[]", encode(text)))

    files = [
        (string(name), keep(ffi.from_buffer(content)), len(content))
        for name, content in _files(settings).items()
    ]
    role, race, gender, alignment = characters.parse(settings.character)
    fields = {
        "role": role,
        "race": race,
        "gender": gender,
        "alignment": alignment,
        "player_name": string(settings.player_name) if settings.player_name else ffi.NULL,
        "options": keep(ffi.new("char *[]", [*map(string, settings.options), ffi.NULL])),
        "files": keep(ffi.new("nlectl_file[]", files)),
        "file_count": len(files),
        "wizard_mode": settings.wizard,
        "spawn_monsters": settings.spawn_monsters,
        "strict": settings.strict,
        "stack_size": settings.stack_size,
        "hang_budget": settings.hang_budget,
    }
    return _NativeSettings(ffi.new("nlectl_settings *", fields), owned)
