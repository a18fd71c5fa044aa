"""What `stress` concludes: its coverage, known findings, and its report when things go wrong."""

import json
import os
import pickle
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest
from corpus import DATA
from running import COMMAND, run, run_json

import nlectl
from nlectl.engine.settings import check_settings
from nlectl.loader import library
from nlectl.portable.navigation.level_names import parse_levels
from nlectl.stress.campaign import local_runners, run_campaign
from nlectl.stress.known import Known
from nlectl.stress.plan import Plan
from nlectl.stress.results import Results
from nlectl.stress.summary import campaign_text
from nlectl.stress.triage import classify_crash

OVERFLOWS = ("stress", "--levels", 35, "--trials", 8, "--stack-size", 16000, "--jobs", 1)


def cases(path):
    """Each case's name, and the tag of its child if it has not passed."""
    found = ElementTree.parse(path).iter("testcase")
    return {case.get("name"): next((child.tag for child in case), None) for case in found}


def test_levels_that_were_not_covered_are_named():
    command = ("stress", "--levels", "10,53,11,12", "--trials", 1, "--shard", "1/2", "--jobs", 1)
    result = run_json("stress", "--levels", "10,53", "--trials", 2, "--jobs", 1, "--junit", "j.xml")
    assert (result["status"], result["unreached_levels"]) == ("passed", ["53"])
    assert cases("j.xml") == {"campaign": None, "reach 10": None, "reach 53": "skipped"}
    last_line = run(*command).stdout.splitlines()[-1]
    assert "Not covered: 3 of 4 levels, 2 untried (10, 11) and 1 never reached (53)." in last_line


def test_a_timed_campaign_names_the_levels_that_it_did_not_get_to():
    plan = Plan(check_settings(wizard=True), parse_levels("10-12"), trials=None)
    results = Results(plan, Path("found"))
    with local_runners(plan, 1) as (runner,):
        results.add(runner.run(next(batch for batch in plan.batches() if not batch.for_leaks)))
    assert results.to_json()["untried_levels"] == ["11", "12"]
    assert campaign_text(results).endswith("Not covered: 2 of 3 levels, 2 untried (11, 12).")


def test_a_campaign_that_reached_nothing_fails():
    done = run("stress", "--levels", 53, "--trials", 3, "--junit", "j.xml", expect=1)
    assert "No findings" not in done.stdout
    assert done.stdout.endswith("No level was covered: 1 never reached (53).\n")
    assert cases("j.xml")["campaign"] == "error"


def test_an_empty_shard_passes_and_says_so():
    text = run("stress", "--levels", 10, "--trials", 3, "--shard", "5/8").stdout
    assert "No findings" not in text
    assert text.endswith("this shard has no trials.\n")


def test_a_finding_says_what_ran_and_holds_no_path(relabelled, tmp_path):
    Path("level.des").write_text((DATA / "divide-by-zero.des").read_text())
    flags = ("--des", tmp_path / "level.des", "--trials", 2, "--output", tmp_path / "out")
    result = run_json("stress", *flags, "--library", relabelled, expect=3)
    text = Path(result["findings"][0]["reproducer"]).read_text()
    assert result["found_with"] == json.loads(text)["found_with"]
    assert result["found_with"] == {
        "nlectl": nlectl.__version__,
        "engine": "nlectl",
        "nle_version": None,
        "profile": "release",
        "target": library().artifact.target.name,
        "source_id": "0123456789abcdef",
        "library_sha256": library().artifact.library_sha256,
        "flags": ["--trials", "2", "--seed", "0", "--des", "level.des"],
    }
    assert str(tmp_path.parent) not in text


def test_runs_at_once_into_one_folder_lose_nothing():
    variants = [("--shard", "1/2"), ("--shard", "2/2"), ("--seed", 1), ("--seed", 1)]
    commands = [[*COMMAND, *map(str, (*OVERFLOWS, *flags, "--json"))] for flags in variants]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for command in commands]
    for result in [json.loads(process.communicate()[0]) for process in processes]:
        (finding,) = result["findings"]
        stored = nlectl.load_reproducer(finding["reproducer"])
        assert stored["found_with"] == result["found_with"]


