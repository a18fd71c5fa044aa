"""The class of each named task: a custom-level environment with its level and rule chosen."""

import inspect
from typing import Any, ClassVar

from nlectl.catalogue.recipes import level_of
from nlectl.catalogue.rules import make_task, manager_of
from nlectl.core.arguments import Arguments, check_finite
from nlectl.core.task import Task
from nlectl.engine.settings import read_data_files
from nlectl.envs.construction import checks_call
from nlectl.levels.compiler import LEVEL_FILE
from nlectl.levels.env import MiniHack
from nlectl.minihack_tasks import DOOR_ACTIONS, NAMED, Named
from nlectl.pickling import pickled_from
from nlectl.tasks import BUILT_IN

#: Among the arguments that can be given without their names.
_ACTIONS_PLACE, _LIMIT_PLACE = map(
    list(inspect.signature(MiniHack).parameters).index, ("actions", "max_episode_steps")
)
#: MiniHack's game lacks these texts. Choosing a line from one would draw random numbers.
_MISSING = b"rumors epitaph engrave bogusmon oracles tribute data"


class NamedTask(MiniHack):
    """The base of them all. docs/minihack.md describes each family's own arguments."""

    named: ClassVar[Named]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        level = _take(kwargs, self.named.level_arguments)
        rule = _take(kwargs, self.named.rule_arguments)
        self.rule_arguments = {name: check_finite(name, value) for name, value in rule.items()}
        has_actions = kwargs.get("actions") is not None or len(args) > _ACTIONS_PLACE
        if level.get("door_state") == "locked" and not has_actions:
            kwargs["actions"] = DOOR_ACTIONS
        files = dict(read_data_files(kwargs.get("data_files") or {}))
        if LEVEL_FILE not in files:  # which a saved game brings
            kwargs["data_files"] = files if kwargs.get("strict") else {"missing": _MISSING} | files
            if kwargs.get("des_file") is None:
                kwargs["des_file"] = level_of(self.named, level)
        if "penalty_time" in rule:
            kwargs["penalty_time"] = rule["penalty_time"]
        if kwargs.get("reward_manager") is None:
            kwargs["reward_manager"] = manager_of(self.named.rule)
        has_limit = kwargs.get("max_episode_steps") is not None or len(args) > _LIMIT_PLACE
        if not has_limit and "_core_factory" not in vars(self):  # a vector has its own
            kwargs["max_episode_steps"] = self.named.max_episode_steps
            self._has_provisional_limit = True
        super().__init__(*args, **kwargs)

    def _make_task(self, arguments: Arguments) -> Task:
        return make_task(self.named, self.task_spec.goal, {**arguments, **self.rule_arguments})


def _take(given: dict[str, Any], defaults: Arguments) -> dict[str, Any]:
    return {name: given.pop(name, default) for name, default in defaults.items()}


def class_of(task_id: str, name: str) -> type[NamedTask]:
    named = NAMED[task_id]

    def init(self: NamedTask, *args: Any, **kwargs: Any) -> None:
        NamedTask.__init__(self, *args, **kwargs)

    usual = inspect.signature(MiniHack.__init__)
    own = {
        key: inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default)
        for key, default in {**named.level_arguments, **named.rule_arguments}.items()
    }
    vars(init)["__signature__"] = usual.replace(parameters=[*{**usual.parameters, **own}.values()])
    members = {
        "__module__": "nlectl.catalogue",
        "__doc__": f"{named.summary}.",
        "__init__": checks_call(init),
        "named": named,
        "task_spec": BUILT_IN[task_id],
    }
    return pickled_from("nlectl.catalogue")(type(name, (NamedTask,), members))
