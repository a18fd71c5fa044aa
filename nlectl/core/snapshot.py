"""An environment at one moment."""

from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np

from nlectl.batch.game_batch import SlotState
from nlectl.batch.structs import from_fields, record_type, to_fields
from nlectl.core.seeding import SeedStream
from nlectl.engine.history import Seeds
from nlectl.engine.snapshot import Snapshot
from nlectl.engine.task_fields import TaskInfo
from nlectl.migrations import env_snapshot_fields
from nlectl.pickling import pickled_from, seal


@pickled_from("nlectl.envs")
@dataclass(frozen=True)
class EnvSnapshot:
    """It never changes, so any number of restores may use it. It pickles."""

    task: str
    slot: SlotState = field(repr=False)  # kilobytes of raw structs
    seed_stream: SeedStream
    #: The environment's index, if it is one of a vector's.
    index: int | None
    #: The task's own state.
    memory: Any
    #: For each kind of wrapper, the state of each one, from the innermost outwards.
    wrapper_states: dict[str, list[Any]] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return int(np.frombuffer(self.slot.progress, record_type("nlectl_progress"))["steps"][0])

    @property
    def has_start(self) -> bool:
        return bool(np.frombuffer(self.slot.outcome, record_type("nlectl_outcome"))["start"][0])

    def __deepcopy__(self, memo: dict[int, Any]) -> "EnvSnapshot":
        return self

    def fields(self) -> dict[str, Any]:
        """All but the game, by names that outlast a change of layout."""
        stream, seeds = self.seed_stream
        progress = to_fields(self.slot.progress, "nlectl_progress")
        added = {name: progress.pop(name) for name in _ADDED_PROGRESS if name in progress}
        return {
            **added,
            "progress": progress,
            "outcome": to_fields(self.slot.outcome, "nlectl_outcome"),
            "seed_stream": {"state": stream, "next_seeds": seeds and astuple(seeds)},
            **{name: getattr(self, name) for name in _AS_THEY_ARE},
        }

    @classmethod
    def from_fields(cls, game: Snapshot | None, fields: dict[str, Any]) -> "EnvSnapshot":
        stream = fields["seed_stream"]
        seeds = SeedStream(stream["state"], stream["next_seeds"] and Seeds(*stream["next_seeds"]))
        added = {name: fields[name] for name in _ADDED_PROGRESS if name in fields}
        slot = SlotState(
            game,
            from_fields(fields["progress"] | added, "nlectl_progress"),
            from_fields(fields["outcome"], "nlectl_outcome"),
        )
        return cls(slot=slot, seed_stream=seeds, **{name: fields[name] for name in _AS_THEY_ARE})

    def __getstate__(self) -> dict[str, Any]:
        game, fields = self.slot.game, self.fields()
        task = TaskInfo(self.task, self.steps, fields["outcome"].get("end_status", 0), None)
        return seal({"record": game and game.reproducer(task), **fields})

    def __setstate__(self, state: Any) -> None:
        fields = env_snapshot_fields(state)
        game = fields["record"] and Snapshot.from_json(fields["record"])
        vars(self).update(vars(self.from_fields(game, fields)))


_AS_THEY_ARE = ("task", "index", "memory", "wrapper_states")
#: These are stored beside the rest, where an earlier reader of this format ignores them.
_ADDED_PROGRESS = ("progression",)
