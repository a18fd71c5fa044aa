"""A run's folder, which is named as nle's agent names it."""

import itertools
import os
import time
from contextlib import suppress
from pathlib import Path

from nlectl.errors import NlectlError, SettingsError

CHECKPOINT = "model.safetensors"
LOG = "logs.tsv"
CURVE = "curve.png"
_LATEST = "latest"


def _expanded(savedir: Path) -> Path:
    return Path(os.path.expanduser(os.path.expandvars(savedir)))  # noqa: PTH111


def new_run(savedir: Path) -> Path:
    """Creates a run's folder in `savedir`, and points the `latest` symlink at it."""
    savedir = _expanded(savedir)
    name = time.strftime("torchbeast-%Y%m%d-%H%M%S")
    try:
        savedir.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            run = savedir / (name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                run.mkdir()
                break
        (run / _LATEST).symlink_to(run.name)  # relative, so that savedir can be moved
        (run / _LATEST).replace(savedir / _LATEST)
    except OSError as error:
        raise NlectlError(f"cannot make a run in {savedir}: {error.strerror}") from error
    return run


def find_checkpoint(savedir: Path) -> Path:
    """`savedir` is a checkpoint file, a run's folder, or a folder that has a `latest` run."""
    savedir = _expanded(savedir)
    for path in (savedir, savedir / CHECKPOINT, savedir / _LATEST / CHECKPOINT):
        if os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises PermissionError
            return path.resolve()
    is_nles = any(os.path.lexists(savedir / run / "model.tar") for run in (".", _LATEST))
    raise SettingsError(
        f"there is no {CHECKPOINT} in {savedir} or its latest run",
        "Its model.tar is from nle's agent, which nlectl cannot load. Train again."
        if is_nles
        else "Pass the same --savedir as to nlectl train, or one of the runs in it.",
    )
