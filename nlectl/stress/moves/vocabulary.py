"""The words and keys in the library's tables, so that a user's source brings its own."""

from collections.abc import Sequence
from functools import cache
from itertools import count, takewhile

from nlectl import tables
from nlectl.loader import library

ESCAPE, ENTER, SPACE = b"\x1b\r "

#: What a wish must say before the name of an object of these classes.
_CLASS_PREFIXES = {
    "=": "ring of ",
    "!": "potion of ",
    "?": "scroll of ",
    "+": "spellbook of ",
    "/": "wand of ",
}
#: The game is in disorder once the hero has two of one of these.
INVOCATION_ITEMS = (
    "Amulet of Yendor",
    "Candelabrum of Invocation",
    "Bell of Opening",
    "Book of the Dead",
)


@cache
def phrases(text: str) -> tuple[str, ...]:
    """The parts between commas. A part that is repeated is drawn more often."""
    return tuple(" ".join(part.split()) for part in text.split(","))


@cache
def class_symbols() -> str:
    """The symbol of each class of objects, at the index that `inv_oclasses` holds."""
    return "".join(row.symbol for row in tables.object_classes())


@cache
def objects(classes: str) -> tuple[str, ...]:
    """What to wish for to get each object of the classes with these symbols."""
    kinds = ((class_symbols()[kind.object_class], kind.name) for kind in tables.objects())
    return tuple(
        _CLASS_PREFIXES.get(symbol, "") * (name != "novel") + name
        for symbol, name in kinds
        if name and name not in INVOCATION_ITEMS and symbol in classes
    )


@cache
def appearances() -> tuple[str, ...]:
    looks = (kind.appearance for kind in tables.objects() if kind.name not in INVOCATION_ITEMS)
    return tuple(look for look in looks if look and look not in INVOCATION_ITEMS)


@cache
def artifacts() -> tuple[str, ...]:
    names = takewhile(bool, map(library().c.nlectl_artifact_name, count(1)))
    return tuple(map(library().string, names))


@cache
def monsters() -> tuple[str, ...]:
    return tuple(monster.name for monster in tables.monsters())


@cache
def monsters_by_trait() -> tuple[tuple[str, ...], ...]:
    """The monsters with each attack, sound, class or flag, so that rare traits get drawn."""
    groups: dict[object, list[str]] = {}
    for monster in tables.monsters():
        flags = monster.flags1 | monster.flags2 << 32 | monster.flags3 << 64
        for trait in (
            *((attack.method, attack.effect) for attack in monster.attacks),
            ("sound", monster.sound),
            ("class", monster.monster_class),
            *(("flag", bit) for bit in range(flags.bit_length()) if flags >> bit & 1),
        ):
            groups.setdefault(trait, []).append(monster.name)
    return tuple(map(tuple, groups.values()))


@cache
def monsters_that(method: str) -> tuple[str, ...]:
    """Those with an attack such as "weap", "engl" or "magc"."""
    return tuple(m.name for m in tables.monsters() if any(a.method == method for a in m.attacks))


@cache
def monsters_sounding_like(name: str) -> tuple[str, ...]:
    """The sound tells quest leaders, nemeses and bribable demons from other monsters."""
    sounds = [monster.sound for monster in tables.monsters() if monster.name == name]
    return tuple(m.name for m in tables.monsters() if m.sound in sounds) or (name,)


@cache
def object_glyphs() -> dict[str | None, int]:
    """Each object's glyph. It is of no use for those whose appearances a game shuffles."""
    return {kind.name: tables.GLYPH_OBJ_OFF + i for i, kind in enumerate(tables.objects())}


@cache
def traps() -> tuple[str, ...]:
    symbols = tables.map_symbols()[tables.FIRST_TRAP_SYMBOL :][: tables.TRAPNUM - 1]
    return tuple(symbol.explanation for symbol in symbols)


@cache
def command_keys() -> dict[str, bytes]:
    """The fewest keys that give each command."""
    commands = tables.commands()
    names = [command.name for command in commands]

    def typed(command: tables.Command) -> str:
        completes = command.wizard_only and command.name != "wizmakemap"
        return _shortest_prefix(command.name, names) if completes else command.name

    return {c.name: bytes([c.key]) if c.key else f"#{typed(c)}\r".encode() for c in commands}


def _shortest_prefix(name: str, names: Sequence[str]) -> str:
    prefixes = (name[:length] for length in range(1, len(name)))
    return next((p for p in prefixes if sum(n.startswith(p) for n in names) == 1), name)
