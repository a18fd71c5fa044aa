"""A vector's `info`, in Gymnasium's layout: an array for each key, and its mask under "_key"."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nlectl.core.env_core import Crashes, EnvCore, Observation
from nlectl.envs.plain_result import Info
from nlectl.envs.selection import Mask, has_any

_ALWAYS = ("end_status", "is_ascended", "score", "depth", "turns")
_READ = (*_ALWAYS, "seed", "began", "terminated", "messages_size")
_WITH_MASKS = [(name, f"_{name}") for name in _ALWAYS]


class VectorInfo:
    """What SyncVectorEnv makes of the plain environments' own: a key that none has is left out."""

    def __init__(self, core: EnvCore, gives_messages: bool) -> None:
        self._core, self._gives_messages = core, gives_messages
        outcomes = core.batch.outcomes
        #: Views of the games' latest outcomes.
        self.fields = {name: outcomes[name] for name in outcomes.dtype.names or ()}
        self.crashes: Crashes = {}
        self._everyone = np.ones(len(outcomes), bool)

    def after_step(self, crashes: Crashes) -> Info:
        return self._info(self._everyone, self.fields, crashes)

    def after_reset(self, mask: Mask, crashes: Crashes) -> Info:
        return self._info(mask, {name: self.fields[name] * mask for name in _READ}, crashes)

    def of_endings(self, ended: Mask, observation: Observation, crashes: Crashes) -> Info:
        """What a reset in the same step would hide."""
        final = {"final_info": self.after_reset(ended, crashes), "_final_info": ended}
        return final | self._final_observations(ended, observation)

    def add_sequences(self, info: Info) -> None:
        """What became of the keys of each game that was given several."""
        ended = info.get("_final_info", ~self._everyone)
        for target, mask in ((info, ~ended), (info.get("final_info", {}), ended)):
            told = {i: each.info() for i, each in self._core.sequences.items() if mask[i]}
            for name in ("unplayed", "stop_reason"):
                values = {index: each[name] for index, each in told.items() if name in each}
                target.update(self._objects(name, values))

    def without_endings(self, observation: Observation) -> Info:
        """In the place of `of_endings`, when there are none."""
        return {}

    def _info(self, mask: Mask, shown: Any, crashes: Crashes) -> Info:
        info: Info = {}
        for name, mask_name in _WITH_MASKS:
            info[name], info[mask_name] = shown[name].copy(), mask.copy()
        for name, values in self._core.labels.items():
            info[name], info[f"_{name}"] = values * mask, mask.copy()
        self._add_events(info, mask, shown, crashes)
        if crashes:
            self.crashes.update(crashes)
        return info

    def _add_events(self, info: Info, mask: Mask, shown: Any, crashes: Crashes) -> None:
        batch = self._core.batch
        if has_any(shown["began"]):
            _add_seeds(info, shown)
        if has_any(shown["terminated"]):
            deaths = {i: batch.games[i].death for i in shown["terminated"].nonzero()[0].tolist()}
            info |= self._objects("death", {i: how for i, how in deaths.items() if how is not None})
        if self._gives_messages:
            sizes, rows = shown["messages_size"].tolist(), mask.nonzero()[0].tolist()
            info |= self._objects("messages", {i: batch.messages(i, sizes[i]) for i in rows})
        if crashes:
            info |= self._objects("reproducer", crashes)

    def _final_observations(self, ended: Mask, observation: Observation) -> Info:
        rows = ended.nonzero()[0].tolist()
        return self._objects("final_obs", {index: row_of(observation, index) for index in rows})

    def _objects(self, name: str, values: Mapping[int, Any]) -> Info:
        if not values:
            return {}
        column, mask = np.full(len(self._everyone), None, object), ~self._everyone
        for index, value in values.items():
            column[index], mask[index] = value, True
        return {name: column, f"_{name}": mask}


class NumericInfo(VectorInfo):
    """Only arrays of numbers, and the same keys every time."""

    def without_endings(self, observation: Observation) -> Info:
        return self.of_endings(~self._everyone, observation, {})

    def add_sequences(self, info: Info) -> None:
        """The environment's `unplayed` has them."""

    def _add_events(self, info: Info, mask: Mask, shown: Any, crashes: Crashes) -> None:
        _add_seeds(info, shown)
        info["crashed"], info["_crashed"] = ~self._everyone, mask.copy()
        if crashes:
            info["crashed"][list(crashes)] = True

    def _final_observations(self, ended: Mask, observation: Observation) -> Info:
        final: Info = {}
        for key, rows in observation.items():
            if isinstance(rows, np.ndarray):
                final[key], final[f"_{key}"] = np.zeros(rows.shape, rows.dtype), ended.copy()
                final[key][ended] = rows[ended]
        return {"final_obs": final, "_final_obs": ended.copy()}


def row_of(batch: Any, index: int) -> Any:
    """A copy of one game's part of a batch of observations."""
    if isinstance(batch, dict):
        return {key: row_of(rows, index) for key, rows in batch.items()}
    if isinstance(batch, np.ndarray):
        return batch[index].copy()
    return batch[index] if isinstance(batch[0], str) else tuple(row_of(b, index) for b in batch)


def _add_seeds(info: Info, shown: Any) -> None:
    began = shown["began"].copy()
    info["seed"], info["_seed"] = shown["seed"].astype(np.int64) * began, began
