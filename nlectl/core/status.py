"""How a step ends."""

from enum import IntEnum

from nlectl.pickling import pickled_from


@pickled_from("nlectl")  # nlectl.envs needs Gymnasium 1.1, and the stand-in for nle does not
class StepStatus(IntEnum):
    """A crash or a lack of progress aborts an episode. DEATH is any end of the game, even a win."""

    ABORTED, RUNNING, DEATH, TASK_SUCCESSFUL = range(-1, 3)


class CrashWarning(UserWarning):
    """A game crashed, and its episode was truncated. PufferLib would raise a RuntimeWarning."""


def crash_notice(crash: Exception) -> str:
    advice = 'The episode was cut short, and info["reproducer"] plays it again.'
    return f"{str(crash).removesuffix('.')}. {advice}"
