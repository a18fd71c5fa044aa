"""The file in which nle's NetHack notes each panic and each call of impossible()."""

from __future__ import annotations

import os
import re
from pathlib import Path


class PanicLog:
    """The screen is no substitute: it may show an earlier message, or none."""

    def __init__(self, game_folder: str) -> None:
        self._path = str(Path(game_folder, "paniclog"))

    def take(self) -> list[tuple[str, str]]:
        """The kind, "panic" or "impossible", and the text of each entry since the last call."""
        if not os.access(self._path, os.F_OK):  # at every step, where Path.exists is too slow
            return []
        log = Path(self._path)
        text = log.read_text("utf-8", "replace")
        log.unlink()
        return re.findall(r" [DX-]: (panic|impossible) (.*)", text)
