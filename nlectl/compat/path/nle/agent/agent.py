"""`python -m nle.agent.agent` is `nlectl train`, which takes the same flags."""

import os
import sys

if __name__ != "__main__":
    raise ImportError(
        "nlectl's stand-in for nle.agent.agent is a program only, with nothing to import. "
        "Run it with: nlectl run -m nle.agent.agent",
        name=__name__,
    )
os.execv(sys.executable, [sys.executable, "-m", "nlectl", "train", *sys.argv[1:]])
