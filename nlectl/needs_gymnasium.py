"""Importing this fails on a Gymnasium that only `nlectl run` can use, and says why."""

import gymnasium

from nlectl.errors import VersionError

if tuple(map(int, gymnasium.__version__.split(".")[:2])) < (1, 1):
    raise VersionError(
        f"nlectl's own environments need Gymnasium 1.1 or later, not {gymnasium.__version__}",
        "Run `pip install 'gymnasium>=1.1'`. A program written for nle needs no upgrade: "
        "start it with `nlectl run`.",
    )
