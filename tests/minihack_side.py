"""What reference.py runs on the real minihack."""

import os
from functools import cache, partial
from unittest import mock

import gymnasium
import minihack
from minihack.envs import boxohack
from minihack.envs import minigrid as grids
from nle_side import play_out

#: These read the descriptions of squares, so they cannot do without them.
_DESCRIBING = ("KeyRoom", "Pray", "Sink")


def _stop_describing(env):
    """Describing the screen changes nle's game, so the reference is without it."""
    buffers = {k: v for k, v in env.nethack._obs_buffers.items() if k != "screen_descriptions"}
    env.nethack._pynethack.set_buffers(**buffers)


def episodes(task, seeds_and_actions, arguments, events=()):
    if events:
        manager = arguments["reward_manager"] = minihack.RewardManager()
        for method, args, options in events:
            getattr(manager, method)(*args, **options)
    env = getattr(minihack, task)(fix_moon_phase=True, **arguments)
    if not events:
        _stop_describing(env)
    played = []
    for seed, actions in seeds_and_actions:
        env.seed(seed, seed, False)
        played.append(play_out(env, actions))
    env.close()
    return [int(key) for key in env.actions], played


def _make_grid(make, name, **size):
    """MiniHack gives every MiniGrid a size, which a Crossing refuses."""
    return make(name, **({} if "Crossing" in name else size))


boxohack.load_boxoban_levels = cache(boxohack.load_boxoban_levels)


def _make_named(task, arguments):
    arguments, make = dict(arguments), gymnasium.make
    boxohack.LEVELS_PATH = os.fspath(arguments.pop("levels_dir", ""))
    with mock.patch.object(grids.gym, "make", partial(_make_grid, make)):
        return make(task, fix_moon_phase=True, **arguments).unwrapped


def _seed_named(env, seed, puzzle):
    """MiniHack's own seeds do not reach the draws of MiniGrid or Boxoban."""
    minihack.MiniHack.seed(env, seed, seed, False)
    if isinstance(env, grids.MiniGridHack):
        env.minigrid_env.unwrapped.np_random = gymnasium.utils.seeding.np_random(seed)[0]
    if puzzle:
        env.all_levels = getattr(env, "all_levels", env._levels)
        env._goal_pos_set = None  # its reset reads this before it sets it
        assert puzzle in env.all_levels
        env._levels = [puzzle]


def named_episodes(task, arguments, scripts):
    """What an id is made of, and its episodes. A script is a seed, actions and Boxoban's puzzle."""
    levels, update = [], minihack.MiniHack.update

    def note_level(env, des):
        levels.append(f"{minihack.base.PATH_DAT_DIR}/{des}" if des[-4:] == ".des" else des)
        update(env, des)

    with mock.patch.object(minihack.MiniHack, "update", note_level):
        env = _make_named(task, arguments)
        if not any(word in task for word in _DESCRIBING):
            _stop_describing(env)
        played = []
        for seed, actions, puzzle in scripts:
            _seed_named(env, seed, puzzle)
            steps = play_out(env, actions)
            played.append((levels[-1], steps))
    facts = {
        "actions": [int(key) for key in env.actions],
        "action_space": repr(env.action_space),
        "observation_space": {key: repr(space) for key, space in env.observation_space.items()},
        "character": env.character,
        "events": [
            (event.reward, event.repeatable, getattr(event, "messages", None))
            for event in getattr(env.reward_manager, "events", ())
        ],
        "options": [option for option in env.nethack.options if not option.startswith("name:")],
        "step_limit": env._max_episode_steps,
        "allow_all_yn_questions": env._allow_all_yn_questions,
        "allow_all_modes": env._allow_all_modes,
    }
    env.close()
    return facts, played


def registered_ids():
    return [task for task in gymnasium.registry if task.startswith("MiniHack-")]
