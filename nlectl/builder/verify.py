"""Shows that a build is reproducible, by making it twice."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from nlectl.artifacts.manifest import MANIFEST, files_in
from nlectl.builder.job import VARIED_ENVIRONMENT, Job, Runner
from nlectl.errors import BuildError

_SHOWN = 16  # bytes, from the first that differs


def build_twice(runner: Runner, job: Job) -> Path:
    def progress(stage: str, done: int, total: int) -> None:
        job.progress(f"{stage}, again", done, total)

    first = runner.run(job)
    second = runner.run(replace(job, environment=VARIED_ENVIRONMENT, progress=progress))
    if found := list(differences(first, second)):
        raise BuildError(
            "\n  ".join([f"two builds for {job.target.name} differ:", *found]),
            "Please report this, with the output of `nlectl env-report`.",
        )
    return first


def differences(first: Path, second: Path) -> Iterator[str]:
    """A line for each file that is not the same in both folders."""
    ours, theirs = files_in(first), files_in(second)
    for name in sorted(ours.keys() | theirs.keys(), key=lambda name: (name == MANIFEST, name)):
        if name not in ours or name not in theirs:
            yield f"{name} is only in the {'first' if name in ours else 'second'}"
        elif (one := ours[name].read_bytes()) != (other := theirs[name].read_bytes()):
            pairs = enumerate(zip(one, other, strict=False))
            at = next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))
            yield (
                f"{name} from byte {at} on: {one[at : at + _SHOWN]!r} of {len(one)} bytes,"
                f" then {other[at : at + _SHOWN]!r} of {len(other)}"
            )
