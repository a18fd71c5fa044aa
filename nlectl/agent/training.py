"""The training loop, with its logging and checkpoints."""

import time
import warnings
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
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.fast.model import FastNetwork
from nlectl.agent.fast.ppo import PPO
from nlectl.agent.learner import Learner
from nlectl.agent.learning import BaseLearner, DivergedError
from nlectl.agent.log import Episode, Row, means
from nlectl.agent.model import prepare_device
from nlectl.agent.run_files import RunFiles
from nlectl.agent.settings import FIXED
from nlectl.agent.signals import StopRequest
from nlectl.agent.task import action_keys
from nlectl.errors import SettingsError
from nlectl.files import only_writer

CHECKPOINT_SECONDS = 600
#: The number of recent episodes that a status averages over.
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
    if path.name != runs.CHECKPOINT:  # resuming would overwrite the run's real checkpoint
        raise SettingsError(
            f"{path} is not a run's own checkpoint",
            f"Copy it into a new folder as {runs.CHECKPOINT}, and give that folder.",
        )
    saved = Checkpoint.load(path)
    saved.settings.check_flags(changes)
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
    on_warning: Callable[[str], None] = warnings.warn,
    use_cuda: bool = True,
    save_checkpoints: bool = True,
) -> Status:
    """Train from `start` until `total_steps`, or until a signal. Any way out saves the weights.

    `folder` is the run's own folder when resuming, and otherwise the parent of a new one.
    """
    settings = start.settings
    device = prepare_device(use_cuda, settings.num_learner_threads)
    with closing(start.task.make()) as env:  # so that a bad task leaves no empty run
        keys = action_keys(env)
    # Far from the small seeds that evaluation plays, and different after each resume.
    seed = int(np.random.default_rng([settings.seed, start.steps]).integers(2**52, 2**53))
    torch.manual_seed(seed)
    network = start.network(keys).to(device)
    learner: BaseLearner[Any, Any] = (
        PPO(network, settings, start.steps)
        if isinstance(network, FastNetwork)
        else Learner(network, settings, start.steps)
    )
    learner.restore_optimizer(start.tensors or {})

    run = folder if start.steps else runs.new_run(folder)
    lock = only_writer(run / runs.LOG, f"another process is training in {run}")
    with lock, StopRequest() as stop:
        files = RunFiles(run, start, on_warning)
        ended: list[Episode] = []
        recent: deque[Episode] = deque(maxlen=RECENT)
        began = saved_at = time.monotonic()
        status = Status(
            run, device.type, start.steps, settings.total_steps, start.episodes, start.seconds
        )

        def save() -> None:
            if save_checkpoints and learner.steps > start.steps:
                with stop.uninterrupted():
                    counts = learner.steps, status.episodes, status.seconds
                    now = Checkpoint(settings, start.level, *counts, learner.tensors())
                    files.save_checkpoint(now)
            files.save_curve()

        with _training_envs(start, run, files) as envs, _saving_at_exit(save, files):
            on_status(status)
            for batch in learner.batches(envs, seed, ended.append, stop.is_made):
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
                figures = sum(losses), reward, *losses, len(ended), success
                files.add_row(Row(status.steps, *figures, status.seconds))
                ended.clear()
                on_status(status)
                if status.steps >= settings.total_steps:
                    break
                if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    with files.tolerating_errors():  # to stop now would lose the weights
                        save()
                    saved_at = time.monotonic()
    return status


@contextmanager
def _saving_at_exit(save: Callable[[], None], files: RunFiles) -> Iterator[None]:
    try:
        yield
    except DivergedError:
        raise
    except BaseException:
        with files.tolerating_errors():  # the first error is the one to report
            save()
        raise
    save()


@contextmanager
def _training_envs(start: Checkpoint, run: Path, files: RunFiles) -> Iterator[Any]:
    """A recording that fails is only a warning."""
    envs = start.task.make_vec(
        start.settings.games,
        autoreset_mode=AutoresetMode.SAME_STEP,
        # Beside nle's network, the games take a few percent of the time.
        num_threads=torch.get_num_threads() if start.settings.is_fast else 1,
        savedir=run,
        save_ttyrec_every=start.settings.save_ttyrec_every,
    )
    if recorder := envs.nlectl_core.recorder:
        recorder.on_error = files.warn
    try:
        yield envs
    finally:
        with files.tolerating_errors():
            envs.close()
