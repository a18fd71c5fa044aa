"""A built library: a folder of files, and the manifest that vouches for them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nlectl.build.targets import TARGETS, Target
from nlectl.errors import BuildError
from nlectl.files import read_limited

FORMAT = 1
MANIFEST = "manifest.json"
_SIZE_LIMIT = 256 << 20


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


def write_manifest(folder: Path, facts: dict[str, Any]) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    hashes = {path.relative_to(folder).as_posix(): _hash(path) for path in files}
    manifest = {"format": FORMAT, **facts, "files": hashes}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


def open_artifact(folder: Path) -> Artifact:
    """Read the manifest, and check every file against it."""
    path, hint = folder / MANIFEST, "Build it again with `nlectl build --force`."
    try:
        manifest = json.loads(read_limited(path, 1 << 20, BuildError))
        if manifest["format"] != FORMAT:
            raise BuildError(f"{path} has format {manifest['format']!r}", "Upgrade nlectl.")
        artifact = Artifact(folder, manifest)
        for name in {artifact.library.name, "nhdat", *manifest["files"]}:
            if _hash(folder / name) != manifest["files"][name]:
                raise BuildError(
                    f"{folder / name} is damaged: its hash is not the manifest's", hint
                )
    except (ValueError, LookupError, TypeError) as error:
        raise BuildError(f"{path} is not a whole nlectl manifest: {error!r}", hint) from error
    return artifact


def _hash(path: Path) -> str:
    return hashlib.sha256(read_limited(path, _SIZE_LIMIT, BuildError)).hexdigest()
