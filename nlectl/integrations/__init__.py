"""The native vector environment, for trainers that have an interface of their own.

Each module needs its trainer, so it is imported on first use.
"""

from importlib import import_module
from typing import Any

from nlectl import needs_gymnasium  # noqa: F401


def __getattr__(name: str) -> Any:
    if name not in ("pufferlib", "sb3"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
