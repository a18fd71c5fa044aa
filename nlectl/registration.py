"""Registers our ids with Gymnasium as soon as both packages are imported, in either order.

`import nlectl` does not import Gymnasium itself: the commands must start at once, and the
build and env-report must run where Gymnasium or numpy is missing or broken.
"""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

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


Action = Callable[[ModuleType], None]


def register_when_imported() -> None:
    with_gymnasium(_register)


def with_gymnasium(action: Action) -> None:
    """Call `action` with Gymnasium: now if it is imported, else as soon as it is."""
    if "gymnasium" in sys.modules:
        action(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _Watcher(action))


def _register(gymnasium: ModuleType) -> None:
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


class _Watcher:
    """An import finder that finds nothing of its own, and acts once Gymnasium has loaded."""

    def __init__(self, action: Action) -> None:
        self._action = action
        self._is_asking_the_others = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != "gymnasium" or self._is_asking_the_others:
            return None
        self._is_asking_the_others = True
        try:
            spec = find_spec(name)
        finally:
            self._is_asking_the_others = False
        if spec and spec.loader:
            spec.loader = _Registering(spec.loader, self._action)  # type: ignore[assignment]
        return spec


class _Registering:
    def __init__(self, loader: Any, action: Action) -> None:
        self._loader = loader
        self._action = action

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._action(module)
