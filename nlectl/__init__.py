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
from nlectl.registration import register_when_imported

if TYPE_CHECKING:
    from nlectl import envs, levels, recordings
    from nlectl.engine import actions, glyphs, tables
    from nlectl.engine.backtrace import symbolize
    from nlectl.engine.game import Game
    from nlectl.engine.history import Seeds
    from nlectl.engine.observations import OBSERVATION_KEYS, text
    from nlectl.engine.prompt import PROMPT_KEYS, read_prompt
    from nlectl.engine.reproducer import load_reproducer, save_reproducer
    from nlectl.engine.settings import DEFAULT_OPTIONS
    from nlectl.engine.snapshot import Snapshot
    from nlectl.engine.undefined import undefined_behaviour
    from nlectl.envs import restore, snapshot
    from nlectl.levels import LevelGenerator, RewardManager

__all__ = [
    "DEFAULT_OPTIONS",
    "OBSERVATION_KEYS",
    "PROMPT_KEYS",
    "ActionError",
    "BuildError",
    "FormatError",
    "Game",
    "GameCrashed",
    "LevelError",
    "LevelGenerator",
    "NlectlError",
    "RecordingError",
    "RewardManager",
    "Seeds",
    "SettingsError",
    "Snapshot",
    "StateError",
    "actions",
    "envs",
    "glyphs",
    "levels",
    "load_reproducer",
    "read_prompt",
    "recordings",
    "restore",
    "save_reproducer",
    "snapshot",
    "symbolize",
    "tables",
    "text",
    "undefined_behaviour",
]

# Imported on first use: the build and env-report must run where numpy or cffi cannot.
_HOMES = {
    "DEFAULT_OPTIONS": "nlectl.engine.settings",
    "OBSERVATION_KEYS": "nlectl.engine.observations",
    "PROMPT_KEYS": "nlectl.engine.prompt",
    "Game": "nlectl.engine.game",
    "LevelGenerator": "nlectl.levels",
    "RewardManager": "nlectl.levels",
    "Seeds": "nlectl.engine.history",
    "Snapshot": "nlectl.engine.snapshot",
    "actions": "nlectl.engine.actions",
    "envs": "nlectl.envs",
    "glyphs": "nlectl.engine.glyphs",
    "levels": "nlectl.levels",
    "load_reproducer": "nlectl.engine.reproducer",
    "read_prompt": "nlectl.engine.prompt",
    "recordings": "nlectl.recordings",
    "restore": "nlectl.envs",
    "save_reproducer": "nlectl.engine.reproducer",
    "snapshot": "nlectl.envs",
    "symbolize": "nlectl.engine.backtrace",
    "tables": "nlectl.engine.tables",
    "text": "nlectl.engine.observations",
    "undefined_behaviour": "nlectl.engine.undefined",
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


register_when_imported()
