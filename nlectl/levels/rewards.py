"""Reward managers: what each step pays, and when an episode ends.

The library runs a manager that holds only built-in events, and calls none of these methods.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from nlectl.core import hooks
from nlectl.errors import SettingsError
from nlectl.levels.events import (
    BUILT_IN,
    CoordEvent,
    Event,
    HeroEvent,
    LocActionEvent,
    LocEvent,
    MessageEvent,
)
from nlectl.levels.parts import Part
from nlectl.pickling import pickled_from

#: (env, previous observation, action, observation) -> reward
RewardFunction = Callable[[Any, Any, int, Any], float]


class AbstractRewardManager(ABC):
    """After each step, the environment calls `check_episode_end_call`, then `collect_reward`."""

    #: What this manager counts for in a `GroupedRewardManager`.
    terminal_required: bool | None = None
    terminal_sufficient: bool | None = None

    @abstractmethod
    def check_episode_end_call(
        self, env: Any, previous_observation: Any, action: int, observation: Any
    ) -> bool:
        """Add up what the step earns, and say whether the task is complete."""

    @abstractmethod
    def collect_reward(self) -> float:
        """What has been earned since the last call."""

    @abstractmethod
    def reset(self) -> None:
        """Start over, for a new episode."""

    def requirements_met(self) -> bool:
        """Whether reaching the stairs down now is a success."""
        return True

    def has_failed(self) -> bool:
        """Whether the episode now ends as a failure."""
        return False

    def reads_observations(self) -> bool:
        """If not, the environment copies none, and passes None for both."""
        return True


@pickled_from("nlectl.levels")
class RewardManager(Part, AbstractRewardManager):
    """Complete once a sufficient event, or each of one or more required events, is achieved.

    Every `add_..._event` takes the same options after its own arguments: `reward=1`,
    `repeatable=False`, `terminal_required=True`, `terminal_sufficient=False` and, by name only,
    `terminal_failure=False`.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.custom_reward_functions: list[RewardFunction] = []
        self._reward = 0.0

    def add_event(self, event: Event) -> None:
        if not isinstance(event, Event):
            raise SettingsError(f"add_event takes an nlectl.levels.Event, not {event!r:.60}")
        self.events.append(event)

    def add_custom_reward_fn(self, reward_fn: RewardFunction) -> None:
        """After each step, pay `reward_fn(env, previous_observation, action, observation)`."""
        if not callable(reward_fn):
            raise SettingsError(f"a reward function must be callable, not {reward_fn!r:.60}")
        self.custom_reward_functions.append(reward_fn)

    def add_message_event(self, msgs: Iterable[str] | str, *args: Any, **options: Any) -> None:
        """Any message of a step holds one of these texts."""
        self.add_event(MessageEvent(*args, messages=msgs, **options))

    def add_eat_event(self, name: str, *args: Any, **options: Any) -> None:
        """The hero finishes eating something, such as "apple" or "newt corpse"."""
        self.add_event(HeroEvent(*args, kind="eat", name=name, **options))

    def add_wield_event(self, name: str, *args: Any, **options: Any) -> None:
        """The hero wields something, such as "dagger"."""
        self.add_event(HeroEvent(*args, kind="wield", name=name, **options))

    def add_wear_event(self, name: str, *args: Any, **options: Any) -> None:
        """The hero finishes putting on armour or an accessory, such as "high boots"."""
        self.add_event(HeroEvent(*args, kind="wear", name=name, **options))

    def add_amulet_event(self, *args: Any, **options: Any) -> None:
        """The hero puts on an amulet."""
        self.add_wear_event("amulet", *args, **options)

    def add_kill_event(self, name: str, *args: Any, **options: Any) -> None:
        """The hero, and not a pet, kills a monster, such as "newt"."""
        self.add_event(HeroEvent(*args, kind="kill", name=name, **options))

    def add_location_event(self, location: str, *args: Any, **options: Any) -> None:
        """The hero stands on a terrain, trap or object, such as "sink" or "apple"."""
        self.add_event(LocEvent(*args, loc=location, **options))

    def add_positional_event(
        self, place_name: str, action_name: str, *args: Any, **options: Any
    ) -> None:
        """The hero takes an action, such as "pray", at a location, such as "altar"."""
        self.add_event(LocActionEvent(*args, loc=place_name, action=action_name, **options))

    def add_coordinate_event(self, coordinates: Sequence[int], *args: Any, **options: Any) -> None:
        """The hero is at (x, y) of the level's own map."""
        self.add_event(CoordEvent(*args, coordinates=coordinates, **options))

    def check_episode_end_call(
        self, env: Any, previous_observation: Any, action: int, observation: Any
    ) -> bool:
        reward = self._reward
        checks = [event.check for event in self._open_events()]
        for function in (*checks, *self.custom_reward_functions):
            reward += hooks.number(function, env, previous_observation, action, observation)
        self._reward = reward
        return self._check_complete()

    def _open_events(self) -> list[Event]:
        return [event for event in self.events if not event.achieved]

    def _check_complete(self) -> bool:
        return _is_complete([(event, event.achieved) for event in self._goals()])

    def _goals(self) -> list[Event]:
        return [event for event in self.events if not event.terminal_failure]

    def requirements_met(self) -> bool:
        return all(_has_happened(event) for event in self._goals() if event.terminal_required)

    def has_failed(self) -> bool:
        return any(_has_happened(event) for event in self.events if event.terminal_failure)

    def reads_observations(self) -> bool:
        is_plain = type(self) in (RewardManager, SequentialRewardManager)
        has_own_events = any(type(event) not in BUILT_IN for event in self.events)
        return not is_plain or has_own_events or bool(self.custom_reward_functions)

    def collect_reward(self) -> float:
        reward, self._reward = self._reward, 0.0
        return reward

    def reset(self) -> None:
        for each in self.events:
            hooks.call(each.reset)
        self._reward = 0.0


