"""What nle's and minihack's source packages hold for their own tests."""

import tarfile
from pathlib import Path

from nlectl.builder.downloads import downloads_folder, fetch


def unpack_tests(pin, modules, folder):
    """These modules, and all of the data."""
    release = pin.name.removesuffix(".tar.gz")
    tests = Path(release, release.split("-")[0], "tests")
    with tarfile.open(fetch(pin, downloads_folder())) as package:
        for member in package:
            path = Path(member.name)
            is_wanted = path.suffix != ".py" or path.stem in modules
            if member.isfile() and is_wanted and path.is_relative_to(tests):
                copy = folder / path.relative_to(tests)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(package.extractfile(member).read())
