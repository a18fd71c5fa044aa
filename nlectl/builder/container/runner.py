"""Finds the engine and the base image for a build. Only then is Docker's SDK imported."""

from typing import TYPE_CHECKING

from nlectl.artifacts.targets import Target
from nlectl.builder.cache import writing_to_cache
from nlectl.builder.container import pins
from nlectl.builder.container.address import surely_lacks
from nlectl.builder.container.hints import suggesting_no_docker
from nlectl.builder.container.sdk import provide_sdk
from nlectl.errors import BuildError
from nlectl.progress import Progress

if TYPE_CHECKING:
    from nlectl.builder.container.build import DockerRunner


def docker_runner(target: Target, base_name: str | None, progress: Progress) -> "DockerRunner":
    """A runner on the target's pinned base or the named one, which is pulled if need be."""
    with suggesting_no_docker():
        return _runner(target, base_name, progress, may_pull=True)


def ready_docker_runner(target: Target, progress: Progress) -> "DockerRunner":
    """A runner on the pinned base, if that takes no pull. Otherwise the error says why not."""
    return _runner(target, None, progress, may_pull=False)


def _runner(
    target: Target, base_name: str | None, progress: Progress, *, may_pull: bool
) -> "DockerRunner":
    pinned = pins.base_image(target.base)
    not_pulled = BuildError(f"Docker has not pulled the pinned {pinned.partition('@')[0]}")
    if not may_pull and surely_lacks(pinned):  # so the SDK is not fetched for a local build
        raise not_pulled
    with writing_to_cache():
        provide_sdk(progress)
    from nlectl.builder.container import build, engine

    client, name = engine.connect(), base_name or pinned
    base = engine.find_base(client, name)
    if not base and not may_pull:
        raise not_pulled
    is_pinned = name.partition("@")[2] == pinned.partition("@")[2]
    return build.DockerRunner(client, base or engine.pull_base(client, name, progress), is_pinned)
