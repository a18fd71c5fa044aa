"""What reference.py runs on the real minihack."""

import minihack
from nle_side import play_out


def episodes(task, seeds_and_actions, arguments, events=()):
    if events:
        manager = arguments["reward_manager"] = minihack.RewardManager()
        for method, args, options in events:
            getattr(manager, method)(*args, **options)
    env = getattr(minihack, task)(fix_moon_phase=True, **arguments)
    if not events:  # describing the screen changes nle's game, so the reference is without it
        buffers = {k: v for k, v in env.nethack._obs_buffers.items() if k != "screen_descriptions"}
        env.nethack._pynethack.set_buffers(**buffers)
    played = []
    for seed, actions in seeds_and_actions:
        env.seed(seed, seed, False)
        played.append(play_out(env, actions))
    env.close()
    return [int(key) for key in env.actions], played
