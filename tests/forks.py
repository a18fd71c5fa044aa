"""Makes a user's own source: a copy of nle's, with edits."""

import tarfile
from pathlib import Path

from filelock import FileLock
from running import run

from nlectl.artifacts.lookup import cache_folder
from nlectl.builder import downloads

#: NetHack runs this line of src/mklev.c once for each new level, on which `depth(&u.uz)` is known.
NEW_LEVEL = "    init_mapseen(&u.uz);\n"
NULL_WRITE = "    if (depth(&u.uz) == 3)\n        *(volatile int *) 0 = 1;\n"
TWO_PANICS = """    if (depth(&u.uz) == 15 && rn2(2))
        panic("%s is lost at %d", mons[rn2(300)].mname, rn2(80));
    if (depth(&u.uz) == 15)
        panic("%s is found at %d", mons[rn2(300)].mname, rn2(80));
"""
TELEPORT = "        if (Is_knox(&u.uz) && newlev > 0 && !force_dest) {\n"
NO_TELEPORT = "        if (newlev == 20)\n            return;\n"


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


def plant_bugs(tree):
    """A fault on level 3, two panics on level 15, and no teleport to level 20."""
    add_after(tree / "src/mklev.c", NEW_LEVEL, NULL_WRITE + TWO_PANICS)
    edit(tree / "src/teleport.c", TELEPORT, NO_TELEPORT + TELEPORT)
    return tree


def line_of(path, text):
    return path.read_text("latin-1").partition(text)[0].count("\n") + 1


def build(*flags, **settings):
    """Run `nlectl build`, one at a time: the first compiles everything, and the rest reuse it."""
    with FileLock(cache_folder() / "forks.lock"):
        return run("build", *flags, **settings)


def artifact_of(tree):
    return Path(build("--source", tree).stdout.strip())
