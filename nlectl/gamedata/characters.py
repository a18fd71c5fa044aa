"""Characters, as in "val-dwa-law-fem"."""

import itertools
import re
from collections.abc import Sequence
from functools import cache

from nlectl.errors import SettingsError
from nlectl.loader import library

PARTS = ("role", "race", "gender", "alignment")
_WRITTEN_ORDER = (0, 1, 3, 2)
_RANDOM = ("@", "*", "random")


@cache
def _names() -> list[list[list[str]]]:
    """For each part, for each choice: its code, then its other names."""
    loaded = library()
    row = loaded.ffi.new("nlectl_part_row *")
    names: list[list[list[str]]] = [[] for _ in PARTS]
    for part, choices in enumerate(names):
        while loaded.c.nlectl_character_part(part, len(choices), row):
            spellings = filter(None, (row.code, row.name, row.other_name))
            choices.append([loaded.string(spelling).lower() for spelling in spellings])
    return names


@cache
def _every_character() -> list[tuple[int, ...]]:
    candidates = itertools.product(*(range(len(choices)) for choices in _names()))
    return [parts for parts in candidates if library().c.nlectl_character_exists(*parts)]


def characters() -> list[str]:
    """Every whole character that NetHack allows."""
    return [spell(parts) for parts in _every_character()]


def spell(parts: tuple[int, ...]) -> str:
    """The one spelling that `parse` reads back as these parts."""
    codes = [_names()[part][parts[part]][0] for part in _WRITTEN_ORDER if parts[part] >= 0]
    return "-".join(["@"] * (parts[0] == library().c.NLECTL_RANDOM) + codes)


@cache
def parse(character: str) -> tuple[int, ...]:
    """The role, race, gender and alignment, as `nlectl_settings` takes them."""
    c = library().c
    words = re.findall(r"[^-\s]+", character.lower())
    parts = [c.NLECTL_UNNAMED] * len(PARTS)
    for part, choice in (_look_up(word, character) for word in words if word not in _RANDOM):
        if parts[part] not in (c.NLECTL_UNNAMED, choice):
            raise SettingsError(f"the character {character!r} names two of {PARTS[part]}")
        parts[part] = choice
    if not exists(parts):
        kept = next(part for part, choice in enumerate(parts) if choice >= 0)
        valid = [spell(whole) for whole in _every_character() if whole[kept] == parts[kept]]
        raise SettingsError(
            f"NetHack has no character {character!r}", f"Choose from: {', '.join(valid)}."
        )
    if parts[0] == c.NLECTL_UNNAMED and any(word in _RANDOM for word in words):
        parts[0] = c.NLECTL_RANDOM
    return tuple(parts)


def exists(parts: Sequence[int]) -> bool:
    """Whether NetHack allows some character that has all the parts which are named."""
    return any(_fits(parts, whole) for whole in _every_character())


def _fits(parts: Sequence[int], whole: tuple[int, ...]) -> bool:
    return all(choice < 0 or choice == other for choice, other in zip(parts, whole, strict=True))


def _look_up(word: str, character: str) -> tuple[int, int]:
    for part, choices in enumerate(_names()):
        for choice, spellings in enumerate(choices):
            if word in spellings:
                return part, choice
    lists = (
        f"{PARTS[part]}: {', '.join(f'{names[0]} ({names[1]})' for names in _names()[part])}"
        for part in _WRITTEN_ORDER
    )
    raise SettingsError(
        f"unknown word {word!r} in the character {character!r}",
        "\n".join(['Join any of these with "-", or give "@" for a random character.', *lists]),
    )
