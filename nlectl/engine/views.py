"""The views, which change what a game's observations show, and never the game."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from nlectl.errors import SettingsError


class Views(NamedTuple):
    """docs/views.md describes each."""

    reveal: bool = False
    hide_identities: bool = False

    @classmethod
    def checked(cls, *switches: Any) -> "Views":
        return cls(*map(_check_switch, cls._fields, switches))

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Views":
        """One that is missing is off, as in a pickle from before there were any."""
        return cls.checked(*(arguments.get(name, False) for name in cls._fields))

    def arguments(self) -> dict[str, bool]:
        """Those that are on."""
        return {name: True for name, is_on in self._asdict().items() if is_on}


NO_VIEWS = Views()


def _check_switch(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (False, True):
        raise SettingsError(f"{name} is True or False, not {value!r:.60}")
    return bool(value)
