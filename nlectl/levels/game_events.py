"""What the hero ate, wielded, put on and killed, in words, and which words a name stands for."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import count, takewhile
from typing import Any, NamedTuple

from nlectl import tables
from nlectl.batch.watches import pack_patterns
from nlectl.levels.places import CLASS_NOUNS, object_name, plain
from nlectl.loader import library

#: In the order of `nlectl_event_kind`.
KINDS = ("eat", "wield", "wear", "kill")

_BLESSINGS = {1: "blessed", 0: "uncursed", -1: "cursed"}
_APPEARANCES = {
    "?": "scroll labeled {}",
    '"': "{} amulet",
    **{symbol: f"{{}} {noun}" for symbol, noun in CLASS_NOUNS.items() if symbol != "?"},
}
#: Worn besides armour, rings and amulets.
_WORN = ("blindfold", "towel", "lenses", "meat ring")
#: Other words that the game uses for a thing. Most are a samurai's.
_SYNONYMS = {
    "aligned priest": ("priest", "priestess"),
    "high priest": ("high priestess",),
    "flint": ("flint stone",),
    "broadsword": ("ninja-to", "broad sword"),
    "elven broadsword": ("elven broad sword",),
    "flail": ("nunchaku",),
    "food ration": ("gunyoki",),
    "glaive": ("naginata",),
    "helmet": ("kabuto",),
    "knife": ("shito",),
    "leather gloves": ("yugake",),
    "lock pick": ("osaku",),
    "plate mail": ("tanko",),
    "potion of booze": ("potion of sake",),
    "short sword": ("wakizashi",),
    "wooden harp": ("koto",),
}
_DESCRIPTION = re.compile(
    r"(?:\d+ )?(?:(blessed|uncursed|cursed)\b ?)?(?:([+-]\d{1,3})\b ?)?(?:(?:pair|set) of )?"
    r"(.*?)(?: ?\bnamed (.+))?"
)

#: Some fields of an `nlectl_event`.
_Numbers = dict[str, int]


class GameEvent(NamedTuple):
    kind: str
    #: In lower case. The first says what the thing truly is.
    names: tuple[str, ...]
    given_name: str = ""
    #: Only an object has these.
    blessing: str | None = None
    enchantment: int | None = None


class Description(NamedTuple):
    """What a user's name asks for. A part that is None may be anything."""

    names: frozenset[str] | None
    given_name: str | None = None
    blessing: str | None = None
    enchantment: int | None = None


def from_native(event: Any) -> GameEvent:
    kind, given_name = KINDS[event.kind], library().string(event.given_name)
    if kind == "kill":
        names = (*_monster_names(event.species), *_monster_names(event.form))
        return GameEvent(kind, _distinct(names), given_name)
    names = (
        _artifacts()[event.artifact],
        *_content_names(event.object, event.species, is_spinach=event.enchantment == 1),
        *_object_names(event.object),
        _appearance(event.appearance),
    )
    blessing = _BLESSINGS[event.blessing]
    return GameEvent(kind, _distinct(names), given_name, blessing, event.enchantment)


@lru_cache(maxsize=1024)
def patterns(kind: str, name: str) -> bytes:
    """A hero watch's data: the events that have this name.

    A bare given name counts only if nothing else has it, since the hero can name things too.
    """
    wanted = understand(kind, name) or Description(None, plain(name) or name)
    shared = {"kind": KINDS.index(kind)}
    if wanted.blessing:
        shared["blessing"] = next(k for k, word in _BLESSINGS.items() if word == wanted.blessing)
    if wanted.enchantment is not None:
        shared["enchantment"] = wanted.enchantment
    things: list[_Numbers] = [{}]
    if wanted.names is not None:
        things = [each for names, each in _things(kind) if not wanted.names.isdisjoint(names)]
    agreeing = [thing | shared for thing in things if thing | shared == shared | thing]
    return pack_patterns(agreeing, wanted.given_name or "")


@lru_cache(maxsize=4096)
def understand(kind: str, name: str) -> Description | None:
    """None if no event of this kind can have the name."""
    parts = _DESCRIPTION.fullmatch(plain(name))
    assert parts
    blessing, enchantment, thing, given_name = parts.groups()
    names = _names_meant(kind, thing) if thing else None
    is_of_object = bool(blessing or enchantment)
    if names == frozenset() or not any(parts.groups()) or (kind == "kill" and is_of_object):
        return None
    return Description(names, given_name, blessing, int(enchantment) if enchantment else None)


