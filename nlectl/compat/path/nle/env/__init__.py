"""Registers nle's nine ids."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from nlectl.import_hook import after_import
from nlectl.tasks import NLE_TASKS

if TYPE_CHECKING:
    from .base import DUNGEON_SHAPE, NLE

__all__ = ["DUNGEON_SHAPE", "NLE"]


def __getattr__(name: str) -> Any:
    if name in ("base", "tasks"):
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        return getattr(import_module(f"{__name__}.base"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def _register(gymnasium: ModuleType) -> None:
    for spec in NLE_TASKS:
        task = spec.id.removesuffix("-v0")
        place = "base:NLE" if task == "NetHack" else f"tasks:{task}"
        gymnasium.register(spec.id, f"{__name__}.{place}", order_enforce=False)


after_import("gymnasium", _register)
