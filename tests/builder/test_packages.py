"""What `make dist` writes, and an installation of it."""

import email
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from functools import partial
from pathlib import Path

import pytest

import nlectl
from nlectl.artifacts.manifest import MANIFEST, files_in
from nlectl.artifacts.targets import TARGETS, host_target
from nlectl.builder import cache, sources

CHECKOUT = Path(__file__).parents[2]
VERSION = nlectl.__version__
SOURCE = f"source-of-nlectl-binary-{VERSION}"
PLATFORMS = {
    "bionic": "manylinux_2_27_x86_64",
    "linux-arm64": "manylinux_2_27_aarch64",
    "macos-arm64": "macosx_11_0_arm64",
}
FIRST_STEP = """
import gymnasium, nlectl, nlectl.loader
env = gymnasium.make("nlectl/NetHackScore-v0", render_mode="rgb_array")
env.reset(seed=0), env.step(1)
assert env.render().any()
print(nlectl.loader.library().artifact.folder)
"""


def binary_wheel(folder, target):
    return folder / f"nlectl_binary-{VERSION}-py3-none-{PLATFORMS[target]}.whl"


def hashes(folder):
    return {
        n: hashlib.sha256(path.read_bytes()).hexdigest() for n, path in files_in(folder).items()
    }


def pip(*arguments, python=sys.executable):
    subprocess.run([python, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


@pytest.fixture(scope="module")
def make_dist(python, tmp_path_factory):
    def make(checkout, *arguments, **variables):
        folder = tmp_path_factory.mktemp("dist")
        variables.setdefault("DOCKER_HOST", "unix:///nonexistent/docker.sock")
        done = python(
            "-m", "nlectl.release", "--output", folder, *arguments, cwd=checkout, **variables
        )
        assert done.returncode == 0, done.stderr
        assert sorted(done.stdout.split()) == sorted(map(str, folder.iterdir()))
        return folder

    return make


@pytest.fixture(scope="module")
def dist(make_dist):
    return make_dist(CHECKOUT)


@pytest.fixture(scope="module")
def installed(dist, tmp_path_factory):
    """pip chooses the wheel for this platform."""
    folder = tmp_path_factory.mktemp("site")
    only_these = "--no-index", "--no-deps", "--no-compile", "--find-links", dist
    pip("install", *only_these, "--target", folder, "nlectl", "nlectl-binary")
    return folder


def test_each_wheel_holds_its_targets_build(dist):
    assert len(list(dist.iterdir())) == 6
    for target in PLATFORMS:
        built = cache.ensure_built(TARGETS[target])
        inside = zipfile.Path(binary_wheel(dist, target), "nlectl_binary/artifact/")
        assert json.loads((inside / MANIFEST).read_bytes())["files"] == built.manifest["files"]
        for name in built.manifest["files"]:
            assert (inside / name).read_bytes() == (built.folder / name).read_bytes()


def test_the_extra_names_this_versions_library(dist):
    wheel = zipfile.Path(dist / f"nlectl-{VERSION}-py3-none-any.whl")
    about = email.message_from_bytes((wheel / f"nlectl-{VERSION}.dist-info/METADATA").read_bytes())
    assert f"nlectl-binary=={VERSION}; extra == 'binary'" in about.get_all("Requires-Dist")
    assert "Open Font" in (wheel / "nlectl/screen/font/LICENSE").read_text("utf-8")


def test_a_binary_wheel_has_the_licence_and_names_its_source(dist):
    info = zipfile.Path(binary_wheel(dist, "bionic"), f"nlectl_binary-{VERSION}.dist-info/")
    about = email.message_from_bytes((info / "METADATA").read_bytes())
    texts = {name: (info / "licenses" / name).read_text() for name in about.get_all("License-File")}
    assert about["License-Expression"] == "NGPL"
    assert "NETHACK GENERAL PUBLIC LICENSE" in texts["LICENSE"]
    assert "were last altered on 20" in texts["NOTICE"]
    assert f"{SOURCE}.tar\n    SHA-256 {hashes(dist)[f'{SOURCE}.tar']}" in texts["SOURCE"]


def test_the_source_makes_the_same_packages_elsewhere(dist, make_dist, tmp_path):
    umask = os.umask(0o077)
    try:
        shutil.unpack_archive(dist / f"{SOURCE}.tar", tmp_path)
        inside = hashes(tmp_path / SOURCE)
        assert inside[sources.FILE_NAME] == sources.SHA256
        assert "musl/regcomp.c" in inside
        with tarfile.open(tmp_path / SOURCE / f"nlectl-{VERSION}.tar.gz") as sdist:
            sdist.extractall(tmp_path, filter="data")
        again = make_dist(tmp_path / f"nlectl-{VERSION}", TZ="EAST-23", SOURCE_DATE_EPOCH=2**31)
    finally:
        os.umask(umask)
    assert hashes(again) == hashes(dist)


def test_docker_makes_the_same_packages(slow, dist, make_dist):
    if not (host := os.environ.get("DOCKER_HOST")):
        pytest.skip("no Docker engine: set DOCKER_HOST")
    base = os.environ.get("NLECTL_TEST_BASE_IMAGE")
    in_docker = ("--base-image", base) if base else ("--docker",)
    assert hashes(make_dist(CHECKOUT, *in_docker, DOCKER_HOST=host)) == hashes(dist)


def test_an_installed_library_needs_no_build_download_or_cache(installed, python, tmp_path):
    (home := tmp_path / "home").mkdir()
    (level := tmp_path / "room.des").write_bytes((CHECKOUT / "docs/room.des").read_bytes())
    elsewhere = dict.fromkeys(("NLECTL_CACHE_DIR", "XDG_CACHE_HOME"), None)

    def run(*arguments):
        settings = {"PYTHONPATH": installed, "HOME": home, "PIP_NO_INDEX": 1, **elsewhere}
        done = python(*arguments, cwd=tmp_path, **settings)
        assert done.returncode == 0, done.stderr
        return done

    folder = f"{installed}/nlectl_binary/artifact\n"
    for arguments in ("-c", FIRST_STEP), ("-m", "nlectl", "build"):
        done = run(*arguments)
        assert (done.stdout, done.stderr) == (folder, "")
    assert run("-m", "nlectl", "build", "--no-docker").stdout == folder
    run("-m", "nlectl", "stress", "--levels", "10-12", "--trials", "3")
    run("-m", "nlectl", "stress", "--des", level, "--trials", "1")
    report = json.loads(run("-m", "nlectl", "env-report", "--json").stdout)
    assert report["library"]["manifest"]["nlectl"]["version"] == VERSION
    assert report["library"]["state"] == "built"
    assert not list(home.rglob("nlectl"))


def test_a_read_only_checkout_installs_and_a_read_only_library_is_copied(
    dist, installed, python, bound_by_permissions, tmp_path
):
    shutil.unpack_archive(dist / f"nlectl-{VERSION}.tar.gz", tmp_path / "locked")
    shutil.copytree(installed / "nlectl_binary", tmp_path / "locked/nlectl_binary")
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "locked"], check=True)
    run = partial(python, under=bound_by_permissions, cwd=tmp_path)
    source, site = tmp_path / f"locked/nlectl-{VERSION}", tmp_path / "site"
    done = run("-m", "pip", "install", "--no-deps", "--no-compile", "--target", site, source)
    assert done.returncode == 0, done.stderr
    assert hashes(site / "nlectl/screen/font") == hashes(installed / "nlectl/screen/font")
    done = run("-m", "nlectl", "build", "--output", "out", PYTHONPATH=f"{site}:{source.parent}")
    assert done.returncode == 0, done.stderr
    copy = tmp_path / "out" / host_target().name
    assert hashes(copy) == hashes(installed / "nlectl_binary/artifact")
    assert os.access(copy / "lev_comp", os.X_OK)


