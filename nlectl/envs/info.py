"""What goes into `info`."""

from enum import IntEnum

#: In every info, as `nlectl_outcome` names them.
ALWAYS = ("end_status", "is_ascended", "score", "depth", "turns")


class StepStatus(IntEnum):
    ABORTED = -1
    RUNNING = 0
    DEATH = 1
    TASK_SUCCESSFUL = 2


StepStatus.__module__ = "nlectl.envs"  # pickles then name it by its public name


class CrashWarning(RuntimeWarning):
    """A game crashed, and its episode was truncated."""
