"""Runs Python on the stand-in, or on the real nle with its clock frozen."""

import os
import pickle
import subprocess
import sys
import tempfile
from pathlib import Path

from reference import frozen_environment

#: `make test-compat` sets it: the whole of each suite and every MiniHack id, not a slice.
WHOLE = bool(os.environ.get("NLECTL_TEST_ALL"))
HERE = Path(__file__).parent
TIME_LIMIT = 3600 if WHOLE else 600


def nlectl_run(*arguments, python=sys.executable, env=None, **options):
    return subprocess.run(
        [python, "-m", "nlectl", "run", *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        capture_output=True,
        text=True,
        timeout=TIME_LIMIT,
        check=False,
        **options,
    )


def output_of(done):
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-3000:]
    return done.stdout


def on_both(name, calls):
    """What a function of programs.py returns for each dict of arguments: ours, then nle's."""
    sides = {
        "ours": ([sys.executable, "-m", "nlectl", "run"], None),
        "theirs": ([sys.executable], frozen_environment()),
    }
    results = []
    for side, (command, environment) in sides.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "calls").write_bytes(pickle.dumps((name, calls)))
            done = subprocess.run(
                [*command, HERE / "programs.py"],
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
                timeout=TIME_LIMIT,
                check=False,
            )
            output_of(done)
            is_stand_in, returned = pickle.loads(Path(folder, "results").read_bytes())
        assert is_stand_in == (side == "ours")
        results.append(returned)
    return results
