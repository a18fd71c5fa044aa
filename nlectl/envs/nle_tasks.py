"""nle's other eight tasks. `nlectl.tasks` has each one's goal and defaults."""

from nlectl.envs.nethack import NetHack
from nlectl.pickling import pickled_from
from nlectl.tasks import TASKS


@pickled_from("nlectl.envs")
class NetHackScore(NetHack):
    """23 actions. The reward is the change in score, with a penalty for steps that take no turn."""

    task_spec = TASKS["NetHackScore-v0"]


@pickled_from("nlectl.envs")
class NetHackStaircase(NetHackScore):
    """Stand on a staircase down."""

    task_spec = TASKS["NetHackStaircase-v0"]


@pickled_from("nlectl.envs")
class NetHackStaircasePet(NetHackScore):
    """Stand on a staircase down, with a pet beside you."""

    task_spec = TASKS["NetHackStaircasePet-v0"]


@pickled_from("nlectl.envs")
class NetHackOracle(NetHackScore):
    """Stand beside the Oracle."""

    task_spec = TASKS["NetHackOracle-v0"]


@pickled_from("nlectl.envs")
class NetHackGold(NetHackScore):
    """The reward is the change in gold carried. Autopickup takes only gold."""

    task_spec = TASKS["NetHackGold-v0"]


@pickled_from("nlectl.envs")
class NetHackEat(NetHackScore):
    """The reward is any rise in nutrition."""

    task_spec = TASKS["NetHackEat-v0"]


@pickled_from("nlectl.envs")
class NetHackScout(NetHackScore):
    """The reward is the number of squares newly shown."""

    task_spec = TASKS["NetHackScout-v0"]


@pickled_from("nlectl.envs")
class NetHackChallenge(NetHackScore):
    """The 2021 challenge: a random character, 121 actions, and every prompt left to the agent."""

    task_spec = TASKS["NetHackChallenge-v0"]
