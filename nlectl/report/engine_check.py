"""Runs the self-test or replays a reproducer, and prints the result as a line of JSON.

It is run as a script, so that a broken engine cannot crash `env-report` itself.
"""

import json
import os
import sys
import zlib
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any


def self_test() -> dict[str, Any]:
    """A modified source may play any game, so for it `passed` is true or None."""
    from nlectl.builder.known_game import CHECKSUM
    from nlectl.errors import NlectlError
    from nlectl.loader import library

    if not library().artifact.source_id:
        checksum = _play_known_game()
        return {"passed": checksum == CHECKSUM, "checksum": checksum}
    try:
        checksum = _play_known_game()
    except NlectlError as error:
        return {"passed": None, "checksum": None, "stopped": error.message}
    return {"passed": checksum == CHECKSUM or None, "checksum": checksum}


def replay(path: str, python: str, any_source: str) -> dict[str, Any]:
    """Plays it on the engine that found it. The file names no program or library that is run."""
    from contextlib import closing

    from nlectl.engine.reproducer import for_this_library, load_reproducer
    from nlectl.errors import NlectlError
    from nlectl.loader import library
    from nlectl.report.attachment import read
    from nlectl.stress import replay as replays
    from nlectl.stress.arrival import gone_astray
    from nlectl.stress.detection import blind_spot, other_reference
    from nlectl.stress.process import Target, Worker

    document = read(Path(path))
    on_nle = replays.engine_of(document, path) == "nle"
    if profile := None if on_nle else _profile_needed(document):
        _prefer_profile(profile)
    reproducer = load_reproducer(path)
    if not (on_nle or any_source or reproducer.get("library") == library().artifact.source_id):
        return {"skipped": "it was made on another source of NetHack, so it needs --library"}
    game = for_this_library(reproducer)
    with closing(Worker(Target("nle", python or None) if on_nle else Target())) as worker:
        try:
            outcome = replays.replay(worker, game)
            astray = None if outcome.crash else gone_astray(worker, game, outcome)
        except NlectlError as error:
            return {"error": ("it was found on nle, and " if on_nle else "") + error.message}
    played_on = asdict(worker.provenance)
    if outcome.crash:
        return {"played_on": played_on, **replays.annotated({}, outcome.crash)}
    if profile and profile != played_on["profile"]:  # a report builds nothing
        flag = ", and --library" if played_on["source_id"] else ""
        needed = f"it needs a library from `nlectl build --profile {profile}`{flag}"
        return {"played_on": played_on, "unchecked": needed}
    # --python vouches for a build of nle, but not for another version of it.
    named = os.environ["NLECTL_LIBRARY"] if any_source else None
    asked = Target("nle") if on_nle and python else Target(library=named)
    blind = blind_spot(reproducer, Path(path), asked, worker.provenance) or astray
    blind = blind or other_reference(reproducer, None, None)
    return {"played_on": played_on, "unchecked": blind and blind.message}


def _play_known_game() -> str:
    from nlectl.builder import known_game
    from nlectl.engine.game import Game

    game = Game("", known_game.OBSERVATION_KEYS, known_game.OPTIONS, wizard=True)
    checksum = 0
    for frame in chain([game.reset(known_game.SEED)], map(game.step, known_game.KEYS)):
        checksum = zlib.crc32(b"".join(array.tobytes() for array in frame.values()), checksum)
    return f"{checksum:08x}"


def _profile_needed(reproducer: dict[str, Any]) -> str | None:
    """Any profile shows a release build's crashes, but each has stack frames of its own size."""
    from nlectl.stress.replay import profile_of

    profile = profile_of(reproducer)
    return profile if profile != "release" or reproducer.get("kind") == "stack-overflow" else None


def _prefer_profile(profile: str) -> None:
    """Has the loader take that profile of the same source, if it is already built."""
    from nlectl.artifacts.lookup import find_built
    from nlectl.artifacts.manifest import read_manifest
    from nlectl.artifacts.profiles import PROFILES
    from nlectl.artifacts.targets import host_target

    chosen = read_manifest(Path(os.environ["NLECTL_LIBRARY"]))
    if chosen.source_id or chosen.manifest["profile"] == profile:
        return
    if built := find_built(host_target(), PROFILES[profile]):
        os.environ["NLECTL_LIBRARY"] = str(built.folder)


if __name__ == "__main__":
    # This nlectl, but with the packages that the user's own programs would find.
    if (root := str(Path(__file__).resolve().parents[2])) not in map(os.path.realpath, sys.path):
        sys.path.insert(0, root)
    from nlectl.errors import NlectlError

    try:
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    except NlectlError as error:
        print(json.dumps({"error": error.message}))
