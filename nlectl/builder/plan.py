"""One whole build, from the source package to a checked artifact. Every runner follows it."""

import hashlib
import shutil
from importlib.metadata import version
from pathlib import Path

from nlectl.builder import known_game, line_table, native, sources
from nlectl.builder.artifact import PROGRAMS, write_manifest
from nlectl.builder.checks import check_artifact
from nlectl.builder.game_data import DATA, build_game_data, build_tool
from nlectl.builder.library import COMMON_FLAGS, GAME_FLAGS, build_library
from nlectl.builder.profiles import Profile
from nlectl.builder.targets import Target, host_target
from nlectl.builder.toolchain import PACKAGES, Toolchain, zig_folder

ARTIFACT_FOLDER = "artifact"

_TILE_FILES = ("monsters.txt", "objects.txt", "other.txt")
_SOURCES = ("native/**/*.[ch]", "nethack/include/*.h", "nethack/src/*.c", "nethack/win/tty/*.c")


def build(archive: Path, target: Target, profile: Profile, toolchain: Toolchain) -> Path:
    """Work in the toolchain's empty folder, and return the artifact's folder inside it."""
    work = toolchain.folder
    sources.unpack(archive, work / "nethack")
    _copy({f"native/{name}": path for name, path in native.files().items()}, work)
    build_game_data(toolchain, host_target())
    library = build_library(toolchain, target, profile)
    programs = toolchain.each(
        "Building lev_comp and dlb", lambda name: build_tool(toolchain, name, target), PROGRAMS
    )

    contents = {
        **{path.name: path for path in (library, work / line_table.FILE_NAME, *programs)},
        **{name: work / DATA / name for name in ("nhdat", "symbols")},
        **{f"tiles/{name}": work / "nethack/win/share" / name for name in _TILE_FILES},
        "LICENSE": work / "nethack/LICENSE",
        "LICENSE.musl": zig_folder() / "lib/libc/musl/COPYRIGHT",
        "NOTICE": work / "native/NOTICE",
    }
    if profile.describes_variables:
        paths = (path for pattern in _SOURCES for path in work.glob(pattern))
        contents |= {f"source/{path.relative_to(work)}": path for path in paths}
    folder = work / ARTIFACT_FOLDER
    _copy(contents, folder)
    for program in programs:
        shutil.copymode(program, folder / program.name)

    def check(folder: Path) -> None:
        check_artifact(folder, target, private_paths=(work, zig_folder()))
        if known_game.can_play(target):
            known_game.play(toolchain, folder, target)

    toolchain.each("Checking", check, [folder])
    write_manifest(
        folder,
        {
            "target": target.name,
            "profile": profile.name,
            "source": {"file": sources.PACKAGE.name, "sha256": sources.PACKAGE.sha256},
            "toolchain": {name: version(name) for name in PACKAGES},
            "base_image": None,
            "flags": [*COMMON_FLAGS, *profile.flags, *profile.checks, *GAME_FLAGS],
            "header_sha256": native.header_hash(),
            "preprocessed_sha256": _preprocessed_hash(work),
            "played_known_game": known_game.can_play(target),
        },
    )
    return folder


def _preprocessed_hash(work: Path) -> str:
    """Of all the game's code as the compiler saw it, which no target may change."""
    digest = hashlib.sha256()
    for path in sorted(work.glob("objects/*.i")):
        digest.update(path.name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _copy(files: dict[str, Path], folder: Path) -> None:
    """Contents only, as an installed package may be read-only."""
    for name, path in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, folder / name)
