"""The text of a panic in nle, which NetHack writes to a file and not to stderr."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path


def take_panic() -> str:
    """The panic since the last call, or "". A worker's TMPDIR holds only its own games' folders."""
    panics: list[str] = []
    for log in Path(tempfile.gettempdir()).glob("*/paniclog"):
        panics += re.findall(r" [DX-]: panic (.*)", log.read_text("utf-8", "replace"))
        log.unlink()
    return panics[-1] if panics else ""
