"""The Dockerfiles and the pins in docker/."""

import json
from functools import cache
from typing import Any

from nlectl.artifacts import native, recipe
from nlectl.builder.pins import Pin, Python, wheel
from nlectl.errors import BuildError

FOLDER = native.FOLDER.with_name("docker")
ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64"}  # as Docker and as Linux name them


def base_image(name: str) -> str:
    return str(_pins()["bases"][name])


def python_version() -> str:
    return str(_pins()["python"])


def python_packages(architecture: str) -> list[Pin]:
    _processor(architecture)
    return [Pin(*entry) for entry in _pins()["conda-forge"][architecture].items()]


def wheels(architecture: str) -> list[Pin]:
    """Of all that the build's code imports."""
    python = Python(f"cp{python_version().replace('.', '')}", "Linux", _processor(architecture))
    return [wheel(project, python) for project in (*recipe.PACKAGES, "pyelftools")]


def pip_flags(architecture: str) -> list[str]:
    """With these, pip on any machine picks wheels for the pinned Python on Ubuntu 20.04."""
    tags = ("manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 32)))
    platforms = [f"--platform={tag}_{ARCHITECTURES[architecture]}" for tag in tags]
    return [
        *platforms,
        f"--python-version={python_version()}",
        "--only-binary=:all:",
        "--no-compile",
    ]


def _processor(architecture: str) -> str:
    if architecture not in ARCHITECTURES:
        raise BuildError(f"the base image is for {architecture}, not for amd64 or arm64")
    return ARCHITECTURES[architecture]


@cache
def _pins() -> Any:
    return json.loads((FOLDER / "pins.json").read_bytes())
