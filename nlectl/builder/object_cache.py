"""Keeps the files that each step of a build made, under a hash of that step's inputs.

An entry is one file: a SHA-256 of its key and its content, and then a zip archive. It appears by
one rename and is checked when read, so builds need no lock, and a damaged entry is only a miss.
"""

import hashlib
import io
import os
import uuid
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SIZE_LIMIT = 512 << 20
_CHECKSUM_SIZE = hashlib.sha256().digest_size


@dataclass(frozen=True)
class ObjectCache:
    #: None keeps nothing.
    folder: Path | None = None
    #: False makes every step run, and replace its entry.
    may_reuse: bool = True

    def restore(self, key: str, destination: Path) -> bool:
        """Write the entry's files under `destination`, if there is a whole entry."""
        if not self.folder or not self.may_reuse:
            return False
        try:
            content = (self.folder / key).read_bytes()
        except OSError:
            return False
        checksum, archive = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        if checksum != _checksum(key, archive):
            return False
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            for name in files.namelist():
                (destination / name).parent.mkdir(parents=True, exist_ok=True)
                (destination / name).write_bytes(files.read(name))
        with suppress(OSError):
            os.utime(self.folder / key)  # for `trim`
        return True

    def store(self, key: str, origin: Path, names: Iterable[str]) -> None:
        if not self.folder:
            return
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as files:
            for name in names:
                files.writestr(name, (origin / name).read_bytes())
        draft = self.folder / f"{uuid.uuid4().hex}.tmp"
        # The build has its files, and does not fail for a cache that is full or was just deleted.
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(_checksum(key, archive.getvalue()) + archive.getvalue())
                draft.replace(self.folder / key)
            finally:
                draft.unlink(missing_ok=True)

    def trim(self) -> None:
        """Delete the least recently used entries, until the rest fit in SIZE_LIMIT."""
        entries = []
        for path in self.folder.glob("*") if self.folder else ():
            with suppress(OSError):  # another build may be trimming too
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        total = 0
        for _, size, path in sorted(entries, reverse=True):
            total += size
            if total > SIZE_LIMIT:
                with suppress(OSError):
                    path.unlink()


def _checksum(key: str, archive: bytes) -> bytes:
    return hashlib.sha256(key.encode() + archive).digest()
