"""A user's own source, as its changes to the pinned package: how a build applies and reports them.

The build reads nothing else of the user's, so it sees one state of a tree that is being edited.
"""

import hashlib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from nlectl.builder import sources
from nlectl.errors import BuildError

#: By its name from the top of the tree, each changed file's content, or None if it was removed.
Changes = Mapping[str, bytes | None]

AGAINST_NLE = (
    "If nle's own build accepts this source, install it and play on that: "
    "`nlectl stress --against nle --python PATH`."
)
#: The folder beside the tree that keeps the pinned version of each edited file.
PINNED = "pinned"

#: native/game/ has its own version of these functions. It calls NetHack's only if one of the
#: listed definitions has been edited.
_BYPASSED = {
    "config_erradd": [("src/files.c", "config_erradd")],
    "fmt_ptr": [("src/alloc.c", "fmt_ptr")],
    "impossible": [("src/pline.c", "impossible"), ("src/files.c", "paniclog")],
    "panic": [("src/end.c", "panic"), ("src/end.c", "NH_abort"), ("src/files.c", "paniclog")],
    "read_config_file": [("src/files.c", "read_config_file")],
}
#: nlectl has its own version of these files.
_REPLACED = re.compile(r"(include|src)/nle\w*\.[ch]|(sys/unix|win/rl)/.*\.(c|cc|h)")
#: The build takes every file that matches, so removing one changes the game.
_COLLECTED = ("src/*.c", "win/tty/*.c", "dat/*.des")


@dataclass(frozen=True)
class OwnSource:
    changes: Changes
    added: frozenset[str]
    edited_functions: frozenset[str]

    def describe(self, files_read: Collection[str]) -> dict[str, Any]:
        """The manifest's fields. Only a file that the build has read modifies the library."""
        used: dict[str, bytes | None] = {}
        not_used = []
        for name, content in sorted(self.changes.items()):
            if content is None:
                if any(map(PurePosixPath(name).match, _COLLECTED)):
                    used[name] = None
            elif name in files_read and is_applied(name):
                used[name] = content
            else:
                not_used.append(name)
        return {
            "modified": bool(used),
            "id": digest(used) if used else None,
            "changes": {
                name: "removed" if content is None else "added" if name in self.added else "edited"
                for name, content in used.items()
            },
            "not_used": not_used,
        }


def is_applied(name: str) -> bool:
    """The game has no use for src/dlb.c, and the archiver must write what nlectl reads. The
    licence stays NetHack's.
    """
    return sources.is_unpacked(name) and name not in ("src/dlb.c", "LICENSE")


def apply(changes: Changes, tree: Path) -> OwnSource:
    """Change the unpacked pinned package."""
    applied = {name: content for name, content in changes.items() if is_applied(name)}
    added = frozenset(name for name in applied if not (tree / name).is_file())
    edited_functions = frozenset(
        function
        for function, parts in _BYPASSED.items()
        for name, part in parts
        if name in applied
        and _definitions(part, (tree / name).read_bytes())
        != _definitions(part, applied[name] or b"")
    )
    for name, content in applied.items():
        if name not in added:
            kept = tree.with_name(PINNED) / name
            kept.parent.mkdir(parents=True, exist_ok=True)
            (tree / name).rename(kept)
        if content is not None:
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(content)
    return OwnSource(changes, added, edited_functions)


def edit_macros(source: OwnSource | None) -> list[str]:
    edited = source.edited_functions if source else ()
    return [f"-DEDITED_{function}={function in edited:d}" for function in _BYPASSED]


def add_advice(error: BuildError, changes: Changes) -> None:
    if replaced := sorted(filter(_REPLACED.fullmatch, changes)):
        error.add_hint(f"nlectl has its own code in place of your changed {', '.join(replaced)}.")
    elif re.search(r"file not found|undeclared library function", error.message):
        error.add_hint("A game has only the C library in nlectl's native/game/libc/include/libc.h.")
    error.add_hint(AGAINST_NLE)


def digest(changes: Changes) -> str:
    return hashlib.sha256(encode(changes)).hexdigest()[:16]


def encode(changes: Changes) -> bytes:
    texts = {name: None if c is None else c.decode("latin-1") for name, c in changes.items()}
    return json.dumps(texts, sort_keys=True).encode()


def decode(encoded: bytes) -> Changes:
    texts: dict[str, str | None] = json.loads(encoded)
    return {name: None if t is None else t.encode("latin-1") for name, t in texts.items()}


def _definitions(function: str, source: bytes) -> list[bytes]:
    """All of them, as an edit may leave the old one behind in a comment or under `#if 0`."""
    return re.findall(rf"(?ms)^(?:\w[\w *]*[ *])?{function}\b(?![^\n]*;).*?^\}}".encode(), source)
