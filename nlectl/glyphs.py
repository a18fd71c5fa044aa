"""What a glyph shows. This is the public name of `nlectl.engine.glyphs`."""

from nlectl.engine.glyphs import *  # noqa: F403
from nlectl.engine.glyphs import __all__  # noqa: F401
