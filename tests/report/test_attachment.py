"""An attachment is played where it was found, and is never cleared by a check that cannot fail."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import DATA
from running import path_with, run

from nlectl.artifacts.lookup import entry_folder
from nlectl.artifacts.manifest import write_manifest
from nlectl.artifacts.profiles import PROFILES
from nlectl.artifacts.targets import host_target
from nlectl.loader import library
from nlectl.report import collect
from nlectl.report.markdown import to_markdown

PANIC = json.loads((DATA / "reproducers/panic.json").read_text())
UNDEFINED = DATA.parents[1] / "docs/crashes/undefined-behaviour-in-dobuzz.json"
OLD_PYTHON = os.environ.get("NLECTL_TEST_PYTHON")
SOURCE_ID = "0123456789abcdef"


@pytest.fixture(autouse=True)
def _only_the_engine_is_probed(tmp_path, monkeypatch):
    """The other probes take most of a report's time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    monkeypatch.setenv("NLECTL_LIBRARY", str(library().artifact.folder))
    monkeypatch.setattr(collect, "_imports", lambda python: {})
    monkeypatch.setattr(collect, "probe_python", lambda *arguments, **named: {})


def report_on(document, **arguments):
    if not isinstance(document, Path):
        Path("attached.json").write_text(json.dumps(document))
        document = Path("attached.json")
    return collect.collect(attached=document, **arguments)


def nle_library_hash(python):
    source = "import nle.nethack as n; print(n.nethack.DLPATH)"
    path = subprocess.check_output([python, "-c", source], text=True).splitlines()[-1]
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize("python", [sys.executable, OLD_PYTHON], ids=["this", "old"])
def test_a_finding_of_nles_is_played_on_that_nle(python):
    if not python:
        pytest.skip("NLECTL_TEST_PYTHON is not set: see .ci/make-old-python")
    report = report_on(PANIC | {"found_with": {"engine": "nle"}}, python=python)
    assert report["attachment"]["outcome"] == "crashes on nle here"
    assert report["attachment"]["backtrace"][-1].endswith(" libnethack")
    assert f"library sha256 {nle_library_hash(python)}" in to_markdown(report)


@pytest.mark.parametrize(
    ("version", "python", "outcome"),
    [
        ("1.3.0", sys.executable, "does not crash on nle here"),
        ("1.3.0", None, "not checked here: it was found on a build of nle 1.3.0 that may not be"),
        ("0.8.1", sys.executable, "not checked here: it was found on nle 0.8.1, and this is 1.3.0"),
    ],
    ids=["a named build", "another build", "another version"],
)
def test_which_nle_can_clear_a_finding(version, python, outcome):
    found_with = {"engine": "nle", "nle_version": version, "library_sha256": "a" * 64}
    report = report_on(PANIC | {"keys": "", "found_with": found_with}, python=python)
    assert report["attachment"]["outcome"].startswith(outcome)


def test_an_overflow_on_another_processor_is_not_cleared_here():
    found = {"keys": "", "kind": "stack-overflow", "found_with": {"target": "macos-arm64"}}
    assert report_on(PANIC | found)["attachment"]["outcome"].startswith(
        "not checked here: this stack overflow was found on macos-arm64, whose stack frames differ"
    )


def test_a_game_that_ends_before_its_crash_does_not_clear_it():
    early = {"kind": "panic", "wizard": False, "keys": (b"\x1b#quit\ry" + b"\x1b" * 90).hex()}
    outcome = report_on(PANIC | early)["attachment"]["outcome"]
    assert re.match(r"not checked here: the game ended after \d+ of its 98 keys", outcome)


def test_a_finding_of_nles_without_nle_and_with_a_program_that_it_names(tmp_path, monkeypatch):
    (tmp_path / "nle.py").write_text("raise ModuleNotFoundError(\"No module named 'nle'\")")
    monkeypatch.setenv("PYTHONPATH", path_with(tmp_path))
    named = tmp_path / "python"
    named.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    named.chmod(0o755)
    found_with = {"engine": "nle", "python": str(named), "flags": ["--python", str(named)]}
    report = report_on(PANIC | {"found_with": found_with})
    assert report["attachment"]["outcome"] == (
        "not replayed here: it was found on nle, and <path> cannot import nle: "
        "ModuleNotFoundError: No module named 'nle'"
    )
    assert not (tmp_path / "ran").exists()
    assert str(tmp_path) not in json.dumps(report)


