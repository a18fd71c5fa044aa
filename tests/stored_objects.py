"""Makes the objects in data/formats/objects-N.pickle, with public names alone.

To store a new release's: python stored_objects.py FILE
"""

import pickle
import sys
from pathlib import Path

import gymnasium
from rooms import NAVIGATION, SKILL, room
from sample_tasks import Strayers, Wanderer

import nlectl


def played(env, *actions):
    env.reset(seed=1)
    for action in actions:
        env.step(action)
    return env


def at_an_altar():
    """Its event waits for the answer to "Are you sure you want to pray?"."""
    level, manager = room(), nlectl.RewardManager()
    level.add_altar((1, 0), "neutral", "altar")
    manager.add_positional_event("altar", "pray", reward=7)
    return played(gymnasium.make(SKILL, des_file=level, reward_manager=manager), "east", "pray")


def about_to_lose():
    arguments = {"reward_lose": -2, "include_alignment_blstats": False, "seeds": [3, 4, 5]}
    env = played(gymnasium.make(NAVIGATION, des_file=room(), max_episode_steps=3, **arguments), 1)
    env.unwrapped.update(room(3, 3))
    return env


def with_next_seeds():
    env = gymnasium.make("nlectl/NetHackGold-v0")
    env.unwrapped.seed(4, 5, lgen=6)
    return env


def environments():
    wanderer = played(Wanderer(target=4, observation_keys=["chars"]), "east")
    return {
        "altar": at_an_altar(),
        "lose": about_to_lose(),
        "seeds": with_next_seeds(),
        "custom": wanderer,
    }


def values():
    game = nlectl.Game(observation_keys=nlectl.PROMPT_KEYS)
    game.reset(seed=1)
    return [
        nlectl.read_prompt(game.send("\x1bD")),
        game.settings,
        game.history,
        nlectl.tables.monsters()[0],
        nlectl.tables.characters,
        nlectl.glyphs.is_pet,
        nlectl.actions.control,
        nlectl.actions.Command.PRAY,
        nlectl.recordings.Channel.KEY,
        nlectl.envs.StepStatus.DEATH,
        nlectl.envs.CrashWarning,
        nlectl.snapshot,
        nlectl.symbolize,
        nlectl.undefined_behaviour,
        nlectl.levels.level_settings,
    ]


def games():
    game = nlectl.Game(character="val")
    game.reset(seed=1)
    game.send("\x1bhjkl")
    return game, game.snapshot()


def vector_snapshots():
    envs = gymnasium.make_vec("nlectl/NetHackScout-v0", 2)
    envs.reset(seed=1)
    envs.step(["east", "west"])
    return envs.snapshot()


def environments_since_2():
    """With what 0.1.0 lacked."""
    starts = [nlectl.Start("mines:2", "val", ["apple"], 3), games()[1]]
    score = gymnasium.make("nlectl/NetHackScore-v0", starts=starts, start_weights=[2, 1])
    return {
        "starts": played(score, "east"),
        "batch": played(Strayers(observation_keys=["chars"]), "north"),
        "named": played(gymnasium.make("nlectl/MiniHack-Eat-v0"), "east"),
        "levels": played(gymnasium.make(NAVIGATION, des_file=[room(), room(3, 3)]), "east"),
    }


if __name__ == "__main__":
    objects = {"environments": environments(), "values": values(), "vector": vector_snapshots()}
    objects |= {"games": games(), "since 2": environments_since_2()}
    Path(sys.argv[1]).write_bytes(pickle.dumps(objects))
