"""One unchanged program, in a child process on nle and in another under `nlectl run`."""

import subprocess
import sys
import tempfile
import weakref
from functools import partial
from pathlib import Path
from typing import IO

from nlectl.bench.engines import Engine
from nlectl.bench.speed import Size, Workload
from nlectl.errors import NlectlError

_PROGRAM = Path(__file__).with_name("nle_program.py")


class _Clock:
    """The CPU time that the children have reported."""

    now = 0.0

    def __call__(self) -> float:
        return self.now


class _Child:
    def __init__(self, task: str, clock: _Clock, steps: int, engine: Engine, size: Size) -> None:
        self._clock, self._steps, self._side = clock, size.of(steps), f"{task} on {engine.name}"
        launcher = ["-m", "nlectl", "run"] if engine.name == "nlectl" else []
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, *launcher, _PROGRAM, task],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            text=True,
        )
        weakref.finalize(self, _end, self._process, self._errors)
        while self._answer() != "ready\n":
            pass

    def _answer(self) -> str:
        if line := next(self._process.stdout or iter(()), ""):
            return line
        status = self._process.wait()
        self._errors.seek(0)
        cause = self._errors.read().strip().rpartition("\n")[2]
        raise NlectlError(f"{self._side} ended with status {status}: {cause:.200}".rstrip(": "))

    def __call__(self) -> int:
        print(self._steps, file=self._process.stdin, flush=True)
        self._clock.now += float(self._answer())
        return self._steps


def _end(process: "subprocess.Popen[str]", errors: IO[str]) -> None:
    process.communicate()  # the end of its input ends the program
    errors.close()


def _workload(name: str, task: str, steps: int) -> Workload:
    clock, is_level = _Clock(), task.startswith("MiniHack")
    return Workload(
        name,
        f"nlectl run, {task}",
        "steps",
        partial(_Child, task, clock, steps),
        needs=("pkg_resources",) if is_level else (),
        runs="minihack" if is_level else None,
        clock=clock,
        is_uneven=True,
    )


PROGRAM_WORKLOADS = (
    _workload("run-score", "NetHackScore-v0", 10_000),
    _workload("run-challenge", "NetHackChallenge-v0", 20_000),
    _workload("run-room", "MiniHack-Room-15x15-v0", 2_000),
    _workload("run-river", "MiniHack-River-v0", 2_000),
    _workload("run-quest", "MiniHack-Quest-Easy-v0", 2_000),
)
