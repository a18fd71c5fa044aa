"""What `--source` and `--patch` ask to be built, and what the user is told about it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from nlectl.artifacts.manifest import Artifact
from nlectl.builder import sources
from nlectl.builder.cache import writing_to_cache
from nlectl.builder.downloads import downloads_folder, fetch_source
from nlectl.builder.own_source import Changes
from nlectl.builder.patches import apply_patch
from nlectl.builder.pins import hash_of
from nlectl.builder.source_tree import changes_between, plain_text, read_tree
from nlectl.errors import BuildError
from nlectl.progress import Progress

_NAMES_SHOWN = 8


@dataclass(frozen=True)
class Source:
    #: The user's copy of the pinned package, if there is one.
    package: Path | None = None
    #: None for the pinned source.
    changes: Changes | None = None
    #: Where the user's files lie, if their lines are those that are compiled.
    folder: Path = Path()

    @contextmanager
    def naming_users_files(self) -> Iterator[None]:
        """An error names a file as the user's editor can open it, and not as the build has it."""
        try:
            yield
        except BuildError as error:
            if self.changes is None:
                raise
            message = re.sub(r"(?m)^(.+\.des): line (\d+)", r"nethack/dat/\1:\2", error.message)
            message = message.replace("dungeon.pdf :", "nethack/dat/dungeon.def, without comments:")
            message = re.sub(
                r"(?<![\w/])nethack/(\w+)", lambda path: str(self.folder / path[1]), message
            )
            raise BuildError(message, error.hint) from error


def choose_source(given: Path | None, patches: Sequence[Path], progress: Progress) -> Source:
    package = given if given and _is_pinned_package(given) else None
    own = None if package else given
    if not own and not patches:
        return Source(package)
    if own and not (downloads_folder() / sources.FILE_NAME).exists():
        read_tree(own, ())  # a source that will be refused needs no download
    with writing_to_cache():
        archive = package or fetch_source(downloads_folder(), progress)
    pinned = {name: plain_text(content) for name, content in sources.read(archive)}
    tree = read_tree(own, pinned) if own else dict(pinned)
    for patch in patches:
        apply_patch(patch, tree)
    folder = own if own and own.is_dir() and not patches else Path()
    return Source(package, changes_between(pinned, tree), folder)


def describe_source(artifact: Artifact) -> Iterator[str]:
    source = artifact.manifest["source"]
    if source["modified"]:
        changes = [f"{name} ({change})" for name, change in source["changes"].items()]
        yield f"Built the modified NetHack {source['id']}: {_listed(changes)}."
    else:
        yield "Built the stock NetHack: no file that nlectl uses differs from nle 1.3.0."
    if source["not_used"]:
        code_first = sorted(source["not_used"], key=lambda name: not _is_code(name))
        yield (
            f"These changed files are not used, so their changes have no effect: "
            f"{_listed(code_first)}. To run them, install your nle and use `--against nle`."
        )


def _is_pinned_package(path: Path) -> bool:
    return not path.is_dir() and hash_of(path) == sources.SHA256


def _is_code(name: str) -> bool:
    return name.endswith((".c", ".cc", ".h", ".l", ".y", "CMakeLists.txt"))


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    more = f" and {rest} more, which manifest.json lists" if rest > 0 else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
