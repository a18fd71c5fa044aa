"""What the two agents share: playing and counting episodes, and the optimiser's steps and state."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nlectl.agent.log import Episode
from nlectl.agent.settings import Settings
from nlectl.envs import StepStatus
from nlectl.errors import NlectlError

Model = TypeVar("Model", bound=nn.Module)
Batch = TypeVar("Batch")


class DivergedError(NlectlError):
    """The weights are no longer worth saving."""

    @classmethod
    def at(cls, steps: int) -> "DivergedError":
        return cls(
            f"training diverged at step {steps:,}",
            "The last checkpoint, if any, is untouched. Try a lower --learning_rate.",
        )


class Losses(NamedTuple):
    """Each is weighted. nle's agent sums them over the batch, and PPO takes their means."""

    policy: float
    baseline: float
    entropy: float


def sample(log_probabilities: Tensor) -> Tensor:
    """Like torch.multinomial, but does not raise on NaN: the learner reports that."""
    perturbed = log_probabilities.exp() / torch.empty_like(log_probabilities).exponential_()
    return perturbed.argmax(1, keepdim=True)


class Episodes:
    def __init__(self, games: int, on_episode: Callable[[Episode], None]) -> None:
        self._returns, self._on_episode = np.zeros(games), on_episode

    def step(self, envs: Any, actions: Any) -> tuple[dict[str, Any], NDArray[Any], NDArray[Any]]:
        """The observation, the rewards and which episodes ended. `envs` resets in the same step."""
        observation, rewards, terminated, truncated, info = envs.step(actions)
        ended = terminated | truncated
        self._returns += rewards
        for game in np.flatnonzero(ended):
            success = info["final_info"]["end_status"][game] == StepStatus.TASK_SUCCESSFUL
            self._on_episode(Episode(float(self._returns[game]), bool(success)))
            self._returns[game] = 0
        return observation, rewards, ended


class BaseLearner(ABC, Generic[Model, Batch]):
    def __init__(
        self,
        network: Model,
        settings: Settings,
        steps: int,
        optimizer: torch.optim.Optimizer,
        state_names: tuple[str, ...],
    ) -> None:
        self.network, self.settings, self.steps = network, settings, steps
        self.optimizer, self._state_names = optimizer, state_names
        self.device = next(network.parameters()).device

    @abstractmethod
    def batches(
        self,
        envs: Any,
        seed: int,
        on_episode: Callable[[Episode], None],
        should_stop: Callable[[], bool],
    ) -> Iterator[Batch]:
        """Plays until `should_stop`. A batch is valid until the next is asked for."""

    @abstractmethod
    def learn(self, batch: Batch) -> Losses:
        """Updates the network, and counts the batch's steps."""

    @property
    def remaining(self) -> float:
        """The share of the run that is still to come."""
        return 1 - self.steps / self.settings.total_steps

    def descend(self, loss: Tensor) -> None:
        settings, (group,) = self.settings, self.optimizer.param_groups
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        if not nn.utils.clip_grad_norm_(group["params"], settings.grad_norm_clipping).isfinite():
            raise DivergedError.at(self.steps)
        group["lr"] = settings.learning_rate * self.remaining
        self.optimizer.step()

    def tensors(self) -> dict[str, Tensor]:
        """The weights and the optimiser's state, as a checkpoint names them."""
        named: dict[str, Tensor] = {}
        for name, parameter in self.network.named_parameters():
            state = self.optimizer.state[parameter]
            named[name] = parameter
            named |= {f"{name}/{kind}": state[kind] for kind in self._state_names}
        if not all(tensor.isfinite().all() for tensor in named.values()):
            raise DivergedError.at(self.steps)
        return named

    def restore_optimizer(self, tensors: dict[str, Tensor]) -> None:
        """Missing state starts at zero, such as the momentum of a run that did not use it."""
        updates = self.steps // (self.settings.batch_size * self.settings.unroll_length)
        counted_on = self.device if self.optimizer.defaults.get("fused") else "cpu"
        for name, parameter in self.network.named_parameters():
            # Adam's bias correction needs only to know roughly how old its averages are.
            step = torch.tensor(float(updates), device=counted_on)
            state = self.optimizer.state[parameter] = {"step": step}
            for kind in self._state_names:
                saved = tensors.get(f"{name}/{kind}", torch.zeros_like(parameter))
                state[kind] = saved.to(self.device, copy=True)
