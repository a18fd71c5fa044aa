"""Fetches pinned files into the cache. A file appears there whole and checked, or not at all."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from nlectl.artifacts.lookup import cache_folder
from nlectl.builder import pip_download, sources
from nlectl.builder.index_settings import Settings, index_settings
from nlectl.builder.pins import Pin
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.progress import Progress, silently

#: Writes a pin's file to a path, given pip and its settings, and reports how many bytes it has.
#: If another try may work, it raises a ConnectionError from its BuildError.
Download = Callable[[Pin, Path, Path, Settings, Callable[[int], None]], None]

SOURCE_PACKAGE = Pin(sources.FILE_NAME, sources.SHA256, sources.SIZE, sources.BUILD_BACKEND)

_SECONDS_BEFORE_TRIES = (0, 0.25, 1, 2)


def downloads_folder() -> Path:
    return cache_folder() / "sources"


def fetch_source(folder: Path, progress: Progress = silently) -> Path:
    try:
        return fetch(SOURCE_PACKAGE, folder, progress)
    except BuildError as error:
        name = SOURCE_PACKAGE.name
        error.add_hint(
            f"Or copy {name} from another machine, and run `nlectl build --source FILE`."
        )
        raise


def fetch(
    pin: Pin,
    folder: Path,
    progress: Progress = silently,
    download: Download = pip_download.download,
) -> Path:
    """The checked file in `folder`, downloaded first if need be."""
    path = folder / PurePosixPath(pin.name).name
    with suppress(BuildError):
        return pin.check(path)

    def report(done: int) -> None:
        progress(f"Downloading {pin.project}", done, pin.size)

    report(0)
    folder.mkdir(parents=True, exist_ok=True)
    with draft_folder(folder) as scratch:
        pip = pip_download.find_pip(scratch)
        settings = index_settings(pip)
        for number, seconds in enumerate(_SECONDS_BEFORE_TRIES):
            time.sleep(seconds)
            draft = scratch / str(number) / path.name
            draft.parent.mkdir()
            try:
                download(pin, draft, pip, settings, report)
            except ConnectionError as error:
                failure = error.__cause__ or error
            else:
                report(pin.size)
                return pin.check(draft, f"the downloaded {path.name}").replace(path)
    raise failure
