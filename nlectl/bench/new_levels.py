"""A level that was never seen before, for each of many environments, every few steps.

As a program it measures whichever nlectl is installed, so it uses only what every release has.
"""

import os
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import nlectl

ID = "MiniHack-Navigation-Custom-v0"
ENVS, STEPS_ON_A_LEVEL = 64, 6


def maze(rng: np.random.Generator) -> str:
    """13 by 13 squares, of which a random fifth are walls."""
    squares = np.where(rng.random((13, 13)) < 0.2, "-", ".")
    squares[0, 0] = squares[-1, -1] = "."
    level = nlectl.LevelGenerator(map="\n".join(map("".join, squares.tolist())))
    level.set_start_pos((0, 0))
    level.add_stair_down((12, 12))
    return level.get_des()


def on_new_levels(envs: Any, update: Callable[[str, int], object], turns: int) -> Callable[[], int]:
    """Each call plays so many levels in each environment, and returns its number of steps."""
    rng = np.random.default_rng()

    def run() -> int:
        for _ in range(turns):
            for index in range(envs.num_envs):
                update(maze(rng), index)
            envs.reset()
            for actions in rng.integers(8, size=(STEPS_ON_A_LEVEL, envs.num_envs)):
                envs.step(actions)
        return int(turns * STEPS_ON_A_LEVEL * envs.num_envs)

    return run


if __name__ == "__main__":
    first = maze(np.random.default_rng())
    vector: Any = gymnasium.make_vec(f"nlectl/{ID}", ENVS, des_file=first, num_threads=1)
    before = os.times()
    steps = on_new_levels(vector, vector.update, 50)()
    vector.close()  # which adds the level compiler's time to that of the children
    *cpu, wall = np.subtract(os.times(), before)
    print(f"{steps / sum(cpu):,.0f} steps/s in CPU time, {steps / wall:,.0f} in wall-clock time")
