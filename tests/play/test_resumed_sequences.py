"""Resuming an episode whose steps had several keys, or a key that is no action."""

import gymnasium
import pytest

from nlectl.play.playable import PlayableTask, playable_for


@pytest.mark.parametrize(
    ("task", "actions"),
    [
        ("NetHackChallenge-v0", ["drop", "?", "esc", list("E-Hi%\r"), "s", list("d?\x1b20s")]),
        ("NetHack-v0", [list("ef"), "drop", list("hhs"), "i", list("::")]),
    ],
)
def test_it_resumes_in_its_task_with_the_same_steps(task, actions):
    env = gymnasium.make(f"nlectl/{task}")
    env.reset(seed=1)
    for action in actions:
        env.step(action)
    resumed = playable_for(record := env.unwrapped.reproducer())
    assert isinstance(resumed, PlayableTask)
    resumed.begin()
    assert resumed.document() == record
    assert resumed.status().startswith(f"step {len(actions)} ")


def test_the_keys_that_unlock_a_door_stay_with_their_own_step():
    unlocked = 0
    for seed in range(6):
        env = gymnasium.make("nlectl/MiniHack-KeyRoom-S5-v0")
        env.reset(seed=seed)
        env.action_space.seed(seed)
        while not any(env.step(env.action_space.sample())[2:4]):
            pass
        record = env.unwrapped.reproducer()
        unlocked += any(
            record["keys"][2 * at :].startswith("61") for at in record["automatic_keys"]
        )
        assert isinstance(playable_for(record), PlayableTask)
    assert unlocked
