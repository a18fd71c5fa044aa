"""What goes into `info`."""

from enum import IntEnum

#: In every info, as `nlectl_outcome` names them.
ALWAYS = ("end_status", "is_ascended", "score", "depth", "turns")


class StepStatus(IntEnum):
    """A limit or a crash aborts an episode. DEATH is any end of the game, an ascension too."""

    ABORTED, RUNNING, DEATH, TASK_SUCCESSFUL = range(-1, 3)


StepStatus.__module__ = "nlectl.envs"  # pickles then name it by its public name


class CrashWarning(RuntimeWarning):
    """A game crashed, and its episode was truncated."""
