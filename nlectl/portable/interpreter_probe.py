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
    r"nle|nlectl|minihack|minigrid|gym|gymnasium|numpy|cffi|typer|docker|ziglang|ray|pip|"
    r"setuptools|pybind11|tree-sitter.*|.*torch.*|.*cuda.*|.*cudnn.*|mkl|magma.*|libstdcxx.*"
)


def interpreter() -> dict[str, Any]:
    installed: dict[str, str] = {}
    for entry in reversed(sys.path):  # the first on the path wins, as it does on import
        installed.update(_versions(Path(entry), r"([^-]+)-([^-]+)(-py.*)?\.(dist|egg)-info"))
    conda = Path(sys.prefix, "conda-meta")
    kind = "venv" if sys.prefix != sys.base_prefix else "conda" if conda.is_dir() else "none"
    return {
        "version": platform.python_version(),
        "implementation": platform.python_implementation(),
        "architecture": platform.machine(),
        "environment": kind,
        "pip_packages": dict(sorted(installed.items())),
        "conda_packages": _versions(conda, r"(.+)-([^-]+)-[^-]+\.json"),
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


def _versions(folder: Path, pattern: str) -> dict[str, str]:
    """Read from file names: Python 3.7 has no importlib.metadata, and conda is slow."""
    with suppress(OSError):
        matches = filter(None, (re.fullmatch(pattern, path.name) for path in folder.iterdir()))
        found = sorted((match[1].lower().replace("_", "-"), match[2]) for match in matches)
        return {name: version for name, version in found if _REPORTED_PACKAGES.fullmatch(name)}
    return {}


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
