"""Starts a program with the stand-in `nle` on its path, and on that of its children."""

import hashlib
import os
import shutil
import signal
import stat
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from nlectl.artifacts.lookup import cache_folder
from nlectl.compat import interface
from nlectl.errors import NlectlError, SettingsError
from nlectl.loader import library

_SOURCES = Path(__file__).parent / "path"


def command_line(program: str, arguments: Sequence[str], is_module: bool) -> list[str]:
    """`program` is a module, a file for Python, or else a command such as `mh-play`."""
    if is_module:
        return [sys.executable, "-m", program, *arguments]
    path = Path(program)
    if path.is_file() and path.suffix.lower() != ".py" and os.access(path, os.X_OK):
        return [str(path.absolute()), *arguments]
    if path.is_file() or (path / "__main__.py").is_file():
        return [sys.executable, "--", program, *arguments]
    # Beside this Python first, so that its environment need not be activated.
    places = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    if command := shutil.which(program, path=places):
        return [command, *arguments]
    raise SettingsError(
        f"there is no file or command {program!r}", "For a module, use: nlectl run -m MODULE"
    )


def run(command: Sequence[str], version: str | None, seeds_challenge: bool) -> NoReturn:
    """Become the program, which so keeps this process's id, terminal, signals and exit code."""
    added = {interface.SEEDS_VARIABLE: "1"} if seeds_challenge else {}
    if version is not None or (version := os.environ.get(interface.VERSION_VARIABLE) or None):
        added[interface.VERSION_VARIABLE] = interface.check_version(version)
    artifact = library().artifact.folder
    paths = [str(stand_in_folder(artifact)), os.environ.get("PYTHONPATH")]
    added |= {"PYTHONPATH": os.pathsep.join(filter(None, paths)), "NLECTL_LIBRARY": str(artifact)}
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    try:
        os.execve(command[0], list(command), os.environ | added)
    except OSError as error:
        raise NlectlError(f"cannot run {command[0]}: {error.strerror}") from error


def stand_in_folder(artifact: Path) -> Path:
    """A folder of links, in which the artifact is the package's `nethackdir`."""
    sources = (_SOURCES / "sitecustomize.py", *_SOURCES.glob("nle/[!.]*"))
    links = {path.relative_to(_SOURCES): path for path in sources if path.name != "__pycache__"}
    links[Path("nle.dist-info")] = _SOURCES / "metadata"  # what importlib.metadata finds
    links[Path("nle", "nethackdir")] = artifact
    name = hashlib.sha256(repr(sorted(links.items())).encode()).hexdigest()[:16]
    kept = cache_folder() / "stand-ins" / name
    if _is_plain(kept):
        with suppress(OSError):
            return _fill(kept, links)
    try:
        return _fill(_temporary_home() / name, links)
    except OSError as error:
        raise NlectlError(
            f"cannot make a folder for the stand-in nle: {error}",
            "Set NLECTL_CACHE_DIR to a folder that you can write to, with no space in its path.",
        ) from error


def _is_plain(path: Path) -> bool:
    """minihack gives the path to a shell without quotes, and PYTHONPATH splits at a colon."""
    return not set(str(path)) & set(" \t\n:*?[]'\"\\$`&;|<>(){}")


def _temporary_home() -> Path:
    """One folder for all of a user's runs, since a run becomes its program and cannot clean up.

    A program's children may outlive it, so only the folders whose targets are gone are removed.
    """
    parent = Path(tempfile.gettempdir())
    home = (parent if _is_plain(parent) else Path("/tmp")) / f"nlectl-run-{os.getuid()}"
    home.mkdir(mode=0o700, exist_ok=True)
    status = home.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.getuid() or status.st_mode & 0o022:
        raise PermissionError(f"{home} is not a folder that only you can write to")
    for folder in home.iterdir():
        links = (folder / "sitecustomize.py", folder / "nle" / "nethackdir")
        if any(link.is_symlink() and not link.exists() for link in links):
            shutil.rmtree(folder, ignore_errors=True)
    return home


def _fill(folder: Path, links: dict[Path, Path]) -> Path:
    """Adds only what is missing, so that runs may do it side by side."""
    (folder / "nle").mkdir(parents=True, exist_ok=True)
    for name, target in links.items():
        with suppress(FileExistsError):
            (folder / name).symlink_to(target)
    return folder
