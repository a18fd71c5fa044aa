"""Things that can happen in an episode, and be paid for. native/host/watches.c detects ours."""

import operator
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

from nlectl.batch.watches import Watch, constant, pack_texts
from nlectl.core.action_set import ActionSet
from nlectl.core.arguments import check_choice, check_finite
from nlectl.engine.task_fields import NO_INDEX
from nlectl.errors import SettingsError
from nlectl.levels import escaping, game_events, places
from nlectl.levels.parts import Part
from nlectl.migrations import upgrade_event
from nlectl.pickling import pickled_from

_FLAGS = ("happened", "achieved", "at_prompt", "asked", "asked_yes_or_no")
_OFF_THE_MAP = 1000


@dataclass(eq=False)
class Event(ABC):
    """For an event of your own, have `check` return `self.achieve()` when it happens."""

    reward: float = 1
    repeatable: bool = False
    terminal_required: bool = True
    terminal_sufficient: bool = False
    _: KW_ONLY
    terminal_failure: bool = False

    #: In this episode. A repeatable event can have `happened`, but is never `achieved`.
    achieved = happened = False

    def __post_init__(self) -> None:
        self.reward = check_finite("an event's reward", self.reward)

    @abstractmethod
    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        """What the last step earns. It is not called once the event is `achieved`."""

    def reset(self) -> None:
        """An episode begins. If you keep any state, extend this to clear it."""
        self.achieved = self.happened = False

    def achieve(self) -> float:
        """Note that the event has occurred, and return its reward."""
        return self._set_achieved()

    def _set_achieved(self) -> float:
        """MiniHack's name, which its programs call and override."""
        self.happened, self.achieved = True, not self.repeatable
        return self.reward


def _flag(name: str) -> Any:
    def read(self: Any) -> bool:
        return bool(self._state[0] & constant(name))

    def write(self: Any, value: Any) -> None:
        self._state[0] = self._state[0] & ~constant(name) | (constant(name) if value else 0)

    return property(read, write)


class BuiltInEvent(Part, Event):
    """The library detects it, and so it needs no copies of the observations."""

    happened, achieved = _flag("happened"), _flag("achieved")

    @cached_property
    def _state(self) -> bytearray:
        return bytearray(1)

    @abstractmethod
    def watch(self) -> Watch:
        """What the library looks for."""

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        batch, key = env.nlectl_core.batch, 0 if action == NO_INDEX else env.actions[action]
        has_occurred = batch.has_occurred(env.nlectl_slot, self.watch(), key, self._state)
        return self._set_achieved() if has_occurred else 0.0

    def reset(self) -> None:
        self._state[0] = 0

    def __getstate__(self) -> dict[str, Any]:
        flags = {name: True for name in _FLAGS if self._state[0] & constant(name)}
        return super().__getstate__() | flags

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = upgrade_event(state) if isinstance(self, LocActionEvent) else dict(state)
        self._state[0] = sum(constant(name) for name in _FLAGS if state.pop(name, False))
        vars(self).update(state)


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class MessageEvent(BuiltInEvent):
    """One of these texts is part of any message of the step."""

    _: KW_ONLY
    messages: Iterable[str] | str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.messages = [_text("a message", message) for message in escaping.several(self.messages)]

    def watch(self) -> Watch:
        return Watch("message", pack_texts(escaping.several(self.messages)))


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class HeroEvent(BuiltInEvent):
    """The hero eats, wields, puts on or kills the thing named, as the game itself reports."""

    _: KW_ONLY
    kind: str  # "eat", "wield", "wear" or "kill"
    name: str

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("kind of event", self.kind, game_events.KINDS)
        self.name = _text("a name", self.name)
        if game_events.understand(self.kind, self.name) is None:
            problem = f"nothing that the hero can {self.kind} is called {self.name!r:.60}"
            warnings.warn(problem, stacklevel=4)

    def watch(self) -> Watch:
        return Watch("hero", game_events.patterns(self.kind, self.name))


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class LocEvent(BuiltInEvent):
    """The hero stands on this terrain, trap or object."""

    _: KW_ONLY
    loc: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.loc = _location(self.loc)

    def watch(self) -> Watch:
        return Watch("location", places.glyphs_called(self.loc))


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class CoordEvent(BuiltInEvent):
    """The hero is at (x, y), counted from the top left corner of the level's map."""

    _: KW_ONLY
    coordinates: Sequence[int]

    def __post_init__(self) -> None:
        super().__post_init__()
        coordinates = self.coordinates
        try:
            x, y = map(operator.index, coordinates)
        except (TypeError, ValueError):
            raise SettingsError(f"coordinates are a pair (x, y), not {coordinates!r:.60}") from None
        self.coordinates = (x, y)

    def watch(self) -> Watch:
        x, y = (each if abs(each) < _OFF_THE_MAP else _OFF_THE_MAP for each in self.coordinates)
        return Watch("coordinates", x=x, y=y)


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class LocActionEvent(BuiltInEvent):
    """The hero gives a command at a location, and does not back out of its question."""

    _: KW_ONLY
    loc: str
    action: int | str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.loc = _location(self.loc)
        self.action = int(ActionSet([self.action]).keys[0])

    def watch(self) -> Watch:
        return Watch("command", places.glyphs_called(self.loc), int(self.action))


@pickled_from("nlectl.levels")
class LastMessageEvent(MessageEvent):
    """As MiniHack's message event: only the `message` observation of a live game counts."""

    def watch(self) -> Watch:
        return super().watch()._replace(kind="last_message")


@pickled_from("nlectl.levels")
class UnseenLocActionEvent(LocActionEvent):
    """As MiniHack's positional event: the action while the map shows no such place, then "y"."""

    def watch(self) -> Watch:
        return super().watch()._replace(kind="command_unseen")


@pickled_from("nlectl.levels")
class StairsEvent(BuiltInEvent):
    """The hero is on stairs that lead down."""

    def watch(self) -> Watch:
        return Watch("stairs")


BUILT_IN = (
    *(MessageEvent, HeroEvent, LocEvent, CoordEvent, LocActionEvent),
    *(LastMessageEvent, UnseenLocActionEvent, StairsEvent),
)


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SettingsError(f"{what} is some text, not {value!r:.60}")
    return str(value)


def _location(name: Any) -> str:
    if not any(places.glyphs_called(_text("a location", name))):
        warnings.warn(f"no terrain, trap or object is called {name!r:.60}", stacklevel=5)
    return str(name)
