"""Makes images out of a base and pinned files, with no package manager and no network."""

import hashlib
import shutil
import tarfile
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import docker

from nlectl.builder import downloads, package_cache
from nlectl.builder.container import conda, pins
from nlectl.builder.container.engine import Base, failing_as, raise_reported
from nlectl.builder.job import Job
from nlectl.builder.toolchain import Log
from nlectl.progress import Progress

_DOCKERFILE = pins.FOLDER / "build.Dockerfile"
_UNUSED = ("include", "share/man", "share/doc", "info")


def build_image_tag(base: Base) -> str:
    """Named after every input, so that it is made again only when one changes."""
    files = pins.python_packages(base.architecture), pins.wheels(base.architecture)
    inputs = repr((base.id, files, _DOCKERFILE.read_bytes(), Path(__file__).read_bytes()))
    return f"nlectl-build:{hashlib.sha256(inputs.encode()).hexdigest()[:16]}"


def ensure_build_image(client: docker.DockerClient, base: Base, job: Job) -> str:
    tag = build_image_tag(base)
    if not client.images.list(tag):
        with tempfile.TemporaryDirectory(dir=job.scratch) as scratch:
            python = Path(scratch, "python")
            packages = unpack_python(base.architecture, python, job.progress)
            for wheel in pins.wheels(base.architecture):
                package_cache.unpack(wheel, packages, job.progress)
            job.progress("Making the image", 0, 1)
            make_image(client, base, _DOCKERFILE, Path(scratch), tag, job.log)
            job.progress("Making the image", 1, 1)
    return tag


def unpack_python(architecture: str, folder: Path, progress: Progress) -> Path:
    """Lay out the pinned Python, which runs from any path, and return its site-packages."""
    wanted = pins.python_packages(architecture)
    for done, pin in enumerate(wanted):
        progress("Fetching Python", done, len(wanted))
        package = conda.fetch(pin, downloads.downloads_folder(), progress)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            conda.unpack(package, Path(scratch), progress)
            for name in _UNUSED:
                shutil.rmtree(Path(scratch, name), ignore_errors=True)
            shutil.copytree(scratch, folder, symlinks=True, dirs_exist_ok=True)
    progress("Fetching Python", len(wanted), len(wanted))
    return folder / f"lib/python{pins.python_version()}/site-packages"


def make_image(
    client: docker.DockerClient, base: Base, dockerfile: Path, folder: Path, tag: str, log: Log
) -> None:
    """Each folder in `folder` is there for the Dockerfile to copy."""
    contents = {"Dockerfile": dockerfile} | {path.name: path for path in sorted(folder.iterdir())}
    with tar_of(contents, folder) as context, failing_as(f"cannot make the image {tag}"):
        for event in client.api.build(
            fileobj=context,
            custom_context=True,
            tag=tag,
            buildargs={"BASE": base.name},
            network_mode="none",
            use_config_proxy=False,
            rm=True,
            forcerm=True,
            decode=True,
        ):
            raise_reported(event)
            if line := event.get("stream", "").strip():
                log(line)


@contextmanager
def tar_of(contents: Mapping[str, Path], scratch: Path) -> Iterator[IO[bytes]]:
    """An archive with nothing of this machine's in it: no owner, time or umask."""

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = member.mtime = 0
        member.uname = member.gname = ""
        member.mode = 0o755 if member.mode & 0o100 else 0o644
        return member

    with tempfile.TemporaryFile(dir=scratch) as file:
        with tarfile.open(fileobj=file, mode="w") as archive:
            for name, path in contents.items():
                archive.add(path.resolve(), name, filter=plain)
        file.seek(0)
        yield file
