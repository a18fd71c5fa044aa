"""Answers whatever the game asks until it wants a command: as a move planned, or else by chance."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from nlectl.loader import library
from nlectl.stress.moves import wishes
from nlectl.stress.moves.view import STEPS, Playable, Square, View
from nlectl.stress.moves.vocabulary import ENTER, ESCAPE, SPACE

_MAX_ANSWERS, _MAX_ESCAPES = 60, 20
_MESSAGES_READ = 2  # Escape skips the rest
_DEATH_CHANCE = 0.002
_LONG_STEP = 8  # how far a capital letter moves the cursor

_CURSOR_KEYS = b'mMoOdDxXaAzZ@?#!"*$<>_{^+hjklHJKLyubn'
_SYMBOLS = b'yn)[="(%!?+/$*`0_.^@auxBUCXIdD]'
#: Agreeing to these ends the game.
_FATAL = re.compile(rb"Die\?|Really quit|Still climb|Go to Nowhere")
#: Agreeing to these is a panic, and would be a finding.
_ABORTS = re.compile(rb"Dump core|call panic")
_LINES: dict[bytes, Callable[[Random], str]] = {
    b"you wish": wishes.anything,
    b"class of monsters": wishes.any_of(wishes.monster_class, wishes.monster_class, wishes.word),
    b"Create what": wishes.creature,
    b"monster": wishes.monster,
    b"what level": wishes.level_number,
    b"experience level": wishes.level_number,
    b"How m": wishes.amount,
    b"tune": wishes.tune,
    b"type of scroll": lambda rng: wishes.of_class(rng, "?").rpartition(" of ")[2],
    b"type of spellbook": lambda rng: wishes.of_class(rng, "+").rpartition(" of ")[2],
    b"Specify what": wishes.any_of(
        wishes.monster, wishes.anything, wishes.trap, wishes.monster_class
    ),
    b"kinds of thing": wishes.categories,
    b"Who are you": wishes.own_name,
}


@dataclass(slots=True)
class Plan:
    """The answers that a move wants to give. Each is given once, except `agree`."""

    items: bytes = b""
    count: int = 0  # of the first item
    direction: int = 0
    line: str | None = None
    target: Square | None = None
    entries: tuple[bytes, ...] = ()  # text to look for in menus, in turn; b"" takes every entry
    agree: bool | None = None
    ends_game: bool = False


class Answerer:
    def __init__(self, game: Playable, view: View) -> None:
        self._press, self._view = game.press, view
        self.rng = Random(0)
        self.directions = b"hykulnjb"
        self.may_change_level = True
        #: The messages that were shown since the last command began.
        self.messages: list[bytes] = []
        c = library().c
        self._choosing_square = c.NLECTL_PROMPT_POSITION
        self._by_kind: dict[int, Callable[[Plan], None]] = {
            c.NLECTL_PROMPT_MORE: self._more,
            c.NLECTL_PROMPT_KEY: self._key,
            c.NLECTL_PROMPT_LINE: self._line,
            c.NLECTL_PROMPT_TEXT: self._text,
            c.NLECTL_PROMPT_PICK_ONE: self._pick_one,
            c.NLECTL_PROMPT_PICK_ANY: self._pick_any,
            c.NLECTL_PROMPT_DIRECTION: self._direction,
            c.NLECTL_PROMPT_COUNT: self._count,
            c.NLECTL_PROMPT_POSITION: self._position,
        }

    def type(self, keys: bytes) -> None:
        for key in keys:
            self._press(key)

    def command(self, keys: bytes) -> None:
        """With the option extmenu, the start of a name chooses it, and the rest is not typed."""
        if not keys.startswith(b"#"):
            self.type(keys)
            return
        self._press(keys[0])
        asking = self._view.prompt[0]
        for key in keys[1:]:
            if self._view.prompt[0] == asking:
                self._press(key)

    def finish(self, plan: Plan) -> None:
        prompt, message = self._view.prompt, self._view.message
        self.messages = []
        for _ in range(_MAX_ANSWERS):
            if not prompt[0]:
                self.messages.append(message())
                return
            self._by_kind[prompt[0]](plan)
        for _ in range(_MAX_ESCAPES):
            self._press(ESCAPE)
            if not prompt[0]:
                return

    def _any_direction(self) -> int:
        """Most often, towards a monster."""
        rng = self.rng
        if rng.random() < 0.6 and (near := self._view.neighbours("monster")):
            return self.directions[rng.choice(near)]
        return rng.choice(self.directions + b"..>><" if rng.random() < 0.98 else b"?Xs5\x1b")

    def _more(self, plan: Plan) -> None:
        self.messages.append(self._view.message())
        self._press(SPACE if plan.target or len(self.messages) <= _MESSAGES_READ else ESCAPE)

    def _text(self, plan: Plan) -> None:
        self._press(SPACE if self.rng.random() < 0.7 else ESCAPE)

    def _direction(self, plan: Plan) -> None:
        self._press(plan.direction or self._any_direction())
        plan.direction = 0

    def _count(self, plan: Plan) -> None:
        self._press(self.rng.choice(b"s \b\x1b"))

    def _key(self, plan: Plan) -> None:
        question, rng = self._view.question(), self.rng
        if question.endswith(b"*]"):
            self._item(plan)
        elif _ABORTS.search(question):
            self._press(ord("n"))
        elif _FATAL.search(question):
            self._press(b"ny"[self._accepts_end(plan)])
        elif not (choices := self._view.choices()):
            self._press(self._free_key(plan))
        elif b"y" in choices and (plan.agree is not None or rng.random() < 0.5):
            self._press(b"ny"[plan.agree is not False])
        else:
            self._press(rng.choice(b"\x1b?#") if rng.random() < 0.05 else rng.choice(choices))

    def _free_key(self, plan: Plan) -> int:
        """For a question that lists no answers."""
        if plan.agree is not None and self.rng.random() < 0.9:
            return b"ny"[plan.agree]
        return self.rng.choice(_SYMBOLS) if self.rng.random() < 0.7 else self.rng.randrange(1, 256)

    def _accepts_end(self, plan: Plan) -> bool:
        return plan.ends_game or self.rng.random() < _DEATH_CHANCE

    def _item(self, plan: Plan) -> None:
        rng = self.rng
        if plan.items:
            self.type(b"%d" % plan.count * bool(plan.count) + plan.items[:1])
            plan.items, plan.count = plan.items[1:], 0
            return
        fitting, roll = self._view.choices().rstrip(b"?*"), rng.random()
        if fitting and roll < 0.85:
            self.type(b"2" * (roll < 0.03) + bytes([rng.choice(fitting)]))
        elif roll < 0.93 and rng.random() < 0.6:
            self._press(rng.choice(self._view.inventory() + b"-"))
        else:
            self._press(rng.choice(b"?*\x1b"))

    def _line(self, plan: Plan) -> None:
        question, line = self._view.question(), plan.line
        if _ABORTS.search(question):
            line = "no"
        elif _FATAL.search(question):
            line = "yes" if self._accepts_end(plan) else "no"
        elif b"[yes" in question:
            agrees = self.rng.random() < 0.7 if plan.agree is None else plan.agree
            line = "yes" if agrees else "no"
        elif line is not None:
            plan.line = None
        elif question == b"#" or (b"what level" in question and not self.may_change_level):
            self._press(ESCAPE)
            return
        else:
            draw = next((draw for cue, draw in _LINES.items() if cue in question), wishes.word)
            line = draw(self.rng)
        self.type(line.encode() + b"\r")

    def _pick_one(self, plan: Plan) -> None:
        if plan.entries:
            self._press(self._find_entry(plan) or ESCAPE)
            return
        if plan.items and plan.items[:1] in self._view.choices():  # the option force_invmenu
            self._item(plan)
            return
        self._turn_pages()
        choices = self._view.choices()
        self._press(self.rng.choice(choices) if choices and self.rng.random() < 0.95 else ESCAPE)

    def _pick_any(self, plan: Plan) -> None:
        rng, roll = self.rng, self.rng.random()
        if plan.entries:
            self._press(self._find_entry(plan) or ord("."))
        elif roll < 0.2:
            self._press(rng.choice(b"..,@~"))
        elif roll < 0.25:
            self.type(bytes(rng.choices(b".-,\\~@^|<>)[%!?", k=3)))
        elif roll < 0.27:
            self.type(b":e\r")
        else:
            self._turn_pages()
            if choices := self._view.choices():
                count = b"%d" % rng.randint(1, 3) if roll < 0.37 else b""
                self.type(count + bytes(rng.choices(choices, k=rng.choice((1, 1, 2, 3)))))
        if self._view.prompt[0]:  # at the command prompt, Enter would run south
            self._press(ENTER)

    def _find_entry(self, plan: Plan) -> int:
        wanted, plan.entries = plan.entries[0], plan.entries[1:]
        if not wanted:
            return 0
        for _ in range(self._view.prompt[2] - self._view.prompt[1]):
            if self._view.entry_with(wanted):
                break
            self._press(ord(">"))
        return self._view.entry_with(wanted) or ESCAPE

    def _turn_pages(self) -> None:
        self.type(b">" * self.rng.randint(0, max(self._view.prompt[2] - self._view.prompt[1], 0)))

    def _position(self, plan: Plan) -> None:
        rng, (x, y) = self.rng, self._view.position()
        target, plan.target = plan.target, None
        if target:
            self.type(b"@" + self._cursor_path(target[0] - x, target[1] - y) + b".")
            return
        roll = rng.random()
        if roll < 0.35:
            self.type(b"m" * rng.randint(1, 3))
        elif roll < 0.7:
            self.type(self._cursor_path(rng.randint(-3, 3), rng.randint(-2, 2)))
        else:
            for key in rng.choices(_CURSOR_KEYS, k=rng.randint(0, 5)):
                if self._view.prompt[0] == self._choosing_square:
                    self._press(key)
        for _ in range(_MAX_ESCAPES):  # the help, or a menu of targets
            if self._view.prompt[0] in (0, self._choosing_square):
                break
            self._by_kind[self._view.prompt[0]](plan)
        self._press(rng.choice(b"....,;:\x1b"))

    def _cursor_path(self, dx: int, dy: int) -> bytes:
        keys = bytearray()
        while dx or dy:
            step = (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)
            key = self.directions[STEPS.index(step) :][:1]
            is_far = key.isalpha() and all(abs(d) >= _LONG_STEP for d in (dx, dy) if d)
            length = _LONG_STEP if is_far else 1
            keys += key.upper() if is_far else key
            dx, dy = dx - step[0] * length, dy - step[1] * length
        return bytes(keys)
