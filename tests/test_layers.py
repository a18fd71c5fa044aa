"""Imports point one way, as docs/architecture.md draws it."""

import ast
from pathlib import Path

import nlectl

PACKAGE = Path(nlectl.__file__).parent
#: A part may import those on the lines below its own.
LAYERS = """
    __main__
    cli
    agent bench compat report
    stress play
    levels
    envs
    recordings
    screen
    actions glyphs tables
    engine
    build
    registration import_hook files machine progress
    errors
"""
HEIGHTS = {part: -line for line, parts in enumerate(LAYERS.splitlines()) for part in parts.split()}


def imports():
    """Each file's part of the package, its path, and a module that it imports."""
    for path in sorted(PACKAGE.rglob("*.py")):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if part in ("__init__", "docker"):  # the public names, and the images' own files
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((part, path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((part, path, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_point_downwards():
    upwards = [
        f"{path.relative_to(PACKAGE)} imports {module}"
        for part, path, module in imports()
        if module.startswith("nlectl.")
        and (other := module.split(".")[1]) in HEIGHTS
        and other != part
        and HEIGHTS[other] >= HEIGHTS[part]
    ]
    assert upwards == []


def test_only_the_engine_touches_cffi():
    assert {part for part, _, module in imports() if module.split(".")[0] == "cffi"} == {"engine"}
    sources = {path: path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
    assert {path.parent.name for path, text in sources.items() if ".ffi" in text} == {"engine"}
