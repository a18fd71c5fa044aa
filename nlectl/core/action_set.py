"""An environment's actions, and what a step makes of an index, a name, a key or several of them."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl import actions as known
from nlectl import tables
from nlectl.core.action_errors import wrong_action
from nlectl.core.action_names import (
    BACKSPACE,
    ENTER,
    ESCAPE,
    NAMED,
    SPACE,
    YES_OR_NO,
    find_direction,
    find_key,
    key_name,
    unwrap,
)
from nlectl.core.key_sequence import KEY_LIMIT, KeySequence, habit_of
from nlectl.core.open_prompt import OpenPrompt
from nlectl.engine.game import Game
from nlectl.engine.task_fields import NO_INDEX
from nlectl.errors import ActionError

#: A key, and how the caller wrote it.
_Keys = list[tuple[int, str]]

_LINE_FEED = ord("\n")
_EDITING = (ENTER, ESCAPE, SPACE, BACKSPACE)
#: A command, an item's letter and a direction.
_PHRASE = re.compile(r"([A-Za-z ]{3,20}?)(?: ([!-~]))?(?: ([A-Za-z-]+|[<>.]))?")


class ActionSet:
    def __init__(self, actions: Iterable[int | str], *, declines: bool = False) -> None:
        """`declines` says that the environment declines most questions."""
        if isinstance(actions, str) and "_".join(re.split(r"[\s-]+", actions.lower())) in NAMED:
            raise ActionError(
                f"actions={actions!r} could be one name or {len(actions)} keys", "Give a list."
            )
        members = []
        for action in actions if isinstance(actions, Iterable) else [None]:
            key = find_key(action)
            if key is None:
                raise ActionError(
                    f"unknown action {action!r}",
                    f"Give a key, its number, or one of: {', '.join(NAMED)}.",
                )
            members.append(key if isinstance(key, IntEnum) else NAMED.get(key_name(key), key))
        if not members:
            raise ActionError("an environment needs at least one action")
        self.members: tuple[int, ...] = tuple(members)
        self.names = tuple(map(key_name, members))
        self.keys = [int(member) for member in members]
        self._indices = {key: index for index, key in reversed(list(enumerate(self.keys)))}
        self._by_name = {
            name: index
            for key, index in self._indices.items()
            for name in (key_name(key), chr(key))
        }
        self._declines = declines
        #: With all of the Challenge's actions, any key that a prompt offers can be given too.
        self.is_complete = self._indices.keys() >= set(known.ACTIONS)

    def index_of_key(self, key: int) -> int:
        return self._indices.get(key, NO_INDEX)

    def resolve(self, action: Any, game: Game) -> int | KeySequence:
        """The index of one of the actions, or else the keys to play as one step."""
        if type(action) is str and action in self._by_name:
            return self._by_name[action]
        if isinstance(action, KeySequence):
            return action
        if not isinstance(action, str | bytes | IntEnum | list | tuple):
            with suppress(TypeError):
                if 0 <= (index := operator.index(action)) < len(self.keys):
                    return index
            raise self._wrong(action, OpenPrompt(game))
        prompt = OpenPrompt(game)
        if isinstance(action, list | tuple):
            return self._sequence(self._read_list(action, prompt), prompt)
        keys = self._read(action, prompt)
        if len(keys) == 1 and keys[0][0] in self._indices:
            return self._indices[keys[0][0]]
        return self._sequence(keys, prompt)

    def resolve_keys(self, keys: Any, game: Game) -> KeySequence:
        """Of `send`, to which a text is its characters, unless it is plainly words."""
        prompt = OpenPrompt(game)
        if isinstance(keys, list | tuple):
            return self._sequence(self._read_list(keys, prompt), prompt)
        if isinstance(keys, IntEnum):
            return self._sequence(self._read(keys, prompt), prompt)
        if isinstance(keys, str) and self._is_words(keys, prompt):
            return self._sequence(self._read(keys, prompt), prompt)
        return self._sequence(self._typed(keys), prompt)

    def _is_words(self, text: str, prompt: OpenPrompt) -> bool:
        """Three letters in a row that spell a name are unlikely to be meant as three commands."""
        if prompt.kind == "line":
            return False
        if text.lower() in YES_OR_NO:
            return prompt.asks_yes_or_no or text.lower() == "yes"
        if not re.fullmatch("(?:#|[0-9]+ ?)?(?:[A-Za-z]{3}|[Gg]o )[ -~]*", text):
            return False
        is_name = re.fullmatch("#?[A-Za-z _-]+", text) and find_key(text) is not None
        return bool(is_name or self._read_phrase(text))

    def resolve_all(
        self, actions: Any, games: Sequence[Game], is_ignored: Callable[[int], bool]
    ) -> tuple[NDArray[np.intp], dict[int, KeySequence]]:
        """`is_ignored(row)` says whether that game will be reset, and so take no action."""
        is_array, count = type(actions) is np.ndarray, len(games)
        if not is_array and not isinstance(actions, list | tuple):
            actions, is_array = np.asarray(actions), True
        if is_array and actions.shape == (count,) and actions.dtype.kind in "iu":
            indices: NDArray[np.intp] = actions.astype(np.intp, copy=False)
            lowest, highest = indices.item(indices.argmin()), indices.item(indices.argmax())
            if lowest >= 0 and highest < len(self.keys):
                return indices, {}
        if (actions.shape[:1] if is_array else (len(actions),)) != (count,):
            raise ActionError(f"expected {count} actions, one for each environment")
        indices, sequences = np.zeros(count, np.intp), {}
        for row, action in enumerate(actions):
            if isinstance(action, str | list | tuple) and is_ignored(row):
                continue
            if isinstance(found := self.resolve(action, games[row]), KeySequence):
                sequences[row] = found
            else:
                indices[row] = found
        return indices, sequences

    def _read(self, action: str | bytes | IntEnum, prompt: OpenPrompt) -> _Keys:
        """What one action stands for."""
        if isinstance(action, IntEnum):
            if find_key(action) is None:
                raise self._wrong(action, prompt)
            return [(int(action), key_name(action))]
        text = action.decode("latin-1") if isinstance(action, bytes) else str(action)
        key, bare = find_key(text), unwrap(text)
        is_key = len(bare) == 1 or text in NAMED or key in _EDITING
        if prompt.kind == "line" and text and not is_key:
            return self._typed(text)
        if not prompt.kind and re.fullmatch(r"[0-9]{1,5}\.", text.strip()):  # a count, and wait
            return self._typed(text.strip())
        if key is not None:
            return [(self._as_enter(key), text)]
        if bare.lower() in YES_OR_NO and prompt.asks_yes_or_no:
            return [(YES_OR_NO[bare.lower()], text)]
        if keys := self._read_phrase(bare):
            return keys
        raise self._wrong(action, prompt)

    def _read_phrase(self, text: str) -> _Keys | None:
        """A count, an extended command that has no key, or a command with its count or answers."""
        if re.fullmatch("[0-9]{2,5}", text):
            return self._typed(text)
        if (counted := re.fullmatch("([0-9]{1,5}) ?([^0-9 ].*)", text)) and (
            repeated := find_key(counted[2])
        ):
            return [*self._typed(counted[1]), (repeated, counted[2])]
        if (counted := re.fullmatch("([A-Za-z]+) ([0-9]{1,5})", text)) and (
            repeated := find_key(counted[1])
        ) in (NAMED["search"], NAMED["wait"]):
            return [*self._typed(counted[2]), (repeated, counted[1])]
        if text[:1] == "#" and any(text[1:].lower() == each.name for each in tables.commands()):
            return self._typed(f"{text.lower()}\r")
        if not (match := _PHRASE.fullmatch(text)):
            return None
        name, letter, way = match.groups()
        if (command := find_key(name)) is None or not (habit := habit_of(command)).questions:
            return None
        if habit.asks_direction and letter and not way:
            letter, way = None, letter
        if bool(letter) == habit.asks_direction:
            return None
        keys = [(command, name), *([(ord(letter), letter)] if letter else [])]
        if way and (direction := find_direction(way)) is not None:
            return [*keys, (direction, key_name(direction))]
        return None if way else keys

    def _read_list(self, actions: Sequence[Any], prompt: OpenPrompt) -> _Keys:
        """An item that is no action is text to type, if enter comes next."""
        _check_length(len(actions))
        keys: _Keys = []
        for at, action in enumerate(actions):
            if not isinstance(action, str | bytes | IntEnum):
                error = self._wrong(actions, prompt)
                error.add_hint("A list holds names or keys, and no indices.")
                raise error
            is_line = at + 1 < len(actions) and find_key(actions[at + 1]) in (ENTER, _LINE_FEED)
            is_line &= not isinstance(action, IntEnum)
            is_awaited = keys[-1][0] == NAMED["extcmd"] if keys else prompt.kind == "line"
            key = find_key(action)
            if is_line and (key is None or (is_awaited and key not in _EDITING)):
                keys += self._typed(action)
            elif at and isinstance(action, str) and unwrap(action).lower() in YES_OR_NO:
                keys.append((YES_OR_NO[unwrap(action).lower()], action))
            else:
                keys += self._read(action, OpenPrompt() if at else prompt)
        return keys

    def _typed(self, text: Any) -> _Keys:
        _check_length(len(keys := known.key_bytes(text)))
        return [(self._as_enter(key), chr(key)) for key in keys]

    def _as_enter(self, key: int) -> int:
        return ENTER if key == _LINE_FEED and key not in self._indices else key

    def _sequence(self, keys: _Keys, prompt: OpenPrompt) -> KeySequence:
        _check_length(len(keys))
        for at, (key, name) in enumerate(keys):
            may_be_offered = at or prompt.offers(key) or (prompt.kind == "more" and len(keys) > 1)
            if key not in self._indices and not (self.is_complete and may_be_offered):
                raise self._wrong(name, OpenPrompt() if at else prompt)
        codes, names = zip(*keys, strict=True)
        return KeySequence(bytes(codes), names, self._indices)

    def _wrong(self, action: Any, prompt: OpenPrompt) -> ActionError:
        return wrong_action(
            action, self.keys, prompt, declines=self._declines, is_complete=self.is_complete
        )


def _check_length(count: int) -> None:
    if not 0 < count <= KEY_LIMIT:
        raise ActionError(f"a step takes from 1 to {KEY_LIMIT:,} keys, not {count:,}")
