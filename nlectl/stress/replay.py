"""Replays reproducers in a worker, so that nle's crashes are survived as ours are."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from nlectl.engine.observations import Observation, layouts
from nlectl.engine.reproducer import Reproducer, settings_from_json, to_json
from nlectl.errors import NlectlError, SettingsError
from nlectl.portable.stress_worker.journal import KEY_COUNT
from nlectl.stress.process import Worker, WorkerDied
from nlectl.stress.triage import Crash, fold, name_crash

MOST_KILLS = 3

_GAME_FIELDS = ("seed", "reseeds", "keys")
_NOT_IN_NLE = ("rc", "data_files")


@dataclass(frozen=True)
class Outcome:
    crash: Crash | None
    key_count: int  # how many were pressed
    ended: bool
    screen: Observation | None  # the tty_ observations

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


def setup_of(reproducer: Mapping[str, Any]) -> Reproducer:
    """The fields that set the game up, in their one spelling."""
    return to_json(settings_from_json(reproducer), None)


def replay(worker: Worker, reproducer: Mapping[str, Any], patience: float = 1) -> Outcome:
    """`patience` scales the limit past which a step is a hang."""
    setup = setup_of(reproducer)
    if worker.target.engine == "nle":
        for field in set(_NOT_IN_NLE) & set(setup):
            raise SettingsError(f'nle cannot play a reproducer that has the field "{field}"')
    game = {field: reproducer.get(field) for field in _GAME_FIELDS}
    for _ in range(MOST_KILLS):
        try:
            reply = worker.ask(
                "replay", setup=setup, game=game, check=reproducer.get("kind"), patience=patience
            )
        except WorkerDied as death:
            if death.was_killed:
                continue
            key_count = worker.journal.counters[KEY_COUNT]
            return Outcome(name_crash(**death.crash), key_count, True, _screen(death.screen))
        # There can be several, since a game goes on after undefined behaviour.
        crashes = [name_crash(**crash) for crash in reply["crashes"]]
        crash = min(crashes, key=lambda c: c.signature != reproducer.get("signature"), default=None)
        return Outcome(crash, reply["key_count"], reply["ended"], _screen(reply["screen"]))
    raise keeps_being_killed()


def keeps_being_killed() -> NlectlError:
    return NlectlError(
        f"a worker was killed {MOST_KILLS} times in a row", "The machine may be out of memory."
    )


def annotated(reproducer: Mapping[str, Any], crash: Crash) -> Reproducer:
    """The reproducer, with what it is known to do."""
    return {
        **reproducer,
        "kind": crash.kind,
        "signature": crash.signature,
        "detail": crash.detail,
        "backtrace": [" ".join(str(call).split()) for call in fold(crash.backtrace)],
    }


def _screen(encoded: dict[str, str] | None) -> Observation | None:
    if not encoded:
        return None
    return {
        key: np.frombuffer(bytes.fromhex(text), layouts()[key][1]).reshape(layouts()[key][0])
        for key, text in encoded.items()
    }
