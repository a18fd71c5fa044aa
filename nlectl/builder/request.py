"""What `nlectl build` is asked for, and which runner each target then gets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nlectl.artifacts.lookup import find_built
from nlectl.artifacts.manifest import Artifact
from nlectl.artifacts.permissions import check_mount
from nlectl.artifacts.profiles import RELEASE, Profile
from nlectl.artifacts.targets import TARGETS, Target, host_target
from nlectl.builder.cache import LOCAL, ensure_built
from nlectl.builder.downloads import SOURCE_PACKAGE
from nlectl.builder.export import check_destination, export
from nlectl.builder.job import Runner
from nlectl.builder.toolchain import Log
from nlectl.errors import BuildError, SettingsError
from nlectl.progress import Progress

Note = Callable[[str], None]


@dataclass(frozen=True)
class Request:
    #: Names from TARGETS, "host" or "all". Each may also be a list, with commas.
    targets: Sequence[str] = ("host",)
    profile: Profile = RELEASE
    #: None: a named target needs Docker, and "host" takes it if it is ready.
    docker: bool | None = None
    base_image: str | None = None
    source: Path | None = None
    output: Path | None = None
    force: bool = False
    verify: bool = False


def build_targets(request: Request, progress: Progress, log: Log, note: Note) -> Iterator[Artifact]:
    """Build each target. Whatever can be refused is refused before the first build."""
    if request.base_image is not None and (request.docker is False or not request.base_image):
        raise SettingsError("--base-image takes an image's name, and cannot go with --no-docker")
    targets = _targets(request.targets)
    if request.source:
        SOURCE_PACKAGE.check(request.source)
    if request.output:
        for target in targets:
            check_destination(request.output / target.name)

    for target, is_named in targets.items():

        def show(stage: str, done: int, total: int, name: str = target.name) -> None:
            progress(f"{name}: {stage}" if len(targets) > 1 else stage, done, total)

        artifact = _build(request, target, is_named, show, log, note)
        if not is_named and not request.output:  # it is for use here, from the cache
            check_mount(artifact.folder)
        if request.verify:
            note(f"{target.name}: two builds gave the same files, byte for byte.")
        if not artifact.manifest["played_known_game"]:
            note(f"{target.name}: inspected but not run, as it was built on another platform.")
        yield export(artifact, request.output / target.name) if request.output else artifact


def _targets(names: Sequence[str]) -> dict[Target, bool]:
    """Each target once, and whether it was asked for by its own name."""
    chosen: dict[Target, bool] = {}
    for name in map(str.strip, ",".join(names).lower().split(",")):
        if name == "host":
            chosen.setdefault(host_target(), False)
        elif name == "all":
            chosen |= dict.fromkeys(TARGETS.values(), True)
        elif name in TARGETS:
            chosen[TARGETS[name]] = True
        else:
            raise SettingsError(
                f"unknown target {name!r:.60}", f"Choose from: host, {', '.join(TARGETS)}, all."
            )
    return chosen


def _build(
    request: Request, target: Target, is_named: bool, progress: Progress, log: Log, note: Note
) -> Artifact:
    runner: Runner = LOCAL
    if request.docker or request.base_image or (request.docker is None and is_named):
        from nlectl.builder.container.runner import docker_runner

        runner = docker_runner(target, request.base_image, progress)
    elif request.docker is None:
        if not (request.force or request.verify) and (built := find_built(target, request.profile)):
            return built
        runner = _docker_if_ready(target, note)
    return ensure_built(
        target,
        request.profile,
        runner=runner,
        source=request.source,
        force=request.force,
        verify=request.verify,
        progress=progress,
        log=log,
    )


def _docker_if_ready(target: Target, note: Note) -> Runner:
    from nlectl.builder.container.runner import ready_docker_runner

    try:
        return ready_docker_runner(target)
    except BuildError as error:
        note(f"Building the same bytes without Docker ({error.message}).")
        return LOCAL
