"""What a record says of an episode that was played in a task. None of it changes the game."""

import re
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from nlectl.engine.history import History

#: With more distinct rewards than this, each step's number takes four bytes.
BYTE_VALUES = 256
#: In the place of an action's index, for a step of several keys or of a key that is no action.
NO_INDEX = -2


class StepLog(NamedTuple):
    """The steps that an environment has played since its reset, or since a restore."""

    action_set: bytes
    rewards: Sequence[float]
    #: The fields of each `nlectl_step_note`.
    notes: Sequence[tuple[int, int, int]]


class TaskInfo(NamedTuple):
    id: str
    steps: int
    end_status: int
    death: str | None
    truncated: bool = False
    log: StepLog | None = None


def task_fields(history: History, task: TaskInfo) -> dict[str, Any]:
    fields: dict[str, Any] = {"task": task.id, "end_status": task.end_status}
    if task.truncated:
        fields["truncated"] = True
    if task.death:
        fields["death"] = task.death
    # An episode that was restored from a snapshot of format 1 does not know its earlier actions.
    # One that began at a snapshot has that game's actions before its own.
    if (earlier := len(actions := history.actions) - task.steps) >= 0:
        mask = history.action_mask.replace(b"\1", b"\0", earlier).ljust(len(history.keys), b"\0")
        fields["actions"] = actions[earlier:].hex()
        fields["automatic_keys"] = [key.start() for key in re.finditer(b"\0", mask)]
        if task.log:
            fields |= _step_fields(task.log)
    return fields


def _step_fields(log: StepLog) -> dict[str, Any]:
    values = {value: number for number, value in enumerate(dict.fromkeys(log.rewards))}
    numbers = map(values.__getitem__, log.rewards)
    is_short = len(values) <= BYTE_VALUES
    packed = bytes(numbers) if is_short else struct.pack(f"<{len(log.rewards)}I", *numbers)
    fields: dict[str, Any] = {"action_set": log.action_set.hex()}
    fields |= {"reward_values": list(values), "rewards": packed.hex()}
    if early_keys := [[step, count] for step, count, _ in log.notes if count]:
        fields["early_keys"] = early_keys
    if indices := [[step, index] for step, _, index in log.notes if index != -1]:
        fields["action_indices"] = indices
    return fields
