"""Runs probes in parallel. A probe that fails or times out gives an error as its result."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from nlectl import portable
from nlectl.errors import NlectlError

Facts = dict[str, Any]

COMMAND_SECONDS = 5
IMPORT_SECONDS = 15

_OUTPUT_LIMIT = 1 << 20
_INTERPRETER_PROBE = Path(portable.__file__).with_name("interpreter_probe.py")


class ProbeFailed(NlectlError):
    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def gather(probes: Mapping[str, tuple[Callable[[], Facts], float]]) -> dict[str, Facts]:
    """Each probe comes with its limit in seconds. A failure is `{"error": why}`."""
    found: dict[str, Facts] = {}

    def attempt(name: str) -> None:
        try:
            found[name] = probes[name][0]()
        except Exception as error:
            found[name] = {"error": describe(error)}

    # Daemons, so that a probe stuck on a dead file system cannot keep the process alive.
    threads = {name: threading.Thread(target=attempt, args=(name,), daemon=True) for name in probes}
    began = time.monotonic()
    for thread in threads.values():
        thread.start()
    for name, thread in threads.items():
        thread.join(max(0, began + probes[name][1] - time.monotonic()))
    return {name: found.get(name, {"error": _timeout_message(probes[name][1])}) for name in probes}


def describe(error: Exception) -> str:
    return error.message if isinstance(error, NlectlError) else f"{type(error).__name__}: {error}"


def run(command: Sequence[str], seconds: float = COMMAND_SECONDS, **environment: str) -> str:
    """Return a program's output. It goes to files, since its children could hold a pipe open."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1", **environment},
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise ProbeFailed(_timeout_message(seconds), _read(output)) from None
        text = _read(output)
        if status < 0:
            raise ProbeFailed(f"crashed ({signal.strsignal(-status)})", text)
        if status:
            last_line = (_read(errors) or text).strip().rpartition("\n")[2]
            raise ProbeFailed(f"exited with status {status}: {last_line}".rstrip(": "), text)
    return text


def probe_python(
    python: str, function: str, *arguments: str, seconds: float = IMPORT_SECONDS
) -> Any:
    """Run one function of portable/interpreter_probe.py in `python`, and return its result."""
    return parse_last_line(run([python, str(_INTERPRETER_PROBE), function, *arguments], seconds))


def probe_engine(folder: Path, *arguments: str, seconds: float = IMPORT_SECONDS) -> Any:
    """Run one function of engine_check.py. NLECTL_LIBRARY is set, so that nothing is built."""
    script = Path(__file__).with_name("engine_check.py")
    command = [sys.executable, str(script), *arguments]
    return parse_last_line(run(command, seconds, NLECTL_LIBRARY=str(folder)))


def parse_last_line(text: str) -> Any:
    """The JSON on a script's last line. A start-up hook may print other lines before it."""
    return json.loads(text.strip().rpartition("\n")[2])


def _read(file: Any) -> str:
    return os.pread(file.fileno(), _OUTPUT_LIMIT, 0).decode("utf-8", "replace")


def _timeout_message(seconds: float) -> str:
    return f"no answer in {seconds:g} s"
