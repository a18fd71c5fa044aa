"""How fast `nlectl stress --levels 10-12` runs its trials, in the command's own workers."""

import itertools
import time
import weakref

from nlectl.bench.engines import Engine
from nlectl.bench.speed import Round, Size, Workload
from nlectl.engine.settings import check_settings
from nlectl.portable.navigation.level_names import parse_levels
from nlectl.stress.plan import Plan
from nlectl.stress.process import Target
from nlectl.stress.runner import Runner


class _Clock:
    """The CPU time of this thread and of the workers."""

    in_workers = 0.0

    def __call__(self) -> float:
        return time.thread_time() + self.in_workers


_clock = _Clock()


def _trials(engine: Engine, size: Size) -> Round:
    settings = check_settings(wizard=True, strict=True)
    plan = Plan(settings, parse_levels("10-12"), trials=None, target=Target(engine.name))
    runner = Runner(plan)
    batches = (batch for batch in plan.batches() if not batch.for_leaks)
    runner.run(next(batches))  # starts the worker

    def run() -> int:
        results = [runner.run(batch) for batch in itertools.islice(batches, size.of(6))]
        _clock.in_workers += sum(result.cpu_seconds for result in results)
        return sum(result.counts["trials"] for result in results)

    weakref.finalize(run, runner.close)
    return run


STRESS = Workload("stress", "stress --levels 10-12", "trials", _trials, clock=_clock)
