"""Gives nle a game's data files, such as a custom level, in a copy of its archive `nhdat`.

`stress.nle_script` copies the functions' source into a script, so they use nothing else of ours.
"""

from __future__ import annotations

import io
import struct
from pathlib import Path


def make_hackdir(installed: Path, folder: Path, files: dict[str, bytes]) -> None:
    """Fill `folder` for `Nethack(hackdir=...)`. Raises ValueError if nle cannot load a file."""
    archive = read_archive((installed / "nhdat").read_bytes())
    version = archive["dungeon"][:40]
    files = dict(files)
    if "nhdat" in files:
        archive = read_archive(files.pop("nhdat"))
    for name in files.pop("missing", b"").decode("latin-1").split():
        archive.pop(name, None)
    for name in files:
        if name not in archive and not name.endswith(".lev"):
            raise ValueError(f"it reads no file named {name!a} from its archive")
    archive.update(files)
    for name, data in archive.items():
        if name == "dungeon" or name.endswith(".lev"):
            archive[name] = with_version(name, data, version)
    (folder / "nhdat").write_bytes(write_archive(archive))


def with_version(name: str, data: bytes, version: bytes) -> bytes:
    """NetHack refuses a file of a later patch level, though all of 3.6 compiles levels alike."""
    if len(data) < len(version):
        raise ValueError(f"{name!a} is not a compiled file")
    ours, theirs = struct.unpack_from("<5Q", data), struct.unpack("<5Q", version)
    ignored_features = 1 << 19 | 1 << 27 | 1 << 28  # as NetHack ignores them
    differences = {
        "another version of NetHack": ours[0] >> 16 != theirs[0] >> 16,
        "other features": (ours[1] ^ theirs[1]) & ~ignored_features,
        "another number of monsters, objects or artifacts": ours[2] != theirs[2],
        "structures of other sizes": ours[3:] != theirs[3:],
    }
    for difference, differs in differences.items():
        if differs:
            raise ValueError(f"{name!a} was compiled for a game with {difference}")
    return version + data[len(version) :]


def read_archive(archive: bytes) -> dict[str, bytes]:
    """The files in an archive: a line of totals, then a line with each one's name and start."""
    lines = io.BytesIO(archive)
    try:
        revision, count, _, _, size = map(int, lines.readline().split())
        entries = [lines.readline().split() for _ in range(min(count, len(archive) // 4))]
        # Each name follows a letter that says how the file is stored; there is only one way.
        names = [name[1:].decode("ascii") for name, _ in entries]
        edges = [*(int(start) for _, start in entries), size]
    except ValueError as error:
        raise ValueError("nhdat is not a NetHack data archive") from error
    if (
        revision != 1
        or len(names) != count
        or size > len(archive)
        or edges != sorted([0, *edges])[1:]
    ):
        raise ValueError("nhdat is damaged or cut short")
    return {name: archive[edges[i] : edges[i + 1]] for i, name in enumerate(names)}


def write_archive(files: dict[str, bytes]) -> bytes:
    name_bytes = sum(len(name) + 1 for name in files)
    start = 47 + name_bytes + 12 * len(files)  # the size of the lines below
    lines, offset = [], start
    for name, data in files.items():
        lines.append(f"n{name} {offset:10}\n")
        offset += len(data)
    counts = f"  1 {len(files):10} {name_bytes:10} {start:9} {offset:10}\n"
    return "".join([counts, *lines]).encode() + b"".join(files.values())
