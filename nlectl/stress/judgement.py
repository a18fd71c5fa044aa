"""Plays one game on two engines, and judges their first difference as docs/parity.md does."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from nlectl.engine import observations
from nlectl.engine.observations import Observation
from nlectl.engine.reproducer import Reproducer
from nlectl.stress.differences import (
    describe,
    differing_fields,
    is_out_of_step,
    unexplained_fields,
)
from nlectl.stress.messages import KINDS_WITH_A_MESSAGE
from nlectl.stress.process import Worker
from nlectl.stress.replay import Outcome, settings_json
from nlectl.stress.traces import Trace, Tracer
from nlectl.stress.triage import DIVERGENCE, Crash

#: glibc fills freed memory with the byte, and new memory with its complement.
HEAP_FILLS = (0xA5, 0xFF, 0x2D, 0x3F)

_DESCRIPTIONS = "screen_descriptions"
_FRAMES_AT_ONCE = 32
_UNREPEATABLE = "it is played differently from run to run"


@dataclass(frozen=True)
class Comparison:
    outcome: Literal["same", "divergence", "unrepeatable", "incomparable"]
    frames: int  # how many were compared and equal
    reason: str = ""  # why it is unrepeatable or incomparable
    #: Unless it is the same: the number of keys that lead to the difference, and our frame there.
    key_count: int = 0
    frame: Observation | None = None
    crash: Crash | None = None  # of a divergence, as is the reproducer
    reproducer: Reproducer | None = None
    described: int = 0  # in how many frames nle's descriptions were compared and equal

    def as_outcome(self) -> Outcome:
        return Outcome(self.crash, self.key_count, False, self.frame)


def judge(worker: Worker, reference: Worker, reproducer: Mapping[str, Any]) -> Comparison:
    if reference.target.engine == "nle" and reproducer.get("rc"):
        return Comparison("incomparable", 0, "nle cannot be given an rc file")
    return _Game(worker, reference, reproducer).compare()


class _Game:
    """Frames are fetched, and the reference is rerun, only where checksums differ."""

    def __init__(self, worker: Worker, reference: Worker, reproducer: Mapping[str, Any]) -> None:
        self._settings, self._on_nle = settings_json(reproducer), reference.target.engine == "nle"
        self._same_profile = worker.provenance.profile == reference.provenance.profile
        keys = observations.OBSERVATION_KEYS if self._on_nle else tuple(observations.layouts())
        groups = [[key for key in keys if key != _DESCRIPTIONS], [_DESCRIPTIONS]]
        self._our_side = Tracer(worker, reproducer, groups)
        # Descriptions change nle's game, so they get a run of their own.
        self._their_side = Tracer(reference, reproducer, groups[:1] if self._on_nle else groups)
        self._describing_side = Tracer(reference, reproducer, groups)
        self._ours = self._our_side.play()
        self._theirs = self._their_side.play(len(self._ours) - (not self._ours.crash))
        self._shared = min(len(self._ours), len(self._theirs))
        self._excused: list[int] = []  # frames that differ only in details of the builds
        self._described = 0

    def compare(self) -> Comparison:
        found = self._compare_frames() or self._compare_fates()
        if found and found.crash:
            if self._repeats(self._their_side, self._theirs, found.key_count):
                return found
            return replace(found, outcome="unrepeatable", reason=_UNREPEATABLE, crash=None)
        if self._on_nle and (described := self._compare_descriptions()):
            return described
        frames = self._shared - len(self._excused)
        if self._excused and not found:
            return replace(self._printed_details(self._excused[0]), frames=frames)
        return found or Comparison("same", frames, described=self._described)

    def _compare_frames(self) -> Comparison | None:
        differing = [at for at in range(self._shared) if not self._ours.agrees(self._theirs, at)]
        for at, mine, other in self._fetch(differing):
            if not mine:
                return self._divergence(at, "nlectl itself", "a second run has another frame")
            if not (other and differing_fields(mine, other)):
                return replace(self._at(at), outcome="unrepeatable", reason=_UNREPEATABLE)
            if not at and self._on_nle and self._is_partly_specified():
                return replace(self._at(at), reason="its character is only partly specified")
            if is_out_of_step(mine, other):
                return self._printed_details(at)
            if fields := unexplained_fields(mine, other):
                return self._divergence(at, fields[0], describe(fields[0], mine, other), mine)
            self._excused.append(at)
        return None

    def _compare_fates(self) -> Comparison | None:
        ours, theirs = self._ours, self._theirs
        last_two = range(max(0, self._shared - 1), self._shared + 1)
        at = next((at for at in last_two if ours.fate(at) != theirs.fate(at)), None)
        if at is None:
            return self._compare_crashes()
        crash = next((side.crash for side in (ours, theirs) if len(side) == at), None)
        if self._on_nle and len(theirs) == at and crash not in KINDS_WITH_A_MESSAGE:
            return replace(self._at(at), reason=f"only nle has a {crash}")
        if self._depends_on_a_limit(crash):
            return replace(self._at(at), reason=f"its {crash} depends on a limit of one side")
        words = f"the game {ours.fate(at)} here and {theirs.fate(at)} on the reference"
        return self._divergence(at, "ending", f"{words} ({crash})" if crash else words)

    def _compare_crashes(self) -> Comparison | None:
        """Only between artifacts, since on nle the kind of a crash can depend on its heap."""
        mine, other = self._ours.crash, self._theirs.crash
        if self._on_nle or mine == other or any(map(self._depends_on_a_limit, (mine, other))):
            return None
        words = f"the game's crash is of the kind {mine} here and {other} on the reference"
        return self._divergence(self._shared, "ending", words)

    def _compare_descriptions(self) -> Comparison | None:
        """They are promised until their side effects have changed nle's game, even unseen."""
        ours, theirs = self._ours, self._theirs
        if not self._shared:
            return None
        described = self._describing_side.play(self._shared - 1)
        for at in range(len(described)):
            if at in self._excused:
                continue
            if not (theirs.agrees(ours, at) and theirs.agrees(described, at)):
                break
            if ours.agrees(described, at):
                self._described += 1
                continue
            sides = self._describing_side, self._their_side
            other, plain = (side.play(at, [at], with_hidden_state=True) for side in sides)
            is_unchanged = other.hidden_state == plain.hidden_state
            if not (is_unchanged and self._repeats(self._describing_side, described, at)):
                break
            mine = self._our_side.play(at, [at]).frames[at]
            words = describe(_DESCRIPTIONS, mine, other.frames[at])
            return self._divergence(at, _DESCRIPTIONS, words, mine)
        return None

    def _fetch(
        self, numbers: list[int]
    ) -> Iterator[tuple[int, Observation | None, Observation | None]]:
        """The first comes alone, since it most often settles the matter.

        Ours is None if it is not the one that was summed, and theirs if it is never reached.
        """
        start = 0
        while some := numbers[start : start + (_FRAMES_AT_ONCE if start else 1)]:
            mine, other = (s.play(some[-1], some) for s in (self._our_side, self._their_side))
            for at in some:
                is_steady = mine.agrees(self._ours, at)
                yield at, mine.frames[at] if is_steady else None, other.frames.get(at)
            start += len(some)

    def _repeats(self, side: Tracer, first: Trace, last: int) -> bool:
        """Up to the frame `last`, and whatever stale memory holds."""
        frames = set(range(min(last + 1, len(first)))).difference(self._excused)
        runs = (side.play(last, heap_fill=fill) for fill in (HEAP_FILLS if self._on_nle else [0]))
        return all(
            again.fate(last) == first.fate(last) and all(again.agrees(first, at) for at in frames)
            for again in runs
        )

    def _at(self, at: int) -> Comparison:
        equal = at - sum(frame < at for frame in self._excused)
        return Comparison("incomparable", equal, key_count=at)

    def _printed_details(self, at: int) -> Comparison:
        return replace(self._at(at), reason="it prints details of the build")

    def _divergence(
        self, at: int, field: str, words: str, frame: Observation | None = None
    ) -> Comparison:
        when = f"at key {at}" if at else "at the reset"
        crash = Crash(DIVERGENCE, f"{DIVERGENCE} in {field}", f"{when}, {words}", ())
        return replace(self._at(at), outcome="divergence", frame=frame, crash=crash)

    def _is_partly_specified(self) -> bool:
        character = self._settings["character"]
        return character != "@" and not (character.count("-") == 3 and "@" not in character)

    def _depends_on_a_limit(self, crash: str | None) -> bool:
        """nle has neither setting, and each profile has stack frames of its own size."""
        if crash == "stack-overflow":
            return "stack_size" in self._settings if self._on_nle else not self._same_profile
        return crash == "hang" and self._on_nle and "hang_budget" in self._settings
