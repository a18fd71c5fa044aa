"""What nle's and minihack's source packages hold for their own tests."""

import os
import tarfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from compat.running import HERE, nlectl_run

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


def run_suite(pin, modules, chosen, folder):
    """How many tests pass, fail and are skipped; and each failure's test and message."""
    unpack_tests(pin, modules, folder)
    (folder / "pytest.ini").touch()
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    flags = ["-p", "fixed_seeds", "--junitxml=report.xml", "--tb=line", "-k", chosen]
    done = nlectl_run("-m", "pytest", *flags, cwd=folder, env={"PYTHONPATH": path})
    assert done.returncode in (0, 1), done.stdout[-3000:] + done.stderr[-3000:]
    cases = list(ElementTree.parse(Path(folder, "report.xml")).iter("testcase"))
    counts = Counter(case[0].tag if len(case) else "passed" for case in cases)
    print(pin.name, dict(counts))
    return counts, {
        case.get("name"): case[0].get("message")
        for case in cases
        if len(case) and case[0].tag != "skipped"
    }
