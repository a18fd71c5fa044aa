"""Fetches, checks and unpacks the source package that holds NetHack."""

import ast
import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from nlectl.errors import BuildError
from nlectl.files import read_limited

REQUIREMENT = "nle==1.3.0"
FILE_NAME = "nle-1.3.0.tar.gz"
SHA256 = "598871072652861541a1c1e56caf51851f311b062d7830d9ebf452119e53205d"

_SIZE_LIMIT = 64 << 20
_USED = ("LICENSE", "dat", "include", "src", "sys/share", "util", "win/share", "win/tty")
_OFFLINE_HINT = f"Or copy {FILE_NAME} from another machine, and run `nlectl build --source FILE`."


def check(archive: Path) -> Path:
    found = hashlib.sha256(read_limited(archive, _SIZE_LIMIT, BuildError)).hexdigest()
    if found != SHA256:
        raise BuildError(
            f"{archive} has the wrong hash: its SHA-256 is {found}, not {SHA256}",
            f"The build needs {FILE_NAME} exactly as it was published. Download it again.",
        )
    return archive


def fetch(folder: Path) -> Path:
    """The checked source package in `folder`, downloaded first if need be."""
    archive = folder / FILE_NAME
    try:
        return check(archive)
    except BuildError:
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        archive_draft = Path(scratch, FILE_NAME)
        archive_draft.write_bytes(_download(Path(scratch, "download")).read_bytes())
        check(archive_draft).replace(archive)
    return archive


def unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as package:
        for member in package:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            content = member.isfile() and package.extractfile(member)
            if content and any(path.is_relative_to(used) for used in _USED):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content.read())


def _download(folder: Path) -> Path:
    # pip would run the package's build backend only to read its name, so unearth fetches it.
    import httpx2
    from unearth import PackageFinder, UnpackError, URLError
    from unearth.auth import MultiDomainBasicAuth
    from unearth.fetchers import PyPIClient

    pip = _pip_settings()
    index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    index = pip.get("index-url", index)
    hint = f"Check the network and pip's index settings. {_OFFLINE_HINT}"
    trusted = pip.get("trusted-host", "").split()
    client: Any = PyPIClient(trusted_hosts=trusted, verify=pip.get("cert", True), timeout=30)
    with client:
        finder = PackageFinder(
            client,
            index_urls=[index] if index else [],
            no_binary=["nle"],
            ignore_compatibility=True,
        )
        for url in pip.get("extra-index-url", "").split():
            finder.add_index_url(url)
        if pip.get("no-index", "0").lower() in ("1", "true", "yes", "on"):
            finder.sources.clear()
        for url in pip.get("find-links", "").split():
            finder.add_find_links(url)
        urls = [source["url"] for source in finder.sources if source["type"] == "index"]
        client.auth = MultiDomainBasicAuth(prompting=False, index_urls=urls)
        try:
            package = finder.find_best_match(REQUIREMENT).best
            if not package:
                raise BuildError(f"the package index did not offer {FILE_NAME}", hint)
            folder.mkdir()
            return finder.download(package.link, folder, hashes={})
        except (httpx2.HTTPError, UnpackError, URLError) as error:
            raise BuildError(f"cannot download {FILE_NAME}: {error}", hint) from error


def _pip_settings() -> dict[str, str]:
    """pip's settings for downloads, from its files (if pip is installed) and the environment."""
    command = [sys.executable, "-m", "pip", "config", "list"]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    settings = {}
    for section in ("global.", "install.", "download."):
        for line in lines:
            if line.startswith(section):
                name, _, value = line.removeprefix(section).partition("=")
                settings[name] = ast.literal_eval(value)
    for name, value in os.environ.items():
        if name.startswith("PIP_") and value:
            settings[name.removeprefix("PIP_").lower().replace("_", "-")] = value
    return settings
