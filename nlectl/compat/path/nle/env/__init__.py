"""Registers nle's nine ids with `gym` and with Gymnasium, once the program imports either."""

from functools import partial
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


def _register(name: str, package: Any) -> None:
    if not interface.is_installed(name):
        return
    # gym adds a wrapper that enforces the order of calls from 0.21 on.
    plain = {} if package.__version__.startswith(("0.1", "0.20")) else {"order_enforce": False}
    specs = []
    for spec in NLE_TASKS:
        task = spec.id.removesuffix("-v0")
        place = "base:NLE" if task == "NetHack" else f"tasks:{task}"
        package.register(spec.id, entry_point=f"{__name__}.{place}", **plain)
        specs.append(package.spec(spec.id))

    def keep_its_own_interface(*_: ModuleType) -> None:
        for spec in specs if interface.settled() not in (None, name) else ():
            spec.entry_point = spec.entry_point.replace(__name__, interface.OWN_CLASSES + name)

    keep_its_own_interface()
    after_import(f"{__name__}.base", keep_its_own_interface)


for _name in interface.RELEASES:
    after_import(_name, partial(_register, _name))
