"""The classes of `nle.env` loaded again for Gymnasium, in a process whose own are `gym`'s."""

from . import env

__path__ = env.__path__
