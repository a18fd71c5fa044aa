"""Whole episodes, played on nle 1.3.0 too."""

import random

import gymnasium
import numpy as np
import pytest
from corpus import KEYS
from nle_side import checksums
from reference import needs_the_wheel, on_nle
from task_names import STEP_LIMITS

import nlectl
from nlectl.envs import StepStatus

pytestmark = needs_the_wheel

# nle's wizard mode takes the character from options alone.
WIZARD = {
    "wizard": True,
    "allow_all_modes": True,
    "actions": list(range(256)),
    "options": [*nlectl.DEFAULT_OPTIONS, "role:mon", "race:hum", "align:neu", "gender:mal"],
}


def play(task, seed, choose, **arguments):
    arguments = {"observation_keys": KEYS, **arguments}
    env = gymnasium.make(f"nlectl/{task}-v0", **arguments)
    observation, _ = env.reset(seed=seed)
    actions, steps, over = [], [(checksums(observation), 0.0, False, 0)], False
    while not over and (action := choose(env, observation)) is not None:
        observation, reward, terminated, truncated, info = env.step(action)
        over = terminated or truncated
        actions.append(action)
        steps.append((checksums(observation), reward, terminated, info["end_status"]))
    call = {"task": task, "seed": seed, "actions": actions, "arguments": arguments}
    return call, [int(key) for key in env.unwrapped.actions], steps


def at_random(seed):
    rng = random.Random(seed)

    def choose(env, observation):
        keys = env.unwrapped.actions
        while True:
            action = rng.randrange(len(keys))
            # The version holds the wheel's build date, and quitting ends a game too soon.
            if keys[action] not in b"v\xf6\xf1#":
                return action

    return choose


def typing(keys):
    left = list(keys)
    return lambda env, obs: ord(" ") if obs["misc"][2] else left.pop(0) if left else None


def compare(played):
    """Returns how each episode ended. Ours keeps the last frame, where nle's is blank."""
    theirs = on_nle("episode", [call for call, _, _ in played])
    for (call, keys, steps), (nle_keys, nle_steps) in zip(played, theirs, strict=True):
        assert keys == nle_keys
        assert steps[:-1] == nle_steps[:-1], call["seed"]
        if len(steps) > STEP_LIMITS[call["task"]]:
            continue  # at its limit nle aborts, where ours is truncated by TimeLimit
        assert steps[-1][1:] == nle_steps[-1][1:]
    return [steps[-1][3] for _, _, steps in played]


@pytest.mark.parametrize("task", STEP_LIMITS)
def test_random_episodes(task):
    seeds = range(len(task), len(task) + (2 if task == "NetHackChallenge" else 4))
    endings = compare([play(task, seed, at_random(seed)) for seed in seeds])
    assert StepStatus.DEATH in endings


@pytest.mark.parametrize("mode", ["constant", "linear", "square", "exp", "always"])
def test_penalties(mode):
    arguments = {"penalty_mode": mode, "penalty_step": -0.03, "penalty_time": -0.007}
    call, _, steps = play("NetHackScore", 3, at_random(3), **arguments)
    [(_, nle_steps)] = on_nle("episode", [call])
    assert steps[:-1] == nle_steps[:-1]
    assert len({reward for _, reward, _, _ in steps}) > 5


@pytest.mark.parametrize(
    ("task", "keys"),
    [
        ("NetHackStaircase", b"\x06" + b"\x14>." * 2),
        ("NetHackStaircasePet", b"\x06\x14>.\x07tame kitten\r"),
        ("NetHackOracle", b"\x07peaceful Oracle\ry"),
    ],
)
def test_success(task, keys):
    played = [play(task, seed, typing(keys), **WIZARD) for seed in range(3)]
    assert compare(played).count(StepStatus.TASK_SUCCESSFUL) >= 2


def test_questions_and_monsters_can_be_switched():
    arguments = {
        "allow_all_yn_questions": True,
        "spawn_monsters": False,
        "character": "val-dwa-law-fem",
    }
    compare([play("NetHack", seed, at_random(seed), **arguments) for seed in range(3)])


def test_spaces_and_default_keys_are_nles():
    from nle.env import tasks

    for task in ("NetHackScore", "NetHackChallenge"):
        ours, theirs = gymnasium.make(f"nlectl/{task}-v0"), getattr(tasks, task)()
        assert ours.action_space == theirs.action_space
        assert ours.observation_space.keys() == theirs.observation_space.keys()
        for key, space in theirs.observation_space.items():
            # nle's descriptions can leave its space: a name may hold any byte.
            assert key == "screen_descriptions" or ours.observation_space[key] == space
        theirs.close()


def test_pixels_are_nles():
    from nle.env import tasks

    theirs = tasks.NetHackScore(render_mode="pixel", fix_moon_phase=True)
    theirs.seed(5, 5)
    theirs.reset()
    ours = gymnasium.make("nlectl/NetHackScore-v0", render_mode="pixel")
    ours.reset(seed=5)
    np.testing.assert_array_equal(ours.render(), theirs.render())
    theirs.close()
