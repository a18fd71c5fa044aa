"""The Docker engine: reaching it, its base images, and what to say when it fails."""

import os
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import docker
from docker import auth
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.models.containers import Container
from docker.utils import parse_repository_tag
from requests import RequestException
from urllib3.exceptions import HTTPError

from nlectl.builder.container.address import SECONDS_TO_ANSWER, address, no_engine
from nlectl.builder.container.hints import DISK_FULL
from nlectl.builder.toolchain import is_disk_full
from nlectl.errors import BuildError
from nlectl.progress import Progress

_FAILURES = (DockerException, RequestException, HTTPError)
_HELPER_FAILED = "Docker's credential helper failed or is gone, so no login was sent."
_SECONDS_TO_WORK = 600


@dataclass(frozen=True)
class Base:
    name: str
    id: str
    architecture: str


def connect() -> docker.DockerClient:
    # Only a tcp:// host has certificates, which the SDK finds in the variables or the context.
    environment = (
        os.environ if address().startswith(("tcp:", "http")) else {"DOCKER_HOST": address()}
    )
    try:
        client = docker.from_env(
            environment=dict(environment), timeout=SECONDS_TO_ANSWER, use_ssh_client=True
        )
    except (*_FAILURES, OSError, ValueError) as error:
        raise no_engine(root_cause(error)) from error
    client.api.timeout = _SECONDS_TO_WORK
    # With an image's build, the SDK would send every registry's password. Ours pull nothing.
    vars(client.api)["_set_auth_headers"] = lambda headers: None
    return client


def find_base(client: docker.DockerClient, name: str) -> Base | None:
    with (
        failing_as(f"cannot look up the base image {name}", "Check its name."),
        suppress(ImageNotFound),
    ):
        image = client.images.get(name).attrs
        return Base(name, image["Id"], image["Architecture"])
    return None


def pull_base(client: docker.DockerClient, name: str, progress: Progress) -> Base:
    stage, problem = f"Pulling {name.partition('@')[0]}", f"cannot pull the base image {name}"
    hint = "Check the network and `docker login`, or name a mirror with --base-image."
    progress(stage, 0, 1)
    try:
        credentials = _credentials_for(name)
    except (DockerException, ValueError, LookupError):  # a public image needs none
        credentials, hint = {}, f"{_HELPER_FAILED} {hint}"
    with failing_as(problem, hint):
        for event in client.api.pull(name, stream=True, decode=True, auth_config=credentials):
            raise_reported(event)
            if total := event.get("progressDetail", {}).get("total"):
                progress(stage, event["progressDetail"].get("current", 0), total)
    progress(stage, 1, 1)
    if base := find_base(client, name):
        return base
    raise BuildError(problem, hint)


def _credentials_for(image: str) -> dict[str, Any]:
    registry, _ = auth.resolve_repository_name(parse_repository_tag(image)[0])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a helper that is gone, which is then an error
        return dict(auth.load_config().resolve_authconfig(registry) or {})


def raise_reported(event: dict[str, Any]) -> None:
    """A pull or an image build reports its failure in its stream of events."""
    if "error" in event:
        raise DockerException(event["error"])


@contextmanager
def failing_as(
    problem: str, hint: str = "See what `docker info` says of the engine."
) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        cause = error.explanation if isinstance(error, APIError) else _describe(root_cause(error))
        message = f"{problem}: {cause}"
        raise BuildError(message, DISK_FULL if is_disk_full(message) else hint) from error


@contextmanager
def temporary_container(
    client: docker.DockerClient, image: str, name: str, **settings: Any
) -> Iterator[Container]:
    """A new container without network or privileges, which is removed on every way out."""

    def create() -> Container:
        remove()  # one that a killed process left
        return client.containers.create(
            image,
            name=name,
            network_mode="none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            log_config=docker.types.LogConfig(type="json-file"),  # not every driver can be read
            use_config_proxy=False,
            **settings,
        )

    def remove() -> None:
        with suppress(NotFound):
            client.api.remove_container(name, v=True, force=True)

    try:
        yield _uninterrupted(create)
    finally:
        _uninterrupted(remove)


def _uninterrupted(request: Callable[[], Any]) -> Any:
    """Ctrl-C waits for the request, which the engine would carry out all the same."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(request).result()


def root_cause(error: BaseException) -> BaseException:
    while (earlier := error.__cause__ or error.__context__) and isinstance(earlier, Exception):
        error = earlier
    return error


def _describe(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error)
