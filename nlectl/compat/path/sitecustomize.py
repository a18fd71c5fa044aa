"""Python imports this as it starts, in every process under `nlectl run`, whatever its version."""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

_HERE = os.path.dirname(__file__)
_RESOURCES = os.path.join(os.path.dirname(os.path.realpath(__file__)), os.pardir, "resources.py")


class _First:
    """The path alone would lose to a checkout of nle beside the program, or an editable install."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name == "nle":
            return PathFinder.find_spec(name, [_HERE])
        if name.startswith("nle.") and isinstance(path, list):
            return PathFinder.find_spec(name, path)
        return None


class _Last:
    """minihack imports pkg_resources, which setuptools no longer has."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        if name != "pkg_resources":
            return None
        return importlib.util.spec_from_file_location(name, os.path.normpath(_RESOURCES))


def _run_the_one_that_this_hides() -> None:
    # Only later entries: a run within a run has one of these for each.
    later = sys.path[len(sys.path) - sys.path[::-1].index(_HERE) :]
    spec = PathFinder.find_spec(__name__, later)
    if spec and spec.loader:
        sys.modules[__name__] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    try:
        _run_the_one_that_this_hides()
    finally:
        sys.meta_path[:] = [_First, *sys.meta_path, _Last]
