"""Makes a user's own source: a copy of nle's, with edits."""

import tarfile
from pathlib import Path

from filelock import FileLock
from running import run

from nlectl.artifacts.lookup import cache_folder
from nlectl.builder import downloads

#: NetHack runs this line of src/mklev.c once for each new level, on which `depth(&u.uz)` is known.
NEW_LEVEL = "    init_mapseen(&u.uz);\n"


def unpack(folder):
    """The pinned source, in a new folder of this name."""
    with tarfile.open(downloads.fetch_source(downloads.downloads_folder())) as package:
        for member in package:
            if member.isfile():
                path = folder / member.name.partition("/")[2]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(package.extractfile(member).read())
    return folder


def edit(path, old, new):
    """Replace a text that occurs once."""
    text = path.read_text("latin-1")
    assert text.count(old) == 1, (path, old, text.count(old))
    path.write_text(text.replace(old, new), "latin-1")


def add_after(path, old, new):
    edit(path, old, old + new)


def line_of(path, text):
    return path.read_text("latin-1").partition(text)[0].count("\n") + 1


def build(*flags, **settings):
    """Run `nlectl build`, one at a time: the first compiles everything, and the rest reuse it."""
    with FileLock(cache_folder() / "forks.lock"):
        return run("build", *flags, **settings)


def artifact_of(tree):
    return Path(build("--source", tree).stdout.strip())
