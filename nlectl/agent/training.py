"""A training run, from its folder to its last checkpoint."""

import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode

from nlectl.agent import runs
from nlectl.agent.actors import Actors
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.curve import save_curve
from nlectl.agent.learner import Learner
from nlectl.agent.log import Episode, Log, Row, means
from nlectl.agent.model import prepare_device
from nlectl.agent.settings import FIXED
from nlectl.errors import SettingsError
from nlectl.files import only_writer

CHECKPOINT_SECONDS = 600
#: How many of the last episodes a status is the mean of.
RECENT = 200


@dataclass(frozen=True)
class Status:
    run: Path
    device: str
    steps: int
    total_steps: int
    episodes: int
    seconds: float
    #: Since this process began to train.
    steps_per_second: float = 0.0
    mean_return: float | None = None
    success_rate: float | None = None


def resumed(path: Path, changes: Mapping[str, Any], level: str | None) -> Checkpoint:
    if path.name != runs.CHECKPOINT:  # going on would overwrite the real one beside it
        raise SettingsError(
            f"{path} is not a run's own checkpoint",
            f"Copy it into a new folder as {runs.CHECKPOINT}, and give that folder.",
        )
    saved = Checkpoint.load(path)
    start = saved.changed(changes, level)
    settings = start.settings
    for name in FIXED:
        if (was := getattr(saved.settings, name)) != getattr(settings, name):
            raise SettingsError(f"a resumed run keeps its --{name}, which is {was}")
    if saved.steps >= settings.total_steps:
        raise SettingsError(
            f"the run has done {saved.steps:,} steps already", "Give a larger --total_steps."
        )
    return start


def train(
    start: Checkpoint,
    folder: Path,
    on_status: Callable[[Status], None],
    *,
    use_cuda: bool = True,
    keeps_checkpoints: bool = True,
) -> Status:
    """Go on from `start` until its last step, or until Ctrl-C or SIGTERM.

    `folder` is the run's if it has begun, and else where to make one.
    """
    settings = start.settings
    device = prepare_device(use_cuda, settings.num_learner_threads)
    with closing(start.task.make()) as env:  # so that a bad task leaves no empty run
        actions = int(env.action_space.n)
    # Far from the small seeds that evaluation plays, and new ones at each resumption.
    seed = int(np.random.default_rng([settings.seed, start.steps]).integers(2**52, 2**53))
    torch.manual_seed(seed)
    learner = Learner(start.network(actions).to(device), settings, start.steps)
    learner.restore_optimizer(start.tensors or {})

    run = folder if start.steps else runs.new_run(folder)
    alone = only_writer(run / runs.LOG, f"another process is training in {run}")
    with alone, _asked_to_stop() as stop, closing(_make_games(start, run)) as envs:
        log = Log(run / runs.LOG, start.steps)
        ended: list[Episode] = []
        recent: deque[Episode] = deque(maxlen=RECENT)
        began = saved_at = time.monotonic()
        status = Status(
            run, device.type, start.steps, settings.total_steps, start.episodes, start.seconds
        )

        def save() -> None:
            if keeps_checkpoints and status.steps:
                counts = status.steps, status.episodes, status.seconds
                now = Checkpoint(settings, start.level, *counts, learner.tensors())
                now.save(run / runs.CHECKPOINT)
            save_curve(log.rows(), settings.env, run / runs.CURVE)

        on_status(status)
        actors = Actors(envs, learner.network, ended.append, stop)
        for batch in actors.batches(seed, settings.unroll_length, settings.batch_size):
            losses = learner.learn(batch)
            recent += ended
            elapsed = time.monotonic() - began
            mean_return, success_rate = means(list(recent)) if recent else (None, None)
            status = replace(
                status,
                steps=learner.steps,
                episodes=status.episodes + len(ended),
                seconds=start.seconds + elapsed,
                steps_per_second=(learner.steps - start.steps) / elapsed,
                mean_return=mean_return,
                success_rate=success_rate,
            )
            reward, success = means(ended)
            log.add(
                Row(status.steps, sum(losses), reward, *losses, len(ended), success, status.seconds)
            )
            ended.clear()
            on_status(status)
            if status.steps >= settings.total_steps:
                break
            if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                save()
                saved_at = time.monotonic()
        save()
    return status


def _make_games(start: Checkpoint, run: Path) -> Any:
    return start.task.make_vec(
        start.settings.games,
        autoreset_mode=AutoresetMode.SAME_STEP,
        num_threads=1,  # the games take a few hundredths of the time; PyTorch needs the cores
        savedir=run,
        save_ttyrec_every=start.settings.save_ttyrec_every,
    )


@contextmanager
def _asked_to_stop() -> Iterator[Callable[[], bool]]:
    """A signal is only noted, so that no update is cut in half. A later one leaves at once."""
    times: list[float] = []

    def note(number: int, frame: object) -> None:
        times.append(time.monotonic())
        if times[-1] - times[0] > 1:  # `timeout` and its like send one signal twice
            raise KeyboardInterrupt

    usual = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: bool(times)
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
