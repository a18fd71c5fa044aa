"""Finds a built library: installed, or in the cache, whose entries are named after their inputs."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from nlectl.artifacts import recipe
from nlectl.artifacts.manifest import Artifact, open_artifact, read_manifest
from nlectl.artifacts.permissions import restore_execute_bits
from nlectl.artifacts.prebuilt import find_prebuilt
from nlectl.artifacts.profiles import RELEASE, Profile
from nlectl.artifacts.targets import Target, host_target
from nlectl.errors import BuildError

#: Ends the name of an entry that was built without Docker.
LOCAL_SUFFIX = "local"


def cache_folder() -> Path:
    chosen = os.environ.get("NLECTL_CACHE_DIR") or platformdirs.user_cache_dir("nlectl")
    return Path(chosen).expanduser().absolute()


def entry_folder(
    target: Target, profile: Profile = RELEASE, suffix: str = LOCAL_SUFFIX, changes: str = ""
) -> Path:
    """`changes` is a digest of a user's own source."""
    return cache_folder() / "builds" / f"{_entry_prefix(target, profile, changes)}-{suffix}"


def find_built(target: Target, profile: Profile = RELEASE) -> Artifact | None:
    """A whole build, from anywhere: every runner makes the same library."""
    if installed := find_prebuilt(target, profile):
        return installed
    with suppress(OSError):
        for entry in sorted((cache_folder() / "builds").glob(f"{_entry_prefix(target, profile)}*")):
            if not entry.suffix and (artifact := open_entry(entry)):
                return artifact
    return None


def find_modified(source_id: str) -> Artifact | None:
    """A build of that modified source for this machine, if the cache still has one."""
    for entry in sorted((cache_folder() / "builds").glob(f"{host_target().name}-*"), reverse=True):
        with suppress(BuildError):
            if not entry.suffix and read_manifest(entry).source_id == source_id:
                return open_artifact(entry)
    return None


def open_entry(entry: Path) -> Artifact | None:
    """The entry's artifact, unless it is missing or damaged."""
    try:
        artifact = open_artifact(entry)
    except BuildError:
        return None
    restore_execute_bits(entry)
    with suppress(OSError):  # a read-only cache still serves
        os.utime(entry)  # the entries that were used last are kept
    return artifact


def _entry_prefix(target: Target, profile: Profile, changes: str = "") -> str:
    """Made from every input: the tools, our C, and the build's code, which pins the source."""
    inputs = recipe.inputs_hash() + changes
    return f"{target.name}-{profile.name}-{hashlib.sha256(inputs.encode()).hexdigest()[:16]}"
