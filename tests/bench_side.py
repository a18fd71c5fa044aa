"""What the benchmark's tests run in other processes."""

import zlib
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, partialmethod
from unittest import mock

import gymnasium
import numpy as np

from nlectl.bench import stress
from nlectl.bench.engines import THREE_KEYS, RawGame, installed_engines
from nlectl.bench.runner import MEASUREMENTS
from nlectl.bench.speed import Size
from nlectl.tables import NLE_BL_HP

_held = []


def _summary(observation, ended=False):
    """The keys, and checksums of the games that go on: nle's last observation is blank.

    Messages are left out, since nle's screen_descriptions change some of them.
    """
    arrays = (observation[key][~np.array(ended)] for key in ("glyphs", "blstats"))
    return sorted(observation), [zlib.crc32(array.tobytes()) for array in arrays]


def _traced_game(log, make, *arguments, **named):
    game = make(*arguments, **named)

    def reset(seed):
        game.reset(seed)
        log.append(("reset", seed))

    def step(key):
        log.append(("step", key))  # even if the game is over, and refuses it
        shown = game.step(key)
        if isinstance(shown, tuple):  # nle's arrays, and whether the game is over
            shown = dict(zip(THREE_KEYS, shown[0], strict=True))
        if shown["blstats"][NLE_BL_HP] > 0:
            log.append(("observation", _summary(shown)))

    return RawGame(reset, step)


def _traced_env(log, make, *arguments, **named):
    env = make(*arguments, **named)
    if named.get("observation_keys") == ["blstats"]:  # it only finds the seeds for nle
        return env
    plain_reset, plain_step = env.reset, env.step

    def reset(**arguments):
        result = plain_reset(**arguments)
        log.append(("reset", _summary(result[0])))
        return result

    def step(actions):
        result = plain_step(actions)
        ended = np.logical_or(*result[2:4])
        log.extend(("step", action) for action in np.ravel(actions).tolist())
        log.extend(("end", index) for index in np.flatnonzero(ended).tolist())
        log.append(("observation", _summary(result[0], ended)))
        return result

    env.reset, env.step = reset, step
    return env


def _traced_trials(runner, log, run, batch):
    result = run(runner, batch)
    log.extend(("trial", str(batch.level), trial) for trial in batch.trials)
    log.append(("outcomes", dict(result.counts)))
    return result


def _trace(workload, engine, size, is_vector):
    log = []
    engine = replace(engine, raw_game=partial(_traced_game, log, engine.raw_game))
    vector_makers = [(gymnasium, "make_vec"), (gymnasium.vector, "SyncVectorEnv")]
    spies = [
        (owner, name, partial(_traced_env, log, getattr(owner, name)))
        for owner, name in (vector_makers if is_vector else [(gymnasium, "make")])
    ]
    spies.append((stress.Runner, "run", partialmethod(_traced_trials, log, stress.Runner.run)))
    with ExitStack() as patches:
        for spy in spies:
            patches.enter_context(mock.patch.object(*spy))
        run = workload.prepare(engine, size)
        log.clear()
        return run() + run(), log


def both_sides(name, scale, is_vector):
    """For each side of a measurement, the count that two rounds report, and a log of their work."""
    workload, size = MEASUREMENTS[name], Size(2, scale)
    ours, theirs = installed_engines()
    other = (workload.baseline, ours) if workload.baseline else (workload, theirs)
    return [_trace(*side, size, is_vector) for side in ((workload, ours), other)]


def wasteful_game(per_game, per_reset, keys):
    """One of our games that also holds so many bytes."""
    game = installed_engines()[0].raw_game(keys)
    _held.append(b"x" * per_game)

    def reset(seed):
        _held.append(b"x" * per_reset)
        game.reset(seed)

    return RawGame(reset, game.step)
