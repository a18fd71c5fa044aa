"""Where packages come from and how to reach that place, as the user has told pip or uv.

Every setting has pip's name for it. Those that say what to install, or where, are left out.
"""

import configparser
import os
import re
import ssl
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from nlectl.errors import BuildError

Settings = dict[str, str]

_NAMES = (
    "index-url extra-index-url find-links no-index keyring-provider proxy trusted-host cert "
    "client-cert timeout retries use-feature use-deprecated"
).split()
_ALIASES = {"default-timeout": "timeout", "pypi-url": "index-url"}
_UV_VARIABLES = {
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


def index_settings(pip: Path) -> Settings:
    """Those of the installer that installed nlectl come first. `pip` is pip's package."""
    if _installed_by_uv():
        return _pips(pip) | _uvs(_uv_files(), pip)
    uv_index = os.environ.get("UV_DEFAULT_INDEX") or os.environ.get("UV_INDEX_URL")
    return ({"index-url": uv_index} if uv_index else {}) | _pips(pip)


def as_environment(settings: Settings) -> dict[str, str]:
    """In which pip has these settings and no other. A command line would show their passwords."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
    ours = {f"PIP_{name.upper().replace('-', '_')}": value for name, value in settings.items()}
    return others | ours | {"PIP_CONFIG_FILE": os.devnull}


def without_secrets(text: str, settings: Settings) -> str:
    """No address keeps its user, password or query, even if it is too malformed to parse."""
    proxies = (value for name, value in os.environ.items() if name.lower().endswith("_proxy"))
    for address in " ".join([*settings.values(), *proxies]).split():
        login = address.split("://")[-1].rpartition("@")[0]
        password = login.partition(":")[2] or login
        for secret in (password, unquote(password), *re.split(r"[/?#@]", password)):
            if len(secret) > 3:
                text = text.replace(secret, "****")
    return re.sub(r"(?<=://)\S*@|(?<=\w)\?\S+", "", text)


def _installed_by_uv() -> bool:
    with suppress(metadata.PackageNotFoundError):
        if (metadata.distribution("nlectl").read_text("INSTALLER") or "").strip() == "uv":
            return True
    return not find_spec("pip")


def _pips(pip: Path) -> Settings:
    files = configparser.RawConfigParser(strict=False)
    files.optionxform = _setting_name  # type: ignore[assignment, method-assign]
    try:
        if os.environ.get("PIP_CONFIG_FILE") != os.devnull:
            files.read(_pip_files(pip, frozenset(os.environ.items())))
    except (configparser.Error, ValueError, subprocess.CalledProcessError):
        # The error would quote a line, which may hold a password.
        raise BuildError("pip cannot read its settings", "`pip config list` says why.") from None
    layers = [files[name] for name in ("global", "install", "download") if name in files]
    variables = {
        _setting_name(name.removeprefix("PIP_")): value
        for name, value in os.environ.items()
        if name.startswith("PIP_")
    }
    return {
        name: layer[name] for layer in (*layers, variables) for name in _NAMES if layer.get(name)
    }


def _setting_name(name: str) -> str:
    name = name.lower().replace("_", "-").removeprefix("--")
    return _ALIASES.get(name, name)


@cache
def _pip_files(pip: Path, environment: frozenset[tuple[str, str]]) -> list[str]:
    """A later one overrides an earlier one, which `pip config list` does not show."""
    neutral = dict.fromkeys(("PIP_QUIET", "PIP_USER", "PIP_SITE", "PIP_GLOBAL"), "0")
    done = subprocess.run(
        [sys.executable, pip, "config", "debug"],
        env=dict(environment) | neutral | {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_LOG": os.devnull},
        capture_output=True,
        text=True,
        check=True,
    )
    listed = dict(re.findall(r"(?ms)^(\w+):$(.*?)(?=^\w+:$|\Z)", done.stdout))
    in_order = "".join(listed.get(kind, "") for kind in ("global", "user", "site", "env"))
    return re.findall(r"(?m)^ +(.+), exists: \w+$", in_order)


def _uvs(files: Sequence[Path], pip: Path) -> Settings:
    """uv can only install, and so cannot hand over a file. pip downloads in its place."""
    settings: Settings = {}
    layers = [(table, path.parent) for path in files for table in _uv_tables(path, pip)]
    for table, folder in [*layers, (_uv_environment(), Path())]:
        for name, value in _translated(table, folder):
            is_list = name in ("extra-index-url", "find-links", "trusted-host")
            settings[name] = f"{value} {settings.get(name, '')}".strip() if is_list else value
    if {"index-url", "extra-index-url"} & settings.keys():
        settings.setdefault("no-index", "0")
    return settings


def _uv_files() -> list[Path]:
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


def _uv_tables(path: Path, pip: Path) -> list[dict[str, Any]]:
    try:
        table = _toml(pip).loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise BuildError(f"cannot read uv's settings in {path}: {error}") from error
    if path.name == "pyproject.toml":
        table = table.get("tool", {}).get("uv", {})
    return [table, table.get("pip", {})]


def _toml(pip: Path) -> Any:
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib
    sys.path.append(str(pip.parent))  # Python 3.10 has no parser, and pip has one
    try:
        return __import__("pip._vendor.tomli", fromlist=["loads"])
    finally:
        sys.path.pop()


def _uv_environment() -> dict[str, Any]:
    table: dict[str, Any] = {}
    for variable, name in _UV_VARIABLES.items():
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
    parts = urlsplit(url)
    return parts._replace(netloc=f"{user}:{password}@{parts.netloc.rpartition('@')[2]}").geturl()
