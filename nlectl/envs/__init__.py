"""Gymnasium environments: nle's nine tasks, and two bases for your own."""

import dataclasses
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium

from nlectl import needs_gymnasium  # noqa: F401
from nlectl.core.snapshot import EnvSnapshot
from nlectl.core.status import CrashWarning, StepStatus
from nlectl.envs.batch_task import BatchTask
from nlectl.envs.custom import CustomTask
from nlectl.envs.members import check_task_class
from nlectl.envs.nethack import NetHack
from nlectl.envs.nle_tasks import (
    NetHackChallenge,
    NetHackEat,
    NetHackGold,
    NetHackOracle,
    NetHackScore,
    NetHackScout,
    NetHackStaircase,
    NetHackStaircasePet,
)
from nlectl.envs.text_space import TextSpace
from nlectl.envs.vector_env import NetHackVectorEnv, make_vec
from nlectl.envs.wrappers import restore, snapshot
from nlectl.errors import SettingsError
from nlectl.tasks import BUILT_IN, TASKS, VECTOR_ENTRY_POINT, register_task

__all__ = [
    "BatchTask",
    "CrashWarning",
    "CustomTask",
    "EnvSnapshot",
    "NetHack",
    "NetHackChallenge",
    "NetHackEat",
    "NetHackGold",
    "NetHackOracle",
    "NetHackScore",
    "NetHackScout",
    "NetHackStaircase",
    "NetHackStaircasePet",
    "NetHackVectorEnv",
    "StepStatus",
    "TextSpace",
    "register",
    "restore",
    "snapshot",
]


def register(
    id: str,  # noqa: A002 (Gymnasium's name)
    task: type[NetHack],
    max_episode_steps: int | None = None,
    kwargs: Mapping[str, Any] | None = None,
) -> None:
    """Give your task an id, for `gymnasium.make` and for the native `gymnasium.make_vec`.

    `kwargs` are arguments for its constructor, which those given to either function override.
    """
    check_task_class(task)
    if not isinstance(id, str) or id.removeprefix("nlectl/") in BUILT_IN:
        raise SettingsError(f"a task's id is text, and none of nlectl's own, not {id!r:.60}")
    spec = dataclasses.replace(
        task.task_spec, id=id, entry_point=task, max_episode_steps=max_episode_steps, namespace=""
    )
    register_task(gymnasium, spec, kwargs or {})


def __getattr__(name: str) -> Any:
    """The vector entry point of each task."""
    task = name.removeprefix(VECTOR_ENTRY_POINT)
    if task == name or task not in TASKS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return partial(make_vec, task)
