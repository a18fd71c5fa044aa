"""nle's nine tasks, by the names of their classes."""

from nlectl.tasks import NLE_TASKS

STEP_LIMITS = {task.id.removesuffix("-v0"): task.max_episode_steps for task in NLE_TASKS}
