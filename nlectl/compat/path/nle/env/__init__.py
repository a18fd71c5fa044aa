"""Registers nle's nine ids with `gym` and with Gymnasium, once the program imports either."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from nlectl.compat import interface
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
    raise AttributeError(f"nlectl's stand-in for nle has no {__name__}.{name}")


def _register(package: Any) -> None:
    specs = []
    for spec in NLE_TASKS:
        task = spec.id.removesuffix("-v0")
        place = "base:NLE" if task == "NetHack" else f"tasks:{task}"
        package.register(spec.id, entry_point=f"{__name__}.{place}", **_without_wrappers(package))
        specs.append(package.spec(spec.id))

    def turn_to_the_others(base: ModuleType) -> None:
        for spec in specs if interface.current() != package.__name__ else ():
            spec.entry_point = spec.entry_point.replace(__name__, "nle._other_env")

    after_import(f"{__name__}.base", turn_to_the_others)


def _without_wrappers(package: Any) -> dict[str, bool]:
    import numpy as np

    fields = package.envs.registration.EnvSpec.__init__.__code__.co_varnames
    wanted = {"order_enforce": False}
    if package.__name__ == interface.OLD and int(np.__version__.partition(".")[0]) >= 2:
        wanted["disable_env_checker"] = True  # gym's checker needs numpy.bool8
    return {name: value for name, value in wanted.items() if name in fields}


after_import(interface.OLD, _register)
after_import(interface.NEW, _register)
