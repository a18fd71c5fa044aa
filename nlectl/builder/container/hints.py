"""What to suggest when a build in Docker fails."""

from collections.abc import Iterator
from contextlib import contextmanager

from nlectl.builder.toolchain import is_disk_full
from nlectl.errors import BuildError

NO_DOCKER = "Or pass --no-docker, which builds the same bytes on this machine."
DISK_FULL = "Docker's disk is full. `docker system df` shows what fills it."


@contextmanager
def suggesting_no_docker() -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        if is_disk_full(error.message) and not error.hint:
            error.add_hint(DISK_FULL)
        if error.hint:
            error.add_hint(NO_DOCKER)
        raise
