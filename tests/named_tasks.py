"""Plays MiniHack's named tasks on nlectl and on minihack 1.0.2, and compares the two."""

import os
import random
import tempfile
import warnings
from functools import cache
from pathlib import Path

import gymnasium
import numpy as np
from nle_side import checksums
from reference import on_nle

from nlectl.boxoban.puzzles import Puzzles
from nlectl.envs import StepStatus
from nlectl.levels import StairsEvent
from nlectl.levels.compiler import level_files

WHOLE = bool(os.environ.get("NLECTL_TEST_ALL"))
#: Puzzles of our own. Pushing east three times solves the first.
PUZZLES = (
    "#######\n#     #\n#@$  .#\n#     #\n#######\n",
    "########\n#  .   #\n# $ #  #\n#  @$ .#\n#      #\n########\n",
    "##########\n#.      .#\n#  $  $  #\n#   @    #\n#  $  $  #\n#.      .#\n##########\n",
)


def puzzle_file(puzzles=PUZZLES):
    return "".join(f"; {number}\n{puzzle}\n" for number, puzzle in enumerate(puzzles))


@cache
def own_puzzles():
    folder = tempfile.TemporaryDirectory()
    for part in ("unfiltered/train", "medium/train", "hard"):
        Path(folder.name, part).mkdir(parents=True)
        Path(folder.name, part, "000.txt").write_text(puzzle_file())
    return folder


def boxoban_folder():
    """The real levels, if NLECTL_BOXOBAN_DIR names them."""
    return os.environ.get("NLECTL_BOXOBAN_DIR") or own_puzzles().name


def needs(task):
    """The arguments with which an id works without a network."""
    warnings.filterwarnings("ignore", ".* puzzles that were published")
    return {"levels_dir": boxoban_folder()} if "Boxoban" in task else {}


def make(task, **arguments):
    return gymnasium.make(f"nlectl/{task}", **needs(task) | arguments)


def _puzzle(env, seed, arguments):
    if "levels_dir" not in arguments:
        return None
    part = "{level_set}/{level_mode}".format(**env.named.level_arguments).rstrip("/")
    rows = Puzzles(part, Path(arguments["levels_dir"])).draw(np.random.default_rng(seed))
    return "".join(f"{row}\n" for row in rows)


def actions_of(env, seed, script):
    """A script is a number of random steps, or the keys to press."""
    if not isinstance(script, int):
        return [env.actions.index(key) for key in script]
    # The version holds the wheel's build date.
    allowed = [index for index, key in enumerate(env.actions) if key != ord("v")]
    return random.Random(seed).choices(allowed, k=script)


def play(task, scripts, **arguments):
    """A script is a seed, and a number of random steps or the keys to press."""
    arguments = needs(task) | arguments
    wrapped = make(task, **arguments)
    env, calls, played = wrapped.unwrapped, [], []
    for seed, script in scripts:
        actions = actions_of(env, seed, script)
        steps = [(checksums(wrapped.reset(seed=seed)[0]), 0.0, False, 0)]
        for action in actions:
            observation, reward, terminated, truncated, info = wrapped.step(action)
            status = StepStatus.ABORTED if truncated and not terminated else info["end_status"]
            steps.append((checksums(observation), reward, terminated or truncated, status))
            if terminated or truncated:
                break
        calls.append((seed, actions[: len(steps) - 1], _puzzle(env, seed, arguments)))
        played.append((dict(env.game.settings.data_files), steps))
    rules = env.nlectl_core.plain_arguments()
    facts = {
        "actions": [int(key) for key in env.actions],
        "action_space": repr(env.action_space),
        "observation_space": {key: repr(space) for key, space in env.observation_space.items()},
        "character": env.character,
        "events": [
            (event.reward, event.repeatable, getattr(event, "messages", None))
            for event in getattr(env.reward_manager, "events", ())
            if not isinstance(event, StairsEvent)  # which is a function in MiniHack
        ],
        "options": list(env.game.settings.options),
        "step_limit": wrapped.spec.max_episode_steps,
        **{name: rules[name] for name in ("allow_all_yn_questions", "allow_all_modes")},
    }
    return {"task": task, "arguments": arguments, "scripts": calls}, facts, played


def compare(runs):
    """Returns each episode's last status. Ours keeps the last frame, where minihack's is blank."""
    endings, differences = [], []
    theirs = on_nle("named_episodes", [call for call, _, _ in runs], "minihack_side")
    for (call, facts, played), (their_facts, their_played) in zip(runs, theirs, strict=True):
        for each in (facts, their_facts):
            each["options"].sort()
            each["events"] = [(*how, _shortest(texts)) for *how, texts in each["events"]]
        assert facts == their_facts, call["task"]
        episodes = zip(call["scripts"], played, their_played, strict=True)
        for (seed, *_), (files, steps), (their_level, their_steps) in episodes:
            if difference := _first_difference(files, steps, their_level, their_steps):
                differences.append(f"{call['task']}, seed {seed}: {difference}")
            endings.append(steps[-1][3])
    assert not differences, "\n".join(differences)
    return endings


def _shortest(texts):
    """A text that holds another adds nothing."""
    return {t for t in texts or () if not any(other in t for other in texts if other != t)}


def _first_difference(files, steps, their_level, their_steps):
    if not level_files(their_level).items() <= files.items():
        return "the levels differ"
    for number, (ours, theirs) in enumerate(zip(steps, their_steps, strict=False)):
        if ours[1:] != theirs[1:]:
            return f"step {number} gives {ours[1:]}, not {theirs[1:]}"
        if not ours[2] and ours[0] != theirs[0]:
            return f"step {number} shows other {[k for k in ours[0] if ours[0][k] != theirs[0][k]]}"
    return None
