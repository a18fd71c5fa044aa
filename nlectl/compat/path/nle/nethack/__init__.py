"""The raw game, its keys and its tables."""

from .._pynethack.nethack import *
from .actions import *
from .nethack import *
