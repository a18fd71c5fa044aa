"""Prints facts about the interpreter that runs it, as JSON, for `nlectl env-report`.

Run as a script: interpreter_probe.py FUNCTION [ARGUMENT...]
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import platform
import re
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_REPORTED_PACKAGES = re.compile(
    r"nle|nlectl|minihack|minigrid|cffi|typer|docker|ziglang|ray|pip|setuptools|pybind11|"
    r"tree-sitter.*|libstdcxx.*|.*(numpy|gym|torch|cuda|cudnn|mkl|magma).*"
)
#: nle's own report also lists a conda package that has one of these in its build or its channel.
_REPORTED_BUILDS = re.compile("torch|soumith|mkl|magma")
_PIP_ENTRY = re.compile(r"([^-]+)(?:-([^-]+)(?:-py.*)?)?\.(?:dist-info|egg-info|egg)")


def interpreter() -> dict[str, Any]:
    installed: dict[str, str] = {}
    for entry in reversed(sys.path):  # the first on the path wins, as it does on import
        installed.update(_pip_packages(Path(entry)))
    folders = (Path(prefix, "conda-meta") for prefix in (sys.prefix, sys.base_prefix))
    conda = next((folder for folder in folders if folder.is_dir()), None)
    records = _conda_packages(conda) if conda else []
    return {
        "version": platform.python_version(),
        "implementation": platform.python_implementation(),
        "architecture": platform.machine(),
        "environment": "venv" if sys.prefix != sys.base_prefix else "conda" if conda else "none",
        "pip_packages": dict(sorted(installed.items())),
        "conda_packages": {name: version for name, version, _, _ in records},
        "conda_builds": {
            name: {"build": build, "channel": channel} for name, _, build, channel in records
        },
    }


def imports(*names: str) -> dict[str, Any]:
    """Prints the outcomes so far before each import, since any import may crash the process."""
    outcomes: dict[str, Any] = {}
    for name in names:
        _print_json(outcomes)
        try:
            module = importlib.util.find_spec(name) and importlib.import_module(name)
            outcomes[name] = module and {"version": str(getattr(module, "__version__", "unknown"))}
        except BaseException as error:
            outcomes[name] = {"error": f"{type(error).__name__}: {error}"}
    return outcomes


def pytorch() -> dict[str, Any]:
    if not importlib.util.find_spec("torch"):
        return {"version": None}
    torch = importlib.import_module("torch")
    return {
        "version": str(torch.__version__),
        "debug_build": bool(torch.version.debug),
        "cuda_used_to_build": torch.version.cuda,
        "cuda_available": torch.cuda.is_available(),
        "cudnn": torch.backends.cudnn.version(),
    }


def _pip_packages(entry: Path) -> dict[str, str]:
    """Read from file names, since Python 3.7 has no importlib.metadata."""
    found = {}
    for path in [entry] if entry.suffix == ".egg" else _listing(entry):
        match = _PIP_ENTRY.fullmatch(path.name)
        name = re.sub("[_.]", "-", match[1].lower()) if match else ""
        if match and _REPORTED_PACKAGES.fullmatch(name):
            found[name] = match[2] or _editable_version(path)
    return found


def _editable_version(egg_info: Path) -> str:
    match = re.search(r"^Version: (\S+)", _read(egg_info / "PKG-INFO"), re.MULTILINE)
    return match[1] if match else "unknown"


def _conda_packages(folder: Path) -> list[tuple[str, str, str, str | None]]:
    """Each one's name, version, build and channel. conda itself is slow, and may not be there."""
    found = []
    for path in _listing(folder):
        match = re.fullmatch(r"(.+)-([^-]+)-([^-]+)\.json", path.name)
        if match:
            name, version, build = match.groups()
            channel = _channel(path)
            if _REPORTED_PACKAGES.fullmatch(name) or _REPORTED_BUILDS.search(f"{build} {channel}"):
                found.append((name, version, build, channel))
    return found


def _channel(record: Path) -> str | None:
    """conda records a URL that may end with the platform, and mamba only a name."""
    match = re.search(r'"channel":\s*"([^"]+)"', _read(record))
    if not match:
        return None
    return re.sub(r"/(noarch|(linux|osx)-\w+)$", "", match[1].rstrip("/")).rpartition("/")[2]


def _listing(folder: Path) -> list[Path]:
    with suppress(OSError):
        return sorted(folder.iterdir())
    return []


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text("utf-8", "replace")
    return ""


def _print_json(result: Any) -> None:
    print("\n" + json.dumps(result), file=_json_output, flush=True)


def _refuse_network(*arguments: Any, **named: Any) -> Any:
    raise OSError("env-report uses no network")


if __name__ == "__main__":
    sys.path[:] = [
        entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent
    ]
    _json_output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # keeps what a package prints out of the JSON
    socket.getaddrinfo = socket.socket.connect = _refuse_network  # type: ignore[method-assign]
    _print_json(globals()[sys.argv[1]](*sys.argv[2:]))
    os._exit(0)  # a package's threads and exit hooks could block a normal exit
