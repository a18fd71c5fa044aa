import os
import shutil
import socket
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from emulation import MAC, Wrapper, new_compiler
from filelock import FileLock

import nlectl
from nlectl.artifacts import native
from nlectl.artifacts.manifest import open_artifact
from nlectl.artifacts.profiles import PROFILES, RELEASE
from nlectl.artifacts.targets import TARGETS, host_target
from nlectl.builder import cache, downloads, plan
from nlectl.builder.container import sdk


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One temporary folder for all of this run's xdist workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def made_once(shared_folder):
    """Has the first worker that asks fill a folder, while any other waits for it."""

    def get(name, fill):
        folder, done = shared_folder / name, shared_folder / f"{name}.done"
        with FileLock(shared_folder / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                done.touch()
        return folder

    return get


@pytest.fixture
def checkout(tmp_path):
    """A copy of nlectl to edit. A Python that starts in this folder imports it."""
    folder = tmp_path / "checkout"
    unwanted = shutil.ignore_patterns("__pycache__", "native", "docker")
    shutil.copytree(Path(nlectl.__file__).parent, folder / "nlectl", ignore=unwanted)
    for name in ("native", "docker"):
        shutil.copytree(native.FOLDER.with_name(name), folder / name)
    return folder


@pytest.fixture
def edited_checkout(checkout):
    """It has new variables in two groups of the game's globals, and a new string in the host."""
    with (checkout / "native/game/rng.c").open("a") as file:
        file.write(
            "static int new_count;\nstatic char new_table[5000];\n"
            "char *new_function(void) { return &new_table[new_count++]; }\n"
        )
    with (checkout / "native/host/game.c").open("a") as file:
        file.write('__attribute__((used, retain)) static const char new_text[] = "an edit";\n')
    return checkout


@pytest.fixture(scope="session")
def cache_of_objects(source_package):
    """Makes a folder a cache without builds, which has the usual one's downloads and objects."""
    usual = source_package.parents[1]

    def make(folder):
        folder.mkdir(exist_ok=True)
        for name in ("sources", "objects", "tools"):
            (usual / name).mkdir(exist_ok=True)
            (folder / name).symlink_to(usual / name)
        return folder

    return make


@pytest.fixture(scope="session")
def source_package():
    return downloads.fetch_source(downloads.downloads_folder())


@pytest.fixture(scope="session")
def host_artifact():
    return cache.ensure_built(host_target())


@pytest.fixture(scope="session")
def arm():
    return cache.ensure_built(TARGETS["linux-arm64"])


@pytest.fixture(scope="session")
def mac_work(source_package, made_once):
    """The folder with the macOS artifact and all that led to it."""
    return made_once(
        MAC.name, lambda folder: plan.build(source_package, MAC, RELEASE, new_compiler(folder))
    )


@pytest.fixture(scope="session")
def mac(mac_work):
    return open_artifact(mac_work / "artifact")


@pytest.fixture(scope="session")
def wrapper(tmp_path_factory):
    return Wrapper(tmp_path_factory.mktemp("wrapped"))


@pytest.fixture(scope="session")
def debug():
    return cache.ensure_built(host_target(), PROFILES["debug"])


@pytest.fixture(scope="session")
def python():
    """Runs Python in a new process. A variable that is None is unset there."""

    def run(*arguments, under=(), cwd=None, executable=sys.executable, **variables):
        environment = os.environ | {"NLECTL_LIBRARY": None} | variables
        return subprocess.run(
            [*under, executable, *map(str, arguments)],
            env={name: str(value) for name, value in environment.items() if value is not None},
            cwd=cwd,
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
def plain_python(tmp_path):
    """A Python with nlectl and its dependencies, but no pip and nothing that a build fetches."""
    folder = tmp_path / "project/.venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    left_out = ("pip", "nlectl", "ziglang", "tree_sitter", "paramiko", "rattler", "py_rattler")
    left_out += tuple(project.replace("-", "_") for project in sdk.PROJECTS)
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if not path.name.startswith(left_out) and path.suffix != ".pth":
            (packages / path.name).symlink_to(path)
    (packages / "nlectl").symlink_to(Path(nlectl.__file__).parent)
    return folder / "bin/python"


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
