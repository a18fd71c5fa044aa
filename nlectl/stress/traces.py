"""Has a worker play a game for a comparison."""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nlectl.engine.observations import Observation, layouts
from nlectl.engine.reproducer import on_source
from nlectl.errors import NlectlError, SettingsError
from nlectl.stress.process import Worker, WorkerDied
from nlectl.stress.replay import MAX_KILLS, TooManyKills, settings_json

Groups = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Trace:
    """Frame N is what the game shows after N keys. A key that crashes it has no frame."""

    checksums: list[list[int]]  # for each group of observations, one for each frame
    frames: dict[int, Observation]  # those that were asked for
    ended: bool
    crash: str | None  # its kind
    hidden_state: list[int]  # if asked for: the ids of nle's objects, and its next random numbers

    def __len__(self) -> int:
        return len(self.checksums[0])

    def fate(self, frame: int) -> str:
        """What the key that leads to this frame does."""
        if self.crash and frame >= len(self):
            return "crashes"
        return "ends" if self.ended and frame >= len(self) - 1 else "goes on"

    def agrees(self, other: "Trace", frame: int) -> bool:
        """In the groups that both have."""
        pairs = zip(self.checksums, other.checksums, strict=False)
        return frame < min(len(self), len(other)) and all(a[frame] == b[frame] for a, b in pairs)


@dataclass(frozen=True)
class Tracer:
    """One game on one worker. It may be a game of another source than the worker's."""

    worker: Worker
    reproducer: Mapping[str, Any]
    groups: Groups

    def play(
        self,
        key_count: int | None = None,
        shown: Sequence[int] = (),
        heap_fill: int = 0,
        with_hidden_state: bool = False,
    ) -> Trace:
        """`heap_fill` is the byte with which nle's allocator overwrites stale memory, or 0."""
        keys = bytes.fromhex(self.reproducer["keys"])[:key_count]
        reply = self._request(
            settings=self._settings(),
            game={name: self.reproducer.get(name) for name in ("seed", "reseeds")}
            | {"keys": keys.hex()},
            groups=self.groups,
            shown=list(shown),
            heap_fill=heap_fill,
            with_hidden_state=with_hidden_state,
        )
        frames = dict(zip(shown, map(self._decode, reply["frames"]), strict=False))
        return Trace(
            reply["checksums"], frames, reply["ended"], reply["crash"], reply["hidden_state"]
        )

    def _settings(self) -> dict[str, Any]:
        return on_source(settings_json(self.reproducer), self.worker.provenance.source_id)

    def _request(self, **arguments: Any) -> dict[str, Any]:
        for _ in range(MAX_KILLS):
            try:
                return self.worker.request("trace", **arguments)
            except WorkerDied as died:
                if not died.was_killed:
                    raise NlectlError(f"a worker died during a comparison: {died}") from died
        raise TooManyKills.in_a_row()

    def _decode(self, text: str) -> Observation:
        fields = [(key, layouts()[key][1], layouts()[key][0]) for g in self.groups for key in g]
        content = zlib.decompress(base64.b64decode(text))
        if len(content) != np.dtype(fields).itemsize:
            raise SettingsError(
                f"the observations of nle {self.worker.version} have other shapes than nlectl's",
                "Compare with nle 1.3.0, or with a fork of it.",
            )
        (frame,) = np.frombuffer(content, fields)
        return {key: frame[key] for key, _, _ in fields}
