"""Probes of nlectl's library. None of them builds it, or loads it into this process."""

import os
from pathlib import Path

from nlectl.artifacts.manifest import Artifact, open_artifact
from nlectl.artifacts.targets import host_target
from nlectl.errors import BuildError
from nlectl.report.probe import IMPORT_SECONDS, Facts, probe_engine
from nlectl.report.vocabulary import words_of_the_game


def describe() -> Facts:
    folder = _folder()
    if not folder:
        return {"state": "not built"}
    try:
        return {"state": "built", "manifest": open_artifact(folder).manifest}
    except BuildError as error:
        return {"state": "damaged", "cause": error.message}


def self_test() -> Facts:
    return check_engine("self_test", seconds=IMPORT_SECONDS)


def check_engine(*arguments: str, seconds: float) -> Facts:
    """Runs one function of engine_check.py, if there is a library to run it on."""
    folder = _folder()
    if not folder or describe()["state"] != "built":
        return {"skipped": "the library is not built, or is damaged"}
    answer: Facts = probe_engine(folder, *arguments, seconds=seconds)
    return answer


def game_words(described: Facts) -> frozenset[str]:
    folder = _folder() if "manifest" in described else None
    if not folder:
        return frozenset()
    return words_of_the_game(Artifact(folder, described["manifest"]).library)


def _folder() -> Path | None:
    """Where the library should be, if anything is there."""
    from nlectl.artifacts.lookup import entry_folder, find_built  # its dependencies may be broken

    if chosen := os.environ.get("NLECTL_LIBRARY"):
        return Path(chosen).absolute()
    built = find_built(host_target())
    folder = built.folder if built else entry_folder(host_target())
    return folder if folder.exists() else None
