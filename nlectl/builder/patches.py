"""Applies a unified diff, as `git diff`, `git format-patch` and `diff -u` write it, to a tree."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from nlectl.builder.own_source import is_applied
from nlectl.builder.source_tree import Tree, plain_text
from nlectl.errors import BuildError
from nlectl.files import read_limited

SIZE_LIMIT = 32 << 20
_NO_FILE = "/dev/null"
_DEEPEST_TOP = 32


def apply_patch(path: Path, tree: Tree) -> None:
    """A hunk may have moved, but each of its lines must match, up to its trailing white space."""
    text = plain_text(read_limited(path, SIZE_LIMIT, BuildError)).decode("latin-1")
    hint = "Make it with `git diff` or `diff -u`, and save it as UTF-8."
    try:
        files = PatchSet(text if text.endswith("\n") else text + "\n")
    except UnidiffParseError as error:
        raise BuildError(f"{path} is not a whole patch: {str(error).strip():.200}", hint) from error
    if not any(file or file.is_rename or file.is_removed_file for file in files):
        raise BuildError(f"{path} is not a patch: it changes no text", hint)
    if left_out := re.search(r"(?m)^Only in (.*): (.*\.(c|h|des))$", text):
        raise BuildError(
            f"{path} leaves out {left_out[1]}/{left_out[2]}, which only one of its two trees has",
            "Make it with `diff -ruN`.",
        )
    try:
        for file, names in zip(files, _names(files, tree), strict=True):
            _apply_file(file, *names, tree)
    except BuildError as error:
        raise BuildError(
            f"{path} does not apply: {error.message}",
            "Make it against nle 1.3.0, after the patches that come before it. "
            "Or apply it to a checkout yourself, and build that with --source.",
        ) from error


def _apply_file(file: PatchedFile, source: str | None, target: str | None, tree: Tree) -> None:
    if file.is_binary_file:
        if is_applied(name := target or source or "") and not name.endswith((".gif", ".png")):
            raise BuildError(f"it changes {name}, but does not give its text")
        tree[name] = b"\0"
        return
    header = str(file.patch_info or "")
    is_renamed, is_copied = "\nrename from " in header, "\ncopy from " in header
    if source and target and not (is_renamed or is_copied):
        source = target = target if target in tree or source not in tree else source  # X.orig
    if file.is_added_file and not tree.get(source or ""):
        source = None
    if source and source not in tree:
        raise BuildError(f"the source has no {source}")
    if target and target != source and tree.get(target):
        raise BuildError(f"the source already has {target}")

    lines = tree[source].decode("latin-1").split("\n") if source else [""]
    lines = [*(f"{line}\n" for line in lines[:-1]), *filter(None, lines[-1:])]
    result: list[str] = []
    done = shift = 0
    for hunk in file:
        old = [line.value.rstrip() for line in hunk.source_lines()]
        stated = hunk.source_start - bool(old)
        at = _find(old, lines, stated + shift, done)
        if at is None:
            raise BuildError(f"the lines at {source or target}:{hunk.source_start} do not match")
        result += [*lines[done:at], *_changed(hunk, iter(lines[at : at + len(old)]))]
        done, shift = at + len(old), at - stated
    content = "".join(result + lines[done:]).encode("latin-1")
    if source and not is_copied:
        del tree[source]
    if target and (content or not file.is_removed_file):
        tree[target] = content


def _names(files: PatchSet, tree: Tree) -> list[tuple[str | None, str | None]]:
    """Each file's name in the tree before and after, or None.

    As with `patch -p`, one number of leading folders is dropped from all the names on a side. It
    is the number that finds the most of the files that should exist.
    """
    pairs = [(_parts(file.source_file), _parts(file.target_file)) for file in files]
    existing = [pair for file, pair in zip(files, pairs, strict=True) if not file.is_added_file]

    def depth(side: int) -> int:
        def found(depth: int) -> int:
            return sum("/".join(pair[side][depth:]) in tree for pair in existing)

        if found(best := max(range(_DEEPEST_TOP), key=found)):
            return best
        source, target = pairs[0]
        if (source or target)[:1] in (("a",), ("b",)):
            return 1
        ends = zip(reversed(source), reversed(target), strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], ends)))
        return len(pairs[0][side]) - shared if shared else 0

    def name(parts: tuple[str, ...], depth: int, exists: bool) -> str | None:
        rest = parts[depth:]
        if not parts:
            return None
        if not rest or ".." in rest or rest[0].startswith("/"):
            raise BuildError(f"{PurePosixPath(*parts)} names no file of the source")
        if exists and (joined := "/".join(rest)) not in tree:  # the diff was made in a folder
            inside = [name for name in tree if name.endswith(f"/{joined}")]
            return inside[0] if len(inside) == 1 else joined
        return "/".join(rest)

    depths = depth(0), depth(1)
    return [
        (
            name(source, depths[0], not file.is_added_file),
            name(target, depths[1], not file.is_added_file),
        )
        for file, (source, target) in zip(files, pairs, strict=True)
    ]


def _parts(written: str) -> tuple[str, ...]:
    return () if written.strip() == _NO_FILE else PurePosixPath(written.strip('" ')).parts


def _changed(hunk: Hunk, old: Iterator[str]) -> list[str]:
    """What takes the place of the `old` lines."""
    new: list[str] = []
    follows_addition = False
    for line in hunk:
        if line.is_added:
            new.append(line.value)
        elif line.is_context:
            new.append(next(old))
        elif line.is_removed:
            next(old)
        elif line.line_type == "\\" and follows_addition:  # No newline at end of file
            new[-1] = new[-1].removesuffix("\n")
        follows_addition = line.is_added
    return new


def _find(old: list[str], lines: list[str], expected: int, first: int) -> int | None:
    """The place from `first` on that holds these lines, and is nearest to the expected one."""
    expected = min(max(expected, first), len(lines))
    for distance in range(len(lines) - first + 1):
        for at in (expected + distance, expected - distance):
            if first <= at <= len(lines) - len(old) and all(
                lines[index].rstrip() == line for index, line in enumerate(old, at)
            ):
                return at
    return None
