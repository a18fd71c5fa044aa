"""An environment's actions, which can be given by index, by name or by key."""

import operator
from collections.abc import Iterable
from enum import IntEnum
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from nlectl import actions as known
from nlectl.errors import ActionError

_DIRECTIONS = "north east south west northeast southeast southwest northwest".split()
_OTHERS = (known.MiscDirection, known.MiscAction, known.Command, known.TextCharacters)
_SPECIAL = (known.WizardCommand, known.UnsafeActions)

#: Where two names share a key, the first is the one shown.
NAMED: dict[str, IntEnum] = {
    **dict(zip(_DIRECTIONS, known.CompassDirection, strict=True)),
    **dict(zip((f"run_{way}" for way in _DIRECTIONS), known.CompassDirectionLonger, strict=True)),
    **{member.name.lower(): member for group in (*_OTHERS, *_SPECIAL) for member in group},
    **{member.name.lower(): member for member in known.CompassDirection if len(member.name) > 1},
}
_NAME_OF_KEY = {int(member): name for name, member in reversed(NAMED.items())}


def key_name(key: int) -> str:
    return _NAME_OF_KEY.get(key) or (chr(key) if 0x20 < key < 0x7F else f"0x{key:02x}")


def _find(action: Any) -> int | None:
    """The key that a name, a single character or a key's number stands for."""
    if isinstance(action, bytes):
        action = action.decode("latin-1")
    if isinstance(action, str) and len(action) != 1:
        return NAMED.get("_".join(action.lower().replace("-", " ").split()))
    if isinstance(action, str):
        action = ord(action)
    if not isinstance(action, SupportsIndex) or not 0 <= (key := operator.index(action)) <= 0xFF:
        return None
    return action if isinstance(action, IntEnum) else key


class ActionSet:
    def __init__(self, actions: Iterable[int | str]) -> None:
        if isinstance(actions, str) and len(actions) > 1 and _find(actions) is not None:
            raise ActionError(
                f"actions={actions!r} could be one name or {len(actions)} keys", "Give a list."
            )
        members = []
        for action in actions if isinstance(actions, Iterable) else [None]:
            key = _find(action)
            if key is None:
                raise ActionError(
                    f"unknown action {action!r}",
                    f"Give a key, its number, or one of: {', '.join(NAMED)}.",
                )
            members.append(
                key if isinstance(key, IntEnum) else NAMED.get(_NAME_OF_KEY.get(key, ""), key)
            )
        if not members:
            raise ActionError("an environment needs at least one action")
        self.members: tuple[int, ...] = tuple(members)
        self.names = tuple(map(key_name, members))
        self.keys = [int(member) for member in members]

    def index(self, action: Any) -> int:
        """From an index, or from a name, character or enum member that is in this set."""
        if isinstance(action, str | bytes | IntEnum):
            key = _find(action)
            if key is not None and key in self.keys:
                return self.keys.index(key)
        else:
            try:
                if 0 <= (index := operator.index(action)) < len(self.keys):
                    return index
            except TypeError:
                pass
        raise ActionError(
            f"this environment has no action {action!r}",
            f"Give an index from 0 to {len(self.keys) - 1}, or one of these by name or key: "
            f"{', '.join(self.names)}.",
        )

    def indices(self, actions: Any, count: int) -> NDArray[np.intp]:
        is_array = type(actions) is np.ndarray
        if not is_array and not isinstance(actions, list | tuple):
            actions, is_array = np.asarray(actions), True
        if is_array and actions.shape == (count,) and actions.dtype.kind in "iu":
            indices: NDArray[np.intp] = actions.astype(np.intp, copy=False)
            lowest, highest = indices.item(indices.argmin()), indices.item(indices.argmax())
            if lowest >= 0 and highest < len(self.keys):
                return indices
        if np.shape(actions)[:1] != (count,):
            raise ActionError(f"expected {count} actions, one for each environment")
        return np.array([self.index(action) for action in actions], np.intp)
