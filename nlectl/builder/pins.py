"""Files that are pinned by name and hash. wheels.txt has each wheel's SHA-256, size and name."""

import hashlib
import platform
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from nlectl.errors import BuildError
from nlectl.files import read_limited

_SIZE_LIMIT = 256 << 20
_PLATFORM_TAGS = {"Linux": "manylinux", "Darwin": "macosx"}


@dataclass(frozen=True)
class Pin:
    #: A file in a Python package index, or "PLATFORM/FILE" in conda-forge.
    name: str
    sha256: str
    #: In bytes, for the progress bar.
    size: int = 0
    #: The module that would build a source package.
    backend: str = ""

    @property
    def project(self) -> str:
        return self.name.partition("-")[0]

    @property
    def version(self) -> str:
        return self.name.removesuffix(".tar.gz").split("-")[1]

    @property
    def requirement(self) -> str:
        return f"{self.project}=={self.version} --hash=sha256:{self.sha256}"

    def check(self, path: Path, origin: str = "") -> Path:
        if (found := hash_of(path)) != self.sha256:
            raise self.wrong_hash(origin or str(path), found)
        return path

    def wrong_hash(self, origin: str, found: str) -> BuildError:
        return BuildError(
            f"{origin} has the wrong hash: its SHA-256 is {found}, not {self.sha256}",
            f"The build needs {self.name} exactly as it was published. Download it again.",
        )


@dataclass(frozen=True)
class Python:
    """An interpreter, as far as it decides which wheels it can use."""

    abi: str = f"cp{sys.version_info.major}{sys.version_info.minor}{sys.abiflags}"
    system: str = platform.system()
    processor: str = platform.machine()

    def can_use(self, wheel: Pin) -> bool:
        abi, tags = wheel.name.removesuffix(".whl").split("-")[-2:]
        stable = () if self.abi.endswith("t") else ("abi3",)  # free threading has no stable ABI
        own_tag = rf"{_PLATFORM_TAGS.get(self.system)}\w+_{self.processor}"
        return abi in ("none", self.abi, *stable) and bool(re.search(rf"\b(any|{own_tag})\b", tags))


THIS_PYTHON = Python()


def hash_of(path: Path) -> str:
    return hashlib.sha256(read_limited(path, _SIZE_LIMIT, BuildError)).hexdigest()


def wheels() -> list[Pin]:
    lines = Path(__file__).with_name("wheels.txt").read_text("utf-8").splitlines()
    return [Pin(name, sha256, int(size)) for sha256, size, name in map(str.split, lines)]


def wheel(project: str, python: Python = THIS_PYTHON) -> Pin:
    for pin in wheels():
        if pin.project == re.sub(r"[-.]", "_", project) and python.can_use(pin):
            return pin
    raise BuildError(
        f"nlectl pins no wheel of {project} for this Python"
        f" ({python.abi} on {python.system} {python.processor})",
        "Install nlectl with its extras `build` and `docker`, so that pip compiles what is missing."
        " Or run `nlectl build` with another Python: they share the cache.",
    )
