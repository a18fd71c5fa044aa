"""Opens the pickles that earlier releases wrote. No other module knows their names or layouts.

Unpickling imports modules by name, so `import nlectl` makes those that have moved importable.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from nlectl.pickling import unseal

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
#: Format 1 kept these wrappers' attributes in one dict.
_COUNTS = {
    "TimeLimit": ("_elapsed_steps",),
    "OrderEnforcing": ("_has_reset",),
    "Autoreset": ("autoreset",),
    "RecordEpisodeStatistics": ("episode_returns", "episode_lengths"),
}


class EpisodeState(SimpleNamespace):
    """Holds the fields of format 1 until `env_snapshot_fields` reads them."""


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


def _is_format_1(state: Any) -> bool:
    return isinstance(state, dict) and state.get("format") == 1


def game_fields(state: Any) -> dict[str, Any]:
    """Of a pickled `Game` or `Snapshot`. Format 1 had the same fields, and no checksum."""
    return dict(state) if _is_format_1(state) else unseal(state)


def env_snapshot_fields(state: Any) -> dict[str, Any]:
    """Format 1 had its version, and the stream of seeds, inside the field "episode"."""
    if not isinstance(state, dict) or "episode" not in state:
        return unseal(state)
    episode, progress = state["episode"], dict(state["episode"].progress)
    stream, has_next, seeds = map(progress.pop, ("seed_stream", "has_next_seeds", "next_seeds"))
    seeds = seeds["core"], seeds["disp"], seeds["lgen"] if seeds["use_lgen"] else None
    record, counts = episode.game and episode.game.reproducer(), state["wrapper_counts"]
    wrappers = {
        kind: {n: counts[n] for n in names if n in counts} for kind, names in _COUNTS.items()
    }
    return {
        **state,
        "record": record,
        "wrapper_states": {kind: [fields] for kind, fields in wrappers.items() if fields},
        "progress": {**progress, "key_count": len(record["keys"]) // 2 if record else 0},
        "outcome": episode.outcome,
        "seed_stream": {"state": stream, "next_seeds": seeds if has_next else None},
        "index": None,
    }


def env_fields(state: Any) -> dict[str, Any]:
    """Format 1 kept a level's arguments among the attributes, under private names."""
    if not _is_format_1(state):
        return unseal(state)
    attributes, arguments = dict(state["attributes"]), dict(state["arguments"])
    arguments |= {"starts": None, "start_weights": None}
    if "_stakes" in attributes:
        arguments["reward_win"], arguments["reward_lose"] = attributes.pop("_stakes")
        arguments["reward_manager"] = attributes.pop("_manager")
        arguments["reward_keys"] = attributes.pop("_reward_keys")
        arguments["include_alignment_blstats"] = attributes.pop("_has_alignment")
        del attributes["_outer_limit"], attributes["_next_files"]
    return {
        **state,
        "task": None,
        "has_starts": False,
        "attributes": attributes,
        "arguments": arguments,
    }


def upgrade_event(state: dict[str, Any]) -> dict[str, Any]:
    """In 0.1.0, a `LocActionEvent` kept its question's text, and had private names."""
    state = dict(state)
    if (question := state.pop("_question", None)) is not None:
        state |= {"asked": True, "asked_yes_or_no": "[yn" in question}
    if state.pop("_was_at_prompt", False):
        state["at_prompt"] = True
    return state
