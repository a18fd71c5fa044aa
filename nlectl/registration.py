"""The tasks' ids, and their registration with Gymnasium.

`import nlectl` does not import Gymnasium itself: the commands must start at once, and the
build and env-report must run where Gymnasium or numpy is missing or broken.
"""

from types import ModuleType

from nlectl.errors import SettingsError

#: Each task's class in nlectl.envs, and its step limit.
STEP_LIMITS = {
    "NetHack": 5_000,
    "NetHackScore": 5_000,
    "NetHackStaircase": 5_000,
    "NetHackStaircasePet": 5_000,
    "NetHackOracle": 5_000,
    "NetHackGold": 5_000,
    "NetHackEat": 5_000,
    "NetHackScout": 5_000,
    "NetHackChallenge": 1_000_000,
}
#: The ids that play a level of the user's: each one's class in nlectl.levels, and its step limit.
LEVEL_TASKS = {
    "MiniHack-Navigation-Custom": ("MiniHackNavigation", 100),
    "MiniHack-Skill-Custom": ("MiniHackSkill", 250),
}
DEFAULT_TASK = "NetHackScore-v0"
DEFAULT_LEVEL_TASK = "MiniHack-Navigation-Custom-v0"


def task_name(typed: str) -> str:
    """From an id, with or without its "nlectl/", its "NetHack" and its "-v0", in any case."""
    name = typed.strip().lower().removeprefix("nlectl/").removesuffix("-v0")
    for task in (*STEP_LIMITS, *LEVEL_TASKS):
        if task.lower() in (name, f"nethack{name}", f"minihack-{name}-custom") and name:
            return f"{task}-v0"
    choices = ", ".join(f"{task}-v0" for task in (*STEP_LIMITS, *LEVEL_TASKS))
    raise SettingsError(f"unknown task {typed!r}", f"Choose from: {choices}.")


def register(gymnasium: ModuleType) -> None:
    ids = [(name, "envs", name, limit) for name, limit in STEP_LIMITS.items()]
    ids += [(name, "levels", task, limit) for name, (task, limit) in LEVEL_TASKS.items()]
    for name, package, task, limit in ids:
        if f"nlectl/{name}-v0" not in gymnasium.registry:
            gymnasium.register(
                f"nlectl/{name}-v0",
                entry_point=f"nlectl.{package}:{task}",
                vector_entry_point=f"nlectl.{package}.vector:make_{task}",
                max_episode_steps=limit,
                # The environments check their own use, so these wrappers would only cost time.
                order_enforce=False,
                disable_env_checker=True,
            )
