"""The episode record: a game's settings, seeds and keys, as JSON.

Reproducers, saved games, the files beside recordings and pickles all hold one, from `to_json`.
"""

import base64
import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nlectl.artifacts.lookup import find_modified
from nlectl.engine.checksum import checksum_field, expected_state
from nlectl.engine.history import History, Seeds
from nlectl.engine.observations import layouts
from nlectl.engine.settings import Settings, check_settings
from nlectl.engine.start import Start
from nlectl.engine.task_fields import TaskInfo, task_fields
from nlectl.errors import FormatError, SettingsError
from nlectl.files import read_limited, write_atomically
from nlectl.loader import library

FORMAT = 1
#: Of a record with the field "library", which a reader of format 1 would ignore.
MODIFIED_FORMAT = 2
#: Of a record with the field "start", which readers of both would ignore.
START_FORMAT = 3
SIZE_LIMIT = 64 << 20

Reproducer = dict[str, Any]
Value = TypeVar("Value")

_JSON_TYPES: dict[str, type] = {
    "character": str,
    "wizard": bool,
    "options": list,
    "rc": str,
    "wizkit": list,
    "spawn_monsters": bool,
    "player_name": str,
    "data_files": dict,
    "stack_size": int,
    "strict": bool,
    "hang_budget": int,
    "start": dict,
}
_START_TYPES: dict[str, type] = {"level": str, "items": list, "experience_level": int}
_TYPE_NAMES = {
    str: "text",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    int: "a whole number",
}
_ALWAYS_WRITTEN = ("character", "wizard")


def to_json(
    settings: Settings, history: History | None, state: int = 0, task: TaskInfo | None = None
) -> Reproducer:
    """`state` is the game's checksum. With no history, the record has only the settings."""
    document = _game_fields(settings, history)
    if history and state:
        document["checksum"] = checksum_field(document, state)
    return {**document, **task_fields(history, task)} if history and task else document


def state_from_json(document: Mapping[str, Any], settings: Settings, history: History) -> int:
    """The checksum that its replay must reach, or 0 if it has none that still holds."""
    field = document.get("checksum")
    return expected_state(_game_fields(settings, history), field) if field else 0


def _game_fields(settings: Settings, history: History | None) -> Reproducer:
    """Settings at their defaults are left out."""
    document = library_fields()
    if history:
        document["seed"] = _seeds_to_json(history.seeds)
    for field in dataclasses.fields(settings):
        value = getattr(settings, field.name)
        if value != field.default or field.name in _ALWAYS_WRITTEN:
            document[field.name] = list(value) if isinstance(value, tuple) else value
    if settings.data_files:
        document["data_files"] = {n: base64.b64encode(b).decode() for n, b in settings.data_files}
    if settings.start:
        document |= {"format": START_FORMAT, "start": _start_to_json(settings.start)}
    if history:
        document |= history_fields(history)
    return document


def history_fields(history: History) -> Reproducer:
    fields: Reproducer = {"seed": _seeds_to_json(history.seeds), "keys": history.keys.hex()}
    if history.reseeds:
        fields["reseeds"] = list(map(_reseed_to_json, history.reseeds))
    return fields


def library_fields() -> Reproducer:
    """How every record of the loaded library begins."""
    return source_fields(library().artifact.source_id)


def source_fields(source_id: str | None) -> Reproducer:
    return {"format": MODIFIED_FORMAT, "library": source_id} if source_id else {"format": FORMAT}


def on_source(document: Mapping[str, Any], source_id: str | None) -> Reproducer:
    """The same keys, as a record of another source, on which they may play another game."""
    own = source_fields(source_id) | ({"format": START_FORMAT} if document.get("start") else {})
    return own | {name: v for name, v in document.items() if name not in ("format", "library")}


def _start_to_json(start: Start) -> dict[str, Any]:
    level = {} if start.level is None else {"level": str(start.level)}
    return level | {"items": list(start.items), "experience_level": start.experience_level}


