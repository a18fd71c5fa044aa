"""Where a game begins, and with what."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from nlectl.engine.checks import check_line, check_lines, check_number
from nlectl.errors import SettingsError
from nlectl.gamedata import characters
from nlectl.pickling import pickled_from
from nlectl.portable.navigation.level_names import parse_level

#: With the most that any character begins with, they fit in the inventory.
ITEM_LIMIT = 30
ITEM_SIZE_LIMIT = 200
HIGHEST_EXPERIENCE_LEVEL = 30


@pickled_from("nlectl")
@dataclass(frozen=True)
class Start:
    """A game's beginning for an ordinary, mortal hero. What is left out is as in any game."""

    #: A depth, a level of a branch such as "mines:3", or a special level such as "oracle".
    level: int | str | None = None
    character: str | None = None
    #: Each as it would be wished for, such as "2 blessed potions of healing".
    items: Iterable[str] = ()
    experience_level: int = 1

    def __post_init__(self) -> None:
        """Each field gets its one spelling, so that equal starts give equal games."""
        items = check_lines("items", self.items, ITEM_LIMIT)
        for item in items:
            if len(item) > ITEM_SIZE_LIMIT or not item.isascii():
                problem = f"up to {ITEM_SIZE_LIMIT} ASCII characters, not {item!r:.80}"
                raise SettingsError(f"a start's item is {problem}")
        fields: dict[str, Any] = {
            "items": items,
            "experience_level": check_number(
                "experience_level", self.experience_level, 1, HIGHEST_EXPERIENCE_LEVEL
            ),
        }
        if self.level is not None:
            level = str(parse_level(self.level))
            fields["level"] = int(level) if level.isdigit() else level
        if self.character is not None:
            named = check_line("character", self.character)
            fields["character"] = characters.spell(characters.parse(named))
        vars(self).update(fields)
