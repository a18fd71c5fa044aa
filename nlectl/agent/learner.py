"""One update of the network from one batch."""

from typing import NamedTuple

import torch
from torch import Tensor

from nlectl.agent.actors import Unroll
from nlectl.agent.model import Frames, Network
from nlectl.agent.settings import Settings
from nlectl.agent.vtrace import vtrace
from nlectl.errors import NlectlError

_STATE = ("square_avg", "momentum_buffer")


class DivergedError(NlectlError):
    """The weights are no longer worth saving."""

    @classmethod
    def at(cls, steps: int) -> "DivergedError":
        return cls(
            f"training diverged at step {steps:,}",
            "The last checkpoint, if any, is untouched. Try a lower --learning_rate.",
        )


class Losses(NamedTuple):
    """Each is weighted, and summed over the batch."""

    policy: float
    baseline: float
    entropy: float


class Learner:
    def __init__(self, network: Network, settings: Settings, steps: int = 0) -> None:
        self.network, self.settings, self.steps = network, settings, steps
        self.optimizer = torch.optim.RMSprop(
            network.parameters(),
            alpha=settings.alpha,
            eps=settings.epsilon,
            momentum=settings.momentum,
        )

    def learn(self, batch: Unroll) -> Losses:
        settings = self.settings
        frames = Frames(batch.glyphs, batch.blstats, batch.is_first)
        policy, values, _ = self.network(frames, batch.lstm_state[0])
        policy = policy[:-1]
        taken = policy.gather(2, batch.actions[..., None])[..., 0]
        targets, advantages = vtrace(
            taken - batch.log_probabilities,
            batch.rewards if settings.reward_clipping == "none" else batch.rewards.clamp(-1, 1),
            settings.discounting * ~batch.is_first[1:],
            values,
        )
        losses = torch.stack(
            [
                -(taken * advantages).sum(),
                settings.baseline_cost * (targets - values[:-1]).square().sum() / 2,
                settings.entropy_cost * (policy.exp() * policy).sum(),
            ]
        )
        self.optimizer.zero_grad()
        torch.autograd.backward(losses.sum())
        norm = torch.nn.utils.clip_grad_norm_(
            self.network.parameters(), settings.grad_norm_clipping
        )
        if not norm.isfinite():
            raise DivergedError.at(self.steps)
        remaining = 1 - self.steps / settings.total_steps
        self.optimizer.param_groups[0]["lr"] = settings.learning_rate * remaining
        for state in self.optimizer.state.values():
            state["square_avg"].clamp_(min=1e-30)  # most are 0, and sqrt(0) is slow on a CPU
        self.optimizer.step()
        self.steps += batch.rewards.numel()
        return Losses(*losses.tolist())

    def tensors(self) -> dict[str, Tensor]:
        """The weights and the optimiser's state, as a checkpoint names them."""
        named: dict[str, Tensor] = {}
        for name, parameter in self.network.named_parameters():
            state = self.optimizer.state[parameter]
            named[name] = parameter
            named |= {f"{name}/{kind}": state[kind] for kind in _STATE if kind in state}
        if not all(tensor.isfinite().all() for tensor in named.values()):
            raise DivergedError.at(self.steps)
        return named

    def restore_optimizer(self, tensors: dict[str, Tensor]) -> None:
        """Missing state starts at zero, such as the momentum of a run that did not use it."""
        for name, parameter in self.network.named_parameters():
            state = self.optimizer.state[parameter] = {"step": torch.zeros(())}
            for kind in _STATE[: 1 + bool(self.settings.momentum)]:
                saved = tensors.get(f"{name}/{kind}", torch.zeros_like(parameter))
                state[kind] = saved.to(parameter.device, copy=True)
