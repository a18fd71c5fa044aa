"""MiniHack's own drawings, read from its pinned source package. None of its code is run."""

import os
import re
from functools import cache
from pathlib import Path

from nlectl.builder import downloads, sources
from nlectl.builder.pins import Pin
from nlectl.errors import BuildError
from nlectl.progress import Progress, progress_bar

PACKAGE = Pin(
    "minihack-1.0.2.tar.gz",
    "dd219af762f2adc859f523edf7b5a22a90015c2f561f68a9a4f8268d76afcd44",
    249_259,
    "setuptools.build_meta",
)
_LABYRINTHS = "minihack/envs/lab.py"


def fetch_package(progress: Progress) -> Path:
    if copy := os.environ.get("NLECTL_MINIHACK_PACKAGE"):
        return PACKAGE.check(Path(copy))
    folder = downloads.downloads_folder()
    hint = f"This task's level is in {PACKAGE.name}. Without a network, copy it into {folder}."
    try:
        return downloads.fetch(PACKAGE, folder, progress)
    except OSError as error:
        raise BuildError(f"cannot write in {folder}: {error.strerror or error}", hint) from error
    except BuildError as error:
        error.add_hint(hint)
        raise


@cache
def _files() -> dict[str, str]:
    with progress_bar() as progress:
        path = fetch_package(progress)
    return {
        name: content.decode()
        for name, content in sources.read(path)
        if name.endswith(".des") or name == _LABYRINTHS
    }


def des_file(file: str) -> str:
    return _files()[f"minihack/dat/{file}.des"]


def labyrinth_map(big: bool) -> str:
    """The two are drawn freehand, so no parameters describe them."""
    drawings: list[str] = re.findall(r"(?m)(?:^[-|.]+\n)+", _files()[_LABYRINTHS])
    return (max if big else min)(drawings, key=len)
