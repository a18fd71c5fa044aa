"""NetHack for research: exactly nle's games, reproducibly and fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nlectl.errors import (
    ActionError,
    BuildError,
    FormatError,
    GameCrashed,
    LevelError,
    NlectlError,
    RecordingError,
    SettingsError,
    StateError,
)

if TYPE_CHECKING:
    from nlectl.engine import actions, glyphs, tables
    from nlectl.engine.game import Game
    from nlectl.engine.history import Seeds
    from nlectl.engine.observations import OBSERVATION_KEYS, text
    from nlectl.engine.reproducer import load_reproducer, save_reproducer
    from nlectl.engine.settings import DEFAULT_OPTIONS
    from nlectl.engine.snapshot import Snapshot

__all__ = [
    "DEFAULT_OPTIONS",
    "OBSERVATION_KEYS",
    "ActionError",
    "BuildError",
    "FormatError",
    "Game",
    "GameCrashed",
    "LevelError",
    "NlectlError",
    "RecordingError",
    "Seeds",
    "SettingsError",
    "Snapshot",
    "StateError",
    "actions",
    "glyphs",
    "load_reproducer",
    "save_reproducer",
    "tables",
    "text",
]

# Imported on first use: the build and env-report must run where numpy or cffi cannot.
_HOMES = {
    "DEFAULT_OPTIONS": "nlectl.engine.settings",
    "OBSERVATION_KEYS": "nlectl.engine.observations",
    "Game": "nlectl.engine.game",
    "Seeds": "nlectl.engine.history",
    "Snapshot": "nlectl.engine.snapshot",
    "actions": "nlectl.engine.actions",
    "glyphs": "nlectl.engine.glyphs",
    "load_reproducer": "nlectl.engine.reproducer",
    "save_reproducer": "nlectl.engine.reproducer",
    "tables": "nlectl.engine.tables",
    "text": "nlectl.engine.observations",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("nlectl")
    if name not in _HOMES:
        raise AttributeError(f"module 'nlectl' has no attribute {name!r}")
    home = import_module(_HOMES[name])
    globals()[name] = home if home.__name__.endswith(f".{name}") else getattr(home, name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
