"""Things that can happen in an episode, and be paid for."""

import operator
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from nlectl.actions import Command
from nlectl.core.action_set import ActionSet
from nlectl.core.arguments import check_choice, check_finite
from nlectl.errors import SettingsError
from nlectl.levels import escaping, game_events, places
from nlectl.migrations import upgrade_event
from nlectl.pickling import pickled_from


@dataclass(eq=False)
class Event(ABC):
    """For an event of your own, have `check` return `self._set_achieved()` when it happens."""

    reward: float = 1
    repeatable: bool = False
    terminal_required: bool = True
    terminal_sufficient: bool = False

    #: In this episode. A repeatable event can have `happened`, but is never `achieved`.
    achieved = happened = False

    def __post_init__(self) -> None:
        self.reward = check_finite("an event's reward", self.reward)

    @abstractmethod
    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        """What the last step earns. It is not called once the event is `achieved`."""

    def reset(self) -> None:
        self.achieved = self.happened = False

    def _set_achieved(self) -> float:
        self.happened, self.achieved = True, not self.repeatable
        return self.reward


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class MessageEvent(Event):
    """One of these texts is part of any message of the step."""

    _: KW_ONLY
    messages: Iterable[str] | str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.messages = [_text("a message", message) for message in escaping.several(self.messages)]

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        if pages := env.messages:
            said = "  ".join(pages).replace("\n", " ")  # the game wraps a long message
            if any(message in said for message in self.messages):
                return self._set_achieved()
        return 0.0


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class HeroEvent(Event):
    """The hero eats, wields, puts on or kills the thing named, as the game itself reports."""

    _: KW_ONLY
    kind: str  # "eat", "wield", "wear" or "kill"
    name: str

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("kind of event", self.kind, game_events.KINDS)
        self.name = str(_text("a name", self.name))
        if game_events.understand(self.kind, self.name) is None:
            problem = f"nothing that the hero can {self.kind} is called {self.name!r:.60}"
            warnings.warn(problem, stacklevel=4)

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        for event in env.game_events:
            if event.kind == self.kind and game_events.is_called(event, self.name):
                return self._set_achieved()
        return 0.0


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class LocEvent(Event):
    """The hero stands on this terrain, trap or object."""

    _: KW_ONLY
    loc: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.loc = _location(self.loc)

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        return self._set_achieved() if places.is_among(self.loc, env.underfoot) else 0.0


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class CoordEvent(Event):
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

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        return self._set_achieved() if env.position == self.coordinates else 0.0


@pickled_from("nlectl.levels")
@dataclass(eq=False)
class LocActionEvent(Event):
    """The hero gives a command at a location, and does not back out of its question."""

    _: KW_ONLY
    loc: str
    action: int | str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.loc = _location(self.loc)
        [self.action] = ActionSet([self.action]).keys
        self.question: str | None = None  # the one that the command raised
        self.was_at_prompt = False

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        key, question, said = env.actions[action], self.question, " ".join(env.messages)
        is_command = key == self.action and not self.was_at_prompt
        self.question, self.was_at_prompt = None, env.at_prompt
        if question is not None:
            is_done = key == ord("y") if "[yn" in question else key != Command.ESC
        elif not is_command or not places.is_among(self.loc, env.underfoot):
            return 0.0
        elif env.at_prompt:
            self.question, is_done = said, False
        else:
            is_done = "[yn" not in said  # else the environment has declined for the agent
        return self._set_achieved() if is_done and "Never mind" not in said else 0.0

    def reset(self) -> None:
        super().reset()
        self.question, self.was_at_prompt = None, False

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(upgrade_event(state))


#: These ask the environment, and so need no copies of its observations.
BUILT_IN = (MessageEvent, HeroEvent, LocEvent, CoordEvent, LocActionEvent)


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SettingsError(f"{what} is some text, not {value!r:.60}")
    return value


def _location(name: Any) -> str:
    if not places.can_be_underfoot(_text("a location", name)):
        warnings.warn(f"no terrain, trap or object is called {name!r:.60}", stacklevel=5)
    return str(name)
