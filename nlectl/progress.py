"""Progress, as long jobs report it and as a terminal shows it."""

import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr

#: Called with a stage's name, how much of it is done, and its size.
Progress = Callable[[str, int, int], None]


def silently(stage: str, done: int, total: int) -> None:
    """The progress of a job that nobody watches."""


@contextmanager
def progress_bar(log_tail: Collection[str] = ()) -> Iterator[Progress]:
    """A bar on a terminal's stderr, or one line for each stage anywhere else.

    Whatever lines `log_tail` holds at the moment are shown under the bar.
    """
    from rich import progress as widgets
    from rich.console import Console, RenderableType
    from rich.text import Text

    from nlectl.streams import escape, escaping, unescaped  # not in a build's container

    class Bar(widgets.Progress):
        def get_renderables(self) -> Iterator[RenderableType]:
            yield from super().get_renderables()
            for line in list(log_tail):
                yield Text(escape(line), style="dim", no_wrap=True, overflow="ellipsis")

    console = Console(file=unescaped(sys.stderr))
    bar = Bar(
        widgets.TextColumn("{task.description}", markup=False),
        widgets.BarColumn(),
        widgets.TaskProgressColumn(),
        widgets.TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    stages: dict[str, widgets.TaskID] = {}

    def report(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            if bar.disable:
                console.out(f"{escape(stage)}...", highlight=False)
            elif not stages:
                shown.enter_context(bar)  # it replaces sys.stderr, to print above itself
                shown.enter_context(redirect_stderr(escaping(sys.stderr)))
            stages[stage] = bar.add_task(escape(stage))
        bar.update(stages[stage], completed=done, total=total)

    with ExitStack() as shown:
        yield report
