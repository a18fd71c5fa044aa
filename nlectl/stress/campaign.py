"""Runs a campaign: hands a plan's batches of trials to several runners, local or on a cluster."""

import itertools
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from typing import Any, Protocol, TypeVar

from nlectl.errors import EXIT_USAGE, NlectlError
from nlectl.progress import Progress, silently
from nlectl.stress.plan import Batch, Plan
from nlectl.stress.results import Results
from nlectl.stress.runner import BatchResult, Job, Runner

_REFRESH_SECONDS = 0.1

Work = TypeVar("Work", bound=Batch | Job)
Result = TypeVar("Result", bound=BatchResult, contravariant=True)


class BatchRunner(Protocol):
    def run(self, batch: Batch | Job) -> BatchResult: ...

    def stop(self) -> None:
        """Make `run` end at once. Another thread calls this."""


class Stage(Protocol[Work, Result]):
    """A part of a campaign, which begins when all of the one before has ended."""

    title: str
    is_timed: bool  # whether the campaign's duration limits it
    done: int

    @property
    def size(self) -> int | None: ...

    def next_batch(self) -> Work | None: ...

    def add(self, batch: Work, result: Result) -> None: ...


class _Trials:
    title, is_timed = "Running trials", True

    def __init__(self, plan: Plan) -> None:
        self.size, self.done, self._batches = plan.size(), 0, plan.batches()

    def next_batch(self) -> Batch | None:
        return next(self._batches, None)

    def add(self, batch: Batch, result: BatchResult) -> None:
        self.done += result.counts["trials"]


@contextmanager
def local_runners(plan: Plan, jobs: int) -> Iterator[Sequence[BatchRunner]]:
    """No more than the plan has batches, unless it has a corpus."""
    needed = jobs if plan.has_corpus else len(list(itertools.islice(plan.batches(), jobs)))
    with ExitStack() as stack:
        yield [stack.enter_context(closing(Runner(plan))) for _ in range(max(1, needed))]


def run_campaign(
    results: Results,
    runners: AbstractContextManager[Sequence[BatchRunner]],
    duration: float | None = None,
    progress: Progress = silently,
    stages: Iterable[Stage[Any, Any]] | None = None,
) -> None:
    """Fill in `results`. Ctrl-C or an error ends the campaign early, and is noted there.

    Without `stages`, it plays the plan's trials.
    """
    began = time.monotonic()
    try:
        with runners as started:
            for stage in stages or [_Trials(results.plan)]:
                if stage.size != 0:
                    _run_stage(stage, results, started, duration, progress)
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


def _run_stage(
    stage: Stage[Any, Any],
    results: Results,
    runners: Sequence[BatchRunner],
    duration: float | None,
    progress: Progress,
) -> None:
    lock, began = threading.Lock(), time.monotonic()

    def time_used() -> float:
        return (time.monotonic() - began) / duration if duration and stage.is_timed else 0

    def work(runner: BatchRunner) -> None:
        while time_used() < 1:
            with lock:
                batch = stage.next_batch()
            if batch is None:
                return
            result = runner.run(batch)
            with lock:
                results.add(result)
                stage.add(batch, result)
            if results.error:
                raise results.error

    with ThreadPoolExecutor(len(runners)) as threads:
        try:
            working = {threads.submit(work, runner) for runner in runners}
            while working:
                share = max(time_used(), stage.done / stage.size if stage.size else 0)
                with lock:  # as it may read the results
                    progress(stage.title, round(1000 * min(share, 1)), 1000)
                ended, working = wait(working, _REFRESH_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
            progress(stage.title, 1000, 1000)
        except BaseException:
            for runner in runners:
                runner.stop()
            raise
