"""The real minihack plays the same games on the stand-in as on nle."""

import re

from compat.running import WHOLE, nlectl_run, on_both, output_of
from reference import needs_the_wheel

pytestmark = needs_the_wheel

#: These need minigrid, downloaded levels or a level of the user's, on nle too.
NEED_MORE = "MultiRoom|CrossingS|Boxoban|Custom"


def working_ids():
    listing = "import gymnasium, minihack; print(*gymnasium.registry)"
    names = output_of(nlectl_run("python", "-c", listing)).split()
    return [n for n in names if n.startswith("MiniHack-") and not re.search(NEED_MORE, n)]


def differing(names, seeds, most_steps, descriptions):
    common = {"most_steps": most_steps, "descriptions": descriptions}
    calls = [{"name": name, "seed": seed, **common} for name in names for seed in seeds]
    ours, theirs = on_both("minihack_episode", calls)
    print(f"{len(calls)} episodes, {sum(len(steps) - 1 for steps, _, _ in ours)} steps")
    assert len({steps[0][0]["chars"] for steps, _, _ in ours}) > len(names) / 2
    return [call for call, a, b in zip(calls, ours, theirs, strict=True) if a != b]


def test_every_id():
    names = working_ids()
    assert len(names) == 122
    if WHOLE:
        assert differing(names, range(3), 1000, descriptions=False) == []
    else:
        one_of_each_family = {re.split(r"[-\d]", name)[1]: name for name in names}
        assert differing(one_of_each_family.values(), [0], 100, descriptions=False) == []


def test_ids_whose_rules_read_descriptions():
    names = ["MiniHack-KeyRoom-S5-v0", "MiniHack-Pray-v0", "MiniHack-Sink-v0"]
    assert differing(names, range(5 if WHOLE else 1), 200, descriptions=True) == []