def _names_meant(kind: str, thing: str) -> frozenset[str]:
    """A whole name means itself, so that a kobold zombie is no kobold. Else it is part of one."""
    singulars = [(r"s\b", ""), (r"es\b", ""), (r"ves\b", "fe"), (r"ves\b", "f"), (r"ies\b", "y")]
    forms = [thing, *(re.sub(ending, new, thing, count=1) for ending, new in singulars)]
    forms = [form for form in dict.fromkeys(forms) if form]
    start = r"\b" if kind == "wield" else "^"  # an elven dagger is a dagger
    known = _every_name(kind)
    for patterns in (
        [rf"{start}{re.escape(form)}$" for form in forms if form in known],
        [rf"\b{re.escape(form)}\b" for form in forms],
        [f"{re.escape(thing)}$" if kind == "wield" else f"^{re.escape(thing)}"],
    ):
        for pattern in patterns:
            if found := frozenset(filter(re.compile(pattern).search, known)):
                return found
    return frozenset()


@cache
def _every_name(kind: str) -> frozenset[str]:
    return frozenset(name for names, _ in _things(kind) for name in names)


@cache
def _things(kind: str) -> list[tuple[tuple[str, ...], _Numbers]]:
    """Some of the names that `from_native` gives, with the numbers of the events that get them."""
    species = range(len(tables.monsters()))
    things: list[tuple[Iterable[str], _Numbers]] = []
    if kind == "kill":
        things += [
            (_monster_names(n), {field: n}) for n in species for field in ("species", "form")
        ]
    else:
        things += [([name], {"artifact": index}) for index, name in enumerate(_artifacts())]
        for row, thing in enumerate(tables.objects()):
            if kind == "wear" and _symbol(row) not in '[="' and thing.name not in _WORN:
                continue
            own = {"object": row}
            things += [(_object_names(row), own), ([_appearance(row)], {"appearance": row})]
            if thing.name in ("corpse", "egg", "tin"):
                things += [(_content_names(row, n, False), own | {"species": n}) for n in species]
                spinach = own | {"species": -1, "enchantment": 1}
                things.append((_content_names(row, -1, True), spinach))
    return [(_distinct(names), numbers) for names, numbers in things]


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(plain, names))))


def _monster_names(species: int) -> tuple[str, ...]:
    name = tables.monsters()[species].name
    return name, *_SYNONYMS.get(name, ())


def _object_names(row: int) -> tuple[str, ...]:
    if not tables.objects()[row].name:
        return ()
    name, symbol = object_name(row), _symbol(row)
    return (
        name,
        *_SYNONYMS.get(name, ()),
        "amulet" if symbol == '"' else CLASS_NOUNS.get(symbol, ""),
    )


def _content_names(row: int, species: int, is_spinach: bool) -> Iterator[str]:
    """Of a corpse, an egg or a tin. A monster's name alone stands for its meat."""
    container = tables.objects()[row].name
    if species < 0:
        yield from ("tin of spinach", "spinach") if container == "tin" and is_spinach else ()
        return
    monster = tables.monsters()[species].name
    if container == "tin":
        yield from (f"tin of {monster} meat", f"tin of {monster}")
    else:
        yield f"{monster} {container}"
    if container != "egg":
        yield monster


def _appearance(row: int) -> str:
    thing = tables.objects()[row]
    if not thing.appearance or "Yendor" in thing.appearance:
        return ""  # an imitation of the Amulet must not pass for it
    if _symbol(row) == "*":
        return f"{thing.appearance} {'stone' if thing.material == 'mineral' else 'gem'}"
    return _APPEARANCES.get(_symbol(row), "{}").format(thing.appearance)


def _symbol(row: int) -> str:
    return tables.object_classes()[tables.objects()[row].object_class].symbol


@cache
def _artifacts() -> tuple[str, ...]:
    names = takewhile(bool, map(library().c.nlectl_artifact_name, count()))
    return tuple(map(library().string, names))
