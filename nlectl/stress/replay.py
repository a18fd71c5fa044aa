"""Replays reproducers in a worker process, since a crash in nle ends the process that it is in."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nlectl.artifacts.profiles import PROFILES
from nlectl.engine.observations import Observation, layouts
from nlectl.engine.reproducer import (
    Reproducer,
    observations_from_json,
    on_source,
    settings_from_json,
    to_json,
)
from nlectl.errors import FormatError, NlectlError, SettingsError
from nlectl.portable.navigation.level_names import parse_levels
from nlectl.portable.stress_worker.engine import SCREEN_KEYS
from nlectl.portable.stress_worker.journal import ARRIVED, KEY_COUNT
from nlectl.stress.process import Worker, WorkerDied
from nlectl.stress.provenance import Provenance
from nlectl.stress.triage import UNDEFINED, Crash, classify_crash, fold

MAX_KILLS = 3  # how often a worker may be killed from outside before we give up
MISSED = "missed"  # the kind of a trial that never arrived on its level

_GAME_FIELDS = ("seed", "reseeds", "keys", "arrival")


class TooManyKills(NlectlError):
    @classmethod
    def in_a_row(cls) -> "TooManyKills":
        return cls(
            f"a worker was killed {MAX_KILLS} times in a row", "The machine may be out of memory."
        )


@dataclass(frozen=True)
class Outcome:
    crash: Crash | None
    key_count: int  # how many were pressed
    ended: bool
    screen: Observation | None  # the tty_ observations
    crashes: tuple[Crash, ...] = ()  # all of them, since a game goes on after undefined behaviour
    arrived: bool = False  # whether the hero was ever on the level that the finding names

    def to_json(self) -> dict[str, Any]:
        crash = self.crash
        return {
            "kind": crash and crash.kind,
            "signature": crash and crash.signature,
            "detail": crash and crash.detail,
            "backtrace": [asdict(frame) for frame in crash.backtrace] if crash else [],
            "keys_pressed": self.key_count,
            "game_over": self.ended,
        }


def engine_of(reproducer: Mapping[str, Any], path: str | Path = "") -> str:
    """Whether "nle" or "nlectl" found it. Without `found_with`, its file's name may be the clue."""
    if (stated := Provenance.of(reproducer).engine) in ("nle", "nlectl"):
        return str(stated)
    signature, frames = reproducer.get("signature"), reproducer.get("backtrace")
    if not isinstance(signature, str):
        return "nlectl"
    name = Path(path).name.lower()
    if frames and isinstance(frames, list):
        is_nle = any(str(frame).endswith(" libnethack") for frame in frames)
    else:
        is_nle = (
            name.startswith("nle-")
            or bool(re.match("(impossible|panic): ", signature))  # ours always have a backtrace
            or (reproducer.get("kind") == "leak" and not name.startswith("leak-"))
        )
    return "nle" if is_nle else "nlectl"


def profile_of(reproducer: Mapping[str, Any]) -> str | None:
    """The profile of nlectl's library that found it, if the file tells."""
    if str(reproducer.get("signature")).startswith(UNDEFINED):
        return "ubsan"
    stated = Provenance.of(reproducer).profile
    return stated if stated in PROFILES else None


def settings_json(reproducer: Mapping[str, Any]) -> Reproducer:
    """The reproducer's settings without its seed and keys, in canonical form."""
    return to_json(settings_from_json(reproducer), None)


def with_keys(game: Mapping[str, Any], keys: str) -> Reproducer:
    """`keys` begin as the game's do, but may be fewer or more. No reseed follows the last."""
    reseeds = [each for each in game.get("reseeds") or () if 2 * each["at"] < len(keys)]
    rest = {name: value for name, value in game.items() if name != "reseeds"}
    return {**rest, "keys": keys, **({"reseeds": reseeds} if reseeds else {})}


def opening(game: Mapping[str, Any], key_count: int) -> Reproducer:
    return with_keys(game, bytes.fromhex(game["keys"])[:key_count].hex())


def replay(
    worker: Worker,
    reproducer: Mapping[str, Any],
    hang_factor: float = 1,
    *,
    finish_teleport: bool = False,
    with_screen: bool = True,
) -> Outcome:
    """`hang_factor` scales the limit past which a step is a hang. `finish_teleport` goes on from
    the last key to the finding's level.
    """
    settings = settings_json(reproducer)
    if worker.target.engine == "nle" and "rc" in settings:
        raise SettingsError('nle cannot play a reproducer that has the field "rc"')
    game = {field: reproducer.get(field) for field in _GAME_FIELDS}
    game["observations"] = (*SCREEN_KEYS * with_screen, *observations_from_json(reproducer))
    if reproducer.get("kind") == MISSED or game["arrival"] or finish_teleport:
        game["level"] = _level(reproducer)
    counters = worker.journal.counters
    for attempt in range(MAX_KILLS):
        counters[KEY_COUNT] = 0
        try:
            reply = worker.request(
                "replay",
                settings=settings,
                game=game,
                check="teleport" if finish_teleport else reproducer.get("kind"),
                hang_factor=hang_factor,
            )
        except WorkerDied as died:
            # nle can die as it frees the game before, if that one stopped inside impossible().
            is_suspect = worker.target.engine == "nle" and not (attempt or counters[KEY_COUNT])
            if died.was_killed or is_suspect:
                continue
            fatal = classify_crash(**died.crash, library=worker.library_path)
            arrived = bool(counters[ARRIVED])
            return Outcome(fatal, counters[KEY_COUNT], True, _screen(died.screen), (), arrived)
        crashes = [
            classify_crash(**crash, library=worker.library_path) for crash in reply["crashes"]
        ]
        crashes.sort(key=lambda crash: crash.signature != reproducer.get("signature"))
        first, screen = next(iter(crashes), None), _screen(reply["screen"])
        arrived = bool(counters[ARRIVED])
        return Outcome(first, reply["key_count"], reply["ended"], screen, tuple(crashes), arrived)
    raise TooManyKills.in_a_row()


def _level(reproducer: Mapping[str, Any]) -> dict[str, Any]:
    try:
        (level,) = parse_levels(str(reproducer.get("level")))
    except ValueError as error:
        raise FormatError('the field "level" must name one level') from error
    return asdict(level)


def annotated(reproducer: Mapping[str, Any], crash: Crash) -> Reproducer:
    """The reproducer, with the crash's kind, signature, message and backtrace added."""
    if Provenance.of(reproducer).engine == "nle":  # whichever library this process has loaded
        reproducer = on_source(reproducer, None)
    return {
        **{name: value for name, value in reproducer.items() if name != "message_format"},
        "kind": crash.kind,
        "signature": crash.signature,
        "detail": crash.detail,
        **({"message_format": crash.message_format} if crash.message_format else {}),
        "backtrace": [" ".join(str(call).split()) for call in fold(crash.backtrace)],
    }


def _screen(encoded: dict[str, str] | None) -> Observation | None:
    if not encoded:
        return None
    return {
        key: np.frombuffer(bytes.fromhex(text), layouts()[key][1]).reshape(layouts()[key][0])
        for key, text in encoded.items()
    }
