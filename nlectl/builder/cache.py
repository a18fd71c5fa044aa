"""Adds a built library to the cache. An entry appears whole, by one rename, or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from nlectl.artifacts import recipe
from nlectl.artifacts.lookup import cache_folder, entry_folder, open_entry
from nlectl.artifacts.manifest import Artifact, open_artifact
from nlectl.artifacts.permissions import check_mount
from nlectl.artifacts.prebuilt import find_prebuilt
from nlectl.artifacts.profiles import RELEASE, Profile
from nlectl.artifacts.targets import Target
from nlectl.builder import own_source
from nlectl.builder.compiler import CODE_HASH
from nlectl.builder.downloads import SOURCE_PACKAGE, downloads_folder, fetch_source
from nlectl.builder.job import Job, Runner
from nlectl.builder.locks import locked
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.runner import LocalRunner
from nlectl.builder.toolchain import Log, is_disk_full
from nlectl.builder.verify import build_twice
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.files import replace_folder
from nlectl.progress import Progress, silently

LOCAL = LocalRunner()
ENTRIES_KEPT = 64
_ELSEWHERE = "Free some space there, or set NLECTL_CACHE_DIR to a folder that you can write to."


def ensure_built(
    target: Target,
    profile: Profile = RELEASE,
    *,
    runner: Runner = LOCAL,
    source: Path | None = None,
    changes: own_source.Changes | None = None,
    force: bool = False,
    verify: bool = False,
    progress: Progress = silently,
    log: Log = lambda line: None,
) -> Artifact:
    """This runner's build, which is made unless it is cached. `verify` always makes it twice.

    `source` is a copy of the pinned package, and `changes` make a user's own source of it.
    """
    if source:
        SOURCE_PACKAGE.check(source)
    digest = "" if changes is None else own_source.digest(changes)
    current_entry = partial(entry_folder, target, profile, runner.cache_suffix, digest)
    entry = current_entry()
    may_reuse = not force and not verify
    is_plain = runner is LOCAL and changes is None
    if may_reuse and is_plain and (artifact := find_prebuilt(target, profile)):
        return artifact
    if may_reuse and (artifact := open_entry(entry)):
        return artifact
    with writing_to_cache(), locked(entry, progress):
        if may_reuse and (artifact := open_entry(entry)):
            return artifact
        if runner is LOCAL:  # it runs the tools that it builds
            check_mount(cache_folder())
        archive = source.absolute() if source else fetch_source(downloads_folder(), progress)
        with (
            draft_folder(entry.parent) as scratch,
            _logging(entry.with_suffix(".log"), log) as write,
        ):
            objects = ObjectCache(None if verify else cache_folder() / "objects", may_reuse)
            job = Job(
                archive,
                target,
                profile,
                scratch,
                str(entry),
                progress,
                write,
                objects,
                changes=changes,
            )
            try:
                built = build_twice(runner, job) if verify else runner.run(job)
            finally:
                objects.trim()
            _check_inputs_unchanged(entry, current_entry())
            replace_folder(built, entry)
        _delete_least_used(entry.parent)
        return open_artifact(entry)


@contextmanager
def writing_to_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        message = f"cannot build in the cache {cache_folder()}: {error.strerror or error}"
        raise BuildError(message, _ELSEWHERE) from error


def _check_inputs_unchanged(entry: Path, entry_now: Path) -> None:
    """Or the entry's name would not describe what was built."""
    if entry_now != entry or recipe.code_hash() != CODE_HASH:
        raise BuildError("nlectl's own files changed while it was running", "Run it again.")


def _delete_least_used(builds: Path) -> None:
    last_used = {}
    for entry in builds.iterdir():
        with suppress(OSError):  # another build may be deleting it too
            if not entry.suffix:
                last_used[entry] = entry.stat().st_mtime_ns
    for entry in sorted(last_used, key=last_used.__getitem__)[:-ENTRIES_KEPT]:
        shutil.rmtree(entry, ignore_errors=True)
        for suffix in (".log", ".lock"):
            with suppress(OSError):
                entry.with_suffix(suffix).unlink()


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
