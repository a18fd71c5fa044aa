"""Applies a unified diff, as `git diff`, `git format-patch` and `diff -u` write it, to a tree."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from unidiff.errors import UnidiffParseError
from unidiff.patch import Hunk, PatchedFile, PatchSet

from nlectl.builder.source_tree import Tree, plain_text
from nlectl.errors import BuildError
from nlectl.files import read_limited

SIZE_LIMIT = 32 << 20
_NO_FILE = "/dev/null"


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
    try:
        for file in files:
            _apply_file(file, tree)
    except BuildError as error:
        raise BuildError(
            f"{path} does not apply: {error.message}",
            "Make it against nle 1.3.0, after the patches that come before it. "
            "Or apply it to a checkout yourself, and build that with --source.",
        ) from error


def _apply_file(file: PatchedFile, tree: Tree) -> None:
    source, target = _name(file.source_file, tree), _name(file.target_file, tree)
    if file.is_binary_file:
        raise BuildError(f"it changes {target or source}, which is not text")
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


def _name(written: str, tree: Tree) -> str | None:
    """Without the folders that lead to the tree's top, such as "a/" or "nle-1.3.0/"."""
    if written == _NO_FILE:
        return None
    parts = PurePosixPath(written.strip('" ')).parts
    endings = ["/".join(parts[start:]) for start in range(len(parts))]
    endings = [name for name in endings if ".." not in name.split("/") and name[0] != "/"]
    if not endings:
        raise BuildError(f"{written} names no file of the source")
    folders = {name.rpartition("/")[0] for name in tree}
    inside = (name for name in endings if name in tree or name.rpartition("/")[0] in folders - {""})
    tops = (name for name in endings if "/" in name and name.partition("/")[0] in folders)
    return next(inside, None) or next(tops, None) or endings[min(1, len(endings) - 1)]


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
