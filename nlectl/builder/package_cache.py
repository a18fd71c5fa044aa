"""Pinned wheels, unpacked in the cache. Each appears whole, by one rename, or not at all."""

import zipfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from nlectl.artifacts.lookup import cache_folder
from nlectl.builder import pins
from nlectl.builder.downloads import downloads_folder, fetch
from nlectl.builder.locks import locked
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.progress import Progress

_WORTH_A_BAR = 1000  # files


def unpacked(
    project: str, is_whole: Callable[[metadata.Distribution], bool], progress: Progress
) -> Path:
    pin = pins.wheel(project)
    folder = cache_folder() / "tools" / f"{pin.project}-{pin.sha256[:16]}"
    package = metadata.Distribution.at(folder / f"{pin.project}-{pin.version}.dist-info")
    if is_whole(package):
        return folder
    with locked(folder, progress), draft_folder(folder.parent) as scratch:
        if not is_whole(package):
            unpack(pin, scratch / "new", progress)
            if folder.exists():
                folder.rename(scratch / "damaged")
            # To sync 18,000 files takes long, and one that a power cut empties has the wrong size.
            (scratch / "new").rename(folder)
    return folder


def unpack(pin: pins.Pin, folder: Path, progress: Progress) -> None:
    """Fetch a wheel if need be, and write its files into `folder`."""
    try:
        path = fetch(pin, downloads_folder(), progress)
    except BuildError as error:
        error.add_hint(f"Or copy {pin.name} from another machine into {downloads_folder()}.")
        raise
    with zipfile.ZipFile(path) as wheel:
        members = wheel.infolist()
        for done, member in enumerate(members, 1):
            file = Path(wheel.extract(member, folder))
            if member.external_attr >> 16 & 0o100:
                mode = file.stat().st_mode
                file.chmod(mode | (mode & 0o444) >> 2)
            if len(members) > _WORTH_A_BAR and (done % 100 == 1 or done == len(members)):
                progress(f"Unpacking {pin.project}", done, len(members))
