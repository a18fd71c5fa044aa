"""A record's checksum of the state that its keys lead to, so that a replay cannot go astray unseen.

People edit reproducers, and another library may rightly play another game. So the field also has a
digest of the settings, seeds, keys and library, and it is ignored once those have changed.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from nlectl.loader import library


def checksum_field(game_fields: Mapping[str, Any], state: int) -> str:
    """`game_fields` are those that determine the game, as `to_json` spells them."""
    return f"{_digest(game_fields)}-{state:016x}"


def expected_state(game_fields: Mapping[str, Any], field: Any) -> int:
    """0 unless the field holds for this game on this library."""
    digest, _, state = str(field).partition("-")
    is_hex = len(state) == 16 and set(state) <= set("0123456789abcdef")
    return int(state, 16) if is_hex and digest == _digest(game_fields) else 0


def _digest(game_fields: Mapping[str, Any]) -> str:
    code = library().artifact.manifest.get("preprocessed_sha256")  # the same for every target
    return hashlib.sha256(json.dumps([code, game_fields]).encode()).hexdigest()[:16]
