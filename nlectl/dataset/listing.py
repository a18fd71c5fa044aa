"""The files of a dataset's folder, by kind, and a fingerprint that changes when they do."""

import errno
import hashlib
import marshal
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from nlectl.errors import NlectlError, RecordingError
from nlectl.recordings.key_log import SUFFIX

COMPRESSED = r"\.(?:bz2|bzip2|gz|gzip|xz)"
TTYREC_ENDING = rf"\.ttyrec\d?(?:{COMPRESSED})?"
_KIND = re.compile(
    rf".*(?:(?P<ttyrecs>{TTYREC_ENDING})|(?P<records>\.json|{re.escape(SUFFIX)}))"
    r"|(?P<xlogfiles>.*\.xlogfile|xlogfile(?:[._-].*)?)|(?P<blacklists>blacklist\.txt)",
    re.IGNORECASE | re.DOTALL,
)
#: Nearly every name has one of these, which take a tenth of the time to tell.
_USUAL_TTYRECS = (".ttyrec3.bz2", ".ttyrec.bz2")
_DIGITS = re.compile(r"(\d{1,18})")

#: A file's size and times.
Stamp = tuple[int, int, int]


@dataclass
class Folder:
    #: From the dataset's own folder. It is empty for that one, and ends in a slash for any other.
    path: str
    ttyrecs: list[str] = field(default_factory=list)
    #: A ttyrec needs no stamp, as the index holds nothing of what is in it.
    records: dict[str, Stamp] = field(default_factory=dict)
    xlogfiles: dict[str, Stamp] = field(default_factory=dict)
    blacklists: dict[str, Stamp] = field(default_factory=dict)
    subfolders: list["Folder"] = field(default_factory=list)


class Listing:
    def __init__(self, root: str) -> None:
        """Hidden files and folders are left out. Links are followed, to each folder once."""
        self.root = root
        self.folders: list[Folder] = []
        #: By path, why a file or a folder cannot be read.
        self.problems: dict[str, str] = {}
        self._seen: set[tuple[int, int]] = set()
        waiting, digest = [Folder("")], hashlib.sha256()
        while waiting:
            self.folders.append(folder := waiting.pop())
            try:
                self._list(folder)
            except OSError as error:
                if not folder.path:
                    raise RecordingError(f"cannot open {root}: {error.strerror}") from error
                self.problems[folder.path] = f"cannot be read: {error.strerror}"
            waiting += reversed(folder.subfolders)
            stamped = folder.records | folder.xlogfiles | folder.blacklists
            digest.update(os.fsencode("\0".join((folder.path, *folder.ttyrecs, *stamped, "/"))))
            digest.update(marshal.dumps(list(stamped.values()), 0))
        digest.update(ascii(self.problems).encode())
        self.fingerprint = digest.hexdigest()

    def _list(self, folder: Folder) -> None:
        descriptor = os.open(f"{self.root}/{folder.path}", os.O_RDONLY | os.O_DIRECTORY)
        try:
            status = os.fstat(descriptor)
            if (status.st_dev, status.st_ino) in self._seen:
                return
            self._seen.add((status.st_dev, status.st_ino))
            with os.scandir(descriptor) as entries:
                names = [e.name for e in entries if e.name[0] != "." and self._add(folder, e)]
            folder.subfolders = [Folder(f"{folder.path}{name}/") for name in in_order(names)]
        finally:
            os.close(descriptor)

    def _add(self, folder: Folder, entry: os.DirEntry[str]) -> bool:
        """Returns whether it is a folder."""
        name = entry.name
        kind = "ttyrecs" if name.endswith(_USUAL_TTYRECS) else _kind(name)
        try:
            if not kind or not entry.is_file():
                if kind and not entry.is_dir():
                    self.problems[folder.path + name] = "is no file, or a link to none"
                return entry.is_dir()
            if kind == "ttyrecs":
                folder.ttyrecs.append(name)
            else:
                status = entry.stat()
                getattr(folder, kind)[name] = status.st_size, status.st_mtime_ns, status.st_ctime_ns
        except OSError as error:
            if kind:
                self.problems[folder.path + name] = f"cannot be read: {error.strerror}"
        return False


def _kind(name: str) -> str | None:
    """The field of a `Folder` that such a file belongs in."""
    if name.endswith(".json"):
        return "records"
    found = _KIND.fullmatch(name)
    return found and found.lastgroup


def why_unread(error: NlectlError, path: Path) -> str:
    """To follow the file's name. If the process is at fault and not the file, this raises."""
    if not isinstance(cause := error.__cause__, OSError):
        return error.message.removeprefix(f"{path} ").removeprefix("it ")
    if cause.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
        hint = "Each row of a batch keeps a file open. Raise `ulimit -n`, or use fewer rows."
        raise RecordingError(error.message, hint) from cause
    return f"cannot be read: {cause.strerror}"


def in_order(names: Iterable[str]) -> list[str]:
    """As a person would sort them, with episode 9 before episode 10."""
    return sorted(names, key=lambda name: (_DIGITS.sub(lambda n: n[0].zfill(18), name), name))
