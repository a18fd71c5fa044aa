"""Keys by name, and nle's action sets. This is the public name of `nlectl.engine.actions`."""

from nlectl.engine.actions import *  # noqa: F403
from nlectl.engine.actions import __all__  # noqa: F401
