"""Whether a replay that did not crash got as far as the finding that it was to check."""

from collections.abc import Mapping
from typing import Any

from nlectl.errors import NlectlError
from nlectl.stress.process import Worker
from nlectl.stress.replay import MISSED, Outcome, replay

_HINT = "Its keys lead to another game on this library. Look for the bug with `nlectl stress`."


def gone_astray(worker: Worker, finding: Mapping[str, Any], played: Outcome) -> NlectlError | None:
    if finding.get("kind") == MISSED or not ("kind" in finding or "signature" in finding):
        return None
    key_count = len(bytes.fromhex(finding["keys"]))
    if played.ended and played.key_count < key_count:
        return NlectlError(
            f"the game ended after {played.key_count:,} of its {key_count:,} keys", _HINT
        )
    if "level" not in finding or played.arrived:
        return None
    # The keys of a crash on the way stop in the middle of the teleport, even once it is fixed.
    if not finding.get("arrival") and replay(worker, finding, finish_teleport=True).arrived:
        return None
    return NlectlError(f"the hero never got to level {finding['level']!s:.40}", _HINT)
