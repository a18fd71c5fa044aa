"""The parent's side of a worker process: starts it, sends requests, and restarts it if it dies."""

import json
import os
import re
import selectors
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nlectl
from nlectl.artifacts.manifest import Artifact, open_artifact
from nlectl.artifacts.profiles import PROFILES
from nlectl.artifacts.targets import host_target
from nlectl.errors import NlectlError, SettingsError, StateError
from nlectl.loader import library
from nlectl.machine import find_python
from nlectl.portable import stress_worker
from nlectl.portable.stress_worker.journal import ABANDONED, FILE_SIZE, Journal
from nlectl.progress import Progress, silently
from nlectl.stress.provenance import Provenance, flag_words
from nlectl.stress.temporary import check_room_for_nle, reserve, writing_temporary_files
from nlectl.stress.triage import crash_from_exit

_SCRIPT = Path(stress_worker.__file__).with_name("start.py")
_ENGINE_CLASSES = {
    "nlectl": "nlectl.stress.nlectl_engine:NlectlEngine",
    "nle": "nlectl.portable.stress_worker.nle_engine:NleEngine",
}
_REFERENCE_NLE = "nlectl.portable.stress_worker.reference_nle:ReferenceNle"
_STALL_SECONDS = 120  # with no key pressed; a hang that uses the CPU is found by the worker
_NLE_CHATTER = re.compile(r".*NetHack asked for env variable .*")  # printed in healthy games too
_FOLDERS = re.compile(r"(?<![\w.])/(?:[^/\n:\"']+/)+")  # of an absolute path
_EXTERNAL_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


@dataclass(frozen=True)
class Target:
    """What plays the games: "nlectl", or the "nle" of this or another interpreter."""

    engine: str = "nlectl"
    python: str | None = None
    profile: str | None = None  # of nlectl's library; None is the one that this process loads
    library: str | None = None  # as --library names it; this process has loaded it
    #: Of --compare. Then nle is set up for parity, and `library` is not the loaded one.
    is_reference: bool = False

    def artifact(self, progress: Progress = silently) -> Artifact:
        if self.is_reference and self.library:
            return open_artifact(Path(self.library))
        loaded = library().artifact
        if self.profile in (None, loaded.manifest["profile"]):
            return loaded
        if self.library or loaded.source_id:
            source = " --source DIR" if loaded.source_id else ""
            raise SettingsError(
                f"{loaded.folder} has the {loaded.manifest['profile']} profile, not {self.profile}",
                f"Run `nlectl build{source} --profile {self.profile}`"
                f"{', with any --patch as before' if source else ''}, "
                "and give --library the folder that it prints.",
            )
        from nlectl.builder.cache import ensure_built  # slow to import, and seldom needed

        return ensure_built(host_target(), PROFILES[str(self.profile)], progress=progress)

    def provenance(self) -> Provenance:
        """Only a worker can tell nle's version and hash."""
        if self.engine == "nle":
            return Provenance(nlectl.__version__, self.engine, target=host_target().name)
        artifact = self.artifact()
        return Provenance(
            nlectl.__version__,
            self.engine,
            profile=artifact.manifest["profile"],
            target=artifact.target.name,
            source_id=artifact.source_id,
            library_sha256=artifact.library_sha256,
        )

    def flags(self) -> list[str]:
        """The command-line flags that select this target."""
        if self.is_reference:
            return flag_words(compare=self.library or self.engine, python=self.python)
        if self.engine == "nle":
            return flag_words(against="nle", python=self.python)
        loaded = library().artifact
        folder = self.library or (loaded.folder if loaded.source_id else None)
        return flag_words(library=folder, profile=self.profile)


class WorkerDied(Exception):
    def __init__(self, crash: dict[str, Any], was_killed: bool, screen: Any = None) -> None:
        super().__init__(crash["detail"])
        self.crash, self.was_killed, self.screen = crash, was_killed, screen


