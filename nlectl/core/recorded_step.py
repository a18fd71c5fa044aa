"""Plays a record's step again, with every key that it had."""

from collections.abc import Container, Mapping
from itertools import pairwise
from typing import Any

from nlectl.actions import Command
from nlectl.core.key_sequence import KeySequence
from nlectl.core.open_prompt import OpenPrompt
from nlectl.engine.game import Game


def step_ends(record: Mapping[str, Any], keys: bytes, actions: bytes) -> list[int]:
    """For each action, how many keys came before the next. It is 0 if the record does not say."""
    listed = record.get("automatic_keys")
    automatic = {at for at in listed if type(at) is int} if isinstance(listed, list) else set()
    places = [at for at in range(len(keys)) if at not in automatic]
    if bytes(keys[at] for at in places) != actions:
        return [0] * len(actions)
    return [end for _, end in pairwise([*places, len(keys)])]


class RecordedStep(KeySequence):
    """A record does not tell a step's later keys from the environment's own answers.

    So the next key is whichever the game has not had yet, up to the `end` among all its `keys`.
    """

    def __init__(
        self,
        action: int,
        keys: bytes,
        end: int,
        game: Game,
        commands: Container[int],
        unlocks: bool,
    ) -> None:
        """If the task `unlocks` doors, the keys for that come before the next action."""
        super().__init__(bytes([action]), [chr(action)], commands)
        self._all, self._end, self._game = keys, end, game
        self._next_unlocks = unlocks and keys[end : end + 1] == bytes([Command.APPLY])

    def next_key(self, prompt: OpenPrompt, was_declined: bool = False) -> int | None:
        key, self.played = self.keys[0], 1
        if self.pressed:
            if not (history := self._game.history) or len(history.keys) >= self._end:
                return None
            key = self._all[len(history.keys)]
            if not (key in self._commands or prompt.offers(key)):
                return None
            if self._next_unlocks and key == Command.APPLY:
                return None
        self.pressed.append(key)
        return key
