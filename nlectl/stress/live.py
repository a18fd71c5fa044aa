"""Shows how far a campaign has come, while it runs."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from nlectl.progress import Progress, progress_bar
from nlectl.stress.results import Results
from nlectl.stress.summary import status_text

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 1, 30


@contextmanager
def live_progress(results: Results) -> Iterator[Progress]:
    """A bar. Lines, corpus and findings are under it, or anywhere else on lines of their own."""
    is_terminal, status = bool(sys.stderr and sys.stderr.isatty()), list[str]()
    seconds = _SECONDS_ON_A_TERMINAL if is_terminal else _SECONDS_IN_A_LOG
    due = time.monotonic() + seconds * (not is_terminal)
    with progress_bar(status) as bar:

        def report(stage: str, done: int, total: int) -> None:
            nonlocal due
            bar(stage, done, total)
            if (results.coverage or results.corpus) and time.monotonic() >= due:
                due, status[:] = time.monotonic() + seconds, [status_text(results)]
                if not is_terminal:
                    print(*status, file=sys.stderr, flush=True)

        yield report
