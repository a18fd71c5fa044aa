"""Go-Explore: return to a state that has seldom been tried, explore from it, and keep what is new.

python docs/examples/go_explore.py --rounds 1000 --save descent.archive
"""

import argparse
from collections import Counter

import gymnasium
import numpy as np

import nlectl
from nlectl import tables

#: A cell is a square of a level. The archive keeps the best state that has been seen in each.
CELL = [tables.NLE_BL_DEPTH, tables.NLE_BL_DNUM, tables.NLE_BL_X, tables.NLE_BL_Y]
ACTIONS = "hjklyubn>s"
STEPS_IN_A_ROUND = 32


def explore(rounds: int, seed: int, num_envs: int = 32, memory: int = 1 << 28) -> nlectl.Archive:
    envs = gymnasium.make_vec(
        "nlectl/NetHackScore-v0",
        num_envs,
        character="val-dwa-law-fem",
        actions=list(ACTIONS),
        observation_keys=["blstats"],
        max_episode_steps=1_000_000,
    )
    rng = np.random.default_rng(seed)
    archive, quality, tries, level_tries = nlectl.Archive(memory=memory), {}, {}, Counter()

    def keep_better_states(observations: dict[str, np.ndarray], is_alive: np.ndarray) -> None:
        blstats = observations["blstats"]
        for index in np.flatnonzero(is_alive).tolist():
            stats = blstats[index].tolist()
            cell = tuple(stats[column] for column in CELL)
            value = 20 * stats[tables.NLE_BL_HP] - stats[tables.NLE_BL_TIME]
            if cell not in quality or value > quality[cell]:
                [archive[cell]] = envs.snapshot(index)
                quality[cell] = value
                tries.setdefault(cell, 0)

    observations, _ = envs.reset(seed=[seed] * num_envs)
    keep_better_states(observations, np.ones(num_envs, bool))
    for _ in range(rounds):
        # Levels that have had few tries come first, and on each of them the cells that have.
        cells = list(tries)
        counts = np.array([(tries[cell], level_tries[cell[:2]]) for cell in cells])
        weights = 1 / (1 + counts[:, 0]) ** 2 / (1.0 + counts[:, 1]) ** 4
        chosen = [cells[i] for i in rng.choice(len(cells), num_envs, p=weights / weights.sum())]
        envs.restore([archive[cell] for cell in chosen])
        for cell in chosen:
            tries[cell] += 1
            level_tries[cell[:2]] += 1

        # Each game tries the stairs first, and then tends to keep its direction.
        actions, is_alive = np.full(num_envs, ACTIONS.index(">")), np.ones(num_envs, bool)
        for step in range(STEPS_IN_A_ROUND):
            observations, _, terminated, truncated, _ = envs.step(actions)
            is_alive &= ~(terminated | truncated)
            keep_better_states(observations, is_alive)
            turns = rng.random(num_envs) < (0.4 if step else 1)
            actions = np.where(turns, rng.integers(len(ACTIONS), size=num_envs), actions)
    envs.close()
    return archive


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--save", metavar="FILE")
    arguments = parser.parse_args()
    archive = explore(arguments.rounds, arguments.seed)
    deepest = max(archive)
    print(f"{len(archive)} cells; depth {deepest[0]} after {archive[deepest].steps} steps")
    if arguments.save:
        archive.save(arguments.save)


if __name__ == "__main__":
    main()
