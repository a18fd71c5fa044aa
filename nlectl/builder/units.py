"""The C files that run in a game's block, and the headers that each of them sees."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from nlectl.artifacts.profiles import Profile
from nlectl.builder import own_source
from nlectl.builder.game_data import CONFIGURATION
from nlectl.builder.toolchain import zig_folder

# The game is preprocessed as for x86-64 Linux, whatever the target: on macOS it would differ.
_PREPROCESSOR_FLAGS = (
    *("-target", "x86_64-linux-gnu", "-std=gnu11", "-nostdinc", *CONFIGURATION),
    *("-Inative/game/include/nle", "-Inative/game/libc/include", "-Iheader-names"),
    *("-isystem", "nethack/include", "-isystem", "compiler-headers", "-D__STDC_HOSTED__=0"),
    "-Wno-builtin-macro-redefined",
)
_HEADER_NAMES = (
    "assert ctype errno fcntl locale_impl signal stdio stdlib string strings sys/stat sys/types "
    "sys/wait time unistd wchar wctype"
)
_COMPILER_HEADERS = ("limits.h", "std[abdi]*.h", "__std*.h")
#: native/game/ does their jobs.
_NOT_COMPILED = {"nethack/src/nle.c", "nethack/src/nlernd.c", "nethack/src/dlb.c"}


@dataclass(frozen=True)
class Unit:
    name: str
    path: str
    flags: tuple[str, ...] = ()
    is_ours: bool = False
    is_added: bool = False  # by a user's own source

    @property
    def is_nethacks(self) -> bool:
        return self.path.startswith("nethack/")

    @property
    def preprocessor_flags(self) -> tuple[str, ...]:
        """Our own headers would hide any of the same name that a user's source has."""
        ours = () if self.is_nethacks else ("-Inative", "-Inative/game/include")
        return *ours, *_PREPROCESSOR_FLAGS, *self.flags


def lay_out_headers(folder: Path) -> None:
    """Copy in what the build takes from the toolchain, so that no path of this machine is used."""
    for name in _HEADER_NAMES.split():
        alias = folder / "header-names" / f"{name}.h"
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.write_text('#include "libc.h"\n', "utf-8")
    (folder / "compiler-headers").mkdir()
    for pattern in _COMPILER_HEADERS:
        for path in (zig_folder() / "lib/include").glob(pattern):
            shutil.copyfile(path, folder / "compiler-headers" / path.name)
    shutil.copytree(zig_folder() / "lib/libc/musl/src/regex", folder / "musl")


def game_units(folder: Path, profile: Profile, own: own_source.OwnSource | None) -> list[Unit]:
    def paths(*patterns: str) -> list[Path]:
        found = (path for pattern in patterns for path in folder.glob(pattern))
        return sorted(path.relative_to(folder) for path in found)

    def long_name(path: Path) -> str:
        return re.sub(r"(?a)\W", "_", str(path.with_suffix(""))).removeprefix("native_")

    def nethacks(path: Path) -> Unit:
        is_added = bool(own and str(path.relative_to("nethack")) in own.added)
        return Unit(long_name(path) if is_added else path.stem, str(path), is_added=is_added)

    nethack = paths("nethack/src/*.c", "nethack/win/tty/*.c", "nethack/sys/share/posixregex.c")
    matcher = paths("musl/reg*.c", "musl/tre-mem.c")
    ours = paths("native/game/*.c", "native/game/libc/*.c")
    switches = (f"-DTAKES_SHORTCUTS={profile.takes_shortcuts:d}", *own_source.edit_macros(own))
    if own:
        ours += paths("native/game/libc/own_source/*.c")
    if profile.takes_shortcuts:
        ours += paths("native/game/shortcuts/*.c")
    return [
        *(nethacks(path) for path in nethack if str(path) not in _NOT_COMPILED),
        *(Unit(long_name(path), str(path), ("-DBUILDING_MATCHER",)) for path in matcher),
        *(Unit(long_name(path), str(path), switches, is_ours=True) for path in ours),
    ]
