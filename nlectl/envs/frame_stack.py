"""A vector's latest frames, as Gymnasium's FrameStackObservation would show each game's."""

import dataclasses
from collections import deque
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

import numpy as np
from gymnasium.vector.utils import batch_space

from nlectl.core.env_core import Observation
from nlectl.core.snapshot import EnvSnapshot
from nlectl.engine.checks import check_number
from nlectl.envs.selection import Mask
from nlectl.errors import SettingsError

FRAME_LIMIT = 1024
#: A snapshot holds the frames as this wrapper's state, so it fits a plain environment too.
STACKING_WRAPPER = "FrameStackObservation"


class SingleFrames:
    """No stacking. Each method takes the games' observations, and returns what the agent sees."""

    def __init__(self, space: Any) -> None:
        self.space = space

    def add(self, observation: Observation, began: Mask) -> Observation:
        """Every game has stepped, or begun an episode."""
        return observation

    def begin(self, observation: Observation, began: Mask) -> Observation:
        """Some have begun an episode, and the others stood still."""
        return observation

    def restore(self, observation: Observation, given: Mapping[int, EnvSnapshot]) -> Observation:
        return observation

    def save(self, index: int, snapshot: EnvSnapshot) -> EnvSnapshot:
        return snapshot


class FrameStack(SingleFrames):
    """All games step together, so they share one ring, and a step writes one frame into it."""

    def __init__(self, space: Any, count: int, size: int) -> None:
        if isinstance(size, bool):
            raise SettingsError(f"frame_stack is a number of frames, not {size}")
        self._size = check_number("frame_stack", size, 1, FRAME_LIMIT)
        super().__init__(batch_space(space, self._size))
        self._rings = {
            key: np.full((count, self._size), "", object)
            if each.shape is None
            else np.zeros((count, self._size, *each.shape), each.dtype)
            for key, each in space.items()
        }
        #: The places in the ring, from the oldest frame's to the newest's.
        self._order = list(range(self._size))

    def add(self, observation: Observation, began: Mask) -> Observation:
        self._order.append(newest := self._order.pop(0))
        for key, ring in self._rings.items():
            ring[:, newest] = observation[key]
        return self.begin(observation, began)

    def begin(self, observation: Observation, began: Mask) -> Observation:
        for index in began.nonzero()[0].tolist():
            for key, ring in self._rings.items():
                ring[index] = observation[key][index]
        stacks = {key: self._rings[key].take(self._order, 1, mode="clip") for key in observation}
        # Gymnasium batches a stack of texts as a tuple of batches.
        return {k: tuple(map(tuple, a.T)) if a.dtype == object else a for k, a in stacks.items()}

    def restore(self, observation: Observation, given: Mapping[int, EnvSnapshot]) -> Observation:
        afresh = np.zeros(len(next(iter(self._rings.values()))), bool)
        for index, snapshot in given.items():
            frames = snapshot.wrapper_states.get(STACKING_WRAPPER, [{}])[0].get("obs_queue", ())
            if is_stack_of(frames, {k: rows[index] for k, rows in observation.items()}, self._size):
                for key, ring in self._rings.items():
                    ring[index, self._order] = [frame[key] for frame in frames]
            else:
                afresh[index] = True
        return self.begin(observation, afresh)

    def save(self, index: int, snapshot: EnvSnapshot) -> EnvSnapshot:
        rings = self._rings.items()
        frames = [{key: copy(ring[index, place]) for key, ring in rings} for place in self._order]
        state = {"obs_queue": deque(frames, self._size)}
        return dataclasses.replace(snapshot, wrapper_states={STACKING_WRAPPER: [state]})


def is_stack_of(frames: Sequence[Any], observation: Any, size: int) -> bool:
    """A snapshot may come from an environment with other observations, or another stack."""
    return len(frames) == size and _layout(frames[-1]) == _layout(observation)


def _layout(observation: Any) -> Any:
    if isinstance(observation, Mapping):
        return {key: _layout(value) for key, value in observation.items()}
    return getattr(observation, "shape", None)
