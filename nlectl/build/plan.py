"""One whole build, from the source package to an artifact's folder."""

import shutil
from importlib.metadata import version
from pathlib import Path

from nlectl.build import line_table, native, sources
from nlectl.build.artifact import write_manifest
from nlectl.build.game_data import DATA, build_game_data, build_tool
from nlectl.build.library import COMMON_FLAGS, GAME_FLAGS, build_library
from nlectl.build.profiles import Profile
from nlectl.build.targets import Target, host_target
from nlectl.build.toolchain import Toolchain, zig_folder

_PROGRAMS = ("lev_comp", "dlb")
_TILE_FILES = ("monsters.txt", "objects.txt", "other.txt")
_SOURCE_FOLDERS = ("native", "nethack/include", "nethack/src", "nethack/win/tty")


def build(archive: Path, target: Target, profile: Profile, toolchain: Toolchain) -> Path:
    """Work in the toolchain's empty folder, and return the artifact's folder inside it."""
    work = toolchain.folder
    sources.unpack(archive, work / "nethack")
    shutil.copytree(native.FOLDER, work / "native", copy_function=shutil.copyfile)
    build_game_data(toolchain, host_target())
    library = build_library(toolchain, target, profile)

    contents = {
        library.name: library,
        line_table.FILE_NAME: work / line_table.FILE_NAME,
        "nhdat": work / DATA / "nhdat",
        "symbols": work / DATA / "symbols",
        **{f"tiles/{name}": work / "nethack/win/share" / name for name in _TILE_FILES},
        **{name: build_tool(toolchain, name, target) for name in _PROGRAMS},
        "LICENSE": work / "nethack/LICENSE",
        "LICENSE.musl": zig_folder() / "lib/libc/musl/COPYRIGHT",
        "NOTICE": work / "native/NOTICE",
    }
    folder = work / "artifact"
    (folder / "tiles").mkdir(parents=True)
    for name, path in contents.items():
        shutil.copyfile(path, folder / name)
    for name in _PROGRAMS:
        shutil.copymode(contents[name], folder / name)
    if profile.describes_variables:
        for name in _SOURCE_FOLDERS:
            shutil.copytree(work / name, folder / "source" / name)
    write_manifest(
        folder,
        {
            "target": target.name,
            "profile": profile.name,
            "source": {"file": sources.FILE_NAME, "sha256": sources.SHA256},
            "toolchain": {"ziglang": version("ziglang")},
            "flags": [*COMMON_FLAGS, *profile.flags, *profile.checks, *GAME_FLAGS],
            "header_sha256": native.header_hash(),
        },
    )
    return folder
