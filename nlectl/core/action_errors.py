"""What a wrong action is told, in words that a language model can act on."""

import json
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

from nlectl import actions as known
from nlectl.core.action_names import (
    ENTER,
    ESCAPE,
    SPACE,
    YES_OR_NO,
    answer_name,
    find_key,
    key_name,
    nearest,
    unwrap,
)
from nlectl.core.key_sequence import habit_of
from nlectl.core.open_prompt import OpenPrompt
from nlectl.errors import ActionError

#: A longer list of names would bury the rest.
_MOST_LISTED = 30
_TO_ANSWER = "Its questions need allow_all_yn_questions=True, and its menus allow_all_modes=True."
_SETS = {
    tuple(getattr(known, name)): f"nlectl.actions.{name}"
    for name in ("TASK_ACTIONS", "USEFUL_ACTIONS")
}


def wrong_action(
    action: Any, keys: Sequence[int], prompt: OpenPrompt, *, declines: bool, is_complete: bool
) -> ActionError:
    """`declines` and `is_complete`: whether it declines most questions, and has every action."""
    is_text = isinstance(action, str | bytes)
    key = find_key(action) if is_text or isinstance(action, IntEnum) else None
    hints = [prompt.advice()]
    if key is not None and is_complete:
        hints.insert(0, f"{answer_name(key)} can be given only when a prompt offers it.")
    elif key is not None:
        is_letter = is_text and len(action) == 1
        hints.append(_how_to_add(key, keys, is_answer=is_letter or prompt.offers(key)))
        if declines and not is_letter and not prompt.kind and _asks(key):
            hints.append(_TO_ANSWER)
    elif is_text:
        text = action if isinstance(action, str) else action.decode("latin-1")
        takes_letter = prompt.kind in ("key", "pick_one", "pick_any")  # so names would mislead
        fitting = [each for each in keys if each in (ENTER, ESCAPE, SPACE) or not takes_letter]
        if unwrap(text).lower() in YES_OR_NO:
            hints.insert(0, "No question that takes yes or no is open.")
        elif near := [key_name(each) for each in nearest(text, fitting)]:
            hints.insert(0, f"Did you mean {' or '.join(near)}?")
    names = list(dict.fromkeys(map(key_name, keys)))
    choices = f"Give an index from 0 to {len(keys) - 1}, or"
    if len(names) <= _MOST_LISTED:
        hints.append(f"{choices} one of these by name or key: {', '.join(names)}.")
    elif not any(hints):
        hints.append(f"{choices} one key, or a name such as {', '.join(_examples(names))}.")
    message = f"this environment has no action {action!r:.60}"
    return ActionError(message, "\n".join(filter(None, hints)))


def _examples(names: list[str]) -> list[str]:
    common = [
        name for name in "north northeast down search pickup eat esc".split() if name in names
    ]
    return common or names[:5]


def _asks(key: int) -> bool:
    return habit_of(key).questions > 0 and not habit_of(key).asks_direction


def _how_to_add(key: int, keys: Sequence[int], *, is_answer: bool) -> str:
    name = json.dumps(answer_name(key) if is_answer else key_name(key))
    present = _SETS.get(tuple(keys), "env.unwrapped.actions")
    return f"To add it, make the environment with actions=[*{present}, {name}]."
