"""Opens the pickles that earlier releases wrote. No other module knows their names or layouts.

Unpickling imports modules by name, so `import nlectl` makes those that have moved importable.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

#: Each module of 0.1.0 that a pickle may name, and where its names are now.
_MOVED = {
    "nlectl.engine.actions": "nlectl.actions",
    "nlectl.engine.backtrace": "nlectl.diagnostics.backtrace",
    "nlectl.engine.character": "nlectl.gamedata.characters",
    "nlectl.engine.episode_state": __name__,
    "nlectl.engine.glyphs": "nlectl.glyphs",
    "nlectl.engine.tables": "nlectl.tables",
    "nlectl.engine.ttyrec": "nlectl.recordings.decoder",
    "nlectl.engine.undefined": "nlectl.diagnostics.undefined",
    "nlectl.envs.info": "nlectl.envs",
    "nlectl.envs.state": "nlectl.envs",
    "nlectl.envs.vector": "nlectl.envs",
    "nlectl.levels.raw": "nlectl.levels",
    "nlectl.levels.surroundings": "nlectl.levels.game_view",
    "nlectl.levels.vector": "nlectl.envs",
}


class EpisodeState(SimpleNamespace):
    """Holds the fields of format 1 until `upgrade_env_snapshot` reads them."""


def _current_name(name: str) -> str:
    """A stored `spec` names its vector entry point, as in "make_MiniHackSkill"."""
    if not name.startswith("make_"):
        return name
    task = name.removeprefix("make_")
    if task.startswith("MiniHack"):
        task = f"MiniHack-{task.removeprefix('MiniHack')}-Custom"
    return f"make_vec_{task}-v0"


class _MovedModules:
    """An import finder and loader, which comes after all others."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        home = import_module(_MOVED[module.__name__])
        vars(module)["__getattr__"] = lambda name: getattr(home, _current_name(name))


def serve_moved_modules() -> None:
    sys.meta_path.append(_MovedModules())


def upgrade_env_snapshot(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 had its version, and the stream of seeds, inside the field "episode"."""
    if "format" in state:
        return state
    episode, progress = state["episode"], dict(state["episode"].progress)
    stream, has_next, seeds = map(progress.pop, ("seed_stream", "has_next_seeds", "next_seeds"))
    seeds = seeds["core"], seeds["disp"], seeds["lgen"] if seeds["use_lgen"] else None
    return {
        **state,
        "format": 2,
        "record": episode.game and episode.game.reproducer(),
        "progress": progress,
        "outcome": episode.outcome,
        "seed_stream": {"state": stream, "next_seeds": seeds if has_next else None},
        "index": None,
    }


def upgrade_env(state: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept a level's arguments among the attributes, under private names."""
    if state["format"] != 1:
        return state
    attributes, arguments = dict(state["attributes"]), dict(state["arguments"])
    if "_stakes" in attributes:
        arguments["reward_win"], arguments["reward_lose"] = attributes.pop("_stakes")
        arguments["reward_manager"] = attributes.pop("_manager")
        arguments["reward_keys"] = attributes.pop("_reward_keys")
        arguments["include_alignment_blstats"] = attributes.pop("_has_alignment")
        del attributes["_outer_limit"], attributes["_next_files"]
    return {**state, "format": 2, "task": None, "attributes": attributes, "arguments": arguments}


def upgrade_event(state: dict[str, Any]) -> dict[str, Any]:
    """0.1.0 had private names for two fields of a `LocActionEvent`."""
    renamed = {"_question": "question", "_was_at_prompt": "was_at_prompt"}
    return {renamed.get(name, name): value for name, value in state.items()}
