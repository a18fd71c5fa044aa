"""MiniHack's named tasks. Each id has a class here, such as `MiniHackRoom5x5`."""

from nlectl.catalogue.env import NamedTask, class_of
from nlectl.catalogue.recipes import DrawnLevels
from nlectl.minihack_tasks import FAMILIES
from nlectl.tasks import NAMED_TASKS

__all__ = ["FAMILIES", "DrawnLevels"]

_IDS = {spec.entry_point.partition(":")[2]: spec.id for spec in NAMED_TASKS}


def __getattr__(name: str) -> type[NamedTask]:
    if name not in _IDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found: type[NamedTask] = globals().setdefault(name, class_of(_IDS[name], name))
    return found


def __dir__() -> list[str]:
    return [*__all__, *_IDS]
