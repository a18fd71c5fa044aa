"""Runs functions on the real nle, set up as the parity promise says: with its clock frozen."""

import os
import pickle
import platform
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest
from running import path_with

from nlectl.builder.toolchain import zig_folder

needs_the_wheel = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="the reference is nle's x86-64 Linux wheel",
)

_CLOCK = "long time(long *t) { if (t) *t = 1700000000; return 1700000000; }"
_RUNNER = """
import pickle, sys
side, name, calls = pickle.load(sys.stdin.buffer)
with open(sys.argv[1], "wb") as out:
    pickle.dump([getattr(__import__(side), name)(**call) for call in calls], out)
"""


@cache
def _frozen_clock():
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "clock.c").write_text(_CLOCK)
    zig = [zig_folder() / "zig"]
    subprocess.run([*zig, "clang", "-fPIC", "-c", "clock.c"], cwd=folder.name, check=True)
    link = [*zig, "ld.lld", "-shared", "clock.o", "-o", "clock.so"]
    subprocess.run(link, cwd=folder.name, check=True)
    return folder


def frozen_environment():
    environment = {name: value for name, value in os.environ.items() if name != "ROGUEOPTS"}
    return environment | {"LD_PRELOAD": str(Path(_frozen_clock().name, "clock.so")), "TZ": "UTC"}


def on_nle(name, calls, side="nle_side"):
    """The results of a function in the module `side`, for each dict of arguments."""
    folder = Path(_frozen_clock().name)
    environment = frozen_environment() | {"PYTHONPATH": path_with(Path(__file__).parent)}
    done = subprocess.run(
        [sys.executable, "-c", _RUNNER, folder / "results"],
        input=pickle.dumps((side, name, calls)),
        env=environment,
        capture_output=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr.decode()[-2000:]
    return pickle.loads((folder / "results").read_bytes())
