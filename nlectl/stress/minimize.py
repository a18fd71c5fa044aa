"""Shrinks a reproducer's keys and keeps its crash: by blocks first, then by a few keys."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from nlectl.engine.reproducer import Reproducer
from nlectl.progress import Progress, silently
from nlectl.stress.process import Worker
from nlectl.stress.replay import Outcome, replay

_QUICK_HANG_FACTOR = 0.03  # a lower hang limit, tried first because each try of a hang reaches it
_LONGEST_COMMAND = 6  # keys; runs up to this long are tried at every position


def improvements(
    worker: Worker, reproducer: Reproducer, outcome: Outcome, progress: Progress = silently
) -> Iterator[tuple[Reproducer, Outcome]]:
    """Ever smaller reproducers of the crash in `outcome`. Each has run with the usual limits."""
    assert outcome.crash
    identity, is_hang = outcome.crash.identity, outcome.crash.kind == "hang"
    reproducer = {**reproducer, "signature": outcome.crash.signature}

    def crash_of(steps: list[Any], hang_factor: float) -> Outcome | None:
        tried = replay(worker, _with_steps(reproducer, steps), hang_factor)
        return tried if tried.crash and tried.crash.identity == identity else None

    best = _truncate(_steps(reproducer), outcome.key_count)
    yield _with_steps(reproducer, best), outcome
    for hang_factor in (_QUICK_HANG_FACTOR, 1):
        if not crash_of(best, hang_factor):
            continue
        fewest = best
        for fewest in _shrink(best, partial(crash_of, hang_factor=hang_factor), progress):
            # Rerunning a hang takes long, so that waits until the keys have halved.
            is_due = not is_hang or 2 * len(fewest) <= len(best)
            if is_due and (rerun := crash_of(fewest, 1)):
                best = fewest
                yield _with_steps(reproducer, best), rerun
        if fewest is best:
            return
        if rerun := crash_of(fewest, 1):
            yield _with_steps(reproducer, fewest), rerun
            return


def _shrink(
    steps: list[Any], crash_of: Callable[[list[Any]], Outcome | None], progress: Progress
) -> Iterator[list[Any]]:
    round_number, size_before = 0, len(steps) + 1
    while len(steps) < size_before:
        round_number, size_before = round_number + 1, len(steps)
        lengths = list(_lengths(len(steps)))
        for done, length in enumerate(lengths):
            progress(f"Shrinking {size_before:,} keys (round {round_number})", done, len(lengths))
            # From the end: what comes last changes the fewest random draws.
            end = len(steps)
            while end > 0:
                start = max(0, end - length)
                tried = steps[:start] + steps[end:]
                if outcome := crash_of(tried):
                    steps = _truncate(tried, outcome.key_count)
                    end = min(start, len(steps))
                    yield steps
                else:
                    end -= 1 if length <= _LONGEST_COMMAND else length // 2


def _lengths(size: int) -> Iterator[int]:
    while size > _LONGEST_COMMAND:
        yield size
        size //= 2
    yield from range(_LONGEST_COMMAND, 0, -1)


def _steps(reproducer: Mapping[str, Any]) -> list[Any]:
    """Keys as numbers, and reseeds as their entries, in the order that they happen."""
    steps: list[Any] = list(bytes.fromhex(reproducer["keys"]))
    for reseed in reversed(reproducer.get("reseeds") or ()):
        steps.insert(reseed["at"], reseed)
    return steps


def _truncate(steps: list[Any], key_count: int) -> list[Any]:
    """The steps up to and including the first `key_count` keys."""
    ends = [0, *(index + 1 for index, step in enumerate(steps) if isinstance(step, int))]
    return steps[: ends[key_count]]


def _with_steps(reproducer: Mapping[str, Any], steps: list[Any]) -> Reproducer:
    keys, reseeds = bytearray(), []
    for step in steps:
        if isinstance(step, int):
            keys.append(step)
        else:
            reseeds.append({**step, "at": len(keys)})
    rest = {name: value for name, value in reproducer.items() if name != "reseeds"}
    return {**rest, "keys": keys.hex(), **({"reseeds": reseeds} if reseeds else {})}
