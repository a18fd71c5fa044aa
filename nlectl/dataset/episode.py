"""A stored game's keys and steps, ready to be played."""

import json
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nlectl.engine.checksum import stored_state
from nlectl.engine.history import History
from nlectl.engine.reproducer import Reproducer, history_from_json, settings_from_json
from nlectl.engine.settings import Settings
from nlectl.engine.task_fields import BYTE_VALUES, NO_INDEX
from nlectl.errors import FormatError

#: Many games have the same values for these, and a level takes kilobytes.
_SHARED = frozenset(("format", "library", "task", "action_set", *Settings.__dataclass_fields__))


class PackedRecord(NamedTuple):
    """A reproducer as the index holds it."""

    shared: str
    own: bytes

    @classmethod
    def of(cls, record: Reproducer) -> "PackedRecord":
        shared = {name: value for name, value in record.items() if name in _SHARED}
        own = {name: value for name, value in record.items() if name not in _SHARED}
        return cls(json.dumps(shared), zlib.compress(json.dumps(own).encode(), 1))

    def unpack(self) -> Reproducer:
        record: Reproducer = json.loads(self.shared) | json.loads(zlib.decompress(self.own))
        return record


@dataclass(frozen=True)
class Episode:
    record: Reproducer
    settings: Settings
    history: History

    @classmethod
    def of(cls, packed: PackedRecord) -> "Episode":
        record = packed.unpack()
        return cls(record, _settings(packed.shared), history_from_json(record))

    @property
    def state(self) -> int:
        """The checksum to end at, or 0. Here it holds even if the record has been edited."""
        return stored_state(self.record.get("checksum"))

    def steps(self) -> tuple[NDArray[np.intp], dict[str, NDArray[Any]]]:
        """How many keys came before each of the agent's observations, and what went with it."""
        with suppress(ValueError, LookupError, TypeError, OverflowError):
            return _read_steps(self.record, np.frombuffer(self.history.keys, np.uint8))
        raise FormatError("its steps do not fit its keys")


@lru_cache(maxsize=256)
def _settings(shared: str) -> Settings:
    return settings_from_json(json.loads(shared))


def step_count(record: Mapping[str, Any]) -> int | None:
    """None if the record has no steps."""
    values, rewards = record.get("reward_values"), record.get("rewards")
    if not isinstance(values, list) or not isinstance(rewards, str):
        return None
    return len(rewards) // 2 // _number_type(values).itemsize


def _number_type(values: list[Any]) -> "np.dtype[Any]":
    return np.dtype("u1" if len(values) <= BYTE_VALUES else "<u4")


def _read_steps(
    record: Reproducer, keys: NDArray[np.uint8]
) -> tuple[NDArray[np.intp], dict[str, NDArray[Any]]]:
    values = record["reward_values"]
    numbers = np.frombuffer(bytes.fromhex(record["rewards"]), _number_type(values))
    rewards, action_set = np.array(values, np.float64)[numbers], bytes.fromhex(record["action_set"])
    places = np.delete(np.arange(len(keys)), np.array(record["automatic_keys"], np.intp))
    places = places[max(len(places) - len(rewards), 0) :]
    pressed = keys[places]
    actions = _first_indices(action_set)[pressed]
    for step, index in record.get("action_indices", ()):
        actions[step] = index
    for step, count in record.get("early_keys", ()):
        places[step] -= count
    has_index = actions != NO_INDEX
    if not (
        rewards.shape == places.shape
        and (np.diff(places, prepend=-1) > 0).all()
        and (places < len(keys)).all()
        and (actions[has_index] >= 0).all()
        and np.array_equal(
            np.frombuffer(action_set, np.uint8)[actions[has_index]], pressed[has_index]
        )
    ):
        raise ValueError
    terminated, truncated = np.zeros((2, len(places)), bool)
    terminated[-1:], truncated[-1:] = record["end_status"] > 0, bool(record.get("truncated"))
    return places, {
        "keypresses": pressed,
        "actions": actions,
        "rewards": rewards,
        "terminated": terminated,
        "truncated": truncated,
    }


@lru_cache(maxsize=32)
def _first_indices(action_set: bytes) -> NDArray[np.int64]:
    return np.array([action_set.find(key) for key in range(256)], np.int64)
