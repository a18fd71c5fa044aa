"""Runs a campaign: hands a plan's batches of trials to several runners, local or on a cluster."""

import itertools
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Protocol

from nlectl.progress import Progress, silently
from nlectl.stress.plan import Batch, Plan
from nlectl.stress.results import Results
from nlectl.stress.runner import BatchResult, Runner

_REFRESH_SECONDS = 0.1


class BatchRunner(Protocol):
    def run(self, batch: Batch) -> BatchResult: ...

    def stop(self) -> None:
        """Make `run` end at once. Another thread calls this."""


@contextmanager
def local_runners(plan: Plan, jobs: int) -> Iterator[Sequence[BatchRunner]]:
    needed = len(list(itertools.islice(plan.batches(), jobs)))
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Runner(plan))) for _ in range(max(1, needed))]


def run_campaign(
    results: Results,
    runners: AbstractContextManager[Sequence[BatchRunner]],
    duration: float | None = None,
    progress: Progress = silently,
) -> None:
    """Fill in `results`. Ctrl-C ends the campaign early and sets `results.interrupted`."""
    began = time.monotonic()
    try:
        with runners as started:
            _run_batches(results, started, duration, progress)
    except KeyboardInterrupt:
        results.interrupted = True
    results.seconds = time.monotonic() - began


def _run_batches(
    results: Results, runners: Sequence[BatchRunner], duration: float | None, progress: Progress
) -> None:
    batches, lock, began = results.plan.batches(), threading.Lock(), time.monotonic()
    size = results.plan.size()

    def time_used() -> float:
        return (time.monotonic() - began) / duration if duration else 0

    def work(runner: BatchRunner) -> None:
        while time_used() < 1:
            with lock:
                batch = next(batches, None)
            if batch is None:
                return
            result = runner.run(batch)
            with lock:
                results.add(result)

    with ThreadPoolExecutor(len(runners)) as threads:
        try:
            working = {threads.submit(work, runner) for runner in runners}
            while working:
                share = max(time_used(), results.trials / size if size else 0)
                progress("Running trials", round(1000 * min(share, 1)), 1000)
                ended, working = wait(working, _REFRESH_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
        finally:
            for runner in runners:
                runner.stop()
