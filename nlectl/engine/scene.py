"""The `scene` observation, which is what the hero knows, as plain data and as text."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl import tables
from nlectl.engine.observations import layouts, text
from nlectl.engine.prompt import PROMPT_KEYS, Prompt, read_prompt
from nlectl.errors import SettingsError
from nlectl.loader import library

#: In characters. The limits on each kind of fact keep a text below it.
SIZE_LIMIT = 40_000
TEXT_PARTS = tuple(
    "message map hero place underfoot around in_view unexplored status inventory spells prompt "
    "ending".split()
)

_ATTITUDES = (None, "hostile", "peaceful", "tame")
_GROUNDS = ("floor", "corridor", "air")


@dataclass(frozen=True)
class Hero:
    name: str
    rank: str
    alignment: str
    gender: str
    race: str
    role: str
    circumstances: tuple[str, ...]  # such as "trapped in a pit"


@dataclass(frozen=True)
class Place:
    branch: str
    level: int  # within the branch; 0 on the Elemental Planes
    x: int
    y: int


@dataclass(frozen=True)
class Thing:
    kind: str  # "monster", "object", "feature", or "way" to what is unexplored
    name: str
    east: int  # from the hero; negative to the west
    south: int
    attitude: str | None = None  # a monster's, if known: "hostile", "peaceful" or "tame"
    count: int | None = None  # an object's quantity if known, or an area's squares
    on_pile: bool = False
    remembered: bool = False  # an object that is out of sight, and may have gone

    @property
    def distance(self) -> int:
        """In moves, if nothing is in the way."""
        return max(abs(self.east), abs(self.south))


@dataclass(frozen=True)
class Ray:
    direction: str
    ground: str | None  # "floor", "corridor" or "air", if `length` is above 0
    length: int
    end: str


@dataclass(frozen=True)
class Scene:
    messages: tuple[str, ...]
    map: tuple[str, ...]  # a row for each y, with a character for each x
    hero: Hero
    place: Place
    underfoot: tuple[str, ...]
    around: tuple[Ray, ...]
    in_view: tuple[Thing, ...]  # the nearest first
    unexplored: tuple[Thing, ...]
    status: dict[str, int]  # `blstats`, by names such as "hp" and "hpmax"
    conditions: tuple[str, ...]
    inventory: dict[str, str]  # by letter
    spells: dict[str, str]
    prompt: Prompt | None
    ending: str | None


class _Room(threading.local):
    """Where a thread has the library write."""

    def __init__(self) -> None:
        self.view, self.write = memoryview(bytearray(SIZE_LIMIT)), library().c.nlectl_write_text
        self.native = library().ffi.from_buffer(self.view)


_room = cache(_Room)


class TextWriter:
    def __init__(self, parts: Iterable[str] | None) -> None:
        self.parts, c = _check_parts(parts), library().c
        self._numbers = bytes(getattr(c, f"NLECTL_PART_{part.upper()}") for part in self.parts)

    def write(self, scenes: NDArray[np.uint8]) -> tuple[str, ...]:
        """From an array with a row for each."""
        first, parts = library().ffi.from_buffer("nlectl_scene[]", scenes), self._numbers
        room, texts = _room(), []
        for row in range(len(scenes)):
            size = room.write(first + row, parts, len(parts), room.native, SIZE_LIMIT)
            texts.append(str(room.view[:size], "ascii"))
        return tuple(texts)


def _check_parts(parts: Iterable[str] | None) -> tuple[str, ...]:
    if parts is None:
        return TEXT_PARTS
    listed = (
        tuple(parts) if isinstance(parts, Iterable) and not isinstance(parts, str) else (parts,)
    )
    for part in listed or ("",):
        if not isinstance(part, str) or part not in TEXT_PARTS:
            problem = f"the text has no part {part!r:.60}" if listed else "the text needs a part"
            raise SettingsError(problem, f"Choose from: {', '.join(TEXT_PARTS)}.")
    return tuple(dict.fromkeys(listed))


def _scene_of(observation: Mapping[str, Any]) -> NDArray[np.uint8]:
    if not isinstance(observation, Mapping) or "scene" not in observation:
        raise SettingsError('this needs the observation "scene"', "Add it to observation_keys.")
    array = np.asarray(observation["scene"])
    if (array.shape, array.dtype) != layouts()["scene"]:
        raise SettingsError(
            f"a scene is one game's array of bytes, not {array.dtype} in the shape {array.shape}",
            'Of a vector environment\'s, pass {"scene": observations["scene"][i]}.',
        )
    return array.copy()  # which is aligned


def describe(observation: Mapping[str, Any], parts: Iterable[str] | None = None) -> str:
    """The `text` observation, or these parts of it, from the `scene` observation."""
    return TextWriter(parts).write(_scene_of(observation)[np.newaxis])[0]


@cache
def _kinds() -> dict[int, str]:
    names = library().ffi.typeof("nlectl_fact_kind").elements
    return {n: name.removeprefix("NLECTL_FACT_").lower() for n, name in names.items()}


def _thing(kind: str, name: str, fact: Any) -> Thing:
    attitude = _ATTITUDES[fact.mark % len(_ATTITUDES)] if kind == "monster" else None
    c, mark = library().c, fact.mark * (kind == "object")
    marks = mark == c.NLECTL_ON_PILE, mark == c.NLECTL_REMEMBERED
    return Thing(kind, name, fact.east, fact.south, attitude, fact.number or None, *marks)


def _ray(end: str, fact: Any) -> Ray:
    direction = {-1: "north", 1: "south"}.get(fact.south, "")
    direction += {-1: "west", 1: "east"}.get(fact.east, "")
    ground = _GROUNDS[fact.mark % len(_GROUNDS)] if fact.number else None
    return Ray(direction, ground, fact.number, end)


def _prompt(native: Any) -> Prompt | None:
    buffer, types = library().ffi.buffer, layouts()
    fields = {
        key: np.frombuffer(buffer(getattr(native, key)), types[key][1]) for key in PROMPT_KEYS
    }
    return read_prompt({key: array.reshape(types[key][0]) for key, array in fields.items()})


def read_scene(observation: Mapping[str, Any]) -> Scene:
    """The parts of the text as plain data, from the `scene` observation."""
    ffi = library().ffi
    scenes = ffi.from_buffer("nlectl_scene[]", _scene_of(observation))
    native, kinds = scenes[0], _kinds()
    pool = ffi.buffer(native.text)[:]
    facts = [
        (kinds.get(fact.kind, ""), text(pool[fact.text : pool.find(0, fact.text)]), fact)
        for fact in native.facts[0 : min(native.fact_count, len(native.facts))]
    ]
    texts: dict[str, list[str]] = defaultdict(list)
    for kind, words, _ in facts:
        texts["message" if kind == "notice" else kind].append(words)
    identity = ("".join(texts[kind]) for kind in "name rank alignment gender race role".split())
    name, rank, alignment, gender, race, role = identity
    level = next((fact.number for kind, _, fact in facts if kind == "branch"), 0)
    columns, fields = layouts()["glyphs"][0][1], tables.constants("blstats")
    return Scene(
        messages=tuple(texts["message"]),
        map=tuple(row.ljust(columns) for row in texts["map_row"]),
        hero=Hero(name, rank, alignment, gender, race, role, tuple(texts["circumstance"])),
        place=Place("".join(texts["branch"]), level, native.x, native.y),
        underfoot=tuple(texts["underfoot"]),
        around=tuple(_ray(words, fact) for kind, words, fact in facts if kind == "ray"),
        in_view=tuple(_thing(*f) for f in facts if f[0] in ("monster", "object", "feature")),
        unexplored=tuple(_thing(*f) for f in facts if f[0] == "way"),
        status={k.removeprefix("NLE_BL_").lower(): native.blstats[i] for k, i in fields.items()},
        conditions=tuple(texts["condition"]),
        inventory={chr(fact.mark): words for kind, words, fact in facts if kind == "item"},
        spells={chr(fact.mark): words for kind, words, fact in facts if kind == "spell"},
        prompt=_prompt(native.prompt),
        ending=text(ffi.buffer(native.ending)[:]) or None,
    )
