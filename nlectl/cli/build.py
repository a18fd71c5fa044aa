"""nlectl build"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from nlectl.cli.common import JsonFlag, print_json


def command(
    source: Annotated[
        Path | None, typer.Option(help="A local copy of nle-1.3.0.tar.gz, for offline use.")
    ] = None,
    profile: Annotated[
        Literal["release", "debug", "ubsan"], typer.Option(help="The kind of build.")
    ] = "release",
    force: Annotated[bool, typer.Option("--force", help="Build even if it is cached.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build the NetHack library, and print the folder that holds it.

    Example: nlectl build --source nle-1.3.0.tar.gz
    """
    from nlectl.build.cache import ensure_built
    from nlectl.build.profiles import PROFILES
    from nlectl.build.targets import host_target
    from nlectl.progress import progress_bar

    with progress_bar() as progress:
        artifact = ensure_built(
            host_target(), PROFILES[profile], source=source, force=force, progress=progress
        )
    if as_json:
        print_json({"artifacts": [{"folder": str(artifact.folder), **artifact.manifest}]})
    else:
        print(artifact.folder)
