"""Runs a campaign: hands a plan's batches of trials to several runners, local or on a cluster."""

import itertools
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Protocol

from nlectl.errors import EXIT_USAGE, NlectlError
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
    """Fill in `results`. Ctrl-C or an error ends the campaign early, and is noted there."""
    began = time.monotonic()
    try:
        with runners as started:
            _run_batches(results, started, duration, progress)
    except KeyboardInterrupt:
        results.interrupted = True
    except NlectlError as error:
        if error.exit_code == EXIT_USAGE and not results.trials:
            raise
        results.error = results.error or error
    except OSError as error:  # such as too many processes or open files
        results.error = results.error or NlectlError(f"cannot run the trials: {error}")
    results.restore_files()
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
            if results.error:
                raise results.error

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
