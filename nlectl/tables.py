"""NetHack's tables and constants. This is the public name of `nlectl.engine.tables`."""

from nlectl.engine.tables import *  # noqa: F403
from nlectl.engine.tables import __all__, __dir__, __getattr__  # noqa: F401
