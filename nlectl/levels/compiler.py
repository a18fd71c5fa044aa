"""Compiles a level with NetHack's own lev_comp."""

import re
import signal
import subprocess
import tempfile
from functools import lru_cache
from pathlib import Path

from nlectl.errors import BuildError
from nlectl.levels.dungeon import dungeon_with_first_level
from nlectl.levels.source import Des, Source, read_source
from nlectl.levels.validation import LEVEL_NAME, validate
from nlectl.loader import library

LEVEL_FILE = f"{LEVEL_NAME}.lev"
REMEMBERED_LEVELS = 16_384
TIME_LIMIT = 20  # seconds

_COMPLAINT = re.compile(r"^in: line (\d+)(?:, pos -?\d+| : WARNING ): (.*)", re.MULTILINE)
_WORDINGS = {
    r"!( +Making ordinary room.*)?$": "",
    r'^syntax error at ""$': "syntax error at the end of the file",
    r"^yacc stack overflow.*": "too many statements in a row: put each 400 in a LOOP [1] { }",
}


def level_files(des: Des) -> dict[str, bytes]:
    """The `data_files` of a game that begins on this level."""
    level = compile_level(read_source(des))
    return {"dungeon": dungeon_with_first_level(LEVEL_NAME), LEVEL_FILE: level}


@lru_cache(maxsize=REMEMBERED_LEVELS)
def compile_level(source: Source) -> bytes:
    text, chosen = validate(source)
    with tempfile.TemporaryDirectory(prefix="nlectl-") as folder:
        Path(folder, "in").write_bytes(text)
        try:
            done = subprocess.run(
                [library().artifact.folder / "lev_comp", "in"],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIME_LIMIT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise source.error(None, f"the level compiler ran for over {TIME_LIMIT} s") from None
        except OSError as error:
            raise BuildError(f"cannot run {error.filename}: {error.strerror}") from error
        _check(source, done)
        level = Path(folder, f"{chosen}.lev")
        if not level.exists():
            raise source.error(None, "it describes no level", "Begin with: MAZE: \"mylevel\", ' '")
        return level.read_bytes()


def _check(source: Source, done: subprocess.CompletedProcess[bytes]) -> None:
    """A warning counts too: each says that the level is not the one that was described."""
    output = done.stderr.decode("utf-8", "replace")
    if complaint := _COMPLAINT.search(output):
        line = min(int(complaint[1]), source.text.count(b"\n"))
        raise source.error(line, _reworded(complaint[2]))
    if done.returncode < 0:
        cause = f"the level compiler crashed ({signal.Signals(-done.returncode).name})"
        raise source.error(None, cause)
    if done.returncode:
        raise source.error(None, f"the level compiler failed: {' '.join(output.split())}")


def _reworded(cause: str) -> str:
    for pattern, wording in _WORDINGS.items():
        cause = re.sub(pattern, wording, cause)
    return cause[:1].lower() + cause[1:] if cause[1:2].islower() else cause
