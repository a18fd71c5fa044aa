"""The steps that scenes are made of: a command with its answers, a wish, a monster, a teleport."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from nlectl.errors import LevelError
from nlectl.portable.navigation.level_names import Level
from nlectl.portable.navigation.teleport import teleport
from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.answers import Answerer, Plan
from nlectl.stress.moves.view import Playable, Square, View, distance
from nlectl.stress.moves.vocabulary import phrases

UP, DOWN, SELF = b"<>."
FLOOR = "floor of a room, dark part of a room, corridor, lit corridor, doorway, ice"
FOES = "wild monster, unseen monster, stomach"
_NEW_ITEM = re.compile(rb"(?:^|  )([a-zA-Z$]) - ")
_LETTER_DIRECTIONS, _DIGIT_DIRECTIONS = b"hykulnjb", b"47896321"


class Hero:
    def __init__(self, game: Playable, levels: Sequence[Level] | None) -> None:
        self.game, self.levels = game, levels
        self.view = View(game)
        self._answerer = Answerer(game, self.view)
        self._answerer.may_change_level = levels is None
        self._keys = vocabulary.command_keys()
        #: How many commands have been given.
        self.commands = 0

    def begin(self, rng: Random) -> None:
        self.rng = self._answerer.rng = rng
        self._has_number_pad = any(o.startswith("number_pad") for o in self.game.settings.options)
        self.directions = _DIGIT_DIRECTIONS if self._has_number_pad else _LETTER_DIRECTIONS
        self._answerer.directions = self.directions
        self._answerer.messages = []
        #: The letter of the item that was wished for last.
        self.newest = b""

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def one_of(self, text: str) -> str:
        return self.rng.choice(phrases(text))

    def monster(self, favourites: str, probability: float) -> str:
        """One of these with this probability, and otherwise any monster."""
        return self.one_of(favourites) if self.chance(probability) else wishes.monster(self.rng)

    def send(self, keys: bytes, **plan: Any) -> None:
        """Type a command, and answer its questions. The keywords are those of `Plan`."""
        self.commands += 1
        self._answerer.command(keys)
        self._answerer.finish(Plan(**plan))

    def do(self, command: str, items: bytes = b"", **plan: Any) -> None:
        """Give a command by its name. One that the source lacks is typed all the same."""
        self.send(self._keys.get(command) or f"#{command}\r".encode(), items=items, **plan)

    def do_any(self, commands: str, times: int = 1, items: bytes = b"", **plan: Any) -> None:
        for _ in range(times):
            self.do(self.one_of(commands), items, **plan)

    def repeat(self, count: int, keys: bytes) -> None:
        self.send(b"n" * self._has_number_pad + b"%d" % count + keys)

    def wait(self, turns: int) -> None:
        """A monster that is near interrupts this."""
        self.repeat(turns, b"s")

    def pass_turns(self, turns: int) -> None:
        for _ in range(turns):
            self.send(b"s")

    def saw(self, text: bytes) -> bool:
        """Whether the last command showed this text."""
        return any(text in message for message in self._answerer.messages)

    def towards(self, kind: str) -> int:
        """The key of a direction with this kind of thing next to the hero, or else of any."""
        near = self.view.neighbours(kind)
        return self.directions[self.rng.choice(near)] if near else self.rng.choice(self.directions)

    def step(self, direction: int, prefix: bytes = b"") -> None:
        self.send(prefix + bytes([direction]))

    def attack(self, times: int, kind: str = FOES) -> None:
        for _ in range(times):
            # A thief that attacks its engulfer is a known hang, and each one costs seconds.
            may_hang = self.view.status("HD") and self.view.neighbours("stomach")
            if may_hang or not self.view.neighbours(kind):
                return
            self.step(self.towards(kind), b"F" * self.chance(0.5))

    def step_aside(self) -> int:
        """Step to a free square, and return the direction that leads back."""
        direction = self.open_direction()
        self.step(direction)
        return self.opposite(direction)

    def open_direction(self) -> int:
        """One with two free squares in a row, if there is such a direction."""
        far = self.view.neighbours(FLOOR, 2)
        both = [index for index in self.view.neighbours(FLOOR) if index in far]
        return self.directions[self.rng.choice(both)] if both else self.towards(FLOOR)

    def opposite(self, direction: int) -> int:
        return self.directions[self.directions.index(direction) - len(self.directions) // 2]

    def item(self, classes: str = "") -> bytes:
        """The letter of one of the hero's items of these classes, if there is one."""
        letters = self.view.inventory(classes)
        return bytes([self.rng.choice(letters)]) if letters else b""

    def wish(self, text: str) -> bytes:
        """The new item's letter, if the wish gave one."""
        self.do("wizwish", line=text)
        found = _NEW_ITEM.search(b"  ".join(self._answerer.messages))
        self.newest = found[1] if found else b""
        return self.newest

    def wish_any(self, names: str) -> bytes:
        return self.wish(wishes.decorated(self.rng, self.one_of(names)))

    def wish_of(self, classes: str) -> bytes:
        return self.wish(wishes.of_class(self.rng, self.rng.choice(classes)))

    def obtain(self, name: str, adjectives: str = "") -> bytes:
        """A tool or a weapon that the hero has, or else wishes for."""
        carried = self.view.items_like(vocabulary.object_glyphs().get(name, -1))
        return carried[:1] or self.wish(adjectives + name)

    def wield(self, choices: str) -> bytes:
        item = self.wish(self.one_of(choices))
        self.do("wield", item)
        return item

    def wear(self, choices: str) -> None:
        self.do("wear", self.wish(self.one_of(choices)))

    def drop(self, wish: str) -> None:
        if item := self.wish(wish):  # what is too heavy falls at once
            self.do("drop", item)

    def zap(self, wands: str, direction: int = 0) -> bytes:
        wand = self.wish(f"wand of {self.one_of(wands)}")
        self.do("zap", wand, direction=direction)
        return wand

    def create(self, monster: str) -> int:
        """Create a monster, and return the direction in which it most likely stands."""
        before = self.view.neighbours("monster")
        self.do("wizgenesis", line=monster, agree=self.chance(0.8))
        new = [index for index in self.view.neighbours("monster") if index not in before]
        return self.directions[new[0]] if new else self.towards("monster")

    def become(self, monster: str) -> None:
        self.do("polyself", line=monster)

    def gain(self, intrinsic: str) -> None:
        """For 30 turns."""
        self.do("wizintrinsic", entries=(intrinsic.encode(),))

    def jump_to(self, square: Square) -> None:
        """Teleport within the level."""
        self.do("teleport", target=square, agree=True)

    def jump_beside(self, square: Square) -> None:
        free = [each for each in self.view.squares(FLOOR) if distance(each, square) == 1]
        self.jump_to(self.rng.choice(free) if free else square)

    def find(self, kind: str) -> Square | None:
        squares = self.view.squares(kind)
        return self.rng.choice(squares) if squares else None

    def seek(self, monsters: str, level: Level | None) -> bool:
        """Teleport next to one of these monsters, on this level or else on that one."""
        self.gain("monster detection")
        if level and not self.find(monsters):
            self.go_to(level)
        self.do("wizmap")
        if square := self.find(monsters):
            self.jump_beside(square)
        return bool(square)

    def go_to(self, level: Level) -> None:
        """Teleport to this level, or to one of `levels` if the campaign is limited to those."""
        if self.levels is not None and level not in self.levels:
            if not self.levels:
                return
            level = self.rng.choice(self.levels)
        with suppress(LevelError):
            teleport(self.game, level)


Scene = Callable[[Hero], None]
