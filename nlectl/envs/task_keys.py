"""What a user's task sees: copies of the game's observations, and two facts about the step."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from nlectl.batch.game_batch import GameBatch
from nlectl.core.env_core import Observation
from nlectl.engine.observations import check_keys

OF_THE_STEP = ("action", "messages")
#: The "action" of an observation that does not follow a step. Its "messages" are empty.
NO_ACTION = -1


def check_task_keys(keys: Iterable[str]) -> tuple[str, ...]:
    return check_keys(keys, also=OF_THE_STEP)


def of_the_game(keys: Iterable[str]) -> tuple[str, ...]:
    return tuple(key for key in keys if key not in OF_THE_STEP)


def observe_one(
    keys: Iterable[str], batch: GameBatch, row: int, action: int = NO_ACTION
) -> Observation:
    seen: Observation = {}
    for key in [keys] if isinstance(keys, str) else keys:
        if key == "action":
            seen[key] = action
        elif key == "messages":
            seen[key] = "" if action == NO_ACTION else _messages(batch, row)
        else:
            seen[key] = batch.games[row].observation[key].copy()
    return seen


def observe_many(
    keys: Iterable[str], batch: GameBatch, actions: Any, rows: Any = None
) -> Observation:
    """Of all games, or of some `rows`. There is an action for each."""
    seen: Observation = {}
    for key in keys:
        if key == "action":
            seen[key] = actions.copy()
        elif key == "messages":
            texts = [""] * len(actions)
            for row in np.flatnonzero(actions != NO_ACTION).tolist():
                texts[row] = _messages(batch, row)
            seen[key] = np.array(texts)
        else:
            seen[key] = batch.arrays[key].copy() if rows is None else batch.arrays[key][rows]
    return seen


def _messages(batch: GameBatch, row: int) -> str:
    return "  ".join(batch.messages(row)).replace("\n", " ")  # the game wraps a long message
