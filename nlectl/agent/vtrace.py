"""V-trace, from "IMPALA" (Espeholt et al., 2018), with both importance weights clipped at 1."""

import torch
from torch import Tensor


@torch.no_grad()
def vtrace(
    log_ratios: Tensor, rewards: Tensor, discounts: Tensor, values: Tensor
) -> tuple[Tensor, Tensor]:
    """Each step's value target and its action's advantage. Time is the first dimension.

    `log_ratios` is log(target policy / behaviour policy) for each action taken. `discounts` is 0
    where an episode ended. `values` has one entry more, for the frame after the last step.
    """
    weights = log_ratios.clamp(max=0).exp()
    targets = values.clone()
    for t in reversed(range(len(rewards))):
        targets[t] += weights[t] * (rewards[t] + discounts[t] * targets[t + 1] - values[t])
    # With equal clipping thresholds, the paper's advantage reduces to the target minus the value.
    return targets[:-1], (targets - values)[:-1]
