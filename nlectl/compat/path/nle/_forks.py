"""Takes a module that the stand-in lacks from the nle that is installed, which may be a fork."""

import inspect
from importlib.machinery import ModuleSpec, PathFinder

from nlectl.compat.real_nle import installed_folder

_ADVICE = {"nle.scripts": "Use nlectl play, nlectl replay, nlectl env-report or nlectl bench."}


class InstalledModules:
    """The last of Python's finders. What it finds imports the stand-in, like any other code."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        top, *parts = name.split(".")
        if top != "nle" or not parts:
            return None
        folder = installed_folder()
        if folder and (spec := PathFinder.find_spec(name, [str(folder.joinpath(*parts[:-1]))])):
            return spec
        if not _is_an_import():
            return None
        other = f"neither has {folder}" if folder else "no other nle is installed"
        advice = _ADVICE.get(name, "If it belongs to a fork of nle, install that fork.")
        # With no `name`, or `from nle import ...` would put a message of its own in its place.
        raise ModuleNotFoundError(f"nlectl's stand-in for nle has no {name}, and {other}. {advice}")


def _is_an_import() -> bool:
    """`importlib.util.find_spec` only asks whether there is such a module, and expects None."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_find_spec":
        frame = frame.f_back
    return bool(frame and frame.f_back and frame.f_back.f_code.co_name != "find_spec")
