"""A trained network, with what it remembers of each game that it is playing."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray

from nlectl.agent.actors import as_frames
from nlectl.agent.fast.model import FastNetwork
from nlectl.agent.fast.senses import Senses
from nlectl.agent.model import Network


class Player(Protocol):
    def ask(
        self, observation: dict[str, Any], is_first: Any, actions: Any, rows: list[int]
    ) -> NDArray[Any]:
        """The log probabilities in these rows. `actions` are those that led to the observation."""


def player_of(network: Network | FastNetwork, games: int) -> Player:
    return _Fast(network, games) if isinstance(network, FastNetwork) else _Nles(network, games)


class _Nles:
    def __init__(self, network: Network, games: int) -> None:
        self._network, self._states = network, network.initial_state(games)

    def ask(
        self, observation: dict[str, Any], is_first: Any, actions: Any, rows: list[int]
    ) -> NDArray[Any]:
        seen = {key: array[rows] for key, array in observation.items()}
        frames = as_frames(seen, is_first[rows], self._states.device)
        with torch.no_grad():
            (policy,), _, self._states[rows] = self._network(frames, self._states[rows])
        return np.asarray(policy.cpu().numpy())


class _Fast:
    def __init__(self, network: FastNetwork, games: int) -> None:
        self._network, self._senses = network, Senses(games, network.keys)

    def ask(
        self, observation: dict[str, Any], is_first: Any, actions: Any, rows: list[int]
    ) -> NDArray[Any]:
        percept = self._senses.perceive(observation, is_first, actions)
        with torch.no_grad():
            policy, _ = self._network(percept.to(self._network.moves.device))
        return np.asarray(policy.cpu().numpy()[rows])
