"""The cache of built libraries. An entry appears whole, by one rename, or not at all."""

import hashlib
import os
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import platformdirs

from nlectl.build import native, sources
from nlectl.build.artifact import Artifact, open_artifact
from nlectl.build.profiles import RELEASE, Profile
from nlectl.build.targets import Target
from nlectl.errors import BuildError
from nlectl.machine import usable_cores
from nlectl.progress import Progress, silently

_TOOLS = ("ziglang", "tree-sitter", "tree-sitter-c")


def cache_folder() -> Path:
    chosen = os.environ.get("NLECTL_CACHE_DIR") or platformdirs.user_cache_dir("nlectl")
    return Path(chosen).expanduser().absolute()


def entry_folder(target: Target, profile: Profile = RELEASE) -> Path:
    """Named after every input: the tools, our C, and the build's code, which holds the pins."""
    key = hashlib.sha256(repr([version(tool) for tool in _TOOLS]).encode())
    for root, pattern in ((native.FOLDER, "*"), (Path(__file__).parent, "*.py")):
        for path in sorted(root.rglob(pattern)):
            if path.is_file():
                key.update(path.relative_to(root).as_posix().encode())
                key.update(hashlib.sha256(path.read_bytes()).digest())
    return cache_folder() / "builds" / f"{target.name}-{profile.name}-{key.hexdigest()[:16]}"


def find_built(target: Target, profile: Profile = RELEASE) -> Artifact | None:
    """The cached build, unless it is missing or damaged."""
    try:
        return open_artifact(entry_folder(target, profile))
    except BuildError:
        return None


def ensure_built(
    target: Target,
    profile: Profile = RELEASE,
    *,
    source: Path | None = None,
    force: bool = False,
    progress: Progress = silently,
) -> Artifact:
    if source:
        sources.check(source)
    if not force and (artifact := find_built(target, profile)):
        return artifact
    try:
        return _build_once(target, profile, source, force, progress)
    except OSError as error:
        raise BuildError(
            f"cannot build in the cache {cache_folder()}: {error.strerror or error}",
            "Free some space there, or set NLECTL_CACHE_DIR to a folder that you can write to.",
        ) from error


def _build_once(
    target: Target, profile: Profile, source: Path | None, force: bool, progress: Progress
) -> Artifact:
    from filelock import FileLock, Timeout

    from nlectl.build.plan import build
    from nlectl.build.toolchain import Toolchain

    entry = entry_folder(target, profile)
    entry.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(entry.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress("Waiting for another build", 0, 1)
        lock.acquire()
    try:
        if not force and (artifact := find_built(target, profile)):
            return artifact
        for left_by_a_killed_build in entry.parent.glob(f"{entry.name}.work-*"):
            shutil.rmtree(left_by_a_killed_build, ignore_errors=True)
        progress("Fetching the source", 0, 1)
        archive = source or sources.fetch(cache_folder() / "sources")
        progress("Fetching the source", 1, 1)
        with tempfile.TemporaryDirectory(prefix=f"{entry.name}.work-", dir=entry.parent) as work:
            toolchain = Toolchain(Path(work), entry.with_suffix(".log"), usable_cores(), progress)
            built = build(archive, target, profile, toolchain)
            if entry.exists():
                entry.rename(Path(work, "replaced"))
            built.rename(entry)
        return open_artifact(entry)
    finally:
        lock.release()
