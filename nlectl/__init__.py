"""NetHack for research: exactly nle's games, reproducibly and fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nlectl.errors import (
    ActionError,
    BuildError,
    FormatError,
    GameCrashed,
    HookError,
    LevelError,
    NlectlError,
    OptionsWarning,
    RecordingError,
    SettingsError,
    StateError,
)
from nlectl.import_hook import after_import
from nlectl.migrations import serve_moved_modules
from nlectl.version import VERSION

if TYPE_CHECKING:
    from nlectl import (
        actions,
        catalogue,
        dataset,
        envs,
        glyphs,
        integrations,
        levels,
        recordings,
        tables,
    )
    from nlectl.archive import Archive
    from nlectl.core.status import StepStatus
    from nlectl.dataset import Dataset, iter_frames
    from nlectl.defaults import DEFAULT_OPTIONS
    from nlectl.diagnostics.backtrace import symbolize
    from nlectl.diagnostics.undefined import undefined_behaviour
    from nlectl.engine.game import Game
    from nlectl.engine.history import Seeds
    from nlectl.engine.observations import OBSERVATION_KEYS, text
    from nlectl.engine.prompt import PROMPT_KEYS, read_prompt
    from nlectl.engine.reproducer import for_this_library, load_reproducer, save_reproducer
    from nlectl.engine.scene import TEXT_PARTS, describe, read_scene
    from nlectl.engine.snapshot import Snapshot
    from nlectl.engine.start import Start
    from nlectl.envs import restore, snapshot
    from nlectl.levels import LevelGenerator, RewardManager

__version__ = VERSION
__all__ = [
    "DEFAULT_OPTIONS",
    "OBSERVATION_KEYS",
    "PROMPT_KEYS",
    "TEXT_PARTS",
    "ActionError",
    "Archive",
    "BuildError",
    "Dataset",
    "FormatError",
    "Game",
    "GameCrashed",
    "HookError",
    "LevelError",
    "LevelGenerator",
    "NlectlError",
    "OptionsWarning",
    "RecordingError",
    "RewardManager",
    "Seeds",
    "SettingsError",
    "Snapshot",
    "Start",
    "StateError",
    "StepStatus",
    "actions",
    "catalogue",
    "dataset",
    "describe",
    "envs",
    "for_this_library",
    "glyphs",
    "integrations",
    "iter_frames",
    "levels",
    "load_reproducer",
    "read_prompt",
    "read_scene",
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
_MODULES = "actions catalogue dataset envs glyphs integrations levels recordings tables".split()
_HOMES = {
    "DEFAULT_OPTIONS": "defaults",
    "OBSERVATION_KEYS": "engine.observations",
    "PROMPT_KEYS": "engine.prompt",
    "TEXT_PARTS": "engine.scene",
    "describe": "engine.scene",
    "Archive": "archive",
    "Dataset": "dataset",
    "Game": "engine.game",
    "LevelGenerator": "levels",
    "RewardManager": "levels",
    "Seeds": "engine.history",
    "Snapshot": "engine.snapshot",
    "Start": "engine.start",
    "StepStatus": "core.status",
    "for_this_library": "engine.reproducer",
    "iter_frames": "dataset",
    "load_reproducer": "engine.reproducer",
    "read_prompt": "engine.prompt",
    "read_scene": "engine.scene",
    "restore": "envs",
    "save_reproducer": "engine.reproducer",
    "snapshot": "envs",
    "symbolize": "diagnostics.backtrace",
    "text": "engine.observations",
    "undefined_behaviour": "diagnostics.undefined",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"nlectl.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'nlectl' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"nlectl.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__


serve_moved_modules()
after_import("gymnasium", lambda module: import_module("nlectl.tasks").register_built_in(module))
