"""The job and the bisection of docs/ci.md, on a fork with planted bugs."""

import json
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path
from xml.etree import ElementTree

import forks
import pytest
import yaml
from corpus import DATA
from running import run, run_json

from nlectl.loader import library

PAGE = (DATA.parents[1] / "docs/ci.md").read_text("utf-8")


def block(language):
    return re.search(rf"(?ms)^```{language}\n(.*?)^```", PAGE)[1]


def shell(script, tree, **variables):
    environment = os.environ | {
        "PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
        "DOCKER_HOST": f"unix://{tree}/none",
        "GIT_CONFIG_GLOBAL": os.devnull,
        "LC_ALL": "C",
        **variables,
    }
    command = ["bash", "-e", "-c", script]
    return subprocess.run(
        command, cwd=tree, env=environment, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    """A checkout and its artifact. A bisection's first step lands on the commit that is broken."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    tree = forks.unpack(tmp_path_factory.mktemp("fork") / "nle")
    mklev = tree / "src/mklev.c"

    def commit(*tags):
        git = "git -c user.name=a -c user.email=a@example.com"
        for tag in tags:
            script = f"git add -A; {git} commit -q --allow-empty -m {tag}; git tag {tag}"
            shell(script, tree).check_returncode()

    shell("git init -q", tree).check_returncode()
    commit("good", "one", "two")
    forks.add_after(mklev, forks.NEW_LEVEL, "not C\n")
    commit("broken")
    forks.edit(mklev, "not C\n", "")
    commit("mended")
    forks.plant_bugs(tree)
    commit("bug", "later")
    return tree, forks.artifact_of(tree)


def test_the_job_fails_only_on_a_new_or_a_returned_crash(fork, tmp_path):
    tree = shutil.copytree(fork[0], tmp_path / "checkout", ignore=shutil.ignore_patterns(".git"))
    job = [step["run"] for step in yaml.safe_load(block("yaml"))["steps"] if "run" in step][-1]
    (tree / "ci/known").mkdir(parents=True)
    (tree / "ci/regressions").mkdir()
    shutil.copy(DATA / "reproducers/high-byte-in-message.json", tree / "ci/regressions")

    done = shell(job, tree)
    assert done.returncode == 3, done.stderr
    (case,) = ElementTree.parse(tree / "reports/stress.xml").findall(".//testcase[failure]")
    assert case.get("name").startswith("fault in ")
    (finding,) = (tree / "reports/findings").glob("fault-*.json")

    shutil.copy(finding, tree / "ci/known")
    done = shell(job, tree)
    assert (done.returncode, "1 never reached (3)" in done.stdout) == (0, True), done.stdout

    shutil.copy(finding, tree / "ci/regressions")
    assert shell(job, tree).returncode == 3
    assert len(ElementTree.parse(tree / "reports/repro.xml").findall(".//failure")) == 1


def test_the_bisection_skips_a_broken_commit_and_blames_the_bug(fork):
    tree, artifact = fork
    found = run_json("stress", "--levels", 3, "--trials", 1, "--library", artifact, expect=3)
    finding = Path(found["findings"][0]["reproducer"]).rename("a finding.json").absolute()
    commits = shell("git rev-parse bug broken", tree).stdout.split()

    # The log is gone after the recipe's last line.
    recipe = block("bash").replace("git bisect reset", "git bisect log\ngit bisect reset")
    done = shell(recipe, tree, GOOD="good", FINDING=str(finding))
    assert f"# first bad commit: [{commits[0]}]" in done.stdout, done.stdout + done.stderr
    assert f"git bisect skip {commits[1]}" in done.stdout

    done = shell(block("bash"), tree, GOOD="mended", FINDING="missing.json")
    shell("git bisect reset", tree).check_returncode()
    assert (bool(done.returncode), "first bad commit" in done.stdout) == (True, False)


def test_a_missed_level_leaves_a_reproducer(fork):
    on_fork = ("--trials", 3, "--library", fork[1])
    result = run_json("stress", "--levels", "19,20", *on_fork, "--junit", "j.xml", expect=1)
    (case,) = ElementTree.parse("j.xml").findall(".//testcase[failure]")
    assert (result["status"], case.get("name")) == ("missed", "reach 20")
    (missed,) = result["missed"]
    assert (missed["level"], missed["count"], result["unreached_levels"]) == ("20", 3, ["20"])
    assert list(Path("nlectl-findings").iterdir()) == [Path(missed["reproducer"])]

    text = run("stress", "--levels", 20, *on_fork, "--output", "only", expect=1).stdout
    assert f"nlectl repro only/missed-20.json --library {fork[1]}" in text
    again = run_json("repro", "only/missed-20.json", "--library", fork[1], expect=3)
    assert (again["kind"], again["detail"]) == ("missed", missed["detail"])
    fixed = run("repro", "only/missed-20.json", "--library", library().artifact.folder).stdout
    assert "no longer missed" in fixed


def test_each_message_of_a_function_is_a_finding_whatever_it_quotes(fork):
    command = ("stress", "--levels", 15, "--trials", 12, "--jobs", 1, "--library", fork[1])
    first, second = run_json(*command, "--junit", "j.xml", expect=3)["findings"]
    assert first["signature"] == second["signature"]
    failures = ElementTree.parse("j.xml").findall(".//testcase[failure]")
    assert len({case.get("name") for case in failures}) == 2

    again = run_json(*command, "--seed", 1, "--known", first["reproducer"], expect=3)["findings"]
    assert sorted(finding["fails"] for finding in again) == [False, True]
    for finding in again:
        assert finding["known"] == (("lost" in finding["detail"]) == ("lost" in first["detail"]))


def test_a_replay_that_never_gets_to_its_level_is_not_checked_and_is_skipped(fork):
    tree, artifact = fork
    path, keys = Path("finding.json"), b"\x1620\r".hex()
    on_the_way = {
        "format": 1,
        "seed": 1,
        "wizard": True,
        "keys": keys,
        "kind": "fault",
        "level": "20",
    }
    for finding in (on_the_way, on_the_way | {"arrival": [0, 20]}):
        path.write_text(json.dumps(finding))
        assert "never got to level 20" in run("repro", path, "--library", artifact, expect=1).stderr

    recipe = block("bash").replace("git bisect reset", "")
    done = shell(recipe, tree, GOOD="mended", FINDING=str(path.absolute()))
    log = shell("git bisect log; git bisect reset", tree).stdout
    assert ("git bisect skip" in log, "# first bad commit" in log) == (True, False), done.stderr
