"""The folders that `stress` and `repro` read reproducers from, and write their results to."""

import os
from pathlib import Path

from nlectl.errors import FormatError, NlectlError, SettingsError
from nlectl.files import make_folder, write_atomically
from nlectl.outputs import Outputs


def reproducers_in(path: Path) -> list[Path]:
    """`path` itself, or a folder's *.json files at any depth, in order, without hidden ones."""
    if not os.path.isdir(path):  # noqa: PTH112, as Path.is_dir raises PermissionError
        return [path]
    files, seen = list[Path](), set[str]()
    for folder, subfolders, names in os.walk(path, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        visible = (name for name in sorted(names) if not name.startswith("."))
        files += (Path(folder, name) for name in visible if name.lower().endswith(".json"))
    return files


def check_writable(folder: Path, what: str, flag: str) -> None:
    """Fail at the start, rather than hours later."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise NlectlError(
            f"cannot save {what} in {folder}: {nearest} is not a folder that you can write to",
            f"Name another with {flag}.",
        )


def declare_report(path: Path, outputs: Outputs, flag: str) -> None:
    """Refuse a report that could not be written, before the work."""
    outputs.named(path)
    if path.is_dir():
        raise SettingsError(f"{flag} takes a file's name, and {path} is a folder")
    if not path.exists():
        check_writable(path.parent, "the report", flag)


def write_report(path: Path, content: bytes) -> None:
    make_folder(path.parent)
    write_atomically(path, content)


def _refuse(error: OSError) -> None:
    raise FormatError(f"cannot read {error.filename}: {error.strerror}") from error
