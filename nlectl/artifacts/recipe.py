"""The Python packages and modules that decide an artifact's bytes. None is imported here."""

import hashlib
import sys
from collections.abc import Mapping
from pathlib import Path

from nlectl.artifacts import native
from nlectl.version import VERSION

PACKAGES = {"ziglang": "0.15.2", "tree-sitter": "0.27.0", "tree-sitter-c": "0.24.2"}
#: No one release of tree-sitter runs on every Python. A test shows that both give the same result.
ON_PYTHON_310 = {"tree-sitter": "0.26.1"}

_ROOT = Path(__file__).parents[1]
#: builder/plan.py and what it imports from these two packages. A test keeps the list whole.
_MODULES = {
    "artifacts": "line_table manifest native profiles recipe targets",
    "builder": "checks compiler debug_lines dwarf game_compiler game_data known_game "
    "level_compiler library mach_o object_cache own_source packages passes/* plan sources "
    "toolchain units",
}


def packages_here() -> dict[str, str]:
    return PACKAGES | ON_PYTHON_310 if sys.version_info < (3, 11) else PACKAGES


def modules() -> dict[str, Path]:
    """Each by its name from the nlectl package, in order."""
    patterns = (
        f"{package}/{name}.py" for package, names in _MODULES.items() for name in names.split()
    )
    paths = sorted(path for pattern in patterns for path in _ROOT.glob(pattern))
    return {path.relative_to(_ROOT).as_posix(): path for path in paths}


def code_hash() -> str:
    return hash_files(modules())


def inputs_hash() -> str:
    """Of all that decides a library, but for its target, its profile and a user's own source."""
    inputs = repr((VERSION, PACKAGES, code_hash(), hash_files(native.files())))
    return hashlib.sha256(inputs.encode()).hexdigest()


def hash_files(files: Mapping[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in files.items():
        digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
