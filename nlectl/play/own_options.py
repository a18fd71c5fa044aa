"""A player's own options: where NetHack looks for them, and what they are added to."""

import os
import sys
from collections.abc import Sequence

from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.engine.options import readings
from nlectl.engine.settings import RcFile, check_settings, read_rc
from nlectl.errors import OptionsWarning, SettingsError, warn

_VARIABLES = ("NETHACKOPTIONS", "HACKOPTIONS")
_MAC_FILES = (
    "~/Library/Preferences/NetHack Defaults",
    "~/Library/Preferences/NetHack Defaults.txt",
)
_FILES = ("~/.nethackrc", *(_MAC_FILES if sys.platform == "darwin" else ()))


def find_rc_files() -> list[RcFile]:
    """The variable names a file in place of the usual one, or has options that come after it."""
    variable = next((name for name in _VARIABLES if os.environ.get(name, "").strip()), "")
    value = os.environ.get(variable, "").strip()
    is_path = value.startswith(("/", "\\", "@", "~")) or (
        ("." in value or "/" in value) and os.path.isfile(value)  # noqa: PTH113, which never raises
    )
    usual = [path for path in _FILES if os.path.exists(os.path.expanduser(path))]  # noqa: PTH110, PTH111
    files = []
    for path in [value.removeprefix("@")] * is_path + usual:
        try:
            files.append(read_rc(path))
            break
        except SettingsError as error:  # NetHack plays on without it
            warn(OptionsWarning(f"{error.message}. {error.hint}".strip()))
    if value and not is_path:
        # NetHack reads a list from last to first, and a file's line has a limit.
        lines = (f"OPTIONS={option}\n" for option in reversed(" ".join(value.split()).split(",")))
        files.append(RcFile(variable, "".join(lines), has_lines=False))
    return [file for file in files if file.text.strip()]


def base_options(files: Sequence[RcFile]) -> tuple[str, ...]:
    """An rc file is written for NetHack's defaults. Its usual builds have colour, unlike nle's."""
    if not files:
        return DEFAULT_OPTIONS
    coloured = check_settings(character="", options=[RcFile("", "OPTIONS=color"), *files])
    return ("color",) * all(reading.has_color for reading in readings(coloured))
