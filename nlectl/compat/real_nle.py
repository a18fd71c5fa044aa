"""Finds the nle that is installed, even in a process that `nlectl run` has started."""

import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path


def _stand_in_folders() -> set[str]:
    return {entry for entry in sys.path if os.path.islink(f"{entry}/nle.dist-info")}  # noqa: PTH114


def disable_stand_in() -> None:
    """From here on, this process and its children find the nle that is installed."""
    if not (folders := _stand_in_folders()):
        return
    sys.path[:] = [entry for entry in sys.path if entry not in folders]
    sys.meta_path[:] = [f for f in sys.meta_path if f.__module__ != "sitecustomize"]
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(entry for entry in entries if entry not in folders)


def installed_folder() -> Path | None:
    """The package that `import nle` would load without `nlectl run`. None of its code is run."""
    ours = _stand_in_folders()
    path = [entry for entry in sys.path if entry not in ours]
    for finder in sys.meta_path:  # an editable install may have a finder of its own
        if finder.__module__ != "sitecustomize" and hasattr(finder, "find_spec"):
            spec = finder.find_spec("nle", path if finder is PathFinder else None)
            if spec and spec.origin and str(Path(spec.origin).parents[1]) not in ours:
                return Path(spec.origin).parent
    return None


def installed_source(name: str) -> str:
    """The text of a file of that package, or nothing."""
    folder = installed_folder()
    try:
        return (folder / name).read_text("utf-8", "replace") if folder else ""
    except OSError:
        return ""
