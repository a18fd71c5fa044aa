"""Chooses which interface of nle's a program gets: that of 0.9 on `gym`, or 1.3's on Gymnasium.

`gym.make` and `gymnasium.make` always give their own. The choice is for the classes that a program
takes from `nle.env`, and it is made as late as it can be: when the first of them is loaded.
"""

import dis
import inspect
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FrameType, ModuleType

from nlectl.compat.real_nle import installed_source
from nlectl.errors import SettingsError

OLD, NEW = "gym", "gymnasium"
#: The release of nle whose interface each gets.
RELEASES = {OLD: "0.9.1", NEW: "1.3.0"}
#: The flags of `nlectl run`, which every child process inherits.
VERSION_VARIABLE, SEEDS_VARIABLE = "NLECTL_NLE", "NLECTL_SEED_CHALLENGE"
#: Followed by a package's name, it is a copy of `nle.env` for that package.
OWN_CLASSES = "nle._on_"
#: For a child that only unpickles what its parent made, and so shows no imports of its own.
_PARENTS_CHOICE = "_NLECTL_PARENTS_INTERFACE"

_VERSIONS = "0.5.0 0.5.2 0.6.0 0.6.1 0.7.0 0.7.1 0.7.2 0.7.3 0.8.0 0.8.1 0.9.0 0.9.1".split()
_VERSIONS += "1.0.0 1.1.0 1.2.0 1.3.0".split()
#: The first release with each length of `blstats`. Each added its number at the end.
_BLSTATS_SINCE = {"0.5.0": 25, "0.7.3": 26, "0.9.0": 27}

_UNSURE = (
    "This program's imports do not show whether it is for gym or for Gymnasium, so nle's classes "
    "are Gymnasium's. To choose, use `nlectl run --nle 0.9` for gym, or `--nle 1.3`."
)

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


def settled() -> str | None:
    """`OLD` or `NEW`, if nothing can change it any more."""
    if version := _insisted():
        return OLD if version < "1" else NEW
    return _chosen


def current() -> str:
    """`OLD` or `NEW`. Until the classes are loaded, later imports can still change it."""
    return settled() or _guess() or NEW


def package_for(classes: str) -> ModuleType:
    """gym or Gymnasium, for the classes of `nle.env` or for a copy of them."""
    global _chosen  # noqa: PLW0603
    if classes.startswith(OWN_CLASSES):
        return import_module(classes.removeprefix(OWN_CLASSES))
    if not (name := settled() or _guess() or ""):
        name = NEW
        warnings.warn(_UNSURE, stacklevel=2)
    if not is_installed(name):
        raise ModuleNotFoundError(
            f"nle {RELEASES[name]}'s interface needs the package {name}, which is not installed",
            name=name,
        )
    _chosen = os.environ[_PARENTS_CHOICE] = name
    return import_module(name)


def is_installed(name: str) -> bool:
    """Some programs put Gymnasium in `sys.modules` as gym, and some have a gym.py of their own."""
    module = sys.modules.get(name)
    spec = getattr(module, "__spec__", None) if module else find_spec(name)
    return bool(spec and spec.name == name and _submodule(spec, "core"))


@cache
def minihacks_package() -> str | None:
    """The one that the installed minihack is written for."""
    with suppress(OSError, ValueError):
        if (spec := find_spec("minihack")) and (base := _submodule(spec, "base")):
            return NEW if f"import {NEW}".encode() in Path(str(base.origin)).read_bytes() else OLD
    return None


def _submodule(package: ModuleSpec, name: str) -> ModuleSpec | None:
    """It imports nothing."""
    return PathFinder.find_spec(name, list(package.submodule_search_locations or ()))


def _guess() -> str | None:
    installed = list(filter(is_installed, (OLD, NEW)))
    if len(installed) < 2:
        return next(iter(installed), NEW)
    return next((found.pop() for found in _evidence() if len(found) == 1), None)


def _evidence() -> Iterator[set[str]]:
    """The best comes first. Many libraries import both packages, and that says nothing."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield _used_by(frame)
    yield {os.environ.get(_PARENTS_CHOICE, "")} & {OLD, NEW}
    yield {OLD, NEW} & set(sys.modules)
    majors = re.findall(r"__version__ = ['\"](\d+)", installed_source("version.py"))
    yield {OLD if major == "0" else NEW for major in majors}


def _used_by(frame: FrameType) -> set[str]:
    """Which of the two a caller's module is part of, has imported, or is about to import."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    if package in (OLD, NEW, "nle", "nlectl"):
        return {OLD, NEW} & {package}
    values = list(frame.f_globals.values())
    names = {str(vars(value).get("__name__")) for value in values if type(value) is ModuleType}
    names.update(_imports(frame.f_code))
    packages = {name.partition(".")[0] for name in names}
    if "minihack" in packages and (its_own := minihacks_package()):  # which works with no other
        return {its_own}
    return {OLD, NEW} & packages


def _imports(code: CodeType) -> Iterator[str]:
    """The absolute ones. An import's level is loaded two instructions before its name."""
    if any(name.startswith((OLD, "minihack")) for name in code.co_names):  # disassembling is slow
        ops = [op for op in dis.get_instructions(code) if op.opname != "EXTENDED_ARG"]
        for level, op in zip(ops, ops[2:], strict=False):
            if op.opname == "IMPORT_NAME" and not level.argval:
                yield op.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports(constant)
