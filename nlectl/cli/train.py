"""nlectl train"""

import dataclasses
import inspect
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nlectl.agent import prepare_import
from nlectl.agent.settings import FAST, FAST_DEFAULTS, NOT_FAST, Settings
from nlectl.cli import eval as eval_
from nlectl.cli.common import DesFlag, JsonFlag, LibraryFlag, print_json
from nlectl.cli.process import CLOSED
from nlectl.errors import EXIT_INTERRUPTED
from nlectl.tasks import DEFAULT_LEVEL_TASK, task_name

if TYPE_CHECKING:
    from nlectl.agent.training import Status

_LINE_SECONDS = 10
_ALIASES = {"num_learner_threads": ["--num_threads"]}


class Mode(str, Enum):
    train = "train"
    test = "test"
    test_render = "test_render"


def _defaults(name: str, usual: Any) -> str:
    return f"{usual}; {FAST}: {FAST_DEFAULTS[name]}" if name in FAST_DEFAULTS else str(usual)


def _with_settings(function: Callable[..., None]) -> Callable[..., None]:
    """Replaces `**flags` with one flag for each setting. A flag that is not given is None."""
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[:-1]
    for setting in dataclasses.fields(Settings):
        option = typer.Option(
            f"--{setting.name}",
            *_ALIASES.get(setting.name, []),
            help=setting.metadata["help"] + f" Not with {FAST}." * (setting.name in NOT_FAST),
            show_default=setting.default is not False and _defaults(setting.name, setting.default),
        )
        kind: Any = type(setting.default)
        parameters.append(
            inspect.Parameter(
                setting.name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[kind | None, option],
            )
        )
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return function


@_with_settings
def command(
    savedir: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder in which each run is saved.")
    ] = eval_.DEFAULT_SAVEDIR,
    des: DesFlag = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the latest run in --savedir.")
    ] = False,
    mode: Annotated[
        Mode,
        typer.Option(metavar="MODE", help="As in nle, test and test_render play 10 greedy games."),
    ] = Mode.train,
    disable_cuda: eval_.NoCudaFlag = False,
    disable_checkpoint: Annotated[
        bool, typer.Option("--disable_checkpoint", help="Do not save checkpoints.")
    ] = False,
    num_buffers: Annotated[int | None, typer.Option("--num_buffers", hidden=True)] = None,
    _library: LibraryFlag = None,
    as_json: JsonFlag = False,
    **flags: Any,
) -> None:
    """Train an agent. Ctrl-C saves a checkpoint and exits.

    The checkpoint stores --env and every flag listed after it.

    Example: nlectl train --preset fast --env NetHackScore-v0 --savedir runs
    """
    given = {name: value for name, value in flags.items() if value is not None}
    if "env" in given:
        given["env"] = task_name(given["env"])
    # A resumed run's flags are checked together with its saved settings.
    new = {} if resume and mode == Mode.train else given
    settings = Settings.of({"env": DEFAULT_LEVEL_TASK, **new} if des else new)
    if mode != Mode.train:
        shared = {name: flags[name] for name in ("env", "max_episode_steps")}
        eval_.command(
            savedir,
            seed=settings.seed,
            des=des,
            greedy=True,
            render=mode == Mode.test_render,
            save_ttyrec_every=settings.save_ttyrec_every,
            disable_cuda=disable_cuda,
            as_json=as_json,
            **shared,
        )
        return
    prepare_import()
    from nlectl.agent import runs, task

    level = task.read_level(des) if des else None
    saved = runs.find_checkpoint(savedir) if resume else None
    from nlectl.agent import training
    from nlectl.agent.checkpoint import Checkpoint

    if saved:
        start, folder = training.resumed(saved, given, level), saved.parent
    else:
        start, folder = Checkpoint(settings, level), savedir
    if num_buffers is not None:
        start.settings.check_flags(["num_buffers"])
    with _status_display() as show:
        status = training.train(
            start,
            folder,
            show,
            on_warning=lambda text: print(f"warning: {text}", file=sys.stderr),
            use_cuda=not disable_cuda,
            save_checkpoints=not disable_checkpoint,
        )

    is_finished = status.steps >= status.total_steps
    try:
        _print_result(status, is_finished, as_json)
    except OSError as error:
        if error.errno not in CLOSED:
            raise
    if not is_finished:
        if (status.run / runs.CHECKPOINT).exists():
            again = shlex.join(["nlectl", "train", "--resume", "--savedir", str(status.run)])
            print(f"To resume: {again}", file=sys.stderr)
        raise typer.Exit(EXIT_INTERRUPTED)


def _print_result(status: "Status", is_finished: bool, as_json: bool) -> None:
    from nlectl.agent import runs

    if as_json:
        print_json({**dataclasses.asdict(status), "run": str(status.run)})
        return
    print(f"{'Finished' if is_finished else 'Stopped'}: {_describe(status)}")
    for name in (runs.CHECKPOINT, runs.LOG, runs.CURVE):
        if (status.run / name).exists():
            print(status.run / name)


@contextmanager
def _status_display() -> Iterator[Callable[["Status"], None]]:
    """Shows the status under the progress bar, or prints it periodically without a terminal."""
    from nlectl.agent.runs import LOG
    from nlectl.progress import progress_bar

    line: list[str] = []
    printed_at: float | None = None
    with progress_bar(line) as progress:

        def show(status: "Status") -> None:
            nonlocal printed_at
            if not line:
                print(f"Logging to {status.run / LOG}", file=sys.stderr)
            line[:] = [_describe(status)]
            progress(f"Training on {status.device.upper()}", status.steps, status.total_steps)
            printed_at = printed_at or time.monotonic()  # the first status has no speed yet
            if not sys.stderr.isatty() and time.monotonic() - printed_at >= _LINE_SECONDS:
                print(line[0], file=sys.stderr)
                printed_at = time.monotonic()

        yield show


def _describe(status: "Status") -> str:
    parts = [
        f"{status.steps:,} steps",
        f"{status.steps_per_second:,.0f} steps/s",
        f"{status.episodes:,} episode{'s' * (status.episodes != 1)}",
    ]
    if status.mean_return is not None:
        parts.append(f"return {status.mean_return:,.2f}")
    if status.success_rate:
        parts.append(f"success {status.success_rate:.0%}")
    return ", ".join(parts)
