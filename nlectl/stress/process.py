"""A worker process as its parent sees it: started on demand, watched, and replaced once dead."""

import json
import os
import selectors
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nlectl.artifacts.profiles import PROFILES
from nlectl.artifacts.targets import host_target
from nlectl.builder.cache import ensure_built
from nlectl.errors import NlectlError, SettingsError, StateError
from nlectl.loader import library
from nlectl.machine import find_python
from nlectl.portable import stress_worker
from nlectl.portable.stress_worker.journal import Journal
from nlectl.progress import Progress, silently
from nlectl.stress.triage import describe_death

_SCRIPT = Path(stress_worker.__file__).with_name("start.py")
_ENGINE_CLASSES = {
    "nlectl": "nlectl.stress.nlectl_engine:NlectlEngine",
    "nle": "nlectl.portable.stress_worker.nle_engine:NleEngine",
}
_STALL_SECONDS = 120  # with no key pressed; the workers find every hang that uses the CPU
_SENT_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


@dataclass(frozen=True)
class Target:
    """What plays the games: "nlectl", or "nle" as this or another interpreter has it."""

    engine: str = "nlectl"
    python: str | None = None
    profile: str | None = None  # of nlectl's library; None is the one that this process loads

    def library_folder(self, progress: Progress = silently) -> Path:
        if not self.profile:
            return library().artifact.folder
        return ensure_built(host_target(), PROFILES[self.profile], progress=progress).folder

    def flags(self) -> list[str]:
        """The flags that choose it."""
        values = {"--against": self.engine == "nle" and "nle", "--python": self.python}
        values["--profile"] = self.profile
        return [word for flag, value in values.items() if value for word in (flag, value)]


class WorkerDied(Exception):
    def __init__(self, crash: dict[str, Any], was_killed: bool, screen: Any = None) -> None:
        super().__init__(crash["detail"])
        self.crash, self.was_killed, self.screen = crash, was_killed, screen


class Worker:
    """One thread asks. Any thread may call `stop`."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self.version: str | None = None
        self.greeting: dict[str, Any] | None = None  # the first request to each new process
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._files = ExitStack()
        self._nle_folders = self._files.enter_context(ExitStack())
        self._output = self._files.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        self._journal_file = self._files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.journal = Journal(self._journal_file.fileno())

    def ask(self, do: str, **arguments: Any) -> dict[str, Any]:
        process = self._process or self._start()
        assert process.stdin
        self._output.seek(self._output.truncate(0))  # the worker shares this position
        with suppress(BrokenPipeError):  # the reply says why
            process.stdin.write(json.dumps({"do": do, **arguments}).encode() + b"\n")
            process.stdin.flush()
        return self._reply(process)

    def stop(self) -> None:
        self._stopped = True
        if process := self._process:
            process.kill()

    def close(self) -> None:
        self.stop()
        self._reap()
        self._files.close()

    def _start(self) -> "subprocess.Popen[bytes]":
        descriptor = self._journal_file.fileno()
        python = find_python(self.target.python) if self.target.python else sys.executable
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        environment.pop("ROGUEOPTS", None)
        if self.target.engine == "nlectl":
            environment["NLECTL_LIBRARY"] = str(self.target.library_folder())
        else:
            self._nle_folders.close()  # a dead worker leaves its games' folders behind
            folder = tempfile.TemporaryDirectory(prefix="nlectl-")
            environment["TMPDIR"] = self._nle_folders.enter_context(folder)
        try:
            self._process = process = subprocess.Popen(
                [python, str(_SCRIPT), _ENGINE_CLASSES[self.target.engine], str(descriptor)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output,
                env=environment,
                pass_fds=[descriptor],
            )
        except OSError as error:
            raise NlectlError(f"cannot run {python}: {error.strerror}") from error
        if self._stopped:
            process.kill()
        try:
            self.version = self._reply(process)["version"]
        except WorkerDied as death:
            if death.was_killed:
                raise
            raise NlectlError(f"{python} cannot start {self.target.engine}: {death}") from death
        if self.greeting:
            self.ask(**self.greeting)
        return process

    def _reply(self, process: "subprocess.Popen[bytes]") -> dict[str, Any]:
        assert process.stdout
        stalled = not self._wait(process.stdout)
        reply: dict[str, Any] = {}
        with suppress(ValueError):
            reply = {} if stalled else dict(json.loads(process.stdout.readline()))
        if reply and "error" not in reply and "signal" not in reply:
            return reply
        if not stalled:
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
        status = self._reap()
        if self._stopped:
            raise StateError("the worker has been stopped")
        if "error" in reply:
            raise self._error(reply["type"], reply["error"])
        status = -signal.SIGPROF if stalled else -reply.get("signal", -status)
        crash = describe_death(status, reply.get("stacks", []), self._last_output())
        raise WorkerDied(crash, -status in _SENT_FROM_OUTSIDE, reply.get("screen"))

    def _wait(self, pipe: Any) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(pipe, selectors.EVENT_READ)
            while True:
                progress = self.journal.counters.tolist()
                if selector.select(_STALL_SECONDS):
                    return True
                if progress == self.journal.counters.tolist():
                    return False

    def _reap(self) -> int:
        process, self._process = self._process, None
        if not process:
            return 0
        process.kill()
        with suppress(BrokenPipeError), process:
            pass
        return process.wait()

    def _last_output(self) -> str:
        size = os.fstat(self._output.fileno()).st_size
        tail = os.pread(self._output.fileno(), 300, max(0, size - 300))
        return tail.decode("utf-8", "replace").strip().rpartition("\n")[2].strip()

    def _error(self, error_type: str, message: str) -> NlectlError:
        python = self.target.python or sys.executable
        if error_type == "SettingsError":
            return SettingsError(message)
        if error_type == "NoWizardMode" and self.target.engine == "nle":
            return NlectlError(
                f"nle {self.version} denies wizard mode here, so it cannot teleport",
                "It wants a user who has a passwd entry, and whom its build's WIZARD_NAME allows. "
                "Without --levels, no wizard mode is needed.",
            )
        if error_type in ("ModuleNotFoundError", "ImportError") and self.target.engine == "nle":
            return NlectlError(
                f"{python} cannot import nle: {message}",
                "Install nle there, or name an interpreter that has it with --python.",
            )
        return NlectlError(f"the worker that runs {self.target.engine} failed: {message}")
