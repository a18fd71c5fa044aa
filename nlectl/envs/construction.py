"""How a constructor's arguments become a core, of the environment's own or shared in a vector."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import numpy as np
from gymnasium import spaces

from nlectl.core.arguments import Arguments
from nlectl.core.env_core import EnvCore
from nlectl.core.task import Task
from nlectl.defaults import Fallback
from nlectl.engine.settings import Settings
from nlectl.envs.text_space import TextSpace
from nlectl.errors import ArgumentError, SettingsError
from nlectl.tasks import TaskSpec

Parameters = ParamSpec("Parameters")

_HINTS = {
    "frame_stack": "The native vector environment takes it. Wrap any other environment in "
    "gymnasium.wrappers.FrameStackObservation."
}


class _TaskDefault:
    def __repr__(self) -> str:
        return "<the task's default>"


TASK_DEFAULT: Any = _TaskDefault()


def checks_call(init: Callable[Parameters, None]) -> Callable[Parameters, None]:
    """Makes a constructor that is called wrongly raise our error, with the choices."""
    parameters = list(inspect.signature(init).parameters.values())[1:]
    names = [each.name for each in parameters]
    positional = [each.name for each in parameters if each.kind is each.POSITIONAL_OR_KEYWORD]

    @wraps(init)
    def checked(*args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        if len(args) - 1 > len(positional):
            raise ArgumentError(
                f"only nle's {len(positional)} arguments can be given without their names"
            )
        for name in kwargs:
            if name not in names:
                # In Python's own words, which TorchRL looks for after it has tried `frameskip`.
                hint = _HINTS.get(name, f"Choose from: {', '.join(names)}.")
                raise ArgumentError(f"unexpected keyword argument {name!r}", hint)
            if name in positional[: len(args) - 1]:
                raise ArgumentError(f"the argument {name!r} was given twice")
        init(*args, **kwargs)

    return checked


def with_defaults(spec: TaskSpec, given: Arguments) -> dict[str, Any]:
    """From a constructor's `locals()`. As in nle, None means the task's own actions or options."""
    arguments = {
        name: spec.default(name)
        if value is TASK_DEFAULT or (value is None and name in ("actions", "options"))
        else value
        for name, value in given.items()
        if name not in ("self", "__class__")
    }
    if given.get("character") is TASK_DEFAULT and isinstance(arguments["character"], str):
        arguments["character"] = Fallback(arguments["character"])
    return arguments


class CoreFactory:
    """Makes a core for the first environment that joins, and gives each later one the next slot."""

    def __init__(self, **options: Any) -> None:
        self._options, self._count = options, 0

    def join(
        self,
        make_task: Callable[[Arguments], Task],
        arguments: Arguments,
        settings: Settings | None,
    ) -> int:
        """Returns the slot's index."""
        if not self._count:
            self.core = EnvCore(make_task(arguments), arguments, settings, **self._options)
            self.observation_space = _observation_space(self.core)
            self.action_space = spaces.Discrete(len(self.core.actions.keys))
            self._first = arguments
        for name, value in arguments.items():
            if value is not (first := self._first[name]) and not (
                name in self.core.task.chosen_settings or np.array_equal(value, first)
            ):
                hint = 'Use vectorization_mode="sync".'
                raise SettingsError(f"the task gives each environment another {name}", hint)
        self._count += 1
        return self._count - 1


def _observation_space(core: EnvCore) -> spaces.Dict:
    boxes = core.observer.boxes
    return spaces.Dict({k: spaces.Box(*box) if box else TextSpace() for k, box in boxes.items()})
