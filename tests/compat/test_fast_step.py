"""The stand-in's fast step gives what nle's hooks give, on the stand-in and on nle itself."""

import pytest
from compat.running import WHOLE, on_both
from reference import needs_the_wheel
from task_names import STEP_LIMITS

pytestmark = needs_the_wheel

SEEDS = range(30 if WHOLE else 3)


@pytest.fixture(scope="module")
def episodes():
    calls = [{"name": f"{name}-v0", "seed": seed} for name in STEP_LIMITS for seed in SEEDS]
    sides = zip(calls, *on_both("varied_episode", calls), strict=True)
    return {(call["name"], call["seed"]): (*ours, theirs) for call, ours, theirs in sides}


def assert_same(ours, theirs, seed):
    for number, (our_step, their_step) in enumerate(zip(ours, theirs, strict=True)):
        for our_part, their_part in zip(our_step, their_step, strict=True):
            assert our_part == their_part, f"seed {seed}, step {number}"


@pytest.mark.parametrize("name", STEP_LIMITS)
def test_whole_episodes_are_the_same_in_all_three_ways(episodes, name):
    fast_steps = all_steps = 0
    for seed in SEEDS:
        (fast, _), (slow, _), count, (theirs, _) = episodes[f"{name}-v0", seed]
        assert_same(fast, slow, seed)
        assert_same(
            *([step[:-1] for step in way] for way in (fast, theirs)), seed
        )  # no descriptions
        fast_steps, all_steps = fast_steps + count, all_steps + len(fast)
    print(f"{fast_steps} of {all_steps} steps were fast")
    assert all_steps / 10 < fast_steps < all_steps


def test_those_episodes_end_in_every_way(episodes):
    assert {ending for (_, ending), *_ in episodes.values()} == {-1, 1, 2}
