"""Reads a user's checkout or archive of nle, and finds how it differs from the pinned package."""

import codecs
import os
import re
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from nlectl.builder import sources
from nlectl.builder.own_source import AGAINST_NLE, Changes, is_applied
from nlectl.errors import BuildError
from nlectl.files import read_limited

#: Each file's name from the top of the tree, and its content.
Tree = dict[str, bytes]

FILE_LIMIT = 50_000
SIZE_LIMIT = 256 << 20
_ARCHIVE_LIMIT = 2 << 30  # unpacked, with what is passed over, such as .git

#: Where a new file counts as a change: what we compile, and the rest of nle's own code.
SEARCHED = (*sources.FOLDERS, "nle", "sys/unix", "win/rl")
#: What editors, `patch` and a build inside the tree leave behind.
_LEFTOVER = re.compile(
    r"(.*/)?\..*|.*(~|#|\.(bak|d|lev|o|orig|rej|swp))|.*/Makefile"
    r"|nle/(version\.py|.*(?<!\.py))"
    r"|include/(date|dgn_comp|lev_comp|onames|pm|vis_tab)\.h|src/(monstr|tile|vis_tab)\.c"
    r"|util/(dgn|lev)_(lex|yacc)\.c|dat/(bogusmon|data|dungeon(\.pdf)?|engrave|epitaph|nhdat"
    r"|options|oracles|quest\.dat|quest_levs|rumors|spec_levs)",
    re.DOTALL,
)
_CODE = (".c", ".h", ".des")
_LANDMARK = "include/hack.h"


def read_tree(source: Path, pinned_names: Collection[str]) -> Tree:
    """The files of a folder or a tar archive that the pinned package has too, and the new ones."""
    tree: Tree = {}
    size = 0
    try:
        files = _in_folder(source, pinned_names) if source.is_dir() else _in_archive(source)
        for name, read in files:
            if name in pinned_names or _may_be_new_source(name):
                content = read()
                if name in pinned_names or name.endswith(_CODE) or b"\0" not in content:
                    tree[name] = plain_text(content)
                size += len(content)
                if size > SIZE_LIMIT or len(tree) > FILE_LIMIT:
                    raise _too_large(source)
    except OSError as error:
        reason = error.strerror or error
        raise BuildError(f"cannot read {error.filename or source}: {reason}") from error
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise BuildError(
            f"{source} is neither a folder nor a whole tar archive",
            "Download it again, or unpack it and name its folder.",
        ) from error
    _check_is_nle(tree, source)
    return tree


def plain_text(content: bytes) -> bytes:
    """Without the byte order mark and the line ends that Windows adds."""
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def changes_between(pinned: Tree, tree: Tree) -> Changes:
    """Of a file that no build reads, only the name is kept, so its next edit builds nothing."""
    changed = {name: content for name, content in tree.items() if content != pinned.get(name)}
    return {
        **{name: content if is_applied(name) else b"" for name, content in changed.items()},
        **{name: None for name in pinned if name not in tree and is_applied(name)},
    }


def _may_be_new_source(name: str) -> bool:
    return name.startswith(tuple(f"{f}/" for f in SEARCHED)) and not _LEFTOVER.fullmatch(name)


def _in_folder(
    folder: Path, pinned_names: Iterable[str]
) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    names = set(pinned_names)
    for searched in SEARCHED:
        for parent, _, files in os.walk(folder / searched, onerror=fail):
            names.update(Path(parent, file).relative_to(folder).as_posix() for file in files)
            if len(names) > FILE_LIMIT:
                raise _too_large(folder)
    for name in sorted(names):
        if (folder / name).is_file():
            yield name, partial(read_limited, folder / name, SIZE_LIMIT, BuildError)


def _in_archive(path: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    """The tree may lie at the archive's top, or in a folder."""
    with tarfile.open(path) as archive:
        members = {}
        for count, member in enumerate(archive):
            if member.offset_data + member.size > _ARCHIVE_LIMIT or count > 10 * FILE_LIMIT:
                raise _too_large(path)
            name = PurePosixPath(member.name)
            if ".." not in name.parts and (member.isfile() or member.islnk() or member.issym()):
                members[name] = member

        def read(member: tarfile.TarInfo) -> bytes:
            try:
                file = archive.extractfile(member)
            except (KeyError, RecursionError):
                file = None
            if not file:
                raise BuildError(f"in {path}, {member.name} is a link to no file")
            return file.read(SIZE_LIMIT + 1)

        tops = (name.parent.parent for name in members if name.match(_LANDMARK))
        top = min(tops, key=lambda folder: len(folder.parts), default=PurePosixPath())
        for name, member in members.items():
            if name.is_relative_to(top):
                yield str(name.relative_to(top)), partial(read, member)


def _check_is_nle(tree: Tree, source: Path) -> None:
    if _LANDMARK not in tree:
        raise BuildError(
            f"{source} is not a source tree of nle: it has no {_LANDMARK}",
            "Name the top of the checkout, which holds src/, include/ and dat/.",
        )
    if "src/nle.c" not in tree:
        raise BuildError(
            f"{source} is a NetHack without nle's changes: it has no src/nle.c",
            "nlectl builds nle 1.3.0 and its forks. To try changes that you made to NetHack "
            f"3.6.7, give their diff to --patch.\n{AGAINST_NLE}",
        )
    if not any(b"nle_fill_fixed_tm" in tree[name] for name in tree if name.startswith("src/")):
        raise BuildError(
            f"{source} is older than nle 1.3.0: its game takes the date from the clock and not "
            "from the seed (it has no nle_fill_fixed_tm)",
            f"nlectl builds nle 1.3.0 and its forks.\n{AGAINST_NLE}",
        )


def _too_large(source: Path) -> BuildError:
    return BuildError(
        f"{source} is larger than the limit of {FILE_LIMIT:,} source files and "
        f"{SIZE_LIMIT >> 20} MiB, or of {_ARCHIVE_LIMIT >> 30} GiB in a whole archive"
    )
