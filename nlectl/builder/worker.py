"""Runs the build plan in a container or another process, which reports in lines of JSON."""

import json
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from nlectl.artifacts.profiles import PROFILES
from nlectl.artifacts.targets import TARGETS
from nlectl.builder import own_source, plan
from nlectl.builder.compiler import Compiler
from nlectl.builder.job import Job
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.toolchain import Toolchain
from nlectl.errors import BuildError
from nlectl.machine import usable_cores

_KILLED = (137, -9)  # as Docker and as subprocess have it
_printing = threading.Lock()


def write_changes(job: Job) -> Path:
    """The file from which a worker reads the job's changes. It is empty for the pinned source."""
    path = job.scratch / "changes.json"
    path.write_bytes(b"" if job.changes is None else own_source.encode(job.changes))
    return path


def arguments(job: Job, archive: str, changes: str, folder: str) -> list[str]:
    """The worker's command line. The paths are as it will see them."""
    numbers = job.environment.umask, job.environment.extra_jobs
    return [archive, changes, folder, job.target.name, job.profile.name, *map(str, numbers)]


def follow(job: Job, output: Iterable[bytes], wait: Callable[[], int]) -> None:
    """Pass on what a worker reports until it ends, and raise its error if it has one."""
    unexpected: deque[str] = deque(maxlen=20)
    for line in _lines(output):
        report = None
        with suppress(ValueError):
            report = json.loads(line)
        match report:
            case ["progress", stage, done, total]:
                job.progress(stage, done, total)
            case ["log", text]:
                job.log(text)
            case ["error", message, hint]:
                raise BuildError(message, hint)
            case _:
                job.log(line)
                unexpected.append(line)
    if status := wait():
        raise BuildError(
            "\n".join([f"the build stopped with status {status}", *unexpected]),
            "It was killed, as happens when memory runs out." if status in _KILLED else "",
        )


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for chunk in chunks:
        *whole, rest = (rest + chunk).split(b"\n")
        yield from (line.decode(errors="replace") for line in whole)
    if rest:
        yield rest.decode(errors="replace")


def _report(*fields: object) -> None:
    with _printing:
        print(json.dumps(fields), flush=True)


def _main(
    archive: str, changes: str, folder: str, target: str, profile: str, umask: str, more: str
) -> None:
    os.umask(int(umask))
    log, progress = partial(_report, "log"), partial(_report, "progress")
    try:
        Path(folder).mkdir()
        toolchain = Toolchain(Path(folder), log, usable_cores() + int(more), progress)
        compiler = Compiler(toolchain, ObjectCache())
        own = own_source.decode(text) if (text := Path(changes).read_bytes()) else None
        plan.build(Path(archive), TARGETS[target], PROFILES[profile], compiler, own)
    except BuildError as error:
        _report("error", error.message, error.hint)
    except OSError as error:
        _report("error", f"the build failed: {error}", "")


if __name__ == "__main__":
    _main(*sys.argv[1:])
