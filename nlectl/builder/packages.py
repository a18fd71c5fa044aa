"""The Python packages that only a build needs: the installed one if it is the pinned one, and
otherwise a copy in the cache.
"""

import csv
import os
import sys
import threading
from importlib import metadata, util
from pathlib import Path
from types import ModuleType

from nlectl.artifacts import recipe
from nlectl.errors import BuildError
from nlectl.progress import Progress, silently

_PROGRAMS = ("ziglang/zig",)
_found: dict[str, Path] = {}
_importing = threading.Lock()


def provide(project: str, version: str, progress: Progress = silently) -> Path:
    """The folder from which that release can be imported. It is fetched if need be."""
    for installed in metadata.distributions(name=project):
        if installed.version == version and is_whole(installed):
            return Path(str(installed.locate_file(""))).absolute()
    from nlectl.builder.package_cache import unpacked  # a build's container never gets here

    return unpacked(project, is_whole, progress)


def is_whole(package: metadata.Distribution) -> bool:
    """Whether each file has its size. To hash the compiler would slow every build down."""
    root = package.locate_file("")
    rows = list(csv.reader((package.read_text("RECORD") or "").splitlines()))
    try:
        return bool(rows) and all(
            os.stat(f"{root}/{name}").st_size == int(size)  # noqa: PTH116
            and (name not in _PROGRAMS or os.access(f"{root}/{name}", os.X_OK))
            for name, _, size in rows
            if size and not name.startswith("..") and not name.endswith(".pyc")
        )
    except (OSError, ValueError):
        return False


def provide_tools(progress: Progress) -> None:
    """Fetch, or check again, every package that decides the library's bytes."""
    for project, version in recipe.packages_here().items():
        _found[project] = provide(project, version, progress)


def tool_folder(project: str) -> Path:
    """The top package of one of `recipe.PACKAGES`."""
    name = project.replace("-", "_")
    if project not in _found or not (_found[project] / name).exists():
        _found[project] = provide(project, recipe.packages_here()[project])
    return _found[project] / name


def import_tool(project: str) -> ModuleType:
    """Under a name of ours, as the user's program may import another version of it."""
    name = f"_nlectl_{project.replace('-', '_')}"
    with _importing:
        if name not in sys.modules:
            spec = util.spec_from_file_location(name, tool_folder(project) / "__init__.py")
            assert spec
            assert spec.loader
            sys.modules[name] = util.module_from_spec(spec)
            try:
                spec.loader.exec_module(sys.modules[name])
            except ImportError as error:
                del sys.modules[name]
                raise BuildError(f"cannot load {project}: {error}") from error
        return sys.modules[name]