def campaign(known=(), levels="35", **settings):
    plan = Plan(check_settings(wizard=True, strict=True, **settings), parse_levels(levels), 8)
    results = Results(plan, Path("found"), Known(known))
    run_campaign(results, local_runners(plan, 1))
    return results


def test_a_file_that_another_run_took_away_is_written_again():
    results = campaign(stack_size=16000)
    (path,) = results.files
    content = path.read_bytes()
    path.write_text("another run's")
    results.restore_files()
    assert (path.read_text(), results.files[0].read_bytes()) == ("another run's", content)


def test_only_a_new_finding_fails():
    (finding,) = run_json(*OVERFLOWS, "--known", "nethack", "--junit", "j.xml", expect=3)[
        "findings"
    ]
    assert (finding["known"], finding["fails"]) == (False, True)
    assert cases("j.xml")["stack-overflow in walkfrom"] == "failure"
    shutil.move("nlectl-findings", "old")
    text = run(*OVERFLOWS, "--seed", 1, "--known", "old", "--junit", "j.xml").stdout
    assert "Known from old/stack-overflow-in-walkfrom.json" in text
    assert cases("j.xml")["stack-overflow in walkfrom"] == "skipped"


def test_a_known_finding_that_keeps_every_trial_from_its_level_still_fails():
    damaged = {"levels": "2", "data_files": {"dungeon": bytes(99)}}
    assert campaign(**damaged).status == "found"
    assert campaign(["found"], **damaged).status == "reached-nothing"


@pytest.mark.parametrize(
    ("kind", "detail", "function", "engine", "is_known"),
    [
        ("panic", "goto_level: no corresponding portal!", "goto_level", "nlectl", True),
        ("panic", "my brand new bug", "addinv", "nlectl", False),
        ("panic", "addinv: null obj after merge otyp=296", "addinv", "nlectl", False),
        (
            "impossible",
            "quest_chat: Unknown quest character the Norn.",
            "quest_chat",
            "nlectl",
            True,
        ),
        ("impossible", "already have silver bell?", "addinv_core1", "nlectl", True),
        ("leak", "each game leaks about 1,970 bytes", None, "nle", True),
        ("leak", "each game leaks about 1,970 bytes", None, "nlectl", False),
        ("leak", "each game leaks about 81,920 bytes", None, "nle", False),
        ("hang", "a step does not return", "damageum", "nlectl", False),
        ("hang", "a step does not return", "attack", "nle", False),
        ("panic", "goto_level: no corresponding portal!", "other", "nlectl", False),
        ("panic", "addinv: null obj after quiver merge otyp=7", None, "nle", True),
        ("impossible", "hiding under nothing?", None, "nle", True),
        ("impossible", "not hiding under nothing?", None, "nle", False),
        ("fault", "segmentation fault", None, "nle", False),
    ],
)
def test_our_list_labels_always_and_passes_on_request(kind, detail, function, engine, is_known):
    crash = classify_crash(
        kind, detail, [[(function, "x.c", 1)]] if function else [], library().artifact.library
    )
    assert bool(Known().label(crash, engine)) == is_known
    assert not Known().passes(crash, engine)
    assert Known(["NetHack"]).passes(crash, engine) == is_known


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--known", "nowhere"), "no file or folder"),
        (("--known", DATA / "reproducers/panic.json"), "not a finding"),
        (("--junit", "."), "is a folder"),
        (("--known", "old.json", "--junit", "old.json"), "the same file"),
    ],
)
def test_bad_usage(flags, cause):
    shutil.copy(DATA / "formats/finding-1.json", "old.json")
    assert cause in run("stress", *flags, expect=2).stderr


def test_a_finding_without_a_format_is_known_by_its_message():
    old = json.loads((DATA.parents[1] / "docs/crashes/panic-in-addinv.json").read_text())
    del old["message_format"]
    Path("old.json").write_text(json.dumps(old))
    for detail, passes in ("addinv: null obj after quiver merge otyp=7", True), ("new 7", False):
        crash = classify_crash(
            "panic", detail, [[("addinv", "x.c", 1)]], library().artifact.library
        )
        assert Known(["old.json"]).passes(crash, "nlectl") == passes


