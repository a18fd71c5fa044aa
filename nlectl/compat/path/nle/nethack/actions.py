"""nlectl's keys, and the few names that only nle has."""

from enum import IntEnum
from typing import Any

from nlectl.actions import (
    ACTIONS,
    NON_RL_ACTIONS,
    USEFUL_ACTIONS,
    Command,
    CompassDirection,
    CompassDirectionLonger,
    MiscAction,
    MiscDirection,
    TextCharacters,
    UnsafeActions,
    WizardCommand,
    control,
    meta,
)

__all__ = [
    "ACTIONS", "NON_RL_ACTIONS", "USEFUL_ACTIONS", "C", "Command", "CompassCardinalDirection",
    "CompassCardinalDirectionLonger", "CompassDirection", "CompassDirectionLonger",
    "CompassIntercardinalDirection", "CompassIntercardinalDirectionLonger", "M", "MiscAction",
    "MiscDirection", "TextCharacters", "UnsafeActions", "WizardCommand", "action_id_to_type",
]  # fmt: skip


def C(key: str | int) -> int:
    return control(key if isinstance(key, str) else chr(key))


def M(key: str | int) -> int:
    return meta(key if isinstance(key, str) else chr(key))


def _four(name: str, compass: Any, letters: int) -> Any:
    members = {way.name: way.value for way in compass if len(way.name) == letters}
    return IntEnum(name, members, module=__name__)


CompassCardinalDirection = _four("CompassCardinalDirection", CompassDirection, 1)
CompassIntercardinalDirection = _four("CompassIntercardinalDirection", CompassDirection, 2)
CompassCardinalDirectionLonger = _four("CompassCardinalDirectionLonger", CompassDirectionLonger, 1)
CompassIntercardinalDirectionLonger = _four(
    "CompassIntercardinalDirectionLonger", CompassDirectionLonger, 2
)

# Backwards, so that a key with two names keeps the first.
_ACTIONS_DICT = {
    int(key): f"{type(key).__name__}.{key.name}" for key in reversed((*ACTIONS, *UnsafeActions))
}


def action_id_to_type(action: int) -> str:
    return _ACTIONS_DICT[action]
