"""Runs the build plan in a container. Files are copied in and out, so the engine may be remote."""

import hashlib
import io
import socket
import tarfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import docker

from nlectl.artifacts import native
from nlectl.artifacts.manifest import open_artifact, write_manifest
from nlectl.builder import sources, worker
from nlectl.builder.container import engine, image
from nlectl.builder.container.hints import suggesting_no_docker
from nlectl.builder.job import Job
from nlectl.builder.plan import ARTIFACT_FOLDER

_PACKAGE = Path(worker.__file__).parents[1]
_ARCHIVE, _CHANGES = f"inputs/{sources.FILE_NAME}", "inputs/changes.json"
_MODULES = (
    "drafts.py",
    "errors.py",
    "files.py",
    "machine.py",
    "progress.py",
    "version.py",
    "artifacts/*.py",
    "builder/**/*.py",
)


@dataclass(frozen=True)
class DockerRunner:
    client: docker.DockerClient
    base: engine.Base
    is_pinned: bool

    @property
    def cache_suffix(self) -> str:
        return f"docker-{_digest(image.build_image_tag(self.base), self.base.name)}"

    def run(self, job: Job) -> Path:
        folder = job.scratch / job.environment.folder_name / ARTIFACT_FOLDER
        with suggesting_no_docker(), engine.failing_as("the build in Docker failed"):
            _unpack(self._run_container(job), folder.parent)
        base = {"name": self.base.name, "id": self.base.id, "pinned": self.is_pinned}
        write_manifest(folder, open_artifact(folder).manifest | {"base_image": base})
        return folder

    def _run_container(self, job: Job) -> bytes:
        environment = job.environment
        work = f"/var/tmp/{environment.folder_name}"
        with engine.temporary_container(
            self.client,
            image.ensure_build_image(self.client, self.base, job),
            name=f"nlectl-{job.target.name}-{_digest(socket.gethostname(), job.key)}",
            command=worker.arguments(job, f"/{_ARCHIVE}", f"/{_CHANGES}", work),
            user=f"{environment.user}:{environment.user}",
            environment=environment.variables,
        ) as container:
            with image.tar_of(_inputs(job), job.scratch) as inputs:
                container.put_archive("/", inputs)
            container.start()
            output = container.logs(stream=True, follow=True)
            worker.follow(job, output, lambda: container.wait()["StatusCode"])
            chunks: Iterable[bytes] = container.get_archive(f"{work}/{ARTIFACT_FOLDER}")[0]
            return b"".join(chunks)


def _inputs(job: Job) -> dict[str, Path]:
    """All that a build sees beside its image. nlectl/__init__.py stays out, with all it imports."""
    modules = sorted(path for pattern in _MODULES for path in _PACKAGE.glob(pattern))
    return {
        _ARCHIVE: job.archive,
        _CHANGES: worker.write_changes(job),
        **{f"inputs/nlectl/{path.relative_to(_PACKAGE)}": path for path in modules},
        **{f"inputs/nlectl/native/{name}": path for name, path in native.files().items()},
    }


def _unpack(archive: bytes, folder: Path) -> None:
    """Write the files anew, so that they are the calling user's, under that user's umask."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as members:
        for member in members:
            name = PurePosixPath(member.name)
            is_inside = name.is_relative_to(ARTIFACT_FOLDER) and ".." not in name.parts
            if is_inside and member.isfile() and (content := members.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).touch(0o777 if member.mode & 0o100 else 0o666)
                (folder / name).write_bytes(content.read())


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
