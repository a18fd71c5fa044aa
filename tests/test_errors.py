"""Every error of ours prints and pickles, even as Gymnasium's async env raises it again."""

import pickle

import pytest

import nlectl
from nlectl.compat.session import SeedError  # noqa: F401
from nlectl.portable.navigation.teleport import LevelAbsent  # noqa: F401


def subclasses(cls):
    return [cls, *(each for child in cls.__subclasses__() for each in subclasses(child))]


def test_every_error_prints_and_pickles():
    for kind in subclasses(nlectl.NlectlError):
        error = kind("panic", "why", {"seed": 1}) if kind is nlectl.GameCrashed else kind("what")
        error.add_hint("what to try")
        error.line = 7
        for copy in (
            pickle.loads(pickle.dumps(error)),
            kind(error),
            pickle.loads(pickle.dumps(kind(error))),
        ):
            assert (type(copy), str(copy), vars(copy)) == (kind, str(error), vars(error))
            with pytest.raises(kind, match="what to try"):
                raise copy
