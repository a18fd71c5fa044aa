"""One build, as a runner is asked to make it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from nlectl.artifacts.profiles import Profile
from nlectl.artifacts.targets import Target
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.own_source import Changes
from nlectl.builder.toolchain import Log
from nlectl.progress import Progress


@dataclass(frozen=True)
class BuildEnvironment:
    """What a build must not depend on, and `--verify` therefore varies."""

    folder_name: str = "build"
    user: int = 1000  # in a container
    umask: int = 0o022
    extra_jobs: int = 0
    variables: dict[str, str] = field(default_factory=dict)


DEFAULT_ENVIRONMENT = BuildEnvironment()
VARIED_ENVIRONMENT = BuildEnvironment(
    folder_name="another, longer path",
    user=4321,
    umask=0o077,
    extra_jobs=1,
    variables={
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
    #: Only a build in this process uses it. A container sees nothing but its inputs.
    object_cache: ObjectCache = field(default_factory=ObjectCache)
    environment: BuildEnvironment = DEFAULT_ENVIRONMENT
    #: Of a user's own source. None builds the pinned one.
    changes: Changes | None = None


class Runner(Protocol):
    @property
    def cache_suffix(self) -> str:
        """Tells this runner's builds from others' in the cache."""

    def run(self, job: Job) -> Path:
        """Build, and return the artifact's folder."""
