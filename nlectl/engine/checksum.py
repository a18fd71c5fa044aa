"""A record's checksum of the state that its keys lead to, so that a replay cannot go astray unseen.

People edit reproducers, and another library may rightly play another game. So the field also has a
digest of the settings, seeds, keys and library, and it is ignored once those have changed.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from nlectl.errors import FormatError
from nlectl.loader import library


def checksum_field(game_fields: Mapping[str, Any] | None, state: int) -> str:
    """`game_fields` determine the game, as `to_json` spells them. With none, it always holds."""
    return f"{_digest(game_fields) if game_fields else ''}-{state:016x}"


def expected_state(game_fields: Mapping[str, Any], field: Any) -> int:
    """0 unless the field holds for this game on this library."""
    return stored_state(field) if str(field).partition("-")[0] in ("", _digest(game_fields)) else 0


def stored_state(field: Any) -> int:
    """The field's second half, whatever has been edited since. 0 if it has none."""
    state = str(field).partition("-")[2]
    return int(state, 16) if len(state) == 16 and set(state) <= set("0123456789abcdef") else 0


def astray() -> FormatError:
    return FormatError(
        "the stored keys did not lead to the game that was stored",
        'Please report this. To open a reproducer all the same, delete its "checksum".',
    )


def game_code() -> str:
    """A digest of the library's game code, which is the same for every target."""
    return str(library().artifact.manifest.get("preprocessed_sha256"))


def _digest(game_fields: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([game_code(), game_fields]).encode()).hexdigest()[:16]
