"""The cache of built libraries. An entry appears whole, by one rename, or not at all."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

import platformdirs

from nlectl.builder import native, sources
from nlectl.builder.artifact import Artifact, open_artifact
from nlectl.builder.export import put_in_place
from nlectl.builder.profiles import RELEASE, Profile
from nlectl.builder.runner import Job, LocalRunner, Log, Runner
from nlectl.builder.targets import Target
from nlectl.builder.toolchain import PACKAGES, is_disk_full
from nlectl.builder.verify import build_twice
from nlectl.errors import BuildError
from nlectl.progress import Progress, silently

LOCAL = LocalRunner()
_ELSEWHERE = "Free some space there, or set NLECTL_CACHE_DIR to a folder that you can write to."


def cache_folder() -> Path:
    chosen = os.environ.get("NLECTL_CACHE_DIR") or platformdirs.user_cache_dir("nlectl")
    return Path(chosen).expanduser().absolute()


def downloads_folder() -> Path:
    return cache_folder() / "sources"


def entry_folder(target: Target, profile: Profile = RELEASE, runner: Runner = LOCAL) -> Path:
    return cache_folder() / "builds" / f"{_entry_prefix(target, profile)}-{runner.cache_suffix}"


def _entry_prefix(target: Target, profile: Profile) -> str:
    """Made from every input: the tools, our C, and the build's code, which pins the source."""
    key = hashlib.sha256(repr([version(name) for name in PACKAGES]).encode())
    code = Path(__file__).parent
    modules = {path.relative_to(code).as_posix(): path for path in sorted(code.rglob("*.py"))}
    for name, path in (native.files() | modules).items():
        key.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return f"{target.name}-{profile.name}-{key.hexdigest()[:16]}"


def find_built(target: Target, profile: Profile = RELEASE) -> Artifact | None:
    """A whole build in the cache, from any runner: they all make the same library."""
    with suppress(OSError):
        for entry in sorted((cache_folder() / "builds").glob(f"{_entry_prefix(target, profile)}*")):
            if not entry.suffix and (artifact := _open_entry(entry)):
                return artifact
    return None


def ensure_built(
    target: Target,
    profile: Profile = RELEASE,
    *,
    runner: Runner = LOCAL,
    source: Path | None = None,
    force: bool = False,
    verify: bool = False,
    progress: Progress = silently,
    log: Log = lambda line: None,
) -> Artifact:
    """This runner's build, which is made unless it is cached. `verify` always makes it twice."""
    if source:
        sources.PACKAGE.check(source)
    entry = entry_folder(target, profile, runner)
    may_reuse = not force and not verify
    if may_reuse and (artifact := _open_entry(entry)):
        return artifact
    with writing_to_cache(), _locked(entry, progress):
        if may_reuse and (artifact := _open_entry(entry)):
            return artifact
        progress("Fetching the source", 0, 1)
        archive = source.absolute() if source else sources.fetch(downloads_folder())
        progress("Fetching the source", 1, 1)
        with _scratch(entry) as scratch, _logging(entry.with_suffix(".log"), log) as write:
            job = Job(archive, target, profile, scratch, str(entry), progress, write)
            put_in_place(build_twice(runner, job) if verify else runner.run(job), entry)
        return open_artifact(entry)


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot build in the cache {cache_folder()}: {error.strerror or error}"
        raise BuildError(message, _ELSEWHERE) from error


def _open_entry(entry: Path) -> Artifact | None:
    try:
        return open_artifact(entry)
    except BuildError:
        return None


@contextmanager
def _locked(entry: Path, progress: Progress) -> Iterator[None]:
    from filelock import FileLock, Timeout

    entry.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(entry.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another build", 0, 1)
        lock.acquire()
        progress("Waiting for another build", 1, 1)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _scratch(entry: Path) -> Iterator[Path]:
    for left_by_a_killed_build in entry.parent.glob(f"{entry.name}.work-*"):
        shutil.rmtree(left_by_a_killed_build, ignore_errors=True)
    with tempfile.TemporaryDirectory(
        prefix=f"{entry.name}.work-", dir=entry.parent, ignore_cleanup_errors=True
    ) as scratch:
        yield Path(scratch)


@contextmanager
def _logging(path: Path, watcher: Log) -> Iterator[Log]:
    with path.open("wb", buffering=0) as file:

        def write(line: str) -> None:
            file.write(line.encode(errors="replace") + b"\n")
            watcher(line)

        try:
            yield write
        except BuildError as error:
            if is_disk_full(error.message) and not error.hint:
                error.add_hint(f"The disk that holds {cache_folder()} is full. {_ELSEWHERE}")
            if file.tell():
                error.add_hint(f"The whole log is in {path}.")
            raise
