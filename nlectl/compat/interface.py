"""Chooses which interface of nle's a program gets: that of 0.9 on `gym`, or 1.3's on Gymnasium.

`gym.make` and `gymnasium.make` always give their own. The choice is for the classes that a program
takes from `nle.env`, and it is made as late as it can be: when the first of them is loaded.
"""

import dis
import inspect
import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import CodeType, FrameType, ModuleType

from nlectl.compat.real_nle import installed_source
from nlectl.errors import SettingsError

OLD, NEW = "gym", "gymnasium"
#: The release of nle whose interface each gets.
RELEASES = {OLD: "0.9.1", NEW: "1.3.0"}
#: The flags of `nlectl run`, which every child process inherits.
VERSION_VARIABLE, SEEDS_VARIABLE = "NLECTL_NLE", "NLECTL_SEED_CHALLENGE"
#: For a child that only unpickles what its parent made, and so shows no imports of its own.
_PARENTS_CHOICE = "_NLECTL_PARENTS_INTERFACE"

_VERSIONS = "0.5.0 0.5.2 0.6.0 0.6.1 0.7.0 0.7.1 0.7.2 0.7.3 0.8.0 0.8.1 0.9.0 0.9.1".split()
_VERSIONS += "1.0.0 1.1.0 1.2.0 1.3.0".split()
#: The first release with each length of `blstats`. Each added its number at the end.
_BLSTATS_SINCE = {"0.5.0": 25, "0.7.3": 26, "0.9.0": 27}

_chosen: str | None = None


def check_version(given: str) -> str:
    """A release of nle. "0.7" is the last one of that series."""
    for version in reversed(_VERSIONS):
        if given in (version, version.rpartition(".")[0]):
            return version
    raise SettingsError(
        f"{given!r:.40} is not a release of nle that nlectl stands in for",
        f"Give one from {_VERSIONS[0]} to {_VERSIONS[-1]}, such as 0.7.3 or 0.9.",
    )


def _insisted() -> str | None:
    given = os.environ.get(VERSION_VARIABLE)
    return check_version(given) if given else None


def blstats_size() -> int:
    version = _insisted() or RELEASES[NEW]
    return max(size for since, size in _BLSTATS_SINCE.items() if since <= version)


@cache
def challenge_takes_seeds() -> bool:
    """Several projects install a fork of nle from which they have deleted the refusal."""
    if os.environ.get(SEEDS_VARIABLE):
        return True
    tasks = installed_source("env/tasks.py")
    return "class NetHackChallenge" in tasks and "allow seed changes" not in tasks


def current() -> str:
    """`OLD` or `NEW`. Until the classes are loaded, later imports can still change it."""
    return _chosen or _guess()


def package_for(classes: str | None) -> ModuleType:
    """gym or Gymnasium, for the classes of `nle.env` or for those of `nle._other_env`."""
    global _chosen  # noqa: PLW0603
    chosen = current()
    name = chosen if classes == "nle.env" else {OLD: NEW, NEW: OLD}[chosen]
    if not _is_installed(name):
        raise ModuleNotFoundError(
            f"nle {RELEASES[name]}'s interface needs the package {name}, which is not installed",
            name=name,
        )
    _chosen = os.environ[_PARENTS_CHOICE] = chosen
    return import_module(name)


def _is_installed(name: str) -> bool:
    """Some programs put Gymnasium in `sys.modules` under the name of gym."""
    module = sys.modules.get(name)
    return module.__name__ == name if module else find_spec(name) is not None


def _guess() -> str:
    if version := _insisted():
        return OLD if version < "1" else NEW
    if not _is_installed(OLD):
        return NEW
    return next(found for found in _evidence() if len(found) == 1).pop()


def _evidence() -> Iterator[set[str]]:
    """The best comes first. Many libraries import both packages, and that says nothing."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield _used_by(frame)
    yield {os.environ.get(_PARENTS_CHOICE, "")} & {OLD, NEW}
    yield {OLD, NEW} & set(sys.modules)
    majors = re.findall(r"__version__ = ['\"](\d+)", installed_source("version.py"))
    yield {OLD if major == "0" else NEW for major in majors}
    yield {NEW}


def _used_by(frame: FrameType) -> set[str]:
    """Which of the two a caller's module is part of, has imported, or is about to import."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    if package in (OLD, NEW, "nle", "nlectl"):
        return {OLD, NEW} & {package}
    values = list(frame.f_globals.values())
    names = {str(vars(value).get("__name__")) for value in values if type(value) is ModuleType}
    names.update(_imports(frame.f_code))
    return {OLD, NEW} & {name.partition(".")[0] for name in names}


def _imports(code: CodeType) -> Iterator[str]:
    if any(name.startswith(OLD) for name in code.co_names):  # disassembling is slow
        yield from (op.argval for op in dis.get_instructions(code) if op.opname == "IMPORT_NAME")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant)
