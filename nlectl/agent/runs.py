"""A run's folder, which is named as nle's agent names it."""

import itertools
import os
import time
from contextlib import suppress
from pathlib import Path

from nlectl.drafts import draft_folder
from nlectl.errors import NlectlError, SettingsError
from nlectl.files import make_folder, sync
from nlectl.outputs import check_own

CHECKPOINT = "model.safetensors"
LOG = "logs.tsv"
CURVE = "curve.png"
_LATEST = "latest"
_PREFIX = "torchbeast-"


def _expanded(savedir: Path) -> Path:
    return Path(os.path.expanduser(os.path.expandvars(savedir)))  # noqa: PTH111


def new_run(savedir: Path) -> Path:
    """Creates a run's folder in `savedir`."""
    savedir = make_folder(_expanded(savedir))
    _check_latest(savedir)
    name = time.strftime(f"{_PREFIX}%Y%m%d-%H%M%S")
    try:
        for number in itertools.count(1):
            run = savedir / (name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                run.mkdir()
                break
        sync(savedir)
    except OSError as error:
        raise NlectlError(f"cannot make a run in {savedir}: {error.strerror}") from error
    return run


def make_latest(run: Path) -> None:
    """Points the `latest` symlink at a run, which must have a checkpoint by now."""
    link = run.with_name(_LATEST)
    _check_latest(run.parent)
    try:
        with draft_folder(run.parent) as draft:
            (draft / _LATEST).symlink_to(run.name)  # relative, so that savedir can be moved
            (draft / _LATEST).replace(link)
        sync(run.parent)
    except OSError as error:
        raise NlectlError(f"cannot point {link} at {run.name}: {error.strerror}") from error


def _check_latest(savedir: Path) -> None:
    def leads_to_a_run(link: Path) -> bool:
        return link.is_symlink() and link.readlink().name.startswith(_PREFIX)

    check_own(savedir / _LATEST, leads_to_a_run, "train")


def find_checkpoint(savedir: Path) -> Path:
    """`savedir` is a checkpoint file, a run's folder, or a folder that has a `latest` run."""
    savedir = _expanded(savedir)
    for path in (savedir, savedir / CHECKPOINT, savedir / _LATEST / CHECKPOINT):
        if os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises PermissionError
            return path.resolve()
    is_nles = any(os.path.lexists(savedir / run / "model.tar") for run in (".", _LATEST))
    # `latest` may lead to a run that was deleted, or that nlectl 0.1.0 left without a model.
    if not is_nles and (found := list(savedir.glob(f"{_PREFIX}*/{CHECKPOINT}"))):
        return max(found, key=lambda path: (path.lstat().st_mtime_ns, path)).resolve()
    raise SettingsError(
        f"there is no {CHECKPOINT} in {savedir} or its latest run",
        "Its model.tar is from nle's agent, which nlectl cannot load. Train again."
        if is_nles
        else "Pass the same --savedir as to nlectl train, or one of the runs in it.",
    )
