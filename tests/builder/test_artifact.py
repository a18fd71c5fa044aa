"""Artifacts: their manifest, loading them by NLECTL_LIBRARY, --output and --verify's comparison."""

import datetime
import json
import random
import shutil
import subprocess

import pytest
from corpus import DATA

from nlectl.artifacts import native
from nlectl.artifacts.manifest import (
    MANIFEST,
    files_in,
    open_artifact,
    read_manifest,
    write_manifest,
)
from nlectl.builder.job import DEFAULT_ENVIRONMENT, VARIED_ENVIRONMENT, Job
from nlectl.builder.verify import build_twice, differences
from nlectl.errors import BuildError
from nlectl.gamedata.nhdat import read_archive
from nlectl.progress import silently

PLAY = """
import nlectl, sys
try:
    print(nlectl.text(nlectl.Game().reset(seed=1)["message"]))
except nlectl.BuildError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def copy(host_artifact, tmp_path):
    return shutil.copytree(host_artifact.folder, tmp_path / "a copy é")


def test_a_stored_manifest_is_still_read_and_written(host_artifact):
    stored = read_manifest(DATA / "artifact-format-1")
    assert (stored.target.name, stored.library.name) == ("bionic", "libnethack.so")
    assert stored.manifest.keys() <= host_artifact.manifest.keys()
    assert stored.manifest["files"].keys() - {"libnethack.so"} <= set(
        files_in(host_artifact.folder)
    )
    assert stored.manifest["source"].items() <= host_artifact.manifest["source"].items()
    assert stored.source_id is None


def test_no_file_holds_todays_date(host_artifact):
    today = datetime.datetime.now(datetime.timezone.utc)
    dates = (f"{today:%Y-%m-%d}", f"{today:%b} {today.day:2} {today.year}", today.ctime()[:11])
    for name, path in files_in(host_artifact.folder).items():
        content = path.read_bytes().replace(b"Tue Nov 14 ", b"")  # the fixed build date
        content = content.replace((native.FOLDER / "NOTICE").read_bytes(), b"")  # dated by hand
        assert not [date for date in dates if date.encode() in content], name


def test_the_programs_compile_a_level_and_unpack_the_data(host_artifact, tmp_path):
    (tmp_path / "empty.des").write_text("MAZE: \"empty\", ' '\n")
    subprocess.run([host_artifact.folder / "lev_comp", "empty.des"], cwd=tmp_path, check=True)
    assert (tmp_path / "empty.lev").stat().st_size
    data = host_artifact.folder / "nhdat"
    subprocess.run([host_artifact.folder / "dlb", "xf", data, "rumors"], cwd=tmp_path, check=True)
    assert (tmp_path / "rumors").read_bytes() == read_archive(data.read_bytes())["rumors"]


def test_nlectl_library_loads_a_copy_without_building(python, copy, tmp_path):
    done = python("-c", PLAY, NLECTL_LIBRARY=copy, NLECTL_CACHE_DIR=tmp_path / "cache")
    assert "welcome to NetHack" in done.stdout
    assert not (tmp_path / "cache").exists()


def _edit_manifest(folder, **changes):
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps(manifest | changes))


def _as_from_another_header(folder):
    artifact = open_artifact(folder)
    content = artifact.library.read_bytes().replace(native.header_hash().encode(), b"0" * 64)
    artifact.library.write_bytes(content)
    write_manifest(folder, artifact.manifest)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: read_manifest(folder).library.write_bytes(b"x"), "is damaged: its hash"),
        (lambda folder: (folder / "nhdat").unlink(), "is damaged: 'nhdat' is missing"),
        (lambda folder: (folder / MANIFEST).unlink(), "An artifact is a folder with"),
        (lambda folder: (folder / MANIFEST).write_text("{"), "not a whole nlectl manifest"),
        (lambda folder: _edit_manifest(folder, files={}), "not a whole nlectl manifest"),
        (lambda folder: _edit_manifest(folder, format=2), "Upgrade nlectl"),
        (_as_from_another_header, "built from another nlectl's header"),
    ],
)
def test_a_damaged_artifact_is_refused(python, copy, damage, cause):
    damage(copy)
    done = python("-c", PLAY, NLECTL_LIBRARY=copy)
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_any_broken_manifest_is_a_build_error(copy):
    manifest, rng = json.loads((copy / MANIFEST).read_text()), random.Random(1)
    values = [None, 1.5, "", "x", [], [[]], {}, {"nhdat": 1}, True]
    for _ in range(60):
        key = rng.choice(["target", "files"])
        (copy / MANIFEST).write_text(json.dumps(manifest | {key: rng.choice(values)}))
        with pytest.raises(BuildError):
            open_artifact(copy)


def test_output_is_a_copy_that_a_later_one_replaces(build, host_artifact, tmp_path):
    folder = tmp_path / "new/dist" / host_artifact.target.name
    for _ in range(2):
        assert build("--no-docker", "--output", folder.parent).stdout == f"{folder}\n"
        assert not list(differences(folder, host_artifact.folder))
        assert list(folder.parent.iterdir()) == [folder]
        (folder / "nhdat").write_bytes(b"damaged")


@pytest.mark.parametrize("name", ["notes.txt", MANIFEST])
def test_output_never_replaces_the_users_files(build, host_artifact, tmp_path, name):
    own = tmp_path / host_artifact.target.name / name
    own.parent.mkdir()
    own.write_text("mine")
    done = build("--no-docker", "--output", tmp_path)
    assert (done.returncode, own.read_text()) == (1, "mine")
    assert name in done.stderr


def test_a_target_may_be_typed_loosely(build, host_artifact):
    done = build("--no-docker", "--target", f" {host_artifact.target.name.upper()} , host")
    assert done.stdout == f"{host_artifact.folder}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "jammy"], "unknown target 'jammy'"),
        (["--profile", "fast"], "'fast'"),
        (["--no-docker", "--base-image", "ubuntu"], "cannot go with --no-docker"),
    ],
)
def test_bad_usage_exits_2(build, arguments, cause):
    done = build(*arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_verify_says_which_file_differs_and_where(host_artifact, tmp_path):
    class LeakyRunner:
        def run(self, job):
            folder = job.scratch / job.environment.folder_name
            folder.mkdir()
            (folder / "same").write_text("same")
            (folder / "leaky").write_text(f"built by {job.environment.user}")
            (folder / str(job.environment.umask)).touch()
            return folder

    job = Job(tmp_path, host_artifact.target, None, tmp_path, "", silently, print)
    with pytest.raises(BuildError) as caught:
        build_twice(LeakyRunner(), job)
    assert caught.value.message.splitlines()[1:] == [
        f"  {DEFAULT_ENVIRONMENT.umask} is only in the first",
        f"  {VARIED_ENVIRONMENT.umask} is only in the second",
        "  leaky from byte 9 on: b'1000' of 13 bytes, then b'4321' of 13",
    ]
