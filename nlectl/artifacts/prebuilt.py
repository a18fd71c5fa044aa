"""The library that the package nlectl-binary installs."""

import logging
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from nlectl.artifacts import recipe
from nlectl.artifacts.manifest import Artifact, open_artifact
from nlectl.artifacts.profiles import RELEASE, Profile
from nlectl.artifacts.targets import Target, host_target
from nlectl.errors import BuildError

DISTRIBUTION, PACKAGE, FOLDER = "nlectl-binary", "nlectl_binary", "artifact"


def find_prebuilt(target: Target, profile: Profile) -> Artifact | None:
    """The first search for one that does not fit logs why."""
    return _fitting() if (target, profile) == (host_target(), RELEASE) else None


@cache
def _fitting() -> Artifact | None:
    try:
        return _open_installed()
    except BuildError as error:
        logging.getLogger("nlectl").warning(
            "The installed %s does not fit, so nlectl builds its own library: %s.",
            DISTRIBUTION,
            error.message,
        )
        return None


def _open_installed() -> Artifact | None:
    """None if it is not installed. An error says why it is not what this nlectl would build."""
    spec = find_spec(PACKAGE)
    if not spec or not spec.origin:  # the folder that an uninstall left is no package
        return None
    artifact = open_artifact(Path(spec.origin).with_name(FOLDER))
    if artifact.target != host_target():
        raise BuildError(f"it is for {artifact.target.name}, not {host_target().name}")
    if artifact.manifest.get("nlectl", {}).get("inputs_sha256") != recipe.inputs_hash():
        raise BuildError("it was built by another version or commit of nlectl")
    return artifact
