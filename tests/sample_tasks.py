"""Tasks as users write them. Stored pickles name this module."""

import numpy as np

from nlectl.envs import BatchTask, CustomTask


class Wanderer(CustomTask):
    """Pays for each new square, and succeeds at the `target`-th."""

    task_keys = ("blstats",)

    def __init__(self, target=6, **arguments):
        super().__init__(**arguments)
        self.target = target

    def reward(self, before, after):
        visited = self.memory.setdefault("visited", {tuple(before["blstats"][:2].tolist())})
        square = tuple(after["blstats"][:2].tolist())
        is_new = square not in visited
        visited.add(square)
        return is_new

    def is_success(self, observation):
        return len(self.memory["visited"]) == self.target


class Strayer(CustomTask):
    """Succeeds two squares east of where it began, and fails two squares west."""

    task_keys = ("blstats", "action", "messages")

    def begin_episode(self, observation):
        self.memory.update(home=observation["blstats"][0], moves=[0] * 9)

    def reward(self, before, after):
        self.memory["moves"][after["action"]] += 1
        return max(self.memory["moves"]) + 0.5 * ("wall" in after["messages"])

    def is_success(self, observation):
        return observation["blstats"][0] >= self.memory["home"] + 2

    def is_failure(self, observation):
        return observation["blstats"][0] <= self.memory["home"] - 2


class Strayers(BatchTask):
    """The same task."""

    task_keys = Strayer.task_keys

    def begin_episode(self, observation):
        home = observation["blstats"][:, 0]
        self.memory.update(home=home, moves=np.zeros((len(home), 9), int))

    def reward(self, before, after):
        moves = self.memory["moves"]
        moves[np.arange(len(moves)), after["action"]] += 1
        return moves.max(axis=1) + 0.5 * (np.char.find(after["messages"], "wall") >= 0)

    def is_success(self, observation):
        return observation["blstats"][:, 0] >= self.memory["home"] + 2

    def is_failure(self, observation):
        return observation["blstats"][:, 0] <= self.memory["home"] - 2


def next_seeds(env, results=None):
    """Of two episodes. It is here so that a spawned process can import it."""
    seeds = tuple(str(env.reset()[1]["seed"]) for _ in range(2))
    if results:
        results.put(seeds)
    return seeds
