"""Other people's packages, unpacked and not installed, so that one Python can try each release."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

from compat.running import nlectl_run, output_of
from running import path_with

from nlectl.builder.downloads import downloads_folder, fetch
from nlectl.builder.pins import Pin

_HASHES = dict(line.split() for line in Path(__file__).with_suffix(".txt").read_text().splitlines())


def pin(release):
    [name] = [name for name in _HASHES if name.startswith(release)]
    return Pin(name, _HASHES[name], backend="setuptools.build_meta")


@cache
def _unpacked(release):
    folder, package = tempfile.TemporaryDirectory(), fetch(pin(release), downloads_folder())
    is_wheel = package.suffix == ".whl"
    shutil.unpack_archive(package, folder.name, "zip" if is_wheel else "gztar")
    return folder, Path(folder.name, "" if is_wheel else package.name.removesuffix(".tar.gz"))


def with_releases(*releases):
    """An environment in which these come before what is installed."""
    return {"PYTHONPATH": path_with(":".join(str(_unpacked(each)[1]) for each in releases))}


def run_text(folder, text, *releases, flags=()):
    """What a program prints under `nlectl run`."""
    (folder / "program.py").write_text(text)
    return output_of(nlectl_run(*flags, "program.py", cwd=folder, env=with_releases(*releases)))