class Worker:
    """Only one thread may send requests, but any thread may call `stop`.

    `vocabulary` is for the random policy, and is sent to each new process.
    """

    def __init__(self, target: Target, vocabulary: dict[str, list[str]] | None = None) -> None:
        self.target = target
        self.provenance = target.provenance()
        self.library_path: Path | None = None  # of what plays, after the first request
        self.kills = 0  # how many of its processes were killed from outside
        self._vocabulary = vocabulary
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        with writing_temporary_files(), ExitStack() as files:
            self._nle_folders = files.enter_context(ExitStack())
            self._output = files.enter_context(tempfile.TemporaryFile(buffering=0))
            self._journal_file = files.enter_context(tempfile.TemporaryFile(buffering=0))
            reserve(self._journal_file, FILE_SIZE)
            self.journal = Journal(self._journal_file.fileno())
            self._files = files.pop_all()

    @property
    def version(self) -> str | None:
        """Of nle, after the first request."""
        return self.provenance.nle_version

    def request(self, method: str, **arguments: Any) -> dict[str, Any]:
        process = self._process or self._start()
        assert process.stdin
        self._output.seek(self._output.truncate(0))  # the worker shares this file offset
        with suppress(BrokenPipeError):  # reading the reply reports why the worker died
            process.stdin.write(json.dumps({"method": method, **arguments}).encode() + b"\n")
            process.stdin.flush()
        reply = self._read_reply(process)
        self._check_room()
        return reply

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
        self.journal.counters[ABANDONED] = False
        python = find_python(self.target.python) if self.target.python else sys.executable
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        environment.pop("ROGUEOPTS", None)
        engine_class = _ENGINE_CLASSES[self.target.engine]
        if self.target.is_reference and self.target.engine == "nle":
            engine_class = _REFERENCE_NLE
            environment["GLIBC_TUNABLES"] = "glibc.malloc.tcache_count=0"  # it bypasses M_PERTURB
        if self.target.engine == "nlectl":
            environment["NLECTL_LIBRARY"] = str(self.target.artifact().folder)
        else:
            self._nle_folders.close()  # a dead worker leaves its games' folders behind
            with writing_temporary_files():
                folder = tempfile.TemporaryDirectory(prefix="nlectl-")
            environment["TMPDIR"] = self._nle_folders.enter_context(folder)
        try:
            self._process = process = subprocess.Popen(
                [python, str(_SCRIPT), engine_class, str(descriptor)],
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
            greeting = self._read_reply(process)
        except WorkerDied as died:
            if died.was_killed:
                raise
            raise NlectlError(f"{python} cannot start {self.target.engine}: {died}") from died
        self.library_path = Path(greeting["library_path"] or self.target.artifact().library)
        if self.target.engine == "nle":
            self.provenance = replace(
                self.provenance,
                nle_version=greeting["version"],
                library_sha256=greeting["library_sha256"],
            )
        if self._vocabulary:
            self.request("set_vocabulary", vocabulary=self._vocabulary)
        return process

    def _read_reply(self, process: "subprocess.Popen[bytes]") -> dict[str, Any]:
        assert process.stdout
        stalled = not self._wait_for_reply(process.stdout)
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
        self._check_room()
        if "error" in reply:
            raise self._error(reply["type"], reply["error"])
        status = -signal.SIGPROF if stalled else -reply.get("signal", -status)
        last_words = reply.get("panic") or _FOLDERS.sub("", self._last_output())
        crash = crash_from_exit(status, reply, last_words)
        was_killed = -status in _EXTERNAL_SIGNALS
        self.kills += was_killed
        raise WorkerDied(crash, was_killed, reply.get("screen"))

    def _check_room(self) -> None:
        if self.target.engine == "nle":
            check_room_for_nle()

    def _wait_for_reply(self, pipe: Any) -> bool:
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
        text = _NLE_CHATTER.sub("", tail.decode("utf-8", "replace"))
        return text.strip().rpartition("\n")[2].strip()

    def _error(self, error_type: str, message: str) -> NlectlError:
        python = self.target.python or sys.executable
        if error_type == "SettingsError":
            return SettingsError(message)
        if error_type == "NoWizardMode" and self.target.engine == "nle":
            return NlectlError(
                f"nle {self.version} denies wizard mode here, which this game needs",
                "nle needs a user who has a passwd entry, and whom its build's WIZARD_NAME allows. "
                "A campaign without --levels needs no wizard mode.",
            )
        if error_type in ("ModuleNotFoundError", "ImportError") and self.target.engine == "nle":
            return NlectlError(
                f"{python} cannot import nle: {message}",
                "Install nle there, or name an interpreter that has it with --python.",
            )
        return NlectlError(f"the worker that runs {self.target.engine} failed: {message}")
