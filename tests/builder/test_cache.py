"""The cache, and the ways in which a local build can fail."""

import json
import os
import re
import shutil
import subprocess
import sys
import time

import pytest

from nlectl.artifacts import lookup, native, recipe
from nlectl.artifacts.manifest import open_artifact
from nlectl.artifacts.profiles import PROFILES
from nlectl.artifacts.targets import TARGETS, host_target
from nlectl.builder import cache
from nlectl.builder.object_cache import ObjectCache
from nlectl.errors import BuildError

PRINT_ENTRY = """
from nlectl.artifacts import lookup, targets
print(lookup.entry_folder(targets.host_target()))
"""
# The real cache around a runner that copies a finished artifact once it is told to.
HELD_BUILD = """
import pathlib, shutil, sys, time
from nlectl.artifacts import targets
from nlectl.builder import cache

artifact, source, go = map(pathlib.Path, sys.argv[1:])

class Runner:
    cache_suffix = "local"
    def run(self, job):
        folder = shutil.copytree(artifact, job.scratch / "artifact")
        print("building", flush=True)
        while not go.exists():
            time.sleep(0.02)
        return folder

def progress(stage, done, total):
    if stage.startswith("Waiting") and not done:
        print("waiting", flush=True)

built = cache.ensure_built(targets.host_target(), runner=Runner(), source=source, progress=progress)
print(built.folder)
"""


@pytest.fixture
def empty_cache(host_artifact, source_package, tmp_path, monkeypatch):
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def warm_cache(host_artifact, empty_cache):
    return shutil.copytree(host_artifact.folder, lookup.entry_folder(host_target()))


@pytest.fixture
def own_native(tmp_path, monkeypatch, empty_cache):
    monkeypatch.setattr(native, "FOLDER", shutil.copytree(native.FOLDER, tmp_path / "native"))
    return native.FOLDER


@pytest.fixture
def held_build(host_artifact, source_package, empty_cache, tmp_path):
    arguments = [host_artifact.folder, source_package, tmp_path / "go"]
    started = []

    def start():
        command = [sys.executable, "-c", HELD_BUILD, *arguments]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_a_cached_build_does_no_work(build, warm_cache, empty_cache):
    before = sorted(empty_cache.rglob("*"))
    done = build()
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{warm_cache}\n", "")
    assert sorted(empty_cache.rglob("*")) == before


def test_json_holds_the_folder_and_the_manifest(build, warm_cache):
    (printed,) = json.loads(build("--json").stdout)["artifacts"]
    assert printed == {"folder": str(warm_cache), **open_artifact(warm_cache).manifest}


def test_a_container_build_serves_other_commands(warm_cache):
    moved = warm_cache.rename(str(warm_cache).removesuffix("local") + "docker-0123")
    assert lookup.find_built(host_target()).folder == moved


def test_a_damaged_entry_is_not_used(warm_cache):
    (warm_cache / "nhdat").write_bytes(b"")
    assert lookup.find_built(host_target()) is None


def test_the_key_covers_our_c_the_target_and_the_profile(own_native):
    def entries():
        return {lookup.entry_folder(t, p) for t in TARGETS.values() for p in PROFILES.values()}

    before = entries()
    (own_native / ".block.h.swp").touch()
    assert entries() == before
    with (own_native / "host/game.c").open("a") as file:
        file.write("\n")
    assert len(before | entries()) == 2 * len(TARGETS) * len(PROFILES)


def test_the_key_covers_the_code_that_decides_the_bytes_and_no_other(python, checkout):
    def entry_after_editing(*names):
        for name in names:
            with (checkout / "nlectl" / name).open("a") as file:
                file.write("# an edit\n")
        return python("-c", PRINT_ENTRY, cwd=checkout).stdout

    unedited = f"{lookup.entry_folder(host_target())}\n"
    assert entry_after_editing("builder/downloads.py", "builder/container/image.py") == unedited
    assert entry_after_editing("builder/passes/ir.py") not in ("", unedited)


def test_the_key_covers_every_module_that_the_plan_imports(python):
    done = python("-c", "import sys, nlectl.builder.plan; print(*sys.modules)")
    imported = {n for n in done.stdout.split() if re.match(r"nlectl\.(artifacts|builder)\.", n)}
    paths = (name.removesuffix(".py").removesuffix("/__init__") for name in recipe.modules())
    assert imported == {f"nlectl.{path.replace('/', '.')}" for path in paths}


def test_loading_a_built_library_imports_no_builder(python, host_artifact):
    program = (
        "import sys, nlectl; nlectl.Game().reset(); nlectl.symbolize([1]); print(*sys.modules)"
    )
    imported = python("-c", program).stdout.split()
    assert "nlectl.artifacts.lookup" in imported
    assert "nlectl.builder" not in imported


class CopyingRunner:
    def __init__(self, artifact, cache_suffix, meanwhile=lambda: None):
        self.artifact, self.cache_suffix, self.meanwhile = artifact, cache_suffix, meanwhile
        self.jobs = []

    def run(self, job):
        self.jobs.append(job)
        self.meanwhile()
        return shutil.copytree(self.artifact.folder, job.scratch / job.environment.folder_name)


