"""Replays a reproducer under gdb or lldb, and breakpoints where it crashes."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nlectl.engine.reproducer import save_reproducer
from nlectl.errors import NlectlError
from nlectl.machine import find_python
from nlectl.stress.nle_script import nle_script
from nlectl.stress.process import Target
from nlectl.stress.replay import MISSED, Outcome
from nlectl.stress.triage import DIVERGENCE, UNDEFINED, Crash

_REPLAY = "import sys, nlectl; nlectl.Game.from_reproducer(sys.argv[1])"

#: The function through which each engine reports a crash that raises no signal.
_BREAKPOINTS = {"nlectl": ("crash",), "nle": ("panic",)}


def debug(target: Target, reproducer: Mapping[str, Any], crash: Crash) -> None:
    if crash.kind in ("leak", "nondeterminism", MISSED) or crash.signature.startswith(UNDEFINED):
        raise NlectlError(f"a debugger has nowhere to stop: the game survives {crash.signature}")
    if crash.kind == DIVERGENCE:
        raise NlectlError("a debugger has nowhere to stop: a divergence is not a crash")
    choices = ("lldb", "gdb") if sys.platform == "darwin" else ("gdb", "lldb")
    debugger = next(filter(shutil.which, choices), None)
    if not debugger:
        raise NlectlError("--debugger needs gdb or lldb, and neither is on the PATH")
    breakpoints, environment = list(_BREAKPOINTS[target.engine]), dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="nlectl-") as folder:
        path = Path(folder, "game")
        if target.engine == "nle":
            path.write_text(nle_script(reproducer, Outcome(crash, 0, True, None)), "utf-8")
            program = [_interpreter(target), str(path)]
            breakpoints += ["impossible"] if crash.kind == "impossible" else []
            if crash.kind == "hang":
                print("Press Ctrl-C once nle hangs.", file=sys.stderr)
        else:
            save_reproducer(reproducer, path)
            program = [sys.executable, "-c", _REPLAY, str(path)]
            environment["NLECTL_LIBRARY"] = str(target.artifact().folder)
        # Leave Ctrl-C to the debugger. It would inherit SIG_IGN, but it does not inherit a handler.
        before = signal.signal(signal.SIGINT, lambda number, frame: None)
        try:
            subprocess.run(
                [*_arguments(debugger, breakpoints), *program], env=environment, check=False
            )
        finally:
            signal.signal(signal.SIGINT, before)


def _arguments(debugger: str, breakpoints: list[str]) -> list[str]:
    if debugger == "gdb":
        commands = ["set breakpoint pending on", *(f"break {name}" for name in breakpoints)]
        commands += ["run", "backtrace 20"]
        return ["gdb", "-quiet", *(word for c in commands for word in ("-ex", c)), "--args"]
    commands = [*(f"breakpoint set --name {name}" for name in breakpoints), "run", "bt 20"]
    return ["lldb", *(word for c in commands for word in ("-o", c)), "--"]


def _interpreter(target: Target) -> str:
    """The real executable, since a debugger cannot run a wrapper script such as pyenv's shims."""
    if not target.python:
        return sys.executable
    command = [find_python(target.python), "-c", "import sys; print(sys.executable)"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