@pytest.mark.parametrize(
    "command", [OVERFLOWS, ("repro", *sorted(DATA.parents[1].glob("docs/crashes/panic-*")))]
)
def test_a_closed_output_loses_neither_the_report_nor_the_exit_code(command):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = [*COMMAND, *map(str, command), "--junit", "j.xml"]
    unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
    done = subprocess.run(arguments, stdout=writer, env=unbuffered, check=False)
    os.close(writer)
    outcomes = set(cases("j.xml").values())
    assert (done.returncode, "failure" in outcomes, "error" in outcomes) == (3, True, False)


def on_a_small_disk(size, *arguments, before=":"):
    """Runs a command for which the folder `small` is a file system of that size."""
    isolated = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c"]
    Path("small").mkdir()
    mount = f"mount -t tmpfs -o size={size} none small"
    if not shutil.which("unshare") or subprocess.run([*isolated, mount], check=False).returncode:
        pytest.skip("needs user namespaces")
    script = f"{mount}; {before}; {shlex.join(map(str, [*COMMAND, *arguments, '--json']))}"
    done = subprocess.run([*isolated, script], capture_output=True, text=True, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize(("size", "flags"), [("16k", ()), ("3m", ("--against", "nle"))])
def test_a_full_tmpdir_is_an_error_and_no_finding(size, flags):
    command = ("stress", "--levels", 10, "--trials", 2, "--keys", 20000, "--jobs", 1, *flags)
    result, error = on_a_small_disk(size, *command, before="export TMPDIR=$PWD/small")
    assert (result["status"], result["findings"]) == ("error", [])
    assert "TMPDIR" in error


def test_a_finding_that_cannot_be_saved_is_in_the_report():
    fill = "head -c 4096 /dev/zero > small/full"
    result, error = on_a_small_disk("4k", *OVERFLOWS, "--output", "small", before=fill)
    assert "No space left" in error
    (finding,) = result["findings"]
    with pytest.raises(nlectl.GameCrashed, match="stack-overflow"):
        nlectl.Game.from_reproducer(finding["unsaved_reproducer"])


def test_workers_that_keep_being_killed_leave_the_report_so_far():
    flags = ("--levels", "35", "--duration", "5m", "--stack-size", "16000", "--jobs", "1", "--json")
    process = subprocess.Popen([*COMMAND, "stress", *flags], stdout=subprocess.PIPE)
    while process.poll() is None:
        if any(Path().glob("nlectl-findings/*.json")):
            for worker in psutil.Process(process.pid).children():
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, signal.SIGKILL)
        time.sleep(0.01)
    result = json.loads(process.communicate()[0])
    assert (process.returncode, result["findings"][0]["kind"]) == (1, "stack-overflow")
    assert "killed 3 times" in result["error"]
    assert result["workers_killed"] >= 3


ON_A_NODE = """
import pickle, sys
from nlectl.stress.cluster import Node
plan, wanted, folder = pickle.load(sys.stdin.buffer)
result = Node(plan, wanted, folder).run(next(plan.batches()))
print(getattr(result, "provenance", result))
"""


def test_a_node_of_a_cluster_plays_the_same_source_or_fails(relabelled, tmp_path):

    def on_a_node(source_id, folder, **environment):
        plan = Plan(check_settings(), trials=1)
        wanted = replace(plan.target.provenance(), source_id=source_id)
        return subprocess.check_output(
            [sys.executable, "-c", ON_A_NODE],
            input=pickle.dumps((plan, wanted, folder)),
            env=os.environ | environment,
        ).decode()

    assert "source_id='0123456789abcdef'" in on_a_node("0123456789abcdef", relabelled)
    assert "has no release build" in on_a_node("0123456789abcdef", tmp_path / "elsewhere")
    assert "source_id=None" in on_a_node(None, tmp_path, NLECTL_LIBRARY=str(relabelled))
