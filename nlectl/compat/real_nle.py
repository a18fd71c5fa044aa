"""Lets a command find the real nle even when a program under `nlectl run` has started it."""

import os
import sys


def disable_stand_in() -> None:
    """From here on, this process and its children find the nle that is installed."""
    folders = {entry for entry in sys.path if os.path.islink(f"{entry}/nle.dist-info")}  # noqa: PTH114
    if not folders:
        return
    sys.path[:] = [entry for entry in sys.path if entry not in folders]
    sys.meta_path[:] = [f for f in sys.meta_path if f.__module__ != "sitecustomize"]
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(entry for entry in entries if entry not in folders)
