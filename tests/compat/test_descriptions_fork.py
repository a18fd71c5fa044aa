"""How often `screen_descriptions` makes nle play another game. docs/parity.md has the figures."""

import statistics

import pytest
from compat.running import WHOLE, on_both
from reference import needs_the_wheel

pytestmark = needs_the_wheel


def differences(name, seeds, descriptions):
    """For each episode that differs, the step at which it first does, and whether it ends so."""
    calls = [{"name": name, "seed": seed, "descriptions": descriptions} for seed in seeds]
    ours, theirs = on_both("random_episode", calls)
    print(f"{name}: {len(calls)} episodes, {sum(map(len, ours))} steps")
    return {
        seed: (
            next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), len(a)),
            (len(a), a[-1]) != (len(b), b[-1]),
        )
        for seed, a, b in zip(seeds, ours, theirs, strict=True)
        if a != b
    }


@pytest.mark.skipif(not WHOLE, reason="it takes minutes: set NLECTL_TEST_ALL=1")
@pytest.mark.parametrize(
    "name",
    ["NetHackScore-v0", "MiniHack-Room-15x15-v0", "MiniHack-River-v0", "MiniHack-Quest-Easy-v0"],
)
def test_episodes_differ_only_with_descriptions(name):
    found = differences(name, range(200), descriptions=True)
    print(f"{len(found)} differ, and {sum(lasts for _, lasts in found.values())} end differently")
    if found:
        print(
            f"the median first step is {statistics.median(at for at, _ in found.values())}", found
        )
    assert differences(name, list(found) or [0], descriptions=False) == {}
