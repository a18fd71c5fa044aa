"""A pytest plugin for nle's and minihack's suites, whose unseeded tests fail now and then."""

import random
import sys

import pytest

from nlectl.compat import session


@pytest.fixture(autouse=True)
def _fixed_seeds(request, monkeypatch):
    seeding = sys.modules.get("gym.utils.seeding") or sys.modules["gymnasium.utils.seeding"]
    rng, generator = random.Random(request.node.name), seeding.np_random
    random.seed(request.node.name)
    monkeypatch.setattr(session, "draw_seed", lambda: rng.getrandbits(63))
    monkeypatch.setattr(
        seeding, "np_random", lambda seed=None: generator(seed or rng.getrandbits(63))
    )
