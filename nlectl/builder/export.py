"""Copies an artifact out of the cache, for `nlectl build --output`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nlectl.artifacts.manifest import MANIFEST, Artifact, files_in, open_artifact, read_manifest
from nlectl.artifacts.permissions import restore_execute_bits
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.files import copy_contents, make_folder, replace_folder
from nlectl.outputs import foreign_entries


def check_destination(folder: Path) -> None:
    """An earlier artifact may be replaced, but nothing of the user's."""
    hint = "Move it away, or choose another --output."
    with _writing(folder), draft_folder(make_folder(folder.parent)):  # so it can be written
        if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
            raise BuildError(f"{folder} is a {'link' if folder.is_symlink() else 'file'}", hint)
        own_files = []
        with suppress(BuildError):
            own_files = [MANIFEST, *read_manifest(folder).manifest["files"]]
        if foreign := foreign_entries(folder, own_files):
            raise BuildError(f"{folder} holds {foreign[0]!r}, which no build wrote", hint)


def export(artifact: Artifact, folder: Path) -> Artifact:
    check_destination(folder)
    with _writing(folder), draft_folder(folder.parent) as draft:
        copy_contents(files_in(artifact.folder), draft / "new")
        restore_execute_bits(draft / "new")
        replace_folder(draft / "new", folder)
    return open_artifact(folder)


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BuildError(f"cannot write {folder}: {error.strerror or error}") from error
