"""The rules of nlectl/portable that can be checked without a Python 3.7."""

import ast
import sys
from pathlib import Path

from nlectl import errors, portable

ALLOWED = ("nle.", "nlectl.errors.", "nlectl.portable.")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 7))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module


def test_it_parses_as_python_37_and_imports_only_what_that_interpreter_has():
    paths = [Path(errors.__file__), *Path(portable.__file__).parent.rglob("*.py")]
    imported = {name for path in paths for name in imported_by(path)}
    others = {name for name in imported if name.partition(".")[0] not in sys.stdlib_module_names}
    assert "nle" in others
    assert {name for name in others if not f"{name}.".startswith(ALLOWED)} == set()
