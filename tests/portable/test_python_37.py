"""Runs the code that supports Python 3.7 on a real one, which has nle 0.8.1 and no nlectl."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from corpus import DATA
from running import path_with, run, run_json

PYTHON = os.environ.get("NLECTL_TEST_PYTHON")
ON_OLD_NLE = ("--against", "nle", "--python", PYTHON)

pytestmark = pytest.mark.skipif(
    PYTHON is None, reason="NLECTL_TEST_PYTHON is not set: see .ci/make-old-python"
)


def test_stress_teleports_and_plays():
    levels = ("--levels", "10,mines:7")  # the second needs the menu of levels
    result = run_json("stress", *levels, "--trials", 3, "--keys", 20, *ON_OLD_NLE)
    assert result["nle_version"].startswith("0.8.1")
    assert [row["reached"] for row in result["levels"]] == [3, 3]


def test_stress_finds_the_leak():
    (finding,) = run_json("reset-stress", *ON_OLD_NLE, expect=3)["findings"]
    assert (finding["kind"], finding["reproduced"]) == ("leak", True)


def test_repro_gets_a_backtrace_and_writes_a_script_that_crashes():
    panic = DATA / "reproducers" / "panic.json"
    result = run_json("repro", panic, "--output", "out", *ON_OLD_NLE, expect=3)
    assert result["signature"] == "panic in wiz_panic"  # a static function, which a wheel lacks
    assert result["detail"] == "Crash test."
    script = subprocess.run([PYTHON, result["script"]], capture_output=True, check=False)
    assert script.returncode < 0


def test_it_is_too_old_to_compare_with():
    panic = DATA / "reproducers" / "panic.json"
    done = run("repro", panic, "--compare", "nle", "--python", PYTHON, expect=2)
    assert "have other shapes than nlectl's" in done.stderr


def test_a_custom_level_is_played_although_its_nethack_is_older():
    """Its NetHack is no release, so it reports the division by zero rather than making it."""
    command = ("stress", "--des", DATA / "divide-by-zero.des", "--trials", 2, *ON_OLD_NLE)
    (finding,) = run_json(*command, expect=3)["findings"]
    assert (finding["kind"], finding["detail"]) == ("impossible", "rnd(0) attempted")
    script = run_json("repro", finding["reproducer"], *ON_OLD_NLE, expect=3)["script"]
    alone = subprocess.run([PYTHON, script], capture_output=True, check=False)
    assert b"impossible rnd(0) attempted" in alone.stderr


def test_env_report_describes_it(tmp_path):
    report = run_json("env-report", "--python", PYTHON, DOCKER_HOST=f"unix://{tmp_path}/none")
    assert report["python"]["version"].startswith("3.7.")
    assert report["python"]["pip_packages"]["nle"].startswith("0.8.1")
    assert "nlectl" not in report["python"]["pip_packages"]
    assert report["imports"]["nle"]["version"].startswith("0.8.1")
    assert report["pytorch"] == {"version": None}
    assert any("32 KiB" in warning["problem"] for warning in report["warnings"])


def test_it_starts_under_nlectl_run(tmp_path):
    """A program may start any Python, and each of them imports our sitecustomize."""
    Path("sitecustomize.py").write_text("OWNER = 'the user'")
    source = (
        "import importlib.util, json, sitecustomize, sys\n"
        "hook = sys.meta_path[0].__module__\n"
        "nle = importlib.util.find_spec('nle').origin\n"
        "print(json.dumps([sys.version_info[:2], sitecustomize.OWNER, hook, nle]))"
    )
    process = run("run", PYTHON, "-c", source, PYTHONPATH=path_with(tmp_path))
    version, owner, hook, nle = json.loads(process.stdout)
    assert (version, owner, hook, process.stderr) == ([3, 7], "the user", "sitecustomize", "")
    assert Path(nle).resolve().match("compat/path/nle/__init__.py")


def test_importing_nle_under_nlectl_run_says_that_it_is_too_old():
    source = "try:\n import nle.nethack\nexcept ImportError as error:\n print(error)"
    said = run("run", PYTHON, "-c", source).stdout
    assert "needs Python 3.10 or later" in said
    assert "is Python 3.7" in said
