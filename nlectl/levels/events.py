"""Things that can happen in an episode, and be paid for."""

import operator
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from nlectl.actions import Command
from nlectl.envs.action_set import ActionSet
from nlectl.envs.arguments import check_finite
from nlectl.errors import SettingsError
from nlectl.levels import places, words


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


class MessageEvent(Event):
    """One of these texts is part of any message of the step."""

    def __init__(self, *args: Any, messages: Iterable[str] | str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.messages = [_text("a message", message) for message in words.several(messages)]

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        if pages := env.messages:
            said = "  ".join(pages).replace("\n", " ")  # the game wraps a long message
            if any(message in said for message in self.messages):
                return self._set_achieved()
        return 0.0


class LocEvent(Event):
    """The hero stands on this terrain, trap or object."""

    def __init__(self, *args: Any, loc: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.loc = _location(loc)

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        return self._set_achieved() if places.is_among(self.loc, env.underfoot) else 0.0


class CoordEvent(Event):
    """The hero is at (x, y), counted from the top left corner of the level's map."""

    def __init__(self, *args: Any, coordinates: Sequence[int], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        try:
            x, y = map(operator.index, coordinates)
        except (TypeError, ValueError):
            raise SettingsError(f"coordinates are a pair (x, y), not {coordinates!r:.60}") from None
        self.coordinates = (x, y)

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        return self._set_achieved() if env.position == self.coordinates else 0.0


class LocActionEvent(Event):
    """The hero gives a command at a location, and does not back out of its question."""

    def __init__(self, *args: Any, loc: str, action: int | str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.loc = _location(loc)
        [self.action] = ActionSet([action]).keys
        self._question: str | None = None  # the one that the command raised
        self._was_at_prompt = False

    def check(self, env: Any, previous_observation: Any, action: int, observation: Any) -> float:
        key, question, said = env.actions[action], self._question, " ".join(env.messages)
        is_command = key == self.action and not self._was_at_prompt
        self._question, self._was_at_prompt = None, env.at_prompt
        if question is not None:
            is_done = key == ord("y") if "[yn" in question else key != Command.ESC
        elif not is_command or not places.is_among(self.loc, env.underfoot):
            return 0.0
        elif env.at_prompt:
            self._question, is_done = said, False
        else:
            is_done = "[yn" not in said  # else the environment has declined for the agent
        return self._set_achieved() if is_done and "Never mind" not in said else 0.0

    def reset(self) -> None:
        super().reset()
        self._question, self._was_at_prompt = None, False


#: These ask the environment, and so need no copies of its observations.
BUILT_IN = (MessageEvent, LocEvent, CoordEvent, LocActionEvent)


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SettingsError(f"{what} is some text, not {value!r:.60}")
    return value


def _location(name: Any) -> str:
    if not places.can_be_underfoot(_text("a location", name)):
        warnings.warn(f"no terrain, trap or object is called {name!r:.60}", stacklevel=4)
    return str(name)
