"""What `import pkg_resources` gives under `nlectl run`, where setuptools does not provide it."""

from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import IO

DistributionNotFound = metadata.PackageNotFoundError
get_distribution = metadata.distribution


def _path(module: str, resource: str) -> Path:
    spec = find_spec(module)
    if not spec or not spec.origin:
        raise ModuleNotFoundError(f"No module named {module!r}", name=module)
    return Path(spec.origin).parent / resource


def resource_filename(module: str, resource: str) -> str:
    return str(_path(module, resource))


def resource_exists(module: str, resource: str) -> bool:
    return _path(module, resource).exists()


def resource_listdir(module: str, resource: str) -> list[str]:
    return [entry.name for entry in _path(module, resource).iterdir()]


def resource_stream(module: str, resource: str) -> IO[bytes]:
    return _path(module, resource).open("rb")


def resource_string(module: str, resource: str) -> bytes:
    return _path(module, resource).read_bytes()


def __getattr__(name: str) -> object:
    raise AttributeError(
        f"the pkg_resources that nlectl supplies has no {name}. "
        "For all of it: pip install 'setuptools<81'"
    )
