"""Our C sources, which lie inside an installed package and beside it in a checkout."""

import hashlib
import re
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
FOLDER = _PACKAGE / "native" if (_PACKAGE / "native").is_dir() else _PACKAGE.parent / "native"


def files() -> dict[str, Path]:
    """Each by its name from FOLDER, in order. The tests' C and hidden files are no input."""
    paths = (path for path in sorted(FOLDER.rglob("[!.]*")) if path.is_file())
    named = {path.relative_to(FOLDER).as_posix(): path for path in paths}
    return {name: path for name, path in named.items() if not name.startswith("testing/")}


def header() -> str:
    return (FOLDER / "nlectl.h").read_text("utf-8")


def header_hash() -> str:
    return hashlib.sha256(header().encode()).hexdigest()


def functions() -> set[str]:
    """The functions that the header declares."""
    declarations = re.sub(r"/\*.*?\*/", "", header(), flags=re.DOTALL)
    return set(re.findall(r"\b(nlectl_\w+)\(", declarations))


def block_layout() -> dict[str, int]:
    """The numbers that block.h defines."""
    text = (FOLDER / "block.h").read_text("utf-8")
    return {name: int(value, 16) for name, value in re.findall(r"#define (\w+) (0x\w+)", text)}
