"""nlectl's stand-in for the nle package. Its parts, and Gymnasium, load only when they are used."""

from importlib import import_module
from types import ModuleType

from . import env
from .version import __version__

__all__ = ["__version__", "env"]


def __getattr__(name: str) -> ModuleType:
    if name in ("nethack", "_pynethack"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"nlectl's stand-in for nle has no nle.{name}")
