"""The folders that `stress` and `repro` read reproducers from, and write their results to."""

import os
from pathlib import Path

from nlectl.errors import FormatError, NlectlError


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


def _refuse(error: OSError) -> None:
    raise FormatError(f"cannot read {error.filename}: {error.strerror}") from error
