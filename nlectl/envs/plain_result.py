"""A plain environment's latest outcome, in Gymnasium's layout."""

from collections.abc import Callable
from typing import Any

from nlectl.batch.game_batch import split_pages
from nlectl.core.env_core import EnvCore, Observation
from nlectl.core.status import StepStatus
from nlectl.engine.reproducer import Reproducer
from nlectl.envs.messages import Messages

Info = dict[str, Any]
Result = tuple[Observation, float, bool, bool, Info]

_STATUSES = {int(status): status for status in StepStatus}


def result_reader(core: EnvCore) -> Callable[[Observation, Reproducer | None], Result]:
    """A step is short enough for look-ups to show, so they are made once."""
    read, pages = core.batch.first_outcome, core.batch.pages

    def result(observation: Observation, crash: Reproducer | None) -> Result:
        reward, _, score, depth, turns, seed, _, status, _, size, ended, cut, ascended, began, _ = (
            read()
        )
        info = {
            "end_status": _STATUSES[status],
            "is_ascended": ascended,
            "score": score,
            "depth": depth,
            "turns": turns,
            "messages": Messages(split_pages(pages[:size])) if size else Messages(),
        }
        if core.labels:
            info |= {name: values.item(0) for name, values in core.labels.items()}
        if began:
            info["seed"] = seed
        if ended and (death := core.batch.games[0].death) is not None:
            info["death"] = death
        if crash:
            info["reproducer"] = crash
        return observation, reward, ended, cut, info

    return result
