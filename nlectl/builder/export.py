"""Copies an artifact out of the cache, for `nlectl build --output`."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nlectl.artifacts.manifest import MANIFEST, Artifact, files_in, open_artifact, read_manifest
from nlectl.errors import BuildError


def check_destination(folder: Path) -> None:
    """An earlier artifact may be replaced, but no file of the user's."""
    with _writing(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder.parent).close()
        users_files = set(files_in(folder)) if folder.is_dir() else set()
    with suppress(BuildError):
        users_files -= {MANIFEST, *read_manifest(folder).manifest["files"]}
    hint = "Move it away, or choose another --output."
    if folder.is_file():
        raise BuildError(f"{folder} is a file", hint)
    if users_files:
        raise BuildError(f"{folder} holds {min(users_files)!r}, which no build wrote", hint)


def export(artifact: Artifact, folder: Path) -> Artifact:
    check_destination(folder)
    with _writing(folder), tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        put_in_place(shutil.copytree(artifact.folder, Path(scratch, "new")), folder)
    return open_artifact(folder)


def put_in_place(new: Path, folder: Path) -> None:
    """Rename `new`, which lies in a scratch folder. What it replaces is left there."""
    if folder.exists():
        folder.rename(new.with_name("replaced"))
    new.rename(folder)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BuildError(f"cannot write {folder}: {error.strerror or error}") from error