def _start_from_json(fields: dict[str, Any]) -> Start:
    if unknown := fields.keys() - _START_TYPES.keys():
        raise ValueError(f"a start has no {min(unknown)!r:.60}")
    given: dict[str, Any] = {
        name: _typed(str(value) if name == "level" and type(value) is int else value, kind)
        for name, kind in _START_TYPES.items()
        if (value := fields.get(name)) is not None
    }
    return Start(**given)


def _reseed_to_json(reseed: tuple[int, Seeds]) -> dict[str, Any]:
    return {"at": reseed[0], "seed": _seeds_to_json(reseed[1])}


def encode(reproducer: Mapping[str, Any]) -> bytes:
    return json.dumps(reproducer, indent=1).encode() + b"\n"


def encode_around_keys(reproducer: Reproducer) -> tuple[bytes, bytes]:
    """The text before and after the keys, for a file to which they are added as they come."""
    head, name, tail = encode({**reproducer, "keys": ""}).partition(b'\n "keys": "')
    return head + name, tail


def encode_reseeds(reseeds: Iterable[tuple[int, Seeds]], earlier: bytes = b"") -> bytes:
    """The text after the keys of a record that has only reseeds there. It extends `earlier`."""
    start, end = b'", "reseeds": [', b"]}\n"
    entries = [json.dumps(_reseed_to_json(reseed)).encode() for reseed in reseeds]
    before = [earlier[len(start) : -len(end)]] if earlier.startswith(start) else []
    return start + b", ".join(before + entries) + end


def settings_from_json(document: Any) -> Settings:
    """The settings to play a record with. It must have been made on the loaded library's source."""
    _check_format(document)
    stored, loaded = document.get("library"), library().artifact.source_id
    if stored != loaded:
        raise _other_library(stored, loaded)
    return _read_settings(document)


def for_this_library(document: Mapping[str, Any]) -> Reproducer:
    """The same keys, as a record of the loaded library, on which they may play another game."""
    _check_format(document)
    return on_source(document, library().artifact.source_id)


def _check_format(document: Any) -> None:
    if not isinstance(document, Mapping) or "format" not in document:
        raise FormatError('this is not an nlectl reproducer: it has no field "format"')
    number = _field(document, "format", lambda value: _typed(value, int))
    if number not in (FORMAT, MODIFIED_FORMAT, START_FORMAT):
        raise FormatError(
            f'the field "format" is {number}, and this nlectl reads up to {START_FORMAT}',
            "A newer nlectl may read it.",
        )
    if number == MODIFIED_FORMAT or document.get("library") is not None:
        _field(document, "library", lambda value: _typed(value, str))


def _other_library(stored: str | None, loaded: str | None) -> FormatError:
    def described(source_id: str | None) -> str:
        return f"the modified NetHack {source_id!r:.40}" if source_id else "the stock NetHack"

    if not stored:
        remedy = "Unset NLECTL_LIBRARY and leave out --library"
    elif built := find_modified(stored):
        remedy = f"Set NLECTL_LIBRARY={built.folder}"
    else:
        remedy = "Build that source with `nlectl build --source`, and set NLECTL_LIBRARY"
    return FormatError(
        f"this game was played on {described(stored)}, but the library is {described(loaded)}",
        f"{remedy}. To try its keys on another library, use `nlectl repro --library DIR`.",
    )


def _read_settings(document: Mapping[str, Any]) -> Settings:
    """Fields that describe the game rather than set it up, such as `kind`, are ignored."""
    given = {
        name: _field(document, name, partial(_setting, name))
        for name in _JSON_TYPES
        if document.get(name) is not None
    }
    if given.get("wizkit") and not given.get("wizard"):
        raise FormatError('the field "wizkit" needs the field "wizard" to be true')
    try:
        return check_settings(**given)
    except SettingsError:
        for name in given:  # so that the error names the field at fault
            _field(given, name, partial(_check_alone, name))
        raise


