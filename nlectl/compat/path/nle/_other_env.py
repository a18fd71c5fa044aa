"""The classes of `nle.env` loaded again, for a process that uses both `gym` and Gymnasium."""

from . import env

__path__ = env.__path__
