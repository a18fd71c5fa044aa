"""What `nlectl build` is asked for, and which runner each target then gets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nlectl.artifacts.lookup import find_built
from nlectl.artifacts.manifest import Artifact
from nlectl.artifacts.permissions import check_mount
from nlectl.artifacts.profiles import RELEASE, Profile
from nlectl.artifacts.targets import TARGETS, Target, host_target
from nlectl.builder import known_game
from nlectl.builder.cache import LOCAL, ensure_built
from nlectl.builder.export import check_destination, export
from nlectl.builder.job import Runner
from nlectl.builder.source_choice import Source, choose_source, describe_source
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
    #: A checkout or an archive of nle or of a fork, or a copy of the pinned package.
    source: Path | None = None
    patches: Sequence[Path] = ()
    output: Path | None = None
    force: bool = False
    verify: bool = False


def build_targets(request: Request, progress: Progress, log: Log, note: Note) -> Iterator[Artifact]:
    """Build each target. Whatever can be refused is refused before the first build."""
    if request.base_image is not None and (request.docker is False or not request.base_image):
        raise SettingsError("--base-image takes an image's name, and cannot go with --no-docker")
    targets = _targets(request.targets)
    if request.output:
        for target in targets:
            check_destination(request.output / target.name)

    source = choose_source(request.source, request.patches, progress)

    for index, (target, is_named) in enumerate(targets.items()):

        def show(stage: str, done: int, total: int, name: str = target.name) -> None:
            progress(f"{name}: {stage}" if len(targets) > 1 else stage, done, total)

        with source.naming_users_files():
            artifact = _build(request, source, target, is_named, show, log, note)
        if not is_named and not request.output:  # it is for use here, from the cache
            check_mount(artifact.folder)
        if index == 0 and source.changes is not None:
            for line in describe_source(artifact):
                note(line)
        if request.verify:
            note(f"{target.name}: two builds gave the same files, byte for byte.")
        if artifact.manifest.get("played_known_game") is False:
            note(f"{target.name}: inspected but not run, as it was built on another platform.")
        elif artifact.source_id:
            note(f"{target.name}: {_known_game_text(artifact.manifest['known_game'])}")
        yield export(artifact, request.output / target.name) if request.output else artifact


def _known_game_text(played: dict[str, Any]) -> str:
    if not played["checksum"]:
        return "the known game crashes or ends early. `nlectl stress --library` can say where."
    verdict = "as on nle" if played["is_nles"] else f"where nle's is {known_game.CHECKSUM}"
    return f"the known game has the checksum {played['checksum']}, {verdict}."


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
    request: Request,
    source: Source,
    target: Target,
    is_named: bool,
    progress: Progress,
    log: Log,
    note: Note,
) -> Artifact:
    runner: Runner = LOCAL
    if request.docker or request.base_image or (request.docker is None and is_named):
        from nlectl.builder.container.runner import docker_runner

        runner = docker_runner(target, request.base_image, progress)
    elif request.docker is None and source.changes is None:  # Docker would not be incremental
        if not (request.force or request.verify) and (built := find_built(target, request.profile)):
            return built
        runner = _docker_if_ready(target, progress, note)
    return ensure_built(
        target,
        request.profile,
        runner=runner,
        source=source.package,
        changes=source.changes,
        force=request.force,
        verify=request.verify,
        progress=progress,
        log=log,
    )


def _docker_if_ready(target: Target, progress: Progress, note: Note) -> Runner:
    from nlectl.builder.container.runner import ready_docker_runner

    try:
        return ready_docker_runner(target, progress)
    except BuildError as error:
        note(f"Building the same bytes without Docker ({error.message}).")
        return LOCAL
