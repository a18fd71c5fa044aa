"""An ordinary program for nle, which knows nothing of nlectl. `programs.py` runs it in both ways.

It takes an id. For each number that it reads, it plays so many random steps and prints their time.
"""

import itertools
import random
import sys
import time
from importlib import import_module
from typing import Any

import gymnasium


def main(task: str) -> None:
    import_module("minihack" if task.startswith("MiniHack") else "nle")
    env: Any = gymnasium.make(task, fix_moon_phase=True)
    game, seeds, rng = env.unwrapped.nethack, itertools.count(), random.Random(0)

    def reset() -> None:
        seed = next(seeds)
        type(game).set_initial_seeds(game, seed, seed, False)  # the Challenge hides its own
        env.reset()

    reset()
    env.step(0)  # which Gymnasium checks at length
    print("ready", flush=True)
    for line in sys.stdin:
        actions = rng.choices(range(env.action_space.n), k=int(line))
        start = time.thread_time()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                reset()
        print(time.thread_time() - start, flush=True)
    env.close()


if __name__ == "__main__":
    main(sys.argv[1])
