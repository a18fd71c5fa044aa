"""Several keys for one step, and whether the next still means what it was meant to.

The keys do not say which of them are answers. So each command is expected to ask as many questions
as it usually does, and a key is held back if it would be an answer where a command was meant, or
the reverse.
"""

from collections.abc import Container, Sequence
from typing import NamedTuple

from nlectl import actions as known
from nlectl.core.action_names import ENTER, ESCAPE, NAMED, SPACE, answer_name, key_name
from nlectl.core.open_prompt import OpenPrompt

KEY_LIMIT = 1024


class Habit(NamedTuple):
    """What a command usually asks."""

    questions: int = 1
    #: Whether a further question can be the command's own, and so be foreseen.
    may_ask_more: bool = True
    asks_direction: bool = False


def _keys(names: str) -> list[int]:
    return [NAMED[name] for name in names.split()]


_MOVES = (*known.CompassDirection, *known.CompassDirectionLonger)
_DIGITS = b"0123456789"
_SILENT = Habit(0, may_ask_more=False)
_HABITS: dict[int, Habit] = {
    **dict.fromkeys((*_MOVES, *_DIGITS, *_keys("wait search esc space more redraw")), _SILENT),
    **dict.fromkeys(_keys("up down pickup look swap twoweapon autopickup sit wipe turn"), Habit(0)),
    **dict.fromkeys(_keys("seegold seeweapon seearmor seerings seeamulet seetools"), Habit(0)),
    **dict.fromkeys(_keys("fight move movefar rush rush2"), Habit(1, False, True)),
    **dict.fromkeys(_keys("kick open close chat fire ride seetrap"), Habit(1, True, True)),
    **dict.fromkeys(_keys("throw zap cast apply read engrave dip adjust call extcmd"), Habit(2)),
    NAMED["travel"]: Habit(1, may_ask_more=False),
}


def habit_of(command: int) -> Habit:
    return _HABITS.get(command, Habit())


class KeySequence:
    def __init__(self, keys: bytes, names: Sequence[str], commands: Container[int]) -> None:
        """`names` are the keys as the caller wrote them. Only `commands` may begin a command."""
        self.keys, self._names, self._commands = keys, names, commands
        #: How many of them have been played, and why the next was not.
        self.played, self.stop_reason = 0, ""
        #: With the spaces for each --More--.
        self.pressed = bytearray()
        self._command, self._habit, self._asked = -1, Habit(0), 0
        self._last_kind, self._is_new = "", False

    @property
    def unplayed(self) -> list[str]:
        return list(self._names[self.played :])

    def info(self) -> dict[str, list[str] | str]:
        if not (unplayed := self.unplayed):
            return {"unplayed": unplayed}
        return {"unplayed": unplayed, "stop_reason": self.stop_reason or "The episode ended."}

    def next_key(self, prompt: OpenPrompt, was_declined: bool = False) -> int | None:
        """The key to press now, if any. The first call always gives one."""
        if self.played == len(self.keys):
            return None
        key = self.keys[self.played]
        if was_declined:
            self.stop_reason = "The game asked something that this environment declines."
            return None
        if prompt.kind == "more" and key not in (SPACE, ENTER):
            if not self.pressed:  # the caller has not seen what comes after it
                self._habit = _SILENT
            key = SPACE
        else:
            self._count_question(prompt.kind)
            if self.pressed and (reason := self._objection(prompt, key)):
                self.stop_reason = f"{reason} {prompt.advice()}".rstrip()
                return None
            self._note(prompt.kind, key)
        self.pressed.append(key)
        return key

    def _count_question(self, kind: str) -> None:
        self._is_new = kind in ("key", "direction") or kind not in (
            "",
            "more",
            "count",
            self._last_kind,
        )
        self._asked += self._is_new and bool(self.pressed)

    def _objection(self, prompt: OpenPrompt, key: int) -> str:
        kind, habit, name = prompt.kind, self._habit, answer_name(key)
        if key == ESCAPE or (key in (SPACE, ENTER) and kind in ("more", "text")):
            return ""
        if not kind and self._asked < habit.questions:
            command = key_name(self._command)
            asked = "nothing more" if self._asked else "nothing"
            return f"{command} asked {asked}, so {name} would have begun a new command."
        if not kind:
            return "" if key in self._commands else f"{name} is not a command."
        if self._is_new and not self._is_foreseen(kind):
            return f"The game asked something unexpected, so {name} was held back."
        return "" if prompt.offers(key) else f"The open prompt does not offer {name}."

    def _is_foreseen(self, kind: str) -> bool:
        habit, rest = self._habit, self.keys[self.played :]
        if habit.asks_direction and self._asked == 1:
            return kind == "direction"
        if self._asked <= habit.questions:
            return True
        return ENTER in rest if kind == "line" else habit.may_ask_more

    def _note(self, kind: str, key: int) -> None:
        ends_count = kind == "count" and self._command in (-1, *_DIGITS)
        follows_prefix = (
            self._command == NAMED["move"] and kind == "direction" and key not in _MOVES
        )
        if not kind or ends_count or follows_prefix:
            self._command, self._habit, self._asked = key, habit_of(key), 0
            if key == NAMED["pickup"] and ENTER in self.keys[self.played :]:  # a menu is expected
                self._habit = Habit(1)
        elif key == ESCAPE:
            self._habit = self._habit._replace(questions=0)
        if kind != "more":
            self._last_kind = kind
        self.played += 1
