"""uv's settings for reaching an index, under pip's names.

uv can only install, and so cannot hand over a file. pip downloads in its place.
"""

import os
import re
import ssl
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from nlectl.errors import BuildError

_VARIABLES = {
    "UV_INDEX_URL": "index-url",
    "UV_DEFAULT_INDEX": "index-url",
    "UV_EXTRA_INDEX_URL": "extra-index-url",
    "UV_INDEX": "extra-index-url",
    "UV_FIND_LINKS": "find-links",
    "UV_INSECURE_HOST": "allow-insecure-host",
    "UV_KEYRING_PROVIDER": "keyring-provider",
    "UV_HTTP_TIMEOUT": "timeout",
    "UV_NATIVE_TLS": "native-tls",
    "UV_SYSTEM_CERTS": "native-tls",
    "SSL_CERT_FILE": "cert",
    "SSL_CLIENT_CERT": "client-cert",
}
_TRUE = ("1", "true", "yes", "on")


def uv_settings(pip: Path) -> dict[str, str]:
    """`pip` is pip's package."""
    found = [pair for path in _files() for pair in _from_file(path, pip)]
    settings: dict[str, str] = {}
    for name, value in (*found, *_translated(_variables(), Path())):
        is_list = name in ("extra-index-url", "find-links", "trusted-host")
        settings[name] = f"{value} {settings.get(name, '')}".strip() if is_list else value
    if {"index-url", "extra-index-url"} & settings.keys():
        settings.setdefault("no-index", "0")
    return settings


def _files() -> list[Path]:
    """The system's, the user's and the project's. A later one overrides an earlier one."""
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if os.environ.get("UV_NO_CONFIG", "").lower() in _TRUE:
        return []
    system = [*(os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"), "/etc"]
    user = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")  # noqa: PTH111
    project = (*Path(sys.prefix).parents, Path.cwd(), *Path.cwd().parents)
    candidates = (
        [Path(folder, "uv/uv.toml") for folder in system],
        [Path(user, "uv/uv.toml")],
        [folder / name for folder in project for name in ("uv.toml", "pyproject.toml")],
    )
    found = (next(filter(_is_for_uv, paths), None) for paths in candidates)
    return [path for path in found if path]


def _is_for_uv(path: Path) -> bool:
    with suppress(OSError):
        content = path.read_bytes()
        return path.name == "uv.toml" or b"[tool.uv" in content
    return False


def _from_file(path: Path, pip: Path) -> list[tuple[str, str]]:
    try:
        table = _toml(pip).loads(path.read_text("utf-8-sig"))
        if path.name == "pyproject.toml":
            table = table.get("tool", {}).get("uv", {})
        return [*_translated(table, path.parent), *_translated(table.get("pip", {}), path.parent)]
    except (OSError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise BuildError(
            f"cannot read uv's settings in {path}", "`uv pip list` says what is wrong."
        ) from error


def _toml(pip: Path) -> Any:
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib
    sys.path.append(str(pip.parent))  # Python 3.10 has no parser, and pip has one
    try:
        return __import__("pip._vendor.tomli", fromlist=["loads"])
    finally:
        sys.path.pop()


def _variables() -> dict[str, Any]:
    table: dict[str, Any] = {}
    for variable, name in _VARIABLES.items():
        if not (value := os.environ.get(variable)):
            continue
        if name in ("index-url", "extra-index-url"):
            for word in value.split():
                label, url = re.split(r"^(?:([\w.-]+)=)?", word, maxsplit=1)[1:]
                index = {"name": label or "", "url": url, "default": name == "index-url"}
                table.setdefault("index", []).append(index)
        elif name in ("find-links", "allow-insecure-host"):
            table[name] = value.replace(",", " ").split()
        else:
            table[name] = value.lower() in _TRUE if name == "native-tls" else value
    return table


def _translated(table: dict[str, Any], folder: Path) -> Iterator[tuple[str, str]]:
    def address(place: str) -> str:
        return place if "://" in place else (folder / place).absolute().as_uri()

    if "index-url" in table:
        yield "index-url", address(table["index-url"])
    for name in ("extra-index-url", "find-links"):
        yield from ((name, address(place)) for place in table.get(name, ()))
    for index in table.get("index", ()):
        if not index.get("explicit"):
            name = "index-url" if index.get("default") else "extra-index-url"
            url = _with_login(address(index["url"]), index.get("name", ""))
            yield "find-links" if index.get("format") == "flat" else name, url
    for host in table.get("allow-insecure-host", ()):
        yield "trusted-host", host.split("://")[-1].rstrip("/")
    system_certificates = ssl.get_default_verify_paths().cafile
    if system_certificates and (table.get("native-tls") or table.get("system-certs")):
        yield "cert", system_certificates
    for name in ("no-index", "keyring-provider", "timeout", "cert", "client-cert"):
        if name in table:
            yield name, str(table[name])


def _with_login(url: str, index_name: str) -> str:
    prefix = f"UV_INDEX_{re.sub(r'[^A-Z0-9]', '_', index_name.upper())}"
    login = [os.environ.get(f"{prefix}_{part}", "") for part in ("USERNAME", "PASSWORD")]
    if not any(login):
        return url
    user, password = (quote(part, safe="") for part in login)
    return re.sub(r"://([^/]*@)?", f"://{user}:{password}@", url, count=1)
