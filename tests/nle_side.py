"""What reference.py runs on the real nle. Each result is made of checksums and numbers."""

import zlib

from nle import nethack
from nle.env import NLE, tasks


def checksums(observation):
    return {key: zlib.crc32(array.tobytes()) for key, array in observation.items()}


def raw_game(seeds, keys, observation_keys, wizkit=None, **arguments):
    game = nethack.Nethack(observation_keys, ttyrec=None, fix_moon_phase=True, **arguments)
    game.set_initial_seeds(seeds[0], seeds[1], False, seeds[2])
    arrays = game.reset(options={"wizkit_items": wizkit})
    frames = [checksums(dict(zip(observation_keys, arrays, strict=True)))]
    for key in keys:
        arrays, done = game.step(key)
        frames.append(checksums(dict(zip(observation_keys, arrays, strict=True))))
        if done:
            break
    game.close()
    return frames


def play_out(env, actions):
    steps = [(checksums(env.reset()[0]), 0.0, False, 0)]
    for action in actions:
        observation, reward, done, _, info = env.step(action)
        steps.append((checksums(observation), reward, bool(done), int(info["end_status"])))
        if done:
            break
    return steps


def episode(task, seed, actions, arguments):
    env = getattr(tasks, task, NLE)(fix_moon_phase=True, **arguments)
    nethack.Nethack.set_initial_seeds(env.nethack, seed, seed, False)  # Challenge hides its own
    steps = play_out(env, actions)
    env.close()
    return [int(key) for key in env.actions], steps
