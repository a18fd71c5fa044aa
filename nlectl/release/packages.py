"""All that a release offers: nlectl's packages, the binary wheels and their source."""

import io
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from pathlib import Path

from nlectl.artifacts.manifest import Artifact, files_in
from nlectl.artifacts.prebuilt import DISTRIBUTION
from nlectl.builder.cache import writing_to_cache
from nlectl.builder.downloads import downloads_folder, fetch_source
from nlectl.builder.toolchain import zig_folder
from nlectl.drafts import draft_folder
from nlectl.errors import BuildError
from nlectl.files import make_folder
from nlectl.release.binary_wheel import write_binary_wheel
from nlectl.version import VERSION


def write_packages(checkout: Path, artifacts: Iterable[Artifact], folder: Path) -> list[Path]:
    """None is moved into `folder` before all are made."""
    with draft_folder(make_folder(folder)) as draft:
        sdist = _build_nlectl(checkout, draft)
        source = _write_source(sdist, draft)
        for artifact in artifacts:
            write_binary_wheel(artifact, source, checkout / "LICENSE", draft)
        return [path.replace(folder / path.name) for path in sorted(draft.iterdir())]


def _build_nlectl(checkout: Path, folder: Path) -> Path:
    """Makes the sdist, which it returns, and the wheel from the sdist."""
    command = sys.executable, "-m", "build", "--outdir", folder, checkout
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BuildError(f"cannot package {checkout}:\n{done.stdout}{done.stderr}")
    return folder / f"nlectl-{VERSION}.tar.gz"


def _write_source(sdist: Path, folder: Path) -> Path:
    """Its name is not that of an sdist, which pip would try to build."""
    with writing_to_cache():
        nethack, musl = fetch_source(downloads_folder()), zig_folder() / "lib/libc/musl"
    matcher = files_in(musl / "src/regex") | {"COPYRIGHT": musl / "COPYRIGHT"}
    files = {sdist.name: sdist, nethack.name: nethack}
    files |= {f"musl/{name}": path for name, path in matcher.items()}

    path = folder / f"source-of-{DISTRIBUTION}-{VERSION}.tar"
    with tarfile.open(path, "w") as archive:
        for name, file in files.items():
            member = tarfile.TarInfo(f"{path.stem}/{name}")
            member.size = file.stat().st_size
            archive.addfile(member, io.BytesIO(file.read_bytes()))
    return path
