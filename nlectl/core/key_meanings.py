"""Refuses the options under which an action would not do what its name says."""

from collections.abc import Iterable

from nlectl.actions import ACTIONS, UnsafeActions, WizardCommand
from nlectl.core.action_names import key_name
from nlectl.engine.options import changed_keys
from nlectl.engine.settings import Settings
from nlectl.errors import SettingsError

#: A digit is only a digit, so actions that were chosen for a number pad are honoured.
_MEANINGFUL = {*map(int, (*ACTIONS, *UnsafeActions, *WizardCommand))} - {*b"0123456789"}
_REMEDIES = {
    "number_pad": "number_pad:0",
    "altmeta": "!altmeta",
    "rest_on_space": "!rest_on_space",
    "!travel": "travel",
}
_MOST_SHOWN = 4


def check_key_meanings(settings: Settings, keys: Iterable[int]) -> None:
    changed = changed_keys(settings)
    affected: dict[str, list[str]] = {}
    for key in dict.fromkeys(keys):
        if key in changed and key in _MEANINGFUL:
            affected.setdefault(changed[key], []).append(key_name(key))
    if not affected:
        return
    problems = [
        f"{option} changes what these actions do: {', '.join(names[:_MOST_SHOWN])}"
        + (f" and {len(names) - _MOST_SHOWN} more" if len(names) > _MOST_SHOWN else "")
        for option, names in affected.items()
    ]
    hint = "Leave it out: the actions are NetHack's usual keys."
    if affected.keys() <= _REMEDIES.keys():
        remedy = ",".join(_REMEDIES[option] for option in affected)
        hint += f' To overrule an rc file, add the option "{remedy}".'
    raise SettingsError("; ".join(problems), hint)
