"""Shrinks a reproducer and keeps its crash: its settings, blocks of keys, then a few keys."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any

from nlectl.engine.reproducer import Reproducer
from nlectl.progress import Progress, silently
from nlectl.stress.replay import Outcome, opening

_QUICK_HANG_FACTOR = 0.03  # a lower hang limit, tried first because each try of a hang reaches it
_LONGEST_COMMAND = 6  # keys; runs up to this long are tried at every position
_OPTIONAL_SETTINGS = ("options", "wizkit", "rc", "spawn_monsters", "player_name", "observations")

_CrashOf = Callable[[Reproducer], Outcome | None]
_Pass = Callable[[Reproducer, _CrashOf], Iterator[Reproducer]]


def improvements(
    play: Callable[[Reproducer, float], Outcome],
    reproducer: Reproducer,
    outcome: Outcome,
    progress: Progress = silently,
) -> Iterator[tuple[Reproducer, Outcome]]:
    """Ever smaller reproducers of the crash in `outcome`. Each has run with the usual limits.

    `play` takes a reproducer, and a factor for the limit past which a step is a hang.
    """
    assert outcome.crash
    identity, is_hang = outcome.crash.identity, outcome.crash.kind == "hang"
    reproducer = {**reproducer, "signature": outcome.crash.signature}

    def crash_of(tried: Reproducer, hang_factor: float) -> Outcome | None:
        played = play(tried, hang_factor)
        return played if played.crash and played.crash.identity == identity else None

    best = opening(reproducer, outcome.key_count)
    yield best, outcome
    for hang_factor in (_QUICK_HANG_FACTOR, 1):
        if not crash_of(best, hang_factor):
            continue
        smallest = best
        for smallest in _shrink(best, partial(crash_of, hang_factor=hang_factor), progress):
            # Rerunning a hang takes long, so that waits until the keys have halved.
            is_due = not is_hang or 2 * len(smallest["keys"]) <= len(best["keys"])
            if is_due and (rerun := crash_of(smallest, 1)):
                best = smallest
                yield best, rerun
        if smallest is best:
            return
        if rerun := crash_of(smallest, 1):
            yield smallest, rerun
            return


def _shrink(reproducer: Reproducer, crash_of: _CrashOf, progress: Progress) -> Iterator[Reproducer]:
    """Fewer keys may need fewer settings, and the reverse, so it goes on until neither shrinks."""
    for round_number in count(1):
        before, size = reproducer, len(_steps(reproducer))
        passes: list[_Pass] = [_drop_settings, *(partial(_drop_steps, n) for n in _lengths(size))]
        for done, shrink in enumerate(passes):
            progress(f"Shrinking {size:,} keys (round {round_number})", done, len(passes))
            for smaller in shrink(reproducer, crash_of):
                yield (reproducer := smaller)
        if reproducer is before:
            return


def _drop_settings(reproducer: Reproducer, crash_of: _CrashOf) -> Iterator[Reproducer]:
    """Each setting goes back to its default or, failing that, loses the entries that it can."""
    for name in filter(reproducer.__contains__, _OPTIONAL_SETTINGS):
        tried = {field: value for field, value in reproducer.items() if field != name}
        if outcome := crash_of(tried):
            yield (reproducer := opening(tried, outcome.key_count))
        elif isinstance(reproducer[name], list):
            for index in reversed(range(len(reproducer[name]))):
                entries = reproducer[name]
                tried = {**reproducer, name: entries[:index] + entries[index + 1 :]}
                if outcome := crash_of(tried):
                    yield (reproducer := opening(tried, outcome.key_count))


def _drop_steps(length: int, reproducer: Reproducer, crash_of: _CrashOf) -> Iterator[Reproducer]:
    """From the end: what comes last changes the fewest random draws."""
    steps = _steps(reproducer)
    end = len(steps)
    while end > 0:
        start = max(0, end - length)
        tried = _with_steps(reproducer, steps[:start] + steps[end:])
        if outcome := crash_of(tried):
            yield (reproducer := opening(tried, outcome.key_count))
            steps = _steps(reproducer)
            end = min(start, len(steps))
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


def _with_steps(reproducer: Mapping[str, Any], steps: list[Any]) -> Reproducer:
    keys, reseeds = bytearray(), []
    for step in steps:
        if isinstance(step, int):
            keys.append(step)
        else:
            reseeds.append({**step, "at": len(keys)})
    rest = {name: value for name, value in reproducer.items() if name != "reseeds"}
    return {**rest, "keys": keys.hex(), **({"reseeds": reseeds} if reseeds else {})}
