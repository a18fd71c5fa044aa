import math

import numpy as np
import pytest

from nlectl.agent.curve import points
from nlectl.agent.log import Row
from nlectl.agent.summary import describe, wilson


@pytest.mark.parametrize(("successes", "count"), [(81, 263), (1, 29), (0, 20), (10, 10)])
def test_wilsons_ends_are_the_rates_from_which_the_result_is_just_significant(successes, count):
    low, high = wilson(successes, count)
    assert 0 <= low <= successes / count <= high + 1e-12
    assert high - low > 0.1
    for rate in (low, high):
        spread = math.sqrt(count * rate * (1 - rate))
        assert abs(successes - count * rate) == pytest.approx(1.959964 * spread, abs=1e-5)


def test_the_intervals_of_a_large_normal_sample_are_the_textbook_ones():
    values = np.random.default_rng(3).normal(50, 10, 2500)
    described = describe(values.tolist())
    mean, reach = values.mean(), 1.96 * values.std() / 50
    assert described["mean_interval"] == pytest.approx([mean - reach, mean + reach], abs=0.04)
    low, high = described["median_interval"]
    assert low < described["median"] == np.median(values) < high
    assert high - low == pytest.approx(2 * reach * math.sqrt(math.pi / 2), rel=0.25)


def test_one_value_has_no_interval():
    described = describe([4])
    assert (described["mean"], described["median"]) == (4, 4)
    assert (described["mean_interval"], described["median_interval"]) == (None, None)


def test_the_curve_weighs_each_episode_alike():
    def row(step, episodes, reward):
        return Row(step, 0, reward, 0, 0, 0, episodes, reward / 4, 0)

    rows = [row(step, *[(9, 4), (0, math.nan), (3, 0)][step % 3]) for step in range(150)]
    assert points(rows) == (list(range(2, 150, 3)), [3] * 50, [0.75] * 50)
    assert points([row(step, 1, step) for step in range(20)])[:2] == ([9, 19], [4.5, 14.5])
    assert points([]) == ([], [], [])
