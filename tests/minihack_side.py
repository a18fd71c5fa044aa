"""What reference.py runs on the real minihack."""

import minihack
from nle_side import checksums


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
        steps = [(checksums(env.reset()[0]), 0.0, False, 0)]
        for action in actions:
            observation, reward, done, _, info = env.step(action)
            steps.append((checksums(observation), reward, bool(done), int(info["end_status"])))
            if done:
                break
        played.append(steps)
    env.close()
    return [int(key) for key in env.actions], played
