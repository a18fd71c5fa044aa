"""Tasks as users write them. Stored pickles name this module."""

from nlectl.envs import CustomTask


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


def next_seeds(env, results=None):
    """Of two episodes. It is here so that a spawned process can import it."""
    seeds = tuple(str(env.reset()[1]["seed"]) for _ in range(2))
    if results:
        results.put(seeds)
    return seeds
