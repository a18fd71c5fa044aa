"""Plays at random, using every command, and answers prompts so that the game moves on."""

from __future__ import annotations

import random
import re
from typing import TYPE_CHECKING

from nlectl.portable.navigation.teleport import ASKS_KEY, ASKS_LINE, TURN, WAITS

if TYPE_CHECKING:
    from collections.abc import Sequence

    from nlectl.portable.stress_worker.engine import Engine

_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_DIRECTIONS = b"hjklyubn"
_WALKS = _DIRECTIONS * 4 + b"HJKLYUBNss.,,<>"
_ITEM_COMMANDS = b"aaaeqqrrzzztfwWPTRdZE\x04"
_IN_MENUS = b" " * 40 + b"\r\r\r\r\x1b\x1b\x1b,.>" + _LETTERS
_GAME_ENDERS = re.compile(rb"Die\?|Really (quit|save)|no return|Dump core|Nowhere|explore mode")
_OFFERED = re.compile(rb"\[([^\]]+?)(?: or [^\]]*)?\]")
_ASKS_POSITION = re.compile(rb"For instructions type|Move cursor to|Where do you want|Pick an? ")
_MOST_IDLE_COMMANDS = 5
_ANY_LINE = (b"", b"\x1b", b"1", b"7", b"30", b"Elbereth", b"%s%n", b"\xe9\x9c", b"x" * 90)


class Policy:
    """`words` holds the game's "commands", "objects" and "monsters", as keys to type."""

    def __init__(self, words: dict[str, list[str]]) -> None:
        self._words = {kind: [word.encode("latin-1") for word in words[kind]] for kind in words}
        self._rng = random.Random()
        self._turn = self._idle_commands = 0

    def play(self, engine: Engine, seed: int, key_count: int) -> None:
        self._rng.seed(seed)
        self._turn = self._idle_commands = 0
        while key_count > 0:
            keys = self._choose(engine)[:key_count]
            key_count -= len(keys)
            for key in keys:
                if engine.done:
                    return
                engine.press(key)

    def _choose(self, engine: Engine) -> bytes:
        roll, misc = self._rng.random(), engine.misc
        if roll < 0.01:
            return bytes([int(roll * 25600)])  # any key at all, at any prompt
        if misc[WAITS]:
            return self._key(_IN_MENUS)
        if misc[ASKS_LINE]:
            return self._line(engine.message()) + b"\r"
        if misc[ASKS_KEY]:
            return self._answer(engine.message(), roll)
        if _ASKS_POSITION.search(engine.message()):
            return self._key(_DIRECTIONS + b"@m<>") + self._key(_WALKS) + self._key(b"..,;")
        turn = engine.blstats[TURN]
        self._idle_commands = self._idle_commands + 1 if turn == self._turn else 0
        self._turn = turn
        if self._idle_commands > _MOST_IDLE_COMMANDS:
            self._idle_commands = 0
            return b"\x1b\x1b"  # misc does not show the prompts for a position and for a #command
        if roll < 0.03:
            return b"20s"  # so that hunger and other slow effects run their course
        if roll < 0.55:
            return self._key(_WALKS)
        return self._key(_ITEM_COMMANDS) if roll < 0.72 else self._word(self._words["commands"])

    def _answer(self, question: bytes, roll: float) -> bytes:
        if _GAME_ENDERS.search(question):
            return b"n"
        if b"direction" in question:
            return self._key(_DIRECTIONS * 2 + b"<>.")
        offered = _OFFERED.search(question)
        if offered and roll < 0.8:
            return self._key(
                re.sub(rb"(\w)-(\w)", _spell_out, offered[1]).replace(b" ", b"") or b"y"
            )
        return self._key(_LETTERS + b"yyynn?*-$\x10\x1b\x1b\x1b")

    def _line(self, question: bytes) -> bytes:
        if b"wish" in question:
            return self._word((b"", b"", b"blessed ", b"cursed ", b"3 ")) + self._word(
                self._words["objects"]
            )
        if b"monster" in question:
            return self._word(self._words["monsters"])
        return self._word(_ANY_LINE)

    # Only random() gives the same numbers on every version of Python.
    def _key(self, keys: bytes) -> bytes:
        index = int(self._rng.random() * len(keys))
        return keys[index : index + 1]

    def _word(self, words: Sequence[bytes]) -> bytes:
        return words[int(self._rng.random() * len(words))]


def _spell_out(span: re.Match[bytes]) -> bytes:
    return bytes(range(span[1][0], span[2][0] + 1))
