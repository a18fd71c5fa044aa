"""Fetches files that are pinned by name and hash, from where the user's pip and conda would."""

import ast
import hashlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from nlectl.artifacts.lookup import cache_folder
from nlectl.builder import sources
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.files import read_limited

_SIZE_LIMIT = 256 << 20


@dataclass(frozen=True)
class Pin:
    #: A file in a Python package index, or "PLATFORM/FILE" in conda-forge.
    name: str
    sha256: str

    def check(self, path: Path, origin: str = "") -> Path:
        found = hash_of(path)
        if found != self.sha256:
            raise BuildError(
                f"{origin or path} has the wrong hash: its SHA-256 is {found}, not {self.sha256}",
                f"The build needs {self.name} exactly as it was published. Download it again.",
            )
        return path


SOURCE_PACKAGE = Pin(sources.FILE_NAME, sources.SHA256)


def hash_of(path: Path) -> str:
    return hashlib.sha256(read_limited(path, _SIZE_LIMIT, BuildError)).hexdigest()


def downloads_folder() -> Path:
    return cache_folder() / "sources"


def fetch_source(folder: Path) -> Path:
    try:
        return from_package_index(SOURCE_PACKAGE, folder)
    except BuildError as error:
        name = SOURCE_PACKAGE.name
        error.add_hint(
            f"Or copy {name} from another machine, and run `nlectl build --source FILE`."
        )
        raise


def from_package_index(pin: Pin, folder: Path) -> Path:
    return _fetch(pin, folder, _find_in_index)


def from_conda_forge(pin: Pin, folder: Path) -> Path:
    return _fetch(pin, folder, lambda _client, _pip, name: f"{_conda_forge()}/{name}")


def _fetch(pin: Pin, folder: Path, locate: Callable[[Any, dict[str, str], str], str]) -> Path:
    """The checked file in `folder`, downloaded first if need be."""
    path = folder / PurePosixPath(pin.name).name
    try:
        return pin.check(path)
    except BuildError:
        folder.mkdir(parents=True, exist_ok=True)
    pip = _pip_settings()
    with draft_folder(folder) as scratch, _client(pip, path.name) as client:
        draft = Path(scratch, path.name)
        url = locate(client, pip, pin.name)
        with client.stream("GET", url) as response, draft.open("wb") as file:
            file.writelines(response.raise_for_status().iter_bytes())
        return pin.check(draft, f"the downloaded {path.name}").replace(path)


@contextmanager
def _client(pip: dict[str, str], name: str) -> Iterator[Any]:
    import ssl

    import httpx2
    from unearth.auth import MultiDomainBasicAuth
    from unearth.fetchers import PyPIClient

    try:
        verify = ssl.create_default_context(cafile=pip["cert"]) if "cert" in pip else True
    except OSError as error:
        raise BuildError(f"cannot use pip's cert, {pip['cert']}: {error.strerror}") from error
    try:
        with PyPIClient(
            trusted_hosts=pip.get("trusted-host", "").split(),
            verify=verify,
            timeout=float(pip.get("timeout") or pip.get("default-timeout") or 30),
            proxy=pip.get("proxy"),
            follow_redirects=True,
            headers={"Accept-Encoding": "identity"},  # or a server may unpack a .tar.gz for us
            auth=MultiDomainBasicAuth(prompting=False, index_urls=_indexes(pip)),
        ) as client:
            yield client
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        # A status error's own text holds the address, and with it any password.
        response = error.response if isinstance(error, httpx2.HTTPStatusError) else None
        cause = f"status {response.status_code}" if response else error
        raise BuildError(
            f"cannot download {name}: {cause}",
            "Check the network, pip's index settings and conda's channel_alias."
            if name.endswith(".conda")
            else "Check the network and pip's index settings.",
        ) from error


def _find_in_index(client: Any, pip: dict[str, str], name: str) -> str:
    # pip would run a source package's build backend only to read its name.
    from httpx2 import HTTPError
    from unearth import PackageFinder

    index, *others = _indexes(pip)
    finder = PackageFinder(client, index_urls=[index] if index else [], ignore_compatibility=True)
    for url in others:
        finder.add_index_url(url)
    if pip.get("no-index", "0").lower() in ("1", "true", "yes", "on"):
        finder.sources.clear()
    for url in pip.get("find-links", "").split():
        finder.add_find_links(url)
    unreachable = None
    # One at a time, since any may be down. Local folders come first.
    for source in sorted(finder.sources, key=lambda source: source["type"] == "index"):
        finder.sources = [source]
        try:
            for package in finder.find_all_packages(name.partition("-")[0], allow_yanked=True):
                if package.link.filename == name:
                    return package.link.url_without_fragment
        except HTTPError as error:
            unreachable = unreachable or error
    raise unreachable or BuildError(
        f"the package index did not offer {name}", "Check the network and pip's index settings."
    )


def _indexes(pip: dict[str, str]) -> list[str]:
    """The main index, which is "" for the default one, and then the others."""
    uv = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL", "")
    return [pip.get("index-url", uv), *pip.get("extra-index-url", "").split()]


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


def _conda_forge() -> str:
    import yaml
    from rattler import Channel

    path = Path(os.environ.get("CONDARC", "~/.condarc")).expanduser()
    try:
        conda = (yaml.safe_load(path.read_bytes()) if path.is_file() else None) or {}
        mirror = (conda.get("custom_channels") or {}).get("conda-forge")
    except (yaml.YAMLError, AttributeError) as error:
        raise BuildError(f"cannot read conda's settings in {path}: {error}") from error
    mirror = mirror or os.environ.get("CONDA_CHANNEL_ALIAS") or conda.get("channel_alias")
    if mirror:
        return f"{str(mirror).rstrip('/')}/conda-forge"
    return Channel("conda-forge").base_url.rstrip("/")
