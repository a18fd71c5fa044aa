"""One game's reward manager. The library runs it, unless it holds some of the user's code."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from nlectl.batch.watches import SlotWatches, Watch
from nlectl.core.arguments import check_finite
from nlectl.errors import FormatError, SettingsError
from nlectl.levels.events import BUILT_IN, BuiltInEvent
from nlectl.levels.parts import Part, is_tied, own_fields, tie, untie
from nlectl.levels.rewards import (
    AbstractRewardManager,
    GroupedRewardManager,
    RewardManager,
    SequentialRewardManager,
    check_manager,
)

_MANAGERS = (RewardManager, SequentialRewardManager, GroupedRewardManager)
_CLASSES: dict[str, type[Part]] = {cls.__name__: cls for cls in (*_MANAGERS, *BUILT_IN)}
_CLASS = "__class__"
#: From a part that is the user's, or that has been given a value that it cannot take.
_NOT_NATIVE = (TypeError, ValueError, OverflowError, AttributeError, RecursionError, SettingsError)


class GameManager:
    def __init__(self, slot: SlotWatches, on_change: Callable[[bool], None]) -> None:
        """`on_change` is told whether the manager now runs in Python."""
        self.manager: AbstractRewardManager | None = None
        self._slot, self._on_change = slot, on_change
        self._tied: list[Part] = []
        #: While the library runs it: its plain data, which all its snapshots share.
        self._description: dict[str, Any] | None = None

    def use(self, manager: Any) -> None:
        self.manager = _copy_of(manager)
        self._hand_over()

    def get_state(self) -> Any:
        """What has happened to a manager that the library runs is in the slot's own state."""
        return self._description or _copy_of(self.manager)

    def check_state(self, state: Any) -> None:
        if (state is None) != (self.manager is None):
            raise SettingsError("only one of the snapshot and the environment has a reward manager")
        if isinstance(state, dict) and state != self._description:
            try:
                _parts_and_watches(_build(state))
            except (*_NOT_NATIVE, KeyError) as error:
                message = f"the snapshot's reward manager is not one that nlectl has: {error!r:.80}"
                raise FormatError(message, "A newer nlectl may read it.") from error

    def set_state(self, state: Any) -> None:
        """Call it once the slot has been restored."""
        if not isinstance(state, dict):
            self.use(state)
        elif state != self._description:
            restored, self.manager = bytes(self._slot.states), _build(state)
            self._hand_over()
            self._slot.states[:] = restored

    def _hand_over(self) -> None:
        """It runs again at every change to the manager."""
        while self._tied:
            untie(self._tied.pop())
        try:
            parts, watches = _parts_and_watches(self.manager)
            if len(set(map(id, parts))) < len(parts) or len(parts) > len(self._slot.states):
                raise ValueError("the library has one state for each part")
            self._description = _describe(self.manager)
            self._slot.use(tuple(watches))
        except _NOT_NATIVE:
            parts, self._description = [], None
            self._slot.use(())
        for index, part in enumerate(parts):
            tie(part, self._hand_over, self._slot.states[index : index + 1])
        self._tied = parts
        self._on_change(self.manager is not None and not parts)


def _parts_and_watches(part: Any) -> tuple[list[Part], list[Watch]]:
    """Of a part and then of all that it holds, in the library's order."""
    if type(part) not in _CLASSES.values() or is_tied(part):
        raise TypeError("it is the user's, or another game's")
    roles: dict[str, Any] = {
        "is_required": bool(part.terminal_required),
        "is_sufficient": bool(part.terminal_sufficient),
    }
    if isinstance(part, BuiltInEvent):
        roles["is_required"] &= not part.terminal_failure
        roles |= {"repeatable": bool(part.repeatable), "is_failure": bool(part.terminal_failure)}
        return [part], [part.watch()._replace(reward=check_finite("reward", part.reward), **roles)]
    parts, watches = [part], []
    for each in part.reward_managers if type(part) is GroupedRewardManager else part.events:
        more_parts, more_watches = _parts_and_watches(each)
        parts += more_parts
        watches += more_watches
    kind = "sequence" if type(part) is SequentialRewardManager else "group"
    return parts, [Watch(kind, parts=len(watches), **roles), *watches]


def _describe(value: Any) -> Any:
    """A function, or any other object of the user's, has no description."""
    if type(value) in _CLASSES.values():
        fields = {name: _describe(field) for name, field in own_fields(value).items()}
        return {_CLASS: type(value).__name__, **fields}
    if isinstance(value, list):
        return list(map(_describe, value))
    if type(value) is tuple:
        return tuple(map(_describe, value))
    if value is None or type(value) in (bool, int, float, str):
        return value
    raise TypeError("it is not plain data")


def _build(description: Any) -> Any:
    if isinstance(description, dict):
        part = object.__new__(_CLASSES[description[_CLASS]])
        vars(part).update({k: _build(v) for k, v in description.items() if k != _CLASS})
        return part
    if isinstance(description, list | tuple):
        return type(description)(map(_build, description))
    return description


def _copy_of(manager: Any) -> AbstractRewardManager | None:
    """A manager keeps an episode's state, so no two games or snapshots may share one."""
    try:
        return None if manager is None else deepcopy(check_manager(manager))
    except TypeError as error:
        raise SettingsError(
            f"the reward manager cannot be copied: {error}",
            "Reach what must be shared from a plain function, rather than from an attribute.",
        ) from error
