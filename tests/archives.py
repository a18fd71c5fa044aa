"""What the tests of archives share. Run it to write the stored sample: python archives.py FILE"""

import sys
from collections import Counter, OrderedDict, defaultdict, deque

import gymnasium
import numpy as np
import sample_tasks
from gymnasium import wrappers
from rooms import busy_room

import nlectl

nlectl.envs.register("ArchivedWanderer-v0", sample_tasks.Wanderer, kwargs={"target": 40})
KEYS = ("blstats", "chars_crop", "message")


def plain_values():
    """One of each type that a file holds."""
    twice = [1]
    return {
        "scalars": [None, True, -7, 1 << 200, -0.0, float("inf"), 2j, "\N{SNOWMAN}\udc80"],
        "bytes": (b"", b"\0\xff", bytes(range(200)), bytearray(b"ab")),
        "numpy": [np.int16(-3), np.float32(0.1), np.bool_(True), np.str_("a"), np.zeros((0, 3))],
        "arrays": [np.arange(60, dtype=">i4").reshape(3, 20).T, np.array(["ab"]), np.array(0.5)],
        "sets": [{(1, 2), "a"}, frozenset({3})],
        "mappings": [{(1, 2): [3], 4: {}}, Counter("aab"), OrderedDict(b=1), defaultdict(list)],
        "queue": deque([twice, twice], 5),
    }


def spelled(value):
    """Equal for values that are equal and have the same types throughout."""
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, dict):
        items = [(spelled(key), spelled(item)) for key, item in value.items()]
        return type(value), getattr(value, "default_factory", None), items
    if isinstance(value, list | tuple | deque):
        return type(value), getattr(value, "maxlen", None), list(map(spelled, value))
    if isinstance(value, set | frozenset):
        return type(value), value
    return type(value), spelled(vars(value)) if hasattr(value, "__dict__") else repr(value)


def managed_level(**arguments):
    manager = nlectl.RewardManager()
    manager.add_location_event("sink", reward=2)
    manager.add_message_event(["apple"], reward=4)
    return gymnasium.make(
        "nlectl/MiniHack-Navigation-Custom-v0",
        des_file=busy_room(),
        reward_manager=manager,
        observation_keys=KEYS,
        **arguments,
    )


def wrapped_wanderer():
    env = gymnasium.make("ArchivedWanderer-v0", observation_keys=KEYS, max_episode_steps=150)
    env = wrappers.StickyAction(wrappers.NormalizeReward(env), 0.25)
    return wrappers.FrameStackObservation(env, 3)


def sample_snapshots():
    """By their keys, with the function that makes what each is restored into."""
    game = nlectl.Game()
    game.reset(nlectl.Seeds(1, 2, 3))
    game.send("jjll")
    yield ("game", 1), nlectl.Game, game.snapshot()
    game.reseed(4)
    game.send("hhkk")
    yield ("game", 2.5, b"\0", np.int64(2)), nlectl.Game, game.snapshot()
    for name, make in (("level", managed_level), ("wanderer", wrapped_wanderer)):
        env = make()
        env.reset(seed=5)
        for action in (1, 2, 2, 3, 4, 2):
            env.step(action)
        if name == "wanderer":
            env.unwrapped.memory["values"] = plain_values()
        yield name, make, nlectl.snapshot(env)


if __name__ == "__main__":
    sample = nlectl.Archive(memory=1 << 20)
    sample.update((key, snapshot) for key, _, snapshot in sample_snapshots())
    sample.save(sys.argv[1])
