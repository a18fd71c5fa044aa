"""nlectl build"""

import sys
from collections import deque
from pathlib import Path
from typing import Annotated

from typer import Option

from nlectl.cli.common import JsonFlag, ProfileName, print_json

_LOG_LINES_SHOWN = 4


def command(
    target: Annotated[
        list[str] | None,
        Option(
            help="host (the default), bionic, focal, linux-arm64, macos-arm64 or all. Repeatable.",
            metavar="NAME",
        ),
    ] = None,
    docker: Annotated[
        bool | None,
        Option(help="By default a named target needs Docker, and host uses it if it is ready."),
    ] = None,
    base_image: Annotated[
        str | None, Option(help="A mirror or a stand-in for the pinned base.", metavar="IMAGE")
    ] = None,
    source: Annotated[
        Path | None,
        Option(
            help="Your checkout of nle 1.3.0 or a fork, or a tar archive of one.", metavar="DIR"
        ),
    ] = None,
    patch: Annotated[
        list[Path] | None, Option(help="Apply this diff to the source. Repeatable.", metavar="FILE")
    ] = None,
    output: Annotated[
        Path | None, Option(help="Copy each artifact to DIR/TARGET.", metavar="DIR")
    ] = None,
    profile: Annotated[
        ProfileName,
        Option(
            help="debug is for a debugger; ubsan reports undefined behaviour; coverage notes "
            "which code runs.",
            case_sensitive=False,
        ),
    ] = "release",
    verify: Annotated[
        bool, Option("--verify", help="Build twice, in different environments, and compare.")
    ] = False,
    force: Annotated[bool, Option("--force", help="Build even if it is cached.")] = False,
    verbose: Annotated[bool, Option("--verbose", help="Print the whole log as it comes.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build the NetHack library, and print its folder.

    Example: nlectl build --target bionic --target macos-arm64 --output dist
    """
    from nlectl.artifacts.profiles import PROFILES
    from nlectl.builder.request import Request, build_targets
    from nlectl.progress import progress_bar

    request = Request(
        targets=target or ["host"],
        profile=PROFILES[profile],
        docker=docker,
        base_image=base_image,
        source=source,
        patches=patch or (),
        output=output,
        force=force,
        verify=verify,
    )
    log_tail: deque[str] = deque(maxlen=_LOG_LINES_SHOWN)
    with progress_bar(log_tail) as progress:
        artifacts = list(
            build_targets(request, progress, _tell if verbose else log_tail.append, _tell)
        )
    if as_json:
        print_json({"artifacts": [{"folder": str(a.folder), **a.manifest} for a in artifacts]})
    else:
        for artifact in artifacts:
            print(artifact.folder)


def _tell(line: str) -> None:
    print(line, file=sys.stderr)