def history_from_json(document: Mapping[str, Any]) -> History:
    seeds = _field(document, "seed", seeds_from_json)
    keys = _field(document, "keys", lambda value: bytes.fromhex(_typed(value, str)))

    def read_reseeds(entries: Any) -> tuple[tuple[int, Seeds], ...]:
        reseeds = tuple(
            (_typed(_typed(entry, dict).get("at"), int), seeds_from_json(entry.get("seed")))
            for entry in _typed(entries, list)
        )
        places = [0, *(at for at, _ in reseeds), len(keys)]
        if places != sorted(places):
            raise ValueError('each "at" must be in order, from 0 to the number of keys')
        return reseeds

    has_reseeds = document.get("reseeds") is not None
    return History(seeds, keys, _field(document, "reseeds", read_reseeds) if has_reseeds else ())


def observations_from_json(document: Mapping[str, Any]) -> tuple[str, ...]:
    """The observations that have to be computed for its crash to happen."""

    def read_names(names: Any) -> tuple[str, ...]:
        for name in _typed(names, list):
            if _typed(name, str) not in layouts():
                raise ValueError(f"there is no observation {name!r:.60}")
        return tuple(names)

    is_given = document.get("observations") is not None
    return _field(document, "observations", read_names) if is_given else ()


def marked_history_from_json(document: Mapping[str, Any]) -> History:
    """With its actions marked. Only for pickles: in a file, a user may have edited the keys."""
    history = history_from_json(document)
    mask = bytearray(b"\1" * len(history.keys) if "automatic_keys" in document else b"")
    for position in document.get("automatic_keys", ()):
        mask[position] = 0
    return dataclasses.replace(history, action_mask=bytes(mask))


def load_reproducer(path: str | os.PathLike[str]) -> Reproducer:
    """Read a reproducer's file, and check every field. It may be of another library."""
    try:
        document: Reproducer = json.loads(read_limited(path, SIZE_LIMIT, FormatError))
    except FormatError:
        raise
    except (ValueError, RecursionError) as error:
        raise FormatError(f"{path} is not JSON: {error}") from error
    try:
        _check_format(document)
        _read_settings(document)
        history_from_json(document)
        observations_from_json(document)
    except FormatError as error:
        raise FormatError(f"{path}: {error.message}", error.hint) from error
    return document


def save_reproducer(reproducer: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    write_atomically(Path(path), encode(reproducer))


def _field(document: Mapping[str, Any], name: str, read: Callable[[Any], Value]) -> Value:
    if name not in document:
        raise FormatError(f'the field "{name}" is missing')
    try:
        return read(document[name])
    except ValueError as error:
        raise FormatError(f'the field "{name}" is not valid: {error}') from error


def _setting(name: str, value: Any) -> Any:
    _typed(value, _JSON_TYPES[name])
    if name == "data_files":
        value = _decode_files(value)
    if name == "start":
        value = _start_from_json(value)
    if name == "options" and any(str(option).strip().startswith("@") for option in value):
        raise ValueError('it names a file; put the file\'s text in the field "rc"')
    return value


def _check_alone(name: str, value: Any) -> None:
    alone: dict[str, Any] = {"wizard": True, name: value}
    check_settings(**alone)


def _typed(value: Any, kind: type[Value]) -> Value:
    if type(value) is not kind:
        raise ValueError(f"expected {_TYPE_NAMES[kind]}, not {value!r:.60}")
    return value


def _decode_files(files: dict[str, Any]) -> dict[str, bytes]:
    return {
        name: base64.b64decode(_typed(text, str), validate=True) for name, text in files.items()
    }


def _seeds_to_json(seeds: Seeds) -> int | dict[str, int | None]:
    return seeds.core if seeds == Seeds.of(seeds.core) else dataclasses.asdict(seeds)


def seeds_from_json(value: Any) -> Seeds:
    if isinstance(value, dict):
        return Seeds(
            _typed(value.get("core"), int), _typed(value.get("disp"), int), value.get("lgen")
        )
    return Seeds.of(_typed(value, int))
