"""The classes of `nle.env` loaded again for `gym`, in a process whose own are Gymnasium's."""

from . import env

__path__ = env.__path__
