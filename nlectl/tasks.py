"""The table of tasks. It serves Gymnasium's registry, the commands and the stand-in for nle.

This needs neither Gymnasium, numpy nor the library, so that the commands start at once.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from types import ModuleType
from typing import Any

from nlectl.actions import ACTIONS, TASK_ACTIONS, USEFUL_ACTIONS, CompassDirection, MiscDirection
from nlectl.defaults import DEFAULT_CHARACTER, DEFAULT_ENV_KEYS, DEFAULT_OPTIONS
from nlectl.errors import SettingsError
from nlectl.minihack_tasks import NAMED, Named
from nlectl.spec_arguments import SpecArguments


@dataclass(frozen=True)
class Goal:
    """The part of a task that the library works out, at no cost in Python."""

    #: What is paid as it grows: "none", "score", "gold", "nutrition" or "exploration". The filled
    #: "pits" and the placed "boulders" are puzzles, which `nlectl_reward` describes.
    reward: str = "none"
    reward_scale: float = 1.0
    #: Success needs the hero on stairs down, or beside "pet" or a monster of this name, or both.
    on_stairs_down: bool = False
    beside: str | None = None
    success_reward: float = 0.0
    #: For every other end of an episode.
    failure_reward: float = 0.0
    #: From this step on, the one that meets the step limit can neither succeed nor earn.
    first_void_step: int = 0
    #: Whether "apply", with a key in the pack, first unlocks and opens a door beside the hero.
    unlocks_doors: bool = False
    #: If so, only success counts as progression.
    plays_custom_level: bool = False


@dataclass(frozen=True)
class TaskSpec:
    id: str
    #: The environment's class, or its "module:name".
    entry_point: Any
    max_episode_steps: int | None = None
    goal: Goal = Goal()
    #: Where the task's arguments differ from the usual ones.
    defaults: Mapping[str, Any] = field(default_factory=dict)
    #: What comes before the id in Gymnasium's registry.
    namespace: str = "nlectl/"
    #: For `nlectl envs`: the tasks that it is listed with, and its goal in a few words.
    family: str = ""
    summary: str = ""

    def default(self, argument: str) -> Any:
        return self.defaults[argument] if argument in self.defaults else _USUAL[argument]


_USUAL = {
    "character": DEFAULT_CHARACTER,
    "observation_keys": DEFAULT_ENV_KEYS,
    "options": None,
    "allow_all_yn_questions": False,
    "allow_all_modes": False,
    "penalty_step": 0.0,
    "no_progress_timeout": None,
}


_SUMMARIES = {
    "NetHack": "Raise the score, in the whole game",
    "NetHackScore": "Raise the score",
    "NetHackStaircase": "Reach the stairs",
    "NetHackStaircasePet": "Reach the stairs with the pet",
    "NetHackOracle": "Reach the Oracle",
    "NetHackGold": "Collect gold",
    "NetHackEat": "Eat as much as possible",
    "NetHackScout": "See as much of the dungeon as possible",
    "NetHackChallenge": "Raise the score, as a random hero who answers every prompt",
}


def _nle_task(name: str, goal: Goal, limit: int = 5_000, **defaults: Any) -> TaskSpec:
    defaults = {"actions": TASK_ACTIONS, "penalty_step": -0.01, **defaults}
    about = {"family": "NetHack", "summary": _SUMMARIES[name]}
    return TaskSpec(f"{name}-v0", f"nlectl.envs:{name}", limit, goal, defaults, **about)


_SCORE = Goal("score")
_STAIRS = Goal(on_stairs_down=True, success_reward=1)
_LEVEL_STAIRS = Goal(on_stairs_down=True, success_reward=1, plays_custom_level=True)

NLE_TASKS = (
    _nle_task("NetHack", _SCORE, actions=USEFUL_ACTIONS, penalty_step=0.0),
    _nle_task("NetHackScore", _SCORE),
    _nle_task("NetHackStaircase", _STAIRS),
    _nle_task("NetHackStaircasePet", Goal(on_stairs_down=True, beside="pet", success_reward=1)),
    _nle_task("NetHackOracle", Goal(beside="Oracle", success_reward=1)),
    _nle_task(
        "NetHackGold",
        Goal("gold"),
        options=tuple(option.replace("$?!/", "$") for option in DEFAULT_OPTIONS),
    ),
    _nle_task("NetHackEat", Goal("nutrition")),
    _nle_task("NetHackScout", Goal("exploration")),
    _nle_task(
        "NetHackChallenge",
        _SCORE,
        1_000_000,
        actions=ACTIONS,
        penalty_step=0.0,
        character="@",
        allow_all_yn_questions=True,
        allow_all_modes=True,
        no_progress_timeout=10_000,
        observation_keys=(*(k for k in DEFAULT_ENV_KEYS if k != "screen_descriptions"), "misc"),
    ),
)

_MAPS = ("glyphs", "chars", "colors", "specials")
_LEVEL_KEYS = (*_MAPS, *(f"{key}_crop" for key in _MAPS), "blstats", "message")
_LEVEL_DEFAULTS = {
    "actions": tuple(a for a in USEFUL_ACTIONS if a != MiscDirection.UP),  # which would leave
    "observation_keys": _LEVEL_KEYS,
    "allow_all_yn_questions": True,
    "autopickup": True,
    "pet": False,
}


def _level_task(name: str, limit: int, **defaults: Any) -> TaskSpec:
    entry_point, defaults = f"nlectl.levels:MiniHack{name}", _LEVEL_DEFAULTS | defaults
    about = {"family": "Custom", "summary": "Reach the stairs of your level, or a goal of your own"}
    return TaskSpec(
        f"MiniHack-{name}-Custom-v0", entry_point, limit, _LEVEL_STAIRS, defaults, **about
    )


#: These play a level of the user's.
LEVEL_TASKS = (
    _level_task(
        "Navigation",
        100,
        actions=tuple(CompassDirection),
        character="rog-hum-cha-mal",
        allow_all_yn_questions=False,
    ),
    _level_task(
        "Skill",
        250,
        character="cav-hum-neu-mal",
        observation_keys=(*_LEVEL_KEYS, "inv_strs", "inv_letters"),
        autopickup=False,
    ),
)


def _named_task(named: Named) -> TaskSpec:
    base = next(spec for spec in LEVEL_TASKS if named.kind in spec.id)
    entry_point = f"nlectl.catalogue:{named.id.rpartition('-')[0].replace('-', '')}"
    defaults = {**base.defaults, **named.defaults}
    about = {"family": named.family, "summary": named.summary}
    return TaskSpec(named.id, entry_point, named.max_episode_steps, base.goal, defaults, **about)


#: These play a level of MiniHack's.
NAMED_TASKS = tuple(map(_named_task, NAMED.values()))

#: The bases of users' tasks, which are not registered.
CUSTOM_BASE = TaskSpec("CustomTask", "nlectl.envs:CustomTask", defaults={"actions": TASK_ACTIONS})
BATCH_BASE = TaskSpec("BatchTask", "nlectl.envs:BatchTask", defaults={"actions": TASK_ACTIONS})
LEVEL_BASE = TaskSpec("MiniHack", "nlectl.levels:MiniHack", None, _LEVEL_STAIRS, _LEVEL_DEFAULTS)

BUILT_IN = {spec.id: spec for spec in (*NLE_TASKS, *LEVEL_TASKS, *NAMED_TASKS)}
#: By id. `nlectl.envs.register` adds the user's.
TASKS = dict(BUILT_IN)

DEFAULT_TASK = "NetHackScore-v0"
DEFAULT_LEVEL_TASK = "MiniHack-Navigation-Custom-v0"
#: `nlectl.envs` has each task's vector entry point, under this name and the task's id.
VECTOR_ENTRY_POINT = "make_vec_"
#: How alike a mistyped id and one that is suggested must be, from 0 to 1.
_NEAR = 0.6


def task_name(typed: str) -> str:
    """A built-in id, in any case, with or without "nlectl/", "NetHack" or "MiniHack-", and "-v0".

    Where a short name fits two ids, as "eat" does, it is nle's.
    """
    name = typed.strip().lower().removeprefix("nlectl/")
    for task in BUILT_IN:
        stem, short = task.lower().rpartition("-")[0], _short(task)
        if name and name.removesuffix(task[len(stem) :]) in (stem, short, f"{short}-custom"):
            return task
    raise unknown_task(typed, BUILT_IN)


def matching_tasks(pattern: str) -> list[str]:
    """The built-in ids that hold this text, which may have wildcards, or are of this family."""
    wanted = pattern.strip().lower()
    found = [
        task
        for task, spec in BUILT_IN.items()
        if fnmatchcase(f"nlectl/{task}".lower(), f"*{wanted}*") or wanted == spec.family.lower()
    ]
    if not found:
        raise SettingsError(f"no id matches {pattern!r:.100}", unknown_task(pattern, BUILT_IN).hint)
    return found


def unknown_task(typed: str, known: Iterable[str]) -> SettingsError:
    """It names the nearest ids."""
    from difflib import SequenceMatcher

    wanted = _short(typed[:100])

    def nearness(task: str) -> tuple[float, float]:
        pairs = (wanted, _short(task)), (typed[:100], task)
        short, whole = (SequenceMatcher(None, *pair).ratio() for pair in pairs)
        return max(short, _NEAR * (len(wanted) > 2 and wanted in _short(task))), whole

    scores = {task: nearness(task) for task in known}
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    nearest = [task for task in ranked[:3] if scores[task][0] >= _NEAR]
    question = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
    return SettingsError(f"unknown task {typed!r:.100}", f"{question}`nlectl envs` lists every id.")


def _short(task: str) -> str:
    return re.sub(r"^(nlectl/)?(nethack|minihack-?)?|(-custom)?(-v\d+)?$", "", task.lower())


def id_of_class(cls: type) -> str:
    """The first id that it is registered under, or else its name."""
    own: TaskSpec | None = vars(cls).get("task_spec")
    ids = (spec.id for spec in TASKS.values() if spec.entry_point is cls)
    return own.id if own else next(ids, cls.__name__)


def check_takes_level(task: str, has_level: bool) -> None:
    """Raise unless a command has `--des` exactly if its task needs a level."""
    if BUILT_IN[task] in LEVEL_TASKS and not has_level:
        raise SettingsError(f"{task} needs a level", "Add --des FILE.")
    if has_level and BUILT_IN[task] not in LEVEL_TASKS:
        choices = " or ".join(spec.id for spec in LEVEL_TASKS)
        raise SettingsError(f"{task} takes no --des", f"Use --env {choices}.")


def register_task(gymnasium: ModuleType, spec: TaskSpec, kwargs: Mapping[str, Any]) -> None:
    gymnasium.register(
        spec.namespace + spec.id,
        entry_point=spec.entry_point,
        vector_entry_point=f"nlectl.envs:{VECTOR_ENTRY_POINT}{spec.id}",
        max_episode_steps=spec.max_episode_steps,
        # The environments check their own use, so these wrappers would only cost time.
        order_enforce=False,
        disable_env_checker=True,
        kwargs=SpecArguments(kwargs),
    )
    TASKS[spec.id] = spec


def register_built_in(gymnasium: ModuleType) -> None:
    for spec in BUILT_IN.values():
        if spec.namespace + spec.id not in gymnasium.registry:
            register_task(gymnasium, spec, {})
