"""`make dist` runs this in the checkout."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from nlectl.artifacts.targets import TARGETS
from nlectl.builder.container.runner import docker_runner
from nlectl.builder.request import Request, build_targets
from nlectl.cli.process import handle_signals_and_errors
from nlectl.errors import BuildError
from nlectl.progress import Progress, progress_bar
from nlectl.release.packages import write_packages

CHECKOUT = Path(__file__).resolve().parents[2]
#: For each platform, the one with the oldest C library.
WHEEL_TARGETS = "bionic", "linux-arm64", "macos-arm64"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.command()
def command(
    docker: Annotated[
        bool | None, typer.Option(help="By default, Docker is used if it can be.")
    ] = None,
    base_image: Annotated[
        str | None, typer.Option(help="A mirror or a stand-in for the pinned bases.")
    ] = None,
    output: Path = Path("dist"),
) -> None:
    """Write nlectl's sdist and wheel, the wheels of nlectl-binary and their source."""
    os.environ.pop("SOURCE_DATE_EPOCH", None)  # it would date the files of nlectl's packages
    with progress_bar() as progress:
        if docker is None and base_image is None:
            docker = _can_use_docker(progress)
        request = Request(WHEEL_TARGETS, docker=docker, base_image=base_image)
        artifacts = list(build_targets(request, progress, lambda line: None, _tell))
    print(*write_packages(CHECKOUT, artifacts, output), sep="\n")


def _can_use_docker(progress: Progress) -> bool:
    try:
        for name in WHEEL_TARGETS:
            docker_runner(TARGETS[name], None, progress)
    except BuildError as error:
        _tell(f"Building the same bytes without Docker ({error.message}).")
        return False
    return True


def _tell(line: str) -> None:
    print(line, file=sys.stderr)


if __name__ == "__main__":
    with handle_signals_and_errors():
        sys.exit(app(standalone_mode=False))
