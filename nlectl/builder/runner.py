"""What a runner is asked to do, and the runner that does it on this machine."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from nlectl.builder.profiles import Profile
from nlectl.builder.targets import Target
from nlectl.machine import usable_cores
from nlectl.progress import Progress

#: Called with each line of a build's log.
Log = Callable[[str], None]


@dataclass(frozen=True)
class Circumstances:
    """What a build must not depend on."""

    folder_name: str = "build"
    user: int = 1000  # in a container
    umask: int = 0o022
    extra_jobs: int = 0
    environment: dict[str, str] = field(default_factory=dict)


USUAL = Circumstances()
UNUSUAL = Circumstances(
    folder_name="another, longer path",
    user=4321,
    umask=0o077,
    extra_jobs=1,
    environment={
        "HOME": "/nonexistent",
        "USER": "other",
        "LOGNAME": "other",
        "LC_ALL": "POSIX",
        "PYTHONUTF8": "0",  # or Python would take that locale for UTF-8
        "TZ": "EAST-23",  # nearly always another date
        "SOURCE_DATE_EPOCH": "2000000000",
    },
)


@dataclass(frozen=True)
class Job:
    archive: Path
    target: Target
    profile: Profile
    #: Empty, and the runner's to use. The artifact's folder ends up in it.
    scratch: Path
    #: The same for two jobs only if they never run at once.
    key: str
    progress: Progress
    log: Log
    circumstances: Circumstances = USUAL


class Runner(Protocol):
    @property
    def cache_suffix(self) -> str:
        """Tells this runner's builds from others' in the cache."""

    def run(self, job: Job) -> Path:
        """Build, and return the artifact's folder."""


class LocalRunner:
    cache_suffix = "local"

    def run(self, job: Job) -> Path:
        from nlectl.builder import plan, worker
        from nlectl.builder.toolchain import Toolchain

        folder = job.scratch / job.circumstances.folder_name
        if job.circumstances is USUAL:
            folder.mkdir()
            toolchain = Toolchain(folder, job.log, usable_cores(), job.progress)
            return plan.build(job.archive, job.target, job.profile, toolchain)

        # A locale and a umask belong to a whole process.
        command = [sys.executable, "-m", worker.__name__]
        command += worker.arguments(job, str(job.archive), str(folder))
        imports = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with subprocess.Popen(
            command,
            cwd=job.scratch,
            env=os.environ | job.circumstances.environment | imports,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                worker.follow(job, process.stdout or (), process.wait)
            finally:
                process.terminate()
        return folder / plan.ARTIFACT_FOLDER