@pickled_from("nlectl.levels")
class SequentialRewardManager(RewardManager):
    """Every event must happen, in the order added, and at most one counts in a step.

    An event that is a failure is no part of the order, and can occur at any time.
    """

    @property
    def current_event_idx(self) -> int:
        for index, event in enumerate(self.events):
            if not event.terminal_failure and not _has_happened(event):
                return index
        return len(self.events)

    def _open_events(self) -> list[Event]:
        current = self.current_event_idx
        return [e for i, e in enumerate(self.events) if i == current or e.terminal_failure]

    def _check_complete(self) -> bool:
        return bool(self._goals()) and self.requirements_met()

    def requirements_met(self) -> bool:
        return self.current_event_idx == len(self.events)


@pickled_from("nlectl.levels")
class GroupedRewardManager(Part, AbstractRewardManager):
    """Pays the sum of its managers, which are required or sufficient as events are."""

    def __init__(self) -> None:
        self.reward_managers: list[AbstractRewardManager] = []

    def add_reward_manager(
        self, reward_manager: Any, terminal_required: bool = True, terminal_sufficient: bool = False
    ) -> None:
        part = check_manager(reward_manager)
        part.terminal_required, part.terminal_sufficient = terminal_required, terminal_sufficient
        self.reward_managers.append(part)

    def check_episode_end_call(
        self, env: Any, previous_observation: Any, action: int, observation: Any
    ) -> bool:
        step = env, previous_observation, action, observation
        return _is_complete(
            [(m, hooks.truth(m.check_episode_end_call, *step)) for m in self.reward_managers]
        )

    def requirements_met(self) -> bool:
        return all(m.requirements_met() for m in self.reward_managers if m.terminal_required)

    def has_failed(self) -> bool:
        return any(hooks.truth(manager.has_failed) for manager in self.reward_managers)

    def reads_observations(self) -> bool:
        is_plain = type(self) is GroupedRewardManager
        return not is_plain or any(m.reads_observations() for m in self.reward_managers)

    def collect_reward(self) -> float:
        return sum(hooks.number(manager.collect_reward) for manager in self.reward_managers)

    def reset(self) -> None:
        for manager in self.reward_managers:
            hooks.call(manager.reset)


def check_manager(manager: Any) -> AbstractRewardManager:
    if not isinstance(manager, AbstractRewardManager):
        raise SettingsError(
            f"{manager!r:.80} is not one of nlectl's reward managers",
            "Make an nlectl.RewardManager(), which takes the same calls as MiniHack's.",
        )
    return manager


def _has_happened(event: Event) -> bool:
    return event.happened or event.achieved


def _is_complete(parts: list[tuple[Any, bool]]) -> bool:
    """Of events or managers, each with whether it is done."""
    if any(is_done and part.terminal_sufficient for part, is_done in parts):
        return True
    required = [is_done for part, is_done in parts if part.terminal_required]
    return bool(required) and all(required)
