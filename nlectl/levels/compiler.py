"""Compiles a level with NetHack's own lev_comp."""

import re
import signal
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from nlectl.engine.settings import Files
from nlectl.errors import BuildError, LevelError, NlectlError
from nlectl.levels.dungeon import dungeon_with_first_level
from nlectl.levels.source import Des, Source, read_source
from nlectl.levels.validation import LEVEL_NAME, validate
from nlectl.loader import library

LEVEL_FILE = f"{LEVEL_NAME}.lev"
REMEMBERED_LEVELS = 16_384
TIME_LIMIT = 20  # seconds
#: NetHack runs no more of a level's instructions than this, and leaves the rest of it out.
INSTRUCTION_LIMIT = 65_536

_HEADER = struct.Struct("<40xq")  # the version, then the number of instructions
_COMPLAINT = re.compile(r"^in: line (\d+)(?:, pos -?\d+| : WARNING ): (.*)", re.MULTILINE)
_WRITE_FAILED = re.compile(rb"^in: line \d+, pos -?\d+: Can't write output file", re.MULTILINE)
_WORDINGS = {
    r"!( +Making ordinary room.*)?$": "",
    r'^syntax error at ""$': "syntax error at the end of the file",
}


def level_files(des: Des) -> dict[str, bytes]:
    """The `data_files` of a game that begins on this level."""
    return dict(with_level((), compile_level(read_source(des))))


def with_level(files: Files, level: bytes) -> Files:
    own = {"dungeon": dungeon_with_first_level(LEVEL_NAME), LEVEL_FILE: level}
    return tuple(sorted((dict(files) | own).items()))


def compile_levels(sources: Sequence[Source]) -> list[bytes | LevelError]:
    results: list[bytes | LevelError] = []
    for source in sources:
        try:
            results.append(compile_level(source))
        except LevelError as error:
            results.append(error)
    return results


@lru_cache(maxsize=REMEMBERED_LEVELS)
def compile_level(source: Source) -> bytes:
    text, chosen = validate(source)
    try:
        with tempfile.TemporaryDirectory(prefix="nlectl-") as folder:
            Path(folder, "in").write_bytes(text)
            done, level = _run_compiler(source, folder), Path(folder, f"{chosen}.lev")
            _check_written(done, level)
            _check(source, done)
            if not level.exists():
                hint = "Begin with: MAZE: \"mylevel\", ' '"
                raise source.error(None, "it describes no level", hint)
            return _checked_length(source, level.read_bytes())
    except OSError as error:
        place = tempfile.tempdir or "TMPDIR"  # unset if Python found no folder to write in
        raise NlectlError(
            f"cannot write the temporary files for a level in {place}: {error.strerror or error}",
            "Free some space there, or set TMPDIR to another folder.",
        ) from error


def _run_compiler(source: Source, folder: str) -> subprocess.CompletedProcess[bytes]:
    program = library().program("lev_comp")
    try:
        return subprocess.run(
            [program, "in"],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIME_LIMIT,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise source.error(None, f"the level compiler ran for over {TIME_LIMIT} s") from None
    except OSError as error:
        raise BuildError(f"cannot run {program}: {error.strerror}") from error


def _check_written(done: subprocess.CompletedProcess[bytes], level: Path) -> None:
    """lev_comp does not say why a write failed, so make one that fails for the same reason."""
    if done.returncode == -signal.SIGXFSZ or _WRITE_FAILED.search(done.stderr):
        with level.open("ab") as file:
            file.write(bytes(1 << 16))
        raise OSError("the level compiler could not write its output")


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


def _checked_length(source: Source, level: bytes) -> bytes:
    (count,) = _HEADER.unpack_from(level)
    if count > INSTRUCTION_LIMIT:
        cause = f"it compiles to {count:,} instructions, and NetHack runs {INSTRUCTION_LIMIT:,}"
        raise source.error(None, cause, "Describe the level in fewer statements.")
    return level


def _reworded(cause: str) -> str:
    for pattern, wording in _WORDINGS.items():
        cause = re.sub(pattern, wording, cause)
    return cause[:1].lower() + cause[1:] if cause[1:2].islower() else cause
