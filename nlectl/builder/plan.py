"""One whole build, from the source package to a checked artifact. Every runner follows it."""

import os
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from nlectl.artifacts import line_table, native
from nlectl.artifacts.manifest import PROGRAMS, write_manifest
from nlectl.artifacts.profiles import Profile
from nlectl.artifacts.recipe import PACKAGES, hash_files, inputs_hash
from nlectl.artifacts.targets import Target, host_target
from nlectl.builder import known_game, own_source, sources
from nlectl.builder.checks import check_artifact
from nlectl.builder.compiler import Compiler
from nlectl.builder.game_compiler import COMMON_FLAGS, GAME_FLAGS
from nlectl.builder.game_data import DATA, build_game_data, build_tools
from nlectl.builder.library import build_library
from nlectl.builder.passes import edge_flags
from nlectl.builder.toolchain import is_disk_full, zig_folder
from nlectl.errors import BuildError
from nlectl.files import copy_contents
from nlectl.version import VERSION

ARTIFACT_FOLDER = "artifact"

#: A user's function may have a frame so large that it would reach past the stack's guard.
_PROBE_STACK = "-fstack-clash-protection"
_TILE_FILES = ("monsters.txt", "objects.txt", "other.txt")
_SOURCES = ("native/**/*.[ch]", "nethack/include/*.h", "nethack/src/*.c", "nethack/win/tty/*.c")


def build(
    archive: Path,
    target: Target,
    profile: Profile,
    compiler: Compiler,
    changes: own_source.Changes | None = None,
) -> Path:
    """Work in the compiler's empty folder, and return the artifact's folder inside it."""
    work = compiler.folder
    sources.unpack(archive, work / "nethack")
    copy_contents({f"native/{name}": path for name, path in native.files().items()}, work)
    if changes is None:
        return _build(target, profile, compiler, None)
    # A shortcut is safe only for the code that it was written against. They stay off for an
    # unchanged tree too, so that its first edit compiles one file and not all.
    profile = replace(profile, takes_shortcuts=False, checks=(*profile.checks, _PROBE_STACK))
    try:
        return _build(target, profile, compiler, own_source.apply(changes, work / "nethack"))
    except BuildError as error:
        if not error.hint and not is_disk_full(error.message):
            own_source.add_advice(error, changes)
        raise
    except FileNotFoundError as error:
        name = os.path.relpath(error.filename or work, work / "nethack")
        if name not in changes:
            raise
        raise BuildError(f"the source lacks {name}, which a library needs") from error


def _build(
    target: Target, profile: Profile, compiler: Compiler, own: own_source.OwnSource | None
) -> Path:
    work = compiler.folder
    data_files = build_game_data(compiler, host_target())
    library = build_library(compiler, target, profile, own)
    programs = build_tools(compiler, "Building lev_comp and dlb", PROGRAMS, target)

    contents = {
        **{path.name: path for path in (library, work / line_table.FILE_NAME, *programs)},
        **{name: work / DATA / name for name in ("nhdat", "symbols")},
        **{f"tiles/{name}": work / "nethack/win/share" / name for name in _TILE_FILES},
        "LICENSE": work / "nethack/LICENSE",
        "LICENSE.musl": zig_folder() / "lib/libc/musl/COPYRIGHT",
        "NOTICE": work / "native/NOTICE",
    }
    source = {"file": sources.FILE_NAME, "sha256": sources.SHA256, "modified": False}
    if own:
        copied = (
            path.relative_to(work).as_posix() for path in contents.values() if work in path.parents
        )
        read = (*compiler.files_read, *data_files, *copied)
        source |= own.describe({path.removeprefix("nethack/") for path in read})
    if profile.has_source:
        paths = (path for pattern in _SOURCES for path in work.glob(pattern))
        contents |= {f"source/{path.relative_to(work)}": path for path in paths}
    folder = work / ARTIFACT_FOLDER
    copy_contents(contents, folder)
    for program in programs:
        shutil.copymode(program, folder / program.name)

    def check(folder: Path) -> dict[str, Any] | None:
        check_artifact(folder, target, private_paths=(work, zig_folder()))
        if not known_game.can_play(target):
            return None
        return known_game.play(compiler, folder, target, bool(source["modified"]))

    (played,) = compiler.toolchain.each("Checking", check, [folder])
    edges = edge_flags.COMPILER_FLAGS if profile.marks_edges else ()
    write_manifest(
        folder,
        {
            "nlectl": {"version": VERSION, "inputs_sha256": inputs_hash()},
            "target": target.name,
            "profile": profile.name,
            "source": source,
            "toolchain": PACKAGES,
            "base_image": None,
            "flags": [*COMMON_FLAGS, *profile.flags, *profile.checks, *edges, *GAME_FLAGS],
            "header_sha256": native.header_hash(),
            "preprocessed_sha256": _preprocessed_hash(work),
            "played_known_game": played is not None,
            "known_game": played,
        },
    )
    return folder


def _preprocessed_hash(work: Path) -> str:
    """Of all the game's code as the compiler saw it, which no target may change."""
    return hash_files({path.name: path for path in sorted(work.glob("objects/*.i"))})
