"""What PufferLib's backends call. They are here so that a spawned process can import them."""

import gymnasium
from pufferlib.emulation import GymnasiumPufferEnv
from trainer_checks import MIXED, MIXED_ARGUMENTS

from nlectl.integrations.pufferlib import PufferEnv


def native(buf=None, seed=None, task=MIXED, **arguments):
    return PufferEnv(gymnasium.make_vec(task, 3, **MIXED_ARGUMENTS | arguments), buf, seed)


def emulated(buf=None, seed=0):
    return GymnasiumPufferEnv(gymnasium.make(MIXED, **MIXED_ARGUMENTS), buf=buf)