def test_a_finding_of_the_ubsan_profile_is_played_on_the_one_in_the_cache(tmp_path, monkeypatch):
    """A relabelled copy stands in for that profile, which takes a minute to build."""
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(tmp_path / "cache"))
    stock = library().artifact
    entry = shutil.copytree(stock.folder, entry_folder(host_target(), PROFILES["ubsan"]))
    write_manifest(entry, stock.manifest | {"profile": "ubsan"})
    attached = report_on(UNDEFINED)["attachment"]
    assert attached["played_on"]["profile"] == "ubsan"
    assert attached["outcome"].startswith("does not crash on nlectl here")


def test_without_that_profile_it_is_not_checked_and_nothing_is_built(tmp_path, monkeypatch):
    monkeypatch.setenv("NLECTL_CACHE_DIR", str(tmp_path / "cache"))
    assert report_on(UNDEFINED)["attachment"]["outcome"] == (
        "not checked here: it needs a library from `nlectl build --profile ubsan`; "
        "the file records:"
    )
    assert not (tmp_path / "cache").exists()


def test_a_files_description_may_hold_anything():
    nested = {"error": {"error": [["ada@mail.example"]]}}
    described = {"signature": nested, "backtrace": [7, nested], "death": nested, "note": "hello"}
    report = report_on(PANIC | described | {"keys": ""})
    assert report["attachment"]["outcome"].startswith("does not crash on nlectl here")
    assert report["attachment"]["reproducer"] == PANIC | {"keys": "", "death": "<...>"}
    assert "was withheld" in to_markdown(report)


@pytest.fixture
def modified(tmp_path):
    """The stock library, under a manifest that says that its source was changed."""
    stock = library().artifact
    folder = shutil.copytree(stock.folder, tmp_path / "scratch/dist")
    changes = dict.fromkeys(["src/mon.c", "src/zap.c", "src/do.c", "src/hack.c"], "edited")
    source = {"modified": True, "id": SOURCE_ID, "changes": changes}
    source |= {"not_used": ["win/rl/winrl.cc"]}
    write_manifest(folder, stock.manifest | {"source": stock.manifest["source"] | source})
    return folder


def test_another_sources_attachment_is_played_only_on_the_users_word(modified, monkeypatch):
    monkeypatch.setenv("NLECTL_LIBRARY", str(modified))
    assert report_on(PANIC)["attachment"]["outcome"] == (
        "not replayed here: it was made on another source of NetHack, so it needs --library"
    )
    own = PANIC | {"format": 2, "library": SOURCE_ID}
    attached = report_on(own)["attachment"]
    assert (attached["outcome"], attached["reproducer"]) == ("crashes on nlectl here", own)

    monkeypatch.delenv("NLECTL_LIBRARY")
    text = run("env-report", "--library", modified, "--attach", DATA / "reproducers/panic.json")
    assert (
        f"source: MODIFIED ({SOURCE_ID}) in 4 files (src/mon.c edited, src/zap.c edited, "
        "src/do.c edited, ...); the build does not use the changes to 1 file (win/rl/winrl.cc)\n"
    ) in text.stdout
    assert f"of the modified source {SOURCE_ID}" in text.stdout
    assert "\ncrashes on nlectl here\n" in text.stdout


@pytest.mark.parametrize(
    ("keys", "said"),
    [(b"20s", "plays its own game (checksum "), (b"\x1b\x1b#pa\ry", "the game crashed (panic)")],
)
def test_a_modified_source_need_not_play_nles_game(keys, said, modified, tmp_path, monkeypatch):
    """Other keys stand in for a change to the game."""
    hook = f"from nlectl.builder import known_game\nknown_game.KEYS = {keys!r}"
    (tmp_path / "sitecustomize.py").write_text(hook)
    monkeypatch.setenv("PYTHONPATH", path_with(tmp_path))
    assert len(collect.collect()["warnings"]) == 1
    monkeypatch.setenv("NLECTL_LIBRARY", str(modified))
    report = collect.collect()
    assert (report["self_test"]["passed"], report["warnings"]) == (None, [])
    assert said in to_markdown(report)
