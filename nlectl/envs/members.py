"""Which classes can be the members of a vector environment, and the arguments that they share."""

import inspect
import itertools
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any, cast

from nlectl.core.starts import START_LIMIT
from nlectl.engine.settings import read_data_files
from nlectl.envs.nethack import NetHack
from nlectl.errors import SettingsError
from nlectl.tasks import TASKS, unknown_task

#: The core does what these do, so it would pass over a subclass's own.
_NOT_CALLED = ("step", "reset", "snapshot", "restore")
_PAST_EVERY_LIMIT = START_LIMIT + 1
_OWN_ARGUMENTS = (
    "num_envs task num_threads autoreset_mode messages frame_stack numeric_info".split()
)


def class_of(task: str | type[NetHack]) -> type[NetHack]:
    if isinstance(task, str) and task not in TASKS:
        raise unknown_task(task, TASKS)
    found = TASKS[task].entry_point if isinstance(task, str) else task
    cls = pkgutil.resolve_name(found) if isinstance(found, str) else found
    check_task_class(cls)
    for base in cls.__mro__[: cls.__mro__.index(NetHack)]:
        if not base.__module__.startswith("nlectl.") and (names := vars(base).keys() & _NOT_CALLED):
            raise SettingsError(
                f"{base.__name__} overrides {' and '.join(sorted(names))}, which the native "
                "vector environment would not call",
                'Use vectorization_mode="sync" or "async".',
            )
    if names := inspect.signature(cls).parameters.keys() & _OWN_ARGUMENTS:
        raise SettingsError(
            f"{cls.__name__} takes {' and '.join(sorted(names))}, as the vector environment does",
            'Rename that argument, or use vectorization_mode="sync".',
        )
    return cast(type[NetHack], cls)


def check_task_class(cls: Any) -> None:
    if not (isinstance(cls, type) and issubclass(cls, NetHack)):
        raise SettingsError(f"a task is a subclass of one such as CustomTask, not {cls!r:.60}")


def read_once(arguments: dict[str, Any]) -> dict[str, Any]:
    """Every member gets these, so an iterator is not used up, nor a file read, by each in turn."""
    lists = "observation_keys actions options wizkit reward_keys flags starts start_weights"
    for name in lists.split():
        if isinstance(arguments.get(name), Iterator):
            arguments[name] = tuple(itertools.islice(arguments[name], _PAST_EVERY_LIMIT))
    if isinstance(arguments.get("data_files"), Mapping):
        arguments["data_files"] = dict(read_data_files(arguments["data_files"]))
    return arguments
