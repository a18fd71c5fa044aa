"""Builds in a real Docker engine: the one that DOCKER_HOST names, and never any other."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import forks
import pytest
from corpus import DATA
from filelock import FileLock

from nlectl.artifacts import native
from nlectl.artifacts.manifest import MANIFEST, open_artifact
from nlectl.artifacts.targets import TARGETS, host_target
from nlectl.builder import cache, request
from nlectl.builder.container import image, pins
from nlectl.builder.container.build import DockerRunner
from nlectl.builder.container.runner import docker_runner
from nlectl.builder.verify import differences
from nlectl.errors import BuildError
from nlectl.progress import silently

BASE = os.environ.get("NLECTL_TEST_BASE_IMAGE")
ON_BASE = ("--base-image", BASE) if BASE else ("--docker",)


@pytest.fixture(scope="session")
def host():
    if not os.environ.get("DOCKER_HOST"):
        pytest.skip("no Docker engine: set DOCKER_HOST, or run `.ci/with-docker make test` as root")
    return os.environ["DOCKER_HOST"]


@pytest.fixture
def runner(host, shared_folder):
    """Also checks that the test leaves no container behind, so only one such test runs at once."""
    with FileLock(shared_folder / "docker.lock"):
        runner = docker_runner(host_target(), BASE, silently)
        before = runner.client.containers.list(all=True)
        yield runner
        assert runner.client.containers.list(all=True) == before
        runner.client.close()


@pytest.fixture(scope="module")
def own_cache(cache_of_objects, tmp_path_factory):
    return cache_of_objects(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def in_own_cache(host_artifact, own_cache, monkeypatch):
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(own_cache))


def differing(first, second):
    return [line for line in differences(first, second) if not line.startswith(MANIFEST)]


def test_two_containers_build_the_same_bytes_as_this_machine(
    build, host, debug, runner, edited_checkout, tmp_path
):
    """This machine builds the edit from cached objects, and the containers from none.

    The debug profile is the quickest to compile. `test_every_target_is_reproducible` has release.
    """
    build = partial(build, "--profile", "debug", cwd=edited_checkout)
    here = Path(build("--no-docker").stdout.strip())
    assert differing(here, debug.folder)
    arguments = ("--target", host_target().name, *ON_BASE, "--output", tmp_path, "--json")
    done = build(*arguments, "--verify", "--verbose", DOCKER_HOST=host)
    assert done.returncode == 0, done.stderr
    assert "two builds gave the same files" in done.stderr
    assert done.stderr.count("$ makedefs -v\n") == 2
    assert done.stderr.count("COPY python") <= 1
    built = open_artifact(Path(json.loads(done.stdout)["artifacts"][0]["folder"]))
    assert differing(built.folder, here) == []
    base = {"name": runner.base.name, "id": runner.base.id, "pinned": not BASE}
    assert built.manifest["base_image"] == base
    assert built.manifest["played_known_game"] == (sys.platform == "linux")
    assert {path.stat().st_uid for path in built.folder.rglob("*")} == {os.geteuid()}
    assert os.access(built.folder / "lev_comp", os.X_OK)
    assert "..." not in build(*arguments, DOCKER_HOST=host).stderr  # no stage: it is cached


def test_a_plain_install_fetches_the_sdk_and_builds_over_ssh(
    plain_python, host, runner, tmp_path, own_cache
):
    """This ssh runs its command here, where Docker's client reaches the real engine."""
    ssh = tmp_path / "ssh"
    ssh.write_text(f'#!/bin/sh\nfor last; do :; done\nDOCKER_HOST="{host}" exec $last\n')
    ssh.chmod(0o755)
    places = {"DOCKER_HOST": "ssh://me@localhost", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = [plain_python, "-m", "nlectl", "build", *ON_BASE, "--force"]
    with subprocess.Popen(
        command, env=os.environ | places, stderr=subprocess.PIPE, text=True
    ) as process:
        assert "Generating headers...\n" in process.stderr
        process.terminate()
        assert "Traceback" not in process.stderr.read()
    assert list(own_cache.glob("tools/docker-*/docker"))


def test_a_container_compiles_the_users_own_source(build, host, runner, tmp_path):
    tree = forks.unpack(tmp_path / "tree")
    forks.add_after(tree / "src/monst.c", '#include "monsym.h"\n', "#error my own source\n")
    done = build("--source", tree, *ON_BASE, DOCKER_HOST=host)
    line = forks.line_of(tree / "src/monst.c", "#error my own")
    assert f"{tree}/src/monst.c:{line}:2: error: my own source" in done.stderr


@pytest.mark.parametrize(
    ("target", "profile"),
    [("bionic", "ubsan"), ("focal", "debug"), ("linux-arm64", "release"), ("macos-arm64", "debug")],
)
def test_own_source_is_reproducible(slow, build, host, runner, tmp_path, target, profile):
    tree = forks.unpack(tmp_path / "tree")
    forks.add_after(tree / "src/mklev.c", forks.NEW_LEVEL, 'static int n; printf("%d", n++);\n')
    build = partial(build, "--source", tree, "--target", target, "--profile", profile)
    here, there = build("--no-docker"), build(*ON_BASE, "--verify", DOCKER_HOST=host)
    assert (here.returncode, there.returncode) == (0, 0), here.stderr + there.stderr
    built = open_artifact(Path(there.stdout.strip()))
    assert built.manifest["source"]["changes"] == {"src/mklev.c": "edited"}
    assert differing(built.folder, Path(here.stdout.strip())) == []


@pytest.fixture(scope="module", params=TARGETS)
def built_here(slow, host, request):
    return cache.ensure_built(TARGETS[request.param])


def test_every_target_is_reproducible(build, host, runner, built_here):
    done = build("--target", built_here.target.name, *ON_BASE, "--verify", DOCKER_HOST=host)
    assert done.returncode == 0, done.stderr
    assert ("not run" in done.stderr) != built_here.target.runs_on(host_target())
    assert differing(Path(done.stdout.strip()), built_here.folder) == []


def test_verify_works_without_docker(slow, build, debug, edited_checkout, tmp_path):
    build = partial(build, "--no-docker", "--profile", "debug", cwd=edited_checkout)
    from_cached_objects = Path(build("--output", tmp_path).stdout.strip())
    done = build("--verify")
    assert done.returncode == 0, done.stderr
    assert list(differences(Path(done.stdout.strip()), from_cached_objects)) == []
    assert "Compiling, again" in done.stderr


def test_the_runtime_image_plays_offline_and_not_as_root(slow, python, host, runner):
    script, tag = DATA.parents[1] / "docker/runtime.py", "nlectl-test-runtime"
    done = python(script, "--tag", tag, *(ON_BASE if BASE else ()), DOCKER_HOST=host)
    assert done.returncode == 0, done.stderr
    offline = {"network_mode": "none", "remove": True}
    try:
        run = runner.client.containers.run
        assert run(tag, "-u", entrypoint="id", **offline) == b"1000\n"
        report = json.loads(run(tag, "stress --levels 10-12 --trials 20 --json", **offline))
        assert [level["reached"] for level in report["levels"]] == [20, 20, 20]
        played = run(tag, "play --random --env keyroom-s5", **offline)
        assert b"MiniHack-KeyRoom-S5-v0, seed" in played
    finally:
        runner.client.images.remove(tag)


@pytest.fixture
def running_build(host, runner):
    def start():
        command = [sys.executable, "-m", "nlectl", "build", *ON_BASE, "--force"]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "Generating headers...\n" in process.stderr
        (container,) = runner.client.containers.list(filters={"name": "^/?nlectl-"})
        return process, container

    return start


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_container_is_sealed_and_is_removed_on_a_signal(running_build, number):
    process, container = running_build()
    process.send_signal(number)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert container.attrs["HostConfig"]["NetworkMode"] == "none"
    assert container.attrs["Mounts"] == []
    assert container.attrs["Config"]["User"] == "1000:1000"


def test_the_next_build_removes_a_killed_ones_container(running_build):
    killed, left = running_build()
    killed.kill()
    killed.communicate()
    process, container = running_build()
    process.terminate()
    process.communicate()
    assert container.id != left.id


def test_a_compiler_error_comes_out_of_the_container(runner, tmp_path, monkeypatch):
    monkeypatch.setattr(native, "FOLDER", shutil.copytree(native.FOLDER, tmp_path / "native"))
    (native.FOLDER / "tools/as_linux.h").write_text("int broken = ;\n")
    with pytest.raises(BuildError, match=r"(?s)as_linux\.h:1:14: error.*whole log is in"):
        cache.ensure_built(host_target(), runner=runner)


def test_a_full_disk_in_the_container_is_explained(runner, monkeypatch):
    containers = type(runner.client.containers)
    create, small = containers.create, {"/var/tmp": "size=1m,mode=1777"}
    monkeypatch.setattr(containers, "create", lambda *a, **k: create(*a, **k, tmpfs=small))
    with pytest.raises(BuildError, match=r"(?s)No space left.*docker system df.*--no-docker"):
        cache.ensure_built(host_target(), runner=runner, force=True)


def test_a_base_that_cannot_be_pulled_is_explained(build, host, closed_port):
    base = f"127.0.0.1:{closed_port}/ubuntu:20.04"
    done = build("--target", "focal", "--base-image", base, DOCKER_HOST=host)
    assert done.returncode == 1
    assert f"cannot pull the base image {base}" in done.stderr
    assert "--no-docker" in done.stderr


@pytest.mark.parametrize("has_base", [True, False])
def test_a_plain_build_takes_docker_only_if_the_base_is_there(
    runner, host_artifact, monkeypatch, closed_port, has_base
):
    pinned = runner.base.name if has_base else f"127.0.0.1:{closed_port}/ubuntu"
    monkeypatch.setattr(pins, "base_image", lambda name: pinned)
    runners, notes = [], []
    monkeypatch.setattr(
        request, "ensure_built", lambda *_, runner, **__: runners.append(runner) or host_artifact
    )
    list(request.build_targets(request.Request(force=True), silently, print, notes.append))
    assert isinstance(runners[0], DockerRunner) == has_base
    assert len(notes) == (not has_base)


def test_an_images_name_follows_its_inputs(runner, monkeypatch):
    bases = runner.base, replace(runner.base, id="other"), replace(runner.base, architecture="x")
    tags = set(map(image.build_image_tag, bases[:2]))
    monkeypatch.setattr(pins, "wheels", lambda architecture: [])
    assert len(tags | {image.build_image_tag(runner.base)}) == 3
    with pytest.raises(BuildError, match="not for amd64 or arm64"):
        image.build_image_tag(bases[2])


@pytest.mark.parametrize("arguments", [("--target", "focal"), ("--docker",), ("--target", "all")])
def test_a_named_target_needs_an_engine(build, arguments, closed_port):
    done = build(*arguments, DOCKER_HOST=f"tcp://127.0.0.1:{closed_port}")
    assert done.returncode == 1
    assert f"no Docker engine answers at tcp://127.0.0.1:{closed_port}" in done.stderr
    assert "--no-docker" in done.stderr


def test_no_permission_on_the_socket_is_explained(build, bound_by_permissions, tmp_path_factory):
    path = tmp_path_factory.mktemp("s") / "s"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0)
        done = build("--docker", under=bound_by_permissions, DOCKER_HOST=f"unix://{path}")
    assert done.returncode == 1
    assert "no permission to use the Docker engine" in done.stderr
    assert "--no-docker" in done.stderr
