"""Compares two vector environments, step by step."""

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode


def plain(value):
    """Nested arrays as something that compares with ==."""
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, np.ndarray):
        if value.dtype == object or value.ndim == 1:
            return [plain(inner) for inner in value.tolist()]
        return hash(value.tobytes())
    return [plain(inner) for inner in value] if isinstance(value, tuple | list) else value


def present(info):
    """An info without the filler that stands where its mask is false."""
    return {
        key: present(value) if isinstance(value, dict) else plain(value[info[f"_{key}"]])
        for key, value in info.items()
        if not key.startswith("_")
    } | {key: value.tolist() for key, value in info.items() if key.startswith("_")}


def trace(envs, steps, seed=7):
    observation, info = envs.reset(seed=seed)
    yield plain(observation), present(info)
    rng = np.random.default_rng(0)
    for actions in rng.integers(envs.single_action_space.n, size=(steps, envs.num_envs)):
        *results, info = envs.step(actions)
        yield plain(results), present(info)
        ended = results[2] | results[3]
        if envs.metadata["autoreset_mode"] == AutoresetMode.DISABLED and ended.any():
            observation, info = envs.reset(options={"reset_mask": ended})
            yield plain(observation), present(info)


def assert_same(first, second, steps):
    """Returns how many steps saw a death, and how many saw a new episode."""
    deaths = resets = 0
    for ours, theirs in zip(trace(first, steps), trace(second, steps), strict=True):
        assert ours == theirs
        deaths += "death" in ours[1].get("final_info", ours[1])
        resets += "seed" in ours[1]
    first.close()
    second.close()
    return deaths, resets


def sync(task, count, mode=AutoresetMode.NEXT_STEP, **arguments):
    return gymnasium.make_vec(task, count, "sync", {"autoreset_mode": mode}, **arguments)
