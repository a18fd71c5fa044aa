"""Decides whether a command may replace a file. Every command's outputs go through here.

No command writes over its own input, over another of its outputs, or over a file that it did not
make and no flag named.
"""

import itertools
import os
import stat
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from nlectl.errors import NlectlError, SettingsError
from nlectl.files import create_atomically, descriptor_link, own_descriptor, write_atomically

_STANDARD_STREAMS = {"stdout": "/dev/fd/1", "stderr": "/dev/fd/2"}


class Outputs:
    """The files of one run of a command. Declare each before the work, so that it fails early."""

    def __init__(self, *inputs: str | Path | None) -> None:
        paths = [Path(path) for path in inputs if path]
        # FILE.des:NAME is one of the levels in a file.
        paths += [
            p.with_name(p.name.rpartition(":")[0]) for p in paths if ".des:" in p.name.lower()
        ]
        paths += [Path(os.path.expanduser(path)) for path in paths]  # noqa: PTH111, which can raise
        self._taken = [(path, f"the input {path}") for path in paths]
        #: For each name that `write_unnamed` was asked for, the file that it made and its content.
        self._made: dict[Path, tuple[Path, bytes]] = {}

    def named(self, path: Path) -> Path:
        """An output that a flag names, so it may replace a file."""
        streams = [] if descriptor_link(path) else _STANDARD_STREAMS.items()
        for other, role in [*self._taken, *((Path(link), name) for name, link in streams)]:
            if is_same_file(path, other):
                raise SettingsError(
                    f"cannot write {path}: it is the same file as {role}", "Choose another name."
                )
        self._taken.append((path, f"the output {path}"))
        return path

    def new(self, path: Path, error_type: type[NlectlError], hint: str) -> Path:
        """An output that replaces nothing."""
        if os.path.exists(path):  # noqa: PTH110, as Path.exists raises PermissionError
            raise error_type(f"{path} exists already", hint)
        return self.named(path)

    def write_unnamed(self, folder: Path, stem: str, suffix: str, content: bytes) -> Path:
        """Write a file that no flag names, and return its path.

        If another file has the name, it becomes STEM-2, STEM-3 and so on. A file that holds
        `content` already is used as it is. A second call for a name supersedes the first.
        """
        wanted = folder / f"{stem}{suffix}"
        made, made_content = self._made.get(wanted, (None, b""))
        if made and not _holds(made, made_content):  # it has been edited since
            made = None
        for number in itertools.count(1):
            path = wanted if number == 1 else folder / f"{stem}-{number}{suffix}"
            if path == made:
                write_atomically(path, content)
            elif _holds(path, content):
                break
            elif os.path.lexists(path) or not create_atomically(path, content):
                continue
            self._made[wanted] = path, content
            break
        if made and made != path:
            made.unlink(missing_ok=True)
        return path


def check_own(path: Path, is_own: Callable[[Path], bool], maker: str) -> None:
    """For a fixed name that no flag gives: only what an earlier run made may be replaced."""
    if os.path.lexists(path) and not is_own(path):
        raise NlectlError(f"{path} is in the way, and {maker} did not make it", "Move it away.")


def foreign_entries(folder: Path, own_files: Collection[str]) -> list[str]:
    """What would be lost with `folder`, besides these plain files and their folders."""
    own_folders = {parent.as_posix() for name in own_files for parent in Path(name).parents}
    foreign = []
    for path in sorted(folder.rglob("*")):
        name, mode = path.relative_to(folder).as_posix(), path.lstat().st_mode
        if name not in (own_files if stat.S_ISREG(mode) else own_folders) or stat.S_ISLNK(mode):
            foreign.append(name)
    return foreign


def is_same_file(first: Path, second: Path) -> bool:
    """Under any link or spelling, even before it exists. Terminals and pipes can be shared."""
    with suppress(OSError):
        status = _status(first)
        return os.path.samestat(status, _status(second)) and stat.S_ISREG(status.st_mode)
    first, second = (Path(os.path.realpath(path)) for path in (first, second))
    with suppress(OSError):
        return first.name == second.name and first.parent.samefile(second.parent)
    return first == second


def _status(path: Path) -> os.stat_result:
    """By its name, macOS gives a descriptor's file the device of /dev/fd."""
    descriptor = own_descriptor(path)
    return path.stat() if descriptor is None else os.fstat(descriptor)


def _holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        status = path.lstat()
        is_alike = stat.S_ISREG(status.st_mode) and status.st_size == len(content)
        return is_alike and path.read_bytes() == content
    return False