@pytest.mark.parametrize("flag", ["", "force", "verify"])
def test_force_and_verify_use_no_cached_object(
    host_artifact, source_package, empty_cache, tmp_path, flag
):
    (tmp_path / "made.o").touch()
    ObjectCache(empty_cache / "objects").store("key", tmp_path, ["made.o"])
    runner, flags = CopyingRunner(host_artifact, "local"), {flag: True} if flag else {}
    cache.ensure_built(host_target(), runner=runner, source=source_package, **flags)
    assert {job.object_cache.restore("key", tmp_path) for job in runner.jobs} == {not flag}


def test_a_build_whose_inputs_change_meanwhile_is_not_kept(
    host_artifact, source_package, own_native
):
    entry = lookup.entry_folder(host_target())
    runner = CopyingRunner(host_artifact, "local", (own_native / "host/new.c").touch)
    with pytest.raises(BuildError, match="changed while it was running"):
        cache.ensure_built(host_target(), runner=runner, source=source_package)
    assert not entry.exists()


def test_the_least_recently_used_builds_are_deleted(
    host_artifact, source_package, empty_cache, monkeypatch
):
    monkeypatch.setattr(cache, "ENTRIES_KEPT", 2)
    for suffix in "abac":
        for path in empty_cache.glob("builds/*"):  # a minute passes
            os.utime(path, (path.stat().st_mtime - 60,) * 2)
        runner = CopyingRunner(host_artifact, suffix)
        cache.ensure_built(host_target(), runner=runner, source=source_package)
    assert {path.stem[-1] for path in empty_cache.glob("builds/*")} == {"a", "c"}


def test_two_builds_at_once_build_once(held_build, tmp_path):
    first = held_build()
    assert first.stdout.readline() == "building\n"
    second = held_build()
    assert second.stdout.readline() == "waiting\n"
    assert lookup.find_built(host_target()) is None
    (tmp_path / "go").touch()
    assert first.stdout.read() == second.stdout.read()
    assert (first.wait(), second.wait()) == (0, 0)
    assert lookup.find_built(host_target())


def test_a_killed_build_leaves_no_entry_and_the_next_cleans_up(held_build, empty_cache, tmp_path):
    killed = held_build()
    assert killed.stdout.readline() == "building\n"
    killed.kill()
    killed.wait()
    assert lookup.find_built(host_target()) is None
    assert list(empty_cache.glob("builds/.*.tmp"))

    (tmp_path / "go").touch()
    assert held_build().wait() == 0
    assert lookup.find_built(host_target())
    assert not list(empty_cache.glob("builds/.*.tmp"))


def test_terminating_a_real_build_cleans_up(source_package, empty_cache):
    command = [sys.executable, "-m", "nlectl", "build", "--no-docker", "--source", source_package]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not list(empty_cache.glob("builds/.*.tmp/*/zig-cache")):
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert {path.suffix for path in empty_cache.glob("builds/*")} <= {".lock", ".log"}


def test_a_compiler_error_shows_its_lines_and_names_the_log(own_native, source_package):
    (own_native / "tools/as_linux.h").write_text("int broken = ;\n")
    with pytest.raises(BuildError) as caught:
        cache.ensure_built(host_target(), source=source_package)
    log = lookup.entry_folder(host_target()).with_suffix(".log")
    assert "as_linux.h:1:14: error: expected expression" in caught.value.message
    assert str(log) in caught.value.hint
    assert "int broken = ;" in log.read_text()
    assert lookup.find_built(host_target()) is None


def test_a_read_only_cache_is_explained(build, empty_cache, bound_by_permissions):
    empty_cache.mkdir(0o555)
    done = build("--no-docker", under=bound_by_permissions)
    assert done.returncode == 1
    assert f"cannot build in the cache {empty_cache}: Permission denied" in done.stderr
    assert "NLECTL_CACHE_DIR" in done.stderr


def test_a_read_only_cache_still_serves_its_builds(build, warm_cache, bound_by_permissions):
    warm_cache.parent.chmod(0o555)
    assert build("--no-docker", under=bound_by_permissions).stdout == f"{warm_cache}\n"


@pytest.mark.parametrize(
    ("size", "stage"), [("1m", "downloading"), ("1m", "unpacking"), ("24m", "compiling")]
)
def test_a_full_cache_is_explained(build, source_package, empty_cache, size, stage):
    empty_cache.mkdir()
    script = f'mount -t tmpfs -o size={size} none "$NLECTL_CACHE_DIR" && exec "$@"'
    small_disk = ("unshare", "-rm" if os.geteuid() else "-m", "sh", "-c", script, "sh")
    if not shutil.which("unshare") or subprocess.run([*small_disk, "true"], check=False).returncode:
        pytest.skip("cannot mount a small disk here")
    source = () if stage == "downloading" else ("--source", source_package)
    only_here = {"PIP_NO_INDEX": 1, "PIP_FIND_LINKS": source_package.parent}
    done = build("--no-docker", *source, under=small_disk, **only_here)
    assert done.returncode == 1
    assert "No space left on device" in done.stderr
    assert "Free some space there, or set NLECTL_CACHE_DIR" in done.stderr
