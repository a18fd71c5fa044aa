"""Plays at random, using every command, and answers prompts so that the game moves on."""

from __future__ import annotations

import random
import re
from typing import TYPE_CHECKING

from nlectl.portable.navigation.teleport import TURN, WANTS_KEY, WANTS_LINE, WANTS_SPACE

if TYPE_CHECKING:
    from collections.abc import Sequence

    from nlectl.portable.stress_worker.engine import Engine

_LETTERS = b"abcdefghijklmnopqrstuvwxyz"
_DIRECTIONS = b"hjklyubn"
_WALKS = _DIRECTIONS * 4 + b"HJKLYUBNss.,,<>"
_ITEM_COMMANDS = b"aaaeqqrrzzztfwWPTRdZE\x04"
_MENU_KEYS = b" " * 40 + b"\r\r\r\r\x1b\x1b\x1b,.>" + _LETTERS
_ENDS_THE_GAME = re.compile(rb"Die\?|Really (quit|save)|no return|Dump core|Nowhere|explore mode")
_OFFERED = re.compile(rb"\[([^\]]+?)(?: or [^\]]*)?\]")
_ASKS_POSITION = re.compile(rb"For instructions type|Move cursor to|Where do you want|Pick an? ")
_MAX_IDLE_COMMANDS = 5
_LINE_ANSWERS = (b"", b"\x1b", b"1", b"7", b"30", b"Elbereth", b"%s%n", b"\xe9\x9c", b"x" * 90)


class Policy:
    """`vocabulary` holds the game's "commands", "objects" and "monsters", as keys to type."""

    def __init__(self, vocabulary: dict[str, list[str]]) -> None:
        self._vocabulary = {
            kind: [word.encode("latin-1") for word in words] for kind, words in vocabulary.items()
        }
        self._rng = random.Random()
        self._turn = self._idle_commands = 0

    def play(self, engine: Engine, seed: int, key_count: int) -> None:
        self._rng.seed(seed)
        self._turn = self._idle_commands = 0
        while key_count > 0:
            keys = self.choose_keys(engine)[:key_count]
            key_count -= len(keys)
            for key in keys:
                if engine.done:
                    return
                engine.press(key)

    def choose_keys(self, engine: Engine) -> bytes:
        draw, misc = self._rng.random(), engine.misc
        if draw < 0.01:
            return bytes([int(draw * 25600)])  # any key at all, at any prompt
        if misc[WANTS_SPACE]:
            return self._pick_key(_MENU_KEYS)
        if misc[WANTS_LINE]:
            return self._answer_with_line(engine.message()) + b"\r"
        if misc[WANTS_KEY]:
            return self._answer_with_key(engine.message(), draw)
        if _ASKS_POSITION.search(engine.message()):
            return (
                self._pick_key(_DIRECTIONS + b"@m<>")
                + self._pick_key(_WALKS)
                + self._pick_key(b"..,;")
            )
        turn = engine.blstats[TURN]
        self._idle_commands = self._idle_commands + 1 if turn == self._turn else 0
        self._turn = turn
        if self._idle_commands > _MAX_IDLE_COMMANDS:
            self._idle_commands = 0
            return b"\x1b\x1b"  # misc does not show the prompts for a position and for a #command
        if draw < 0.03:
            return b"20s"  # so that hunger and other slow effects run their course
        if draw < 0.55:
            return self._pick_key(_WALKS)
        return (
            self._pick_key(_ITEM_COMMANDS)
            if draw < 0.72
            else self._pick(self._vocabulary["commands"])
        )

    def _answer_with_key(self, question: bytes, draw: float) -> bytes:
        if _ENDS_THE_GAME.search(question):
            return b"n"
        if b"direction" in question:
            return self._pick_key(_DIRECTIONS * 2 + b"<>.")
        offered = _OFFERED.search(question)
        if offered and draw < 0.8:
            return self._pick_key(
                re.sub(rb"(\w)-(\w)", _expand_range, offered[1]).replace(b" ", b"") or b"y"
            )
        return self._pick_key(_LETTERS + b"yyynn?*-$\x10\x1b\x1b\x1b")

    def _answer_with_line(self, question: bytes) -> bytes:
        if b"wish" in question:
            return self._pick((b"", b"", b"blessed ", b"cursed ", b"3 ")) + self._pick(
                self._vocabulary["objects"]
            )
        if b"monster" in question:
            return self._pick(self._vocabulary["monsters"])
        return self._pick(_LINE_ANSWERS)

    # Only random() gives the same numbers on every version of Python.
    def _pick_key(self, keys: bytes) -> bytes:
        index = int(self._rng.random() * len(keys))
        return keys[index : index + 1]

    def _pick(self, words: Sequence[bytes]) -> bytes:
        return words[int(self._rng.random() * len(words))]


def _expand_range(span: re.Match[bytes]) -> bytes:
    return bytes(range(span[1][0], span[2][0] + 1))
