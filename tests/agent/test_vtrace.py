import math
import random

import pytest
import torch

from nlectl.agent.vtrace import vtrace


def ours(ratios, rewards, discounts, values):
    columns = [[math.log(ratio) for ratio in ratios], rewards, discounts, values]
    results = vtrace(*(torch.tensor(column, dtype=torch.float64)[:, None] for column in columns))
    return [result[:, 0].tolist() for result in results]


def by_the_paper(ratios, rewards, discounts, values):
    """The IMPALA paper's target as the sum that defines it, and its advantage."""
    steps = range(len(rewards))
    cut = [min(1, ratio) for ratio in ratios]
    errors = [cut[t] * (rewards[t] + discounts[t] * values[t + 1] - values[t]) for t in steps]
    targets = [
        values[s]
        + sum(math.prod(discounts[s:t]) * math.prod(cut[s:t]) * errors[t] for t in steps[s:])
        for s in steps
    ]
    following = [*targets[1:], values[-1]]
    return targets, [cut[s] * (rewards[s] + discounts[s] * following[s] - values[s]) for s in steps]


def test_three_steps_worked_out_in_full():
    # Weights 1, 1/2, 1/4. Errors: 1 + 2/2 - 1 = 1; (0 + 4/2 - 2)/2 = 0; (2 + 12/2 - 4)/4 = 1.
    # Targets: 4 + 1 = 5; 2 + 0 + (1/2)(1/2)1 = 2.25; 1 + 1 + 0 + (1/4)(1/2)1 = 2.125.
    # Advantages: 1 + 2.25/2 - 1; (0 + 5/2 - 2)/2; (2 + 12/2 - 4)/4.
    targets, advantages = ours([3, 0.5, 0.25], [1, 0, 2], [0.5] * 3, [1, 2, 4, 12])
    assert targets == pytest.approx([2.125, 2.25, 5])
    assert advantages == pytest.approx([1.125, 0.25, 1])


def test_on_policy_it_is_the_return_and_stops_at_an_episodes_end():
    targets, _ = ours([1] * 4, [1, 2, 3, 4], [0.9, 0, 0.9, 0.9], [7, -7, 5, 1, 10])
    assert targets == pytest.approx([1 + 0.9 * 2, 2, 3 + 0.9 * 4 + 0.81 * 10, 4 + 0.9 * 10])


@pytest.mark.parametrize("seed", range(20))
def test_random_unrolls_match_the_papers_sum(seed):
    rng = random.Random(seed)
    steps = range(rng.randint(1, 30))
    unroll = (
        [rng.lognormvariate(0, 1) for _ in steps],
        [rng.gauss(0, 1) for _ in steps],
        [rng.choice([0, 0.99, 0.99, 0.9]) for _ in steps],
        [rng.gauss(0, 3) for _ in range(len(steps) + 1)],
    )
    for got, expected in zip(ours(*unroll), by_the_paper(*unroll), strict=True):
        assert got == pytest.approx(expected)
