"""Runs a program in namespaces that have only loopback. Everything in them ends with it."""

import os
import subprocess
import sys

_PROLOGUE = """
import fcntl, socket, struct
assert open("/proc/net/route").read().count("\\n") <= 1  # the heading, and no route
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
"""


def run_with_ray(program, *arguments, **environment):
    isolated = "unshare --user --map-root-user --net --pid --mount-proc --kill-child".split()
    subprocess.run(
        [*isolated, sys.executable, "-c", _PROLOGUE + program, *arguments],
        env={**os.environ, **environment, "RAY_USAGE_STATS_ENABLED": "0"},
        timeout=400,
        check=True,
    )
