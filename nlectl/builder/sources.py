"""The source package that holds NetHack."""

import tarfile
from pathlib import Path, PurePosixPath

FILE_NAME = "nle-1.3.0.tar.gz"
SHA256 = "598871072652861541a1c1e56caf51851f311b062d7830d9ebf452119e53205d"

_USED = ("LICENSE", "dat", "include", "src", "sys/share", "util", "win/share", "win/tty")


def unpack(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as package:
        for member in package:
            path = PurePosixPath(*PurePosixPath(member.name).parts[1:])
            content = member.isfile() and package.extractfile(member)
            if content and any(path.is_relative_to(used) for used in _USED):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content.read())
