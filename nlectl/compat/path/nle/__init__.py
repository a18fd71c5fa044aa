"""nlectl's stand-in for the nle package. Its parts, and Gymnasium, load only when they are used."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

# A program under `nlectl run` may start any Python, and each of them finds this package.
_WAY_OUT = "To use that Python's own nle, start it with -E, or without PYTHONPATH."
if sys.version_info < (3, 10):  # noqa: UP036
    raise ImportError(
        "under `nlectl run`, nle needs Python 3.10 or later, and "
        f"{sys.executable} is Python {sys.version.split()[0]}. {_WAY_OUT}",
        name=__name__,
    )
if not find_spec("nlectl"):
    raise ImportError(
        f"under `nlectl run`, nle needs nlectl, which {sys.executable} does not have. {_WAY_OUT}",
        name=__name__,
    )

from nlectl.compat.minihack_repairs import repair_on_import  # noqa: E402

from . import env, version  # noqa: E402
from ._forks import InstalledModules  # noqa: E402

sys.meta_path.append(InstalledModules)
repair_on_import()

__all__ = ["__version__", "env"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return version.__version__
    if name in ("dataset", "nethack", "_pynethack"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"nlectl's stand-in for nle has no nle.{name}")
