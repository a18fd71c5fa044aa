"""What a game waits for now, which needs no observation."""

import re

from nlectl.core.action_names import ENTER, ESCAPE, SPACE
from nlectl.engine.game import Game
from nlectl.engine.prompt import kind_name
from nlectl.loader import library

_TAKES = {
    "more": "The game shows --More--. Give enter or space.",
    "text": "A text is shown. Give space to go on, or escape.",
    "line": "The game waits for a line of text. Give the text, and then enter.",
    "count": "A count is being typed. Give another digit, what it applies to, or escape.",
    "direction": "The game asks for a direction. Give one such as north, or escape.",
    "position": "The game asks for a square. Move the cursor with directions, and then give . "
    "or escape.",
    "pick_one": "A menu is open. Give one of {keys} to choose, space for the next page, or escape.",
    "pick_any": "A menu is open. Give any of {keys} to choose, and then enter, or give escape.",
    "key": "The game asks for one key. Give one of {keys}, or escape.",
}


class OpenPrompt:
    def __init__(self, game: Game | None = None) -> None:
        self._block = game.block if game and game.has_begun and not game.done else None
        number = library().c.nlectl_awaited(self._block) if self._block else 0
        #: As `read_prompt` names it, or "" if a new command can be given.
        self.kind = kind_name(number) if number else ""

    def offers(self, key: int) -> bool:
        return bool(self.kind and library().c.nlectl_is_offered(self._block, key))

    @property
    def asks_yes_or_no(self) -> bool:
        return self.kind == "key" and all(map(self.offers, (*b"yn", SPACE, ENTER, ESCAPE)))

    def advice(self) -> str:
        """What it takes, in a sentence or two."""
        keys = "".join(chr(key) for key in range(SPACE + 1, 0x7F) if self.offers(key))
        if self.kind == "key" and len(keys) == 0x7F - SPACE - 1:
            return "The game asks for one key."
        if self.kind == "key" and "*" in keys:  # every item is offered, though few may fit
            return "The game asks for an item. Give a letter that its question lists, or escape."
        letters = re.sub("[^a-zA-Z$]", "", keys)
        return _TAKES.get(self.kind, "").format(keys=" ".join(letters))
