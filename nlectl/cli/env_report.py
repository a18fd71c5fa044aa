"""nlectl env-report"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from nlectl.cli.common import JsonFlag, LibraryFlag


def command(
    python: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="Report on this Python, 3.7 or later, instead."),
    ] = None,
    attach: Annotated[
        Path | None, typer.Option(metavar="REPRODUCER", help="Replay it, and add what happens.")
    ] = None,
    library: LibraryFlag = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the report to this file.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Describe this machine for a bug report. It warns of known problems.

    Example: nlectl env-report --attach nlectl-findings/panic-in-mklev.json
    """
    from nlectl.compat.real_nle import disable_stand_in
    from nlectl.files import write_atomically
    from nlectl.machine import find_python
    from nlectl.outputs import Outputs
    from nlectl.report.collect import collect
    from nlectl.report.markdown import to_markdown

    disable_stand_in()
    interpreter = find_python(python) if python else None
    if output:
        Outputs(attach, interpreter or sys.executable).named(output)
    report = collect(interpreter, attach, any_source=library is not None)
    text = json.dumps(report, indent=1) + "\n" if as_json else to_markdown(report)
    if output:
        write_atomically(output, text.encode())
        print(f"Wrote {output}", file=sys.stderr)
    else:
        print(text, end="")
