"""Where packages come from and how to reach that place, as the user has told pip or uv.

Every setting has pip's name for it. Those that say what to install, or where, are left out.
"""

import configparser
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from nlectl.builder.uv_settings import uv_settings
from nlectl.errors import BuildError

Settings = dict[str, str]

_NAMES = (
    "index-url extra-index-url find-links no-index keyring-provider proxy trusted-host cert "
    "client-cert timeout retries use-feature use-deprecated"
).split()
_ALIASES = {"default-timeout": "timeout", "pypi-url": "index-url"}


def index_settings(pip: Path) -> Settings:
    """Those of the installer that installed nlectl come first. `pip` is pip's package."""
    if _installed_by_uv():
        return _pips(pip) | uv_settings(pip)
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
