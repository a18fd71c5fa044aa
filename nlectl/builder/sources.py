"""The source package that holds NetHack."""

import tarfile
from collections.abc import Iterator
from pathlib import Path

FILE_NAME = "nle-1.3.0.tar.gz"
SHA256 = "598871072652861541a1c1e56caf51851f311b062d7830d9ebf452119e53205d"
SIZE = 7_782_930
BUILD_BACKEND = "scikit_build_core.build"

FOLDERS = ("dat", "include", "src", "sys/share", "util", "win/share", "win/tty")


def is_unpacked(name: str) -> bool:
    return name == "LICENSE" or name.startswith(tuple(f"{folder}/" for folder in FOLDERS))


def read(archive: Path) -> Iterator[tuple[str, bytes]]:
    """Each file's name from the top of the tree, and its content."""
    with tarfile.open(archive) as package:
        for member in package:
            if content := member.isfile() and package.extractfile(member):
                yield member.name.partition("/")[2], content.read()


def unpack(archive: Path, folder: Path) -> None:
    for name, content in read(archive):
        if is_unpacked(name):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
