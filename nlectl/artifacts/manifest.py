"""A built library: a folder of files, and the manifest that lists their hashes."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nlectl.artifacts.targets import TARGETS, Target
from nlectl.errors import BuildError
from nlectl.files import read_limited

FORMAT = 1
MANIFEST = "manifest.json"
PROGRAMS = ("lev_comp", "dlb")
_NEEDED_TO_PLAY = ("lines", "nhdat", "symbols")
_SIZE_LIMIT = 256 << 20
_BUILD_AGAIN = "Copy it again, or build it again with `nlectl build --force`."


@dataclass(frozen=True)
class Artifact:
    folder: Path
    manifest: dict[str, Any]

    @property
    def target(self) -> Target:
        return TARGETS[self.manifest["target"]]

    @property
    def library(self) -> Path:
        return self.folder / self.target.library_name

    @property
    def library_sha256(self) -> str:
        return str(self.manifest["files"][self.target.library_name])

    @property
    def source_id(self) -> str | None:
        """Names a modified source, alike for every target and profile. None is the pinned one."""
        source_id: str | None = self.manifest.get("source", {}).get("id")
        return source_id


def files_in(folder: Path) -> dict[str, Path]:
    """Every file at any depth, by its name from `folder`, in order."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def write_manifest(folder: Path, facts: dict[str, Any]) -> None:
    hashes = {name: _hash(path) for name, path in files_in(folder).items() if name != MANIFEST}
    manifest = {"format": FORMAT, **facts, "files": hashes}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


def read_manifest(folder: Path) -> Artifact:
    """The artifact as its manifest describes it. Its files are not looked at."""
    path = folder / MANIFEST
    try:
        content = read_limited(path, 1 << 20, BuildError)
    except BuildError as error:
        error.add_hint(f"An artifact is a folder with a {MANIFEST}, as `nlectl build` prints it.")
        raise
    try:
        manifest = json.loads(content)
        if manifest["format"] != FORMAT:
            raise BuildError(f"{path} has format {manifest['format']!r}", "Upgrade nlectl.")
        artifact = Artifact(folder, manifest)
        missing = {artifact.library.name, *_NEEDED_TO_PLAY} - manifest["files"].keys()
        if missing := missing | {"profile"} - manifest.keys():
            raise KeyError(*sorted(missing))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        message = f"{path} is not a whole nlectl manifest: {error!r}"
        raise BuildError(message, _BUILD_AGAIN) from error
    return artifact


def open_artifact(folder: Path) -> Artifact:
    """Read the manifest, and check every file against it."""
    artifact = read_manifest(folder)
    for name, expected in artifact.manifest["files"].items():
        if not (folder / name).is_file():
            raise BuildError(f"{folder} is damaged: {name!r} is missing", _BUILD_AGAIN)
        if _hash(folder / name) != expected:
            message = f"{folder / name} is damaged: its hash is not the manifest's"
            raise BuildError(message, _BUILD_AGAIN)
    return artifact


def _hash(path: Path) -> str:
    return hashlib.sha256(read_limited(path, _SIZE_LIMIT, BuildError)).hexdigest()
