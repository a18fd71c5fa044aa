"""Runs the nlectl command as a user would."""

import json
import os
import subprocess
import sys

COMMAND = (sys.executable, "-m", "nlectl")


def run(*arguments, expect=0, stdin=subprocess.DEVNULL, **environment):
    process = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        capture_output=True,
        text=True,
        stdin=stdin,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
        timeout=300,
        check=False,
    )
    assert process.returncode == expect, process.stdout + process.stderr
    assert "Traceback" not in process.stderr, process.stderr
    return process


def run_json(*arguments, **named):
    return json.loads(run(*arguments, "--json", **named).stdout)


def path_with(folder):
    """A PYTHONPATH on which `folder` comes first."""
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
