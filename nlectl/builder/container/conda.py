"""Fetches and unpacks the conda-forge packages of the Python that runs in images."""

import os
import shutil
import ssl
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import requests

from nlectl.builder import downloads, packages
from nlectl.builder.container.engine import root_cause
from nlectl.builder.index_settings import Settings, without_secrets
from nlectl.builder.pins import Pin
from nlectl.builder.toolchain import is_disk_full
from nlectl.errors import BuildError
from nlectl.progress import Progress

#: The first knows conda-forge's address and its format. The second reads a .condarc.
HELPERS = {"py-rattler": "0.30.0", "ruamel.yaml": "0.19.1"}

_HINT = "Check the network, pip's proxy and certificates, and conda's channel_alias."


def unpack(package: Path, folder: Path, progress: Progress) -> None:
    _helper("py-rattler", "rattler.package_streaming", progress).extract(package, folder)


def fetch(pin: Pin, folder: Path, progress: Progress) -> Path:
    """`progress` is that of the helpers. Most of these packages are too small for a bar."""
    return downloads.fetch(pin, folder, download=partial(_download, progress=progress))


def _download(
    pin: Pin,
    draft: Path,
    pip: Path,
    settings: Settings,
    report: Callable[[int], None],
    *,
    progress: Progress,
) -> None:
    """pip takes no file but a Python package, so this uses its library and its settings."""
    url = f"{_channel(progress)}/{pin.name}"
    try:
        if url.startswith("file:"):
            shutil.copyfile(url2pathname(urlsplit(url).path), draft)
            return
        with _get(url, settings) as response, draft.open("wb") as file:
            response.raise_for_status()
            file.writelines(response.iter_content(1 << 16))
    except (OSError, ValueError) as error:
        if is_disk_full(str(error)):
            raise
        status = getattr(getattr(error, "response", None), "status_code", 0)
        cause = f"status {status}" if status else str(root_cause(error))
        cause = without_secrets(cause, settings | {"channel": url})
        failure = BuildError(f"cannot download {draft.name}: {cause}", _HINT)
        if isinstance(error, requests.RequestException) and not 400 <= status < 429:
            raise ConnectionError from failure
        raise failure from None


def _get(url: str, settings: Settings) -> requests.Response:
    place, trusted = urlsplit(url), settings.get("trusted-host", "").split()
    is_trusted = place.hostname in trusted or f"{place.hostname}:{place.port}" in trusted
    certificates = (
        settings.get("cert")
        or os.environ.get("REQUESTS_CA_BUNDLE")
        or ssl.get_default_verify_paths().cafile
    )
    proxy = settings.get("proxy", "")
    return requests.get(
        url,
        stream=True,
        proxies={place.scheme: proxy if "://" in proxy else f"http://{proxy}"} if proxy else None,
        verify=not is_trusted and (os.path.expanduser(certificates or "") or True),  # noqa: PTH111
        cert=os.path.expanduser(settings.get("client-cert", "")) or None,  # noqa: PTH111
        timeout=float(settings.get("timeout", 30)),
    )


def _channel(progress: Progress) -> str:
    path = Path(os.environ.get("CONDARC", "~/.condarc")).expanduser()
    conda: dict[str, Any] = {}
    mirror = None
    if path.is_file():
        yaml = _helper("ruamel.yaml", "ruamel.yaml", progress)
        try:
            reader = yaml.YAML(typ="safe")
            reader.allow_duplicate_keys = True
            conda = reader.load(path.read_bytes()) or {}
            mirror = (conda.get("custom_channels") or {}).get("conda-forge")
        except (yaml.YAMLError, AttributeError, OSError):
            # The parser would quote a line, which may hold a password.
            raise BuildError(
                f"cannot read conda's settings in {path}", "`conda config --show` says why."
            ) from None
    if mirror := mirror or os.environ.get("CONDA_CHANNEL_ALIAS") or conda.get("channel_alias"):
        return f"{str(mirror).rstrip('/')}/conda-forge"
    channel = _helper("py-rattler", "rattler", progress).Channel("conda-forge")
    return str(channel.base_url).rstrip("/")


def _helper(project: str, module: str, progress: Progress) -> Any:
    if module in sys.modules:
        return sys.modules[module]
    folder = str(packages.provide(project, HELPERS[project], progress))
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return import_module(module)
    except ImportError as error:  # as from a cache on a noexec mount
        raise BuildError(
            f"cannot load {project}: {error}", "Install nlectl with its extra `docker`."
        ) from error
