import os
import shutil
import socket
import subprocess
import sys

import pytest

from nlectl.builder import cache, sources
from nlectl.builder.profiles import PROFILES
from nlectl.builder.targets import TARGETS, host_target


@pytest.fixture(scope="session")
def source_package():
    return sources.fetch(cache.downloads_folder())


@pytest.fixture(scope="session")
def host_artifact():
    return cache.ensure_built(host_target())


@pytest.fixture(scope="session")
def arm():
    return cache.ensure_built(TARGETS["linux-arm64"])


@pytest.fixture(scope="session")
def debug():
    return cache.ensure_built(host_target(), PROFILES["debug"])


@pytest.fixture(scope="session")
def python():
    """Runs Python in a new process. A variable that is None is unset there."""

    def run(*arguments, under=(), **variables):
        environment = os.environ | {"NLECTL_LIBRARY": None} | variables
        return subprocess.run(
            [*under, sys.executable, *map(str, arguments)],
            env={name: str(value) for name, value in environment.items() if value is not None},
            capture_output=True,
            text=True,
            timeout=1800,
            check=False,
        )

    return run


@pytest.fixture(scope="session")
def build(python):
    """Runs `nlectl build`, which reaches no Docker engine unless it is given a DOCKER_HOST."""

    def run(*arguments, **settings):
        settings.setdefault("DOCKER_HOST", "unix:///nonexistent/docker.sock")
        done = python("-m", "nlectl", "build", *arguments, **settings)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="session")
def bound_by_permissions():
    """What to run a command under, so that file modes bind it even if it is root's."""
    if os.geteuid():
        return ()
    if not shutil.which("setpriv"):
        pytest.skip("root ignores file modes, and setpriv is not installed")
    return "setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"


@pytest.fixture(scope="session")
def slow():
    if not os.environ.get("NLECTL_TEST_ALL"):
        pytest.skip("slow: `make test-builds` runs it")