def of_another_commit(folder):
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["nlectl"]["inputs_sha256"] = "0" * 64
    (folder / MANIFEST).write_text(json.dumps(manifest))


def for_another_target(folder):
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["files"]["libnethack.so"] = manifest["files"][host_target().library_name]
    shutil.copy(folder / host_target().library_name, folder / "copy")
    (folder / "copy").replace(folder / "libnethack.so")
    (folder / MANIFEST).write_text(json.dumps(manifest | {"target": "focal"}))


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (of_another_commit, "another version or commit"),
        (for_another_target, "it is for focal"),
        (lambda folder: (folder / "nhdat").write_bytes(b""), "nhdat is damaged"),
    ],
)
def test_a_library_that_does_not_fit_is_named_and_passed_over(
    installed, python, host_artifact, tmp_path, spoil, reason
):
    shutil.copytree(installed / "nlectl_binary", tmp_path / "nlectl_binary")
    spoil(tmp_path / "nlectl_binary/artifact")
    path = os.pathsep.join(map(str, (tmp_path, installed)))
    done = python("-c", FIRST_STEP, PYTHONPATH=path, cwd=tmp_path)
    assert Path(done.stdout.strip()).parent == host_artifact.folder.parent, done.stderr
    (line,) = done.stderr.splitlines()
    assert line.startswith("The installed nlectl-binary does not fit")
    assert reason in line


def test_an_installation_adds_at_most_50_mb_to_gymnasium(slow, dist, tmp_path):
    def megabytes():
        return sum(path.lstat().st_size for path in tmp_path.rglob("*") if path.is_file()) / 1e6

    subprocess.run([sys.executable, "-m", "venv", tmp_path], check=True)
    pip("install", "gymnasium", python=tmp_path / "bin/python")
    before = megabytes()
    wheels = dist / f"nlectl-{VERSION}-py3-none-any.whl", binary_wheel(dist, host_target().name)
    pip("install", f"{wheels[0]}[binary]", wheels[1], python=tmp_path / "bin/python")
    print(f"{megabytes() - before:.1f} MB")
    assert 10 < megabytes() - before <= 50
