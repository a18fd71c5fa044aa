import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import DATA
from running import COMMAND, path_with, run, run_json

pytest.importorskip("nle")
AGAINST = ("--against", "nle")


def test_nle_reaches_the_same_levels():
    command = ("stress", "--levels", "10,40,50,mines:9,quest:4,bigroom,knox,astral", "--trials", 6)
    ours, theirs = run_json(*command), run_json(*command, *AGAINST)
    assert (theirs["nle_version"], theirs["stack_size"]) == ("1.3.0", None)
    for mine, other in zip(ours["levels"], theirs["levels"], strict=True):
        assert (mine["reached"], mine["absent"]) == (other["reached"], other["absent"])


def test_nle_leaks():
    (finding,) = run_json("reset-stress", *AGAINST, "--known", "nethack")["findings"]
    assert (finding["kind"], finding["reproduced"], finding["known"]) == ("leak", True, True)


def test_our_list_is_known_on_nle_too():
    paths = DATA.parents[1].glob("docs/crashes/[!u]*.json")  # nle shows no undefined behaviour
    results = run_json("repro", *paths, *AGAINST, "--known", "nethack")["results"]
    assert {result["status"] for result in results} == {"known"}


def test_a_campaign_continues_after_nle_crashes():
    command = ("stress", "--seed", 1, "--trials", 600, "--shard", "52/100", "--keys", 1000)
    assert run_json(*command)["findings"] == []
    result = run_json(*command, *AGAINST, expect=3)
    (finding,) = result["findings"]
    assert (result["trials"], finding["kind"], finding["reproduced"]) == (6, "fault", True)
    assert "fill_obs" in finding["signature"]


@pytest.mark.parametrize(
    ("case", "signature"),
    [
        ("panic", "panic in rhack"),
        ("engulfed-nymph-loop", "hang in (damageum|hold_another_object)"),
        ("previous-message-at-prompt", "fault in nethack_rl::NetHackRL::fill_obs"),
    ],
)
def test_repro_on_nle(case, signature):
    path = DATA / "reproducers" / f"{case}.json"
    result = run_json("repro", path, *AGAINST, "--output", "out", expect=3)
    assert re.fullmatch(signature, result["signature"])
    script = Path(result["script"]).read_text()
    assert "nlectl" not in script
    if result["kind"] != "hang":
        alone = subprocess.run([sys.executable, result["script"]], capture_output=True, check=False)
        assert alone.returncode < 0


@pytest.mark.parametrize("case", ["panic-in-addinv", "panic-outside-wizard-mode"])
def test_a_panic_is_described_in_its_own_words(case):
    path = DATA / "reproducers" / f"{case}.json"
    result = run_json("repro", path, *AGAINST, "--output", "out", expect=3)
    assert result["detail"] == "addinv: null obj after quiver merge otyp=296"
    alone = subprocess.run([sys.executable, result["script"]], capture_output=True, check=False)
    assert re.search(b"Aborted|NetHack panicked", alone.stderr)


def test_an_impossible_is_named_after_its_own_message_and_not_the_one_on_the_screen():
    path = Path(__file__).parents[2] / "docs/crashes/impossible-in-mattacku.json"
    result = run_json("repro", path, *AGAINST, "--output", "out", expect=3)
    assert result["signature"] == "impossible: hiding under nothing?"


def test_nle_denies_wizard_mode_to_a_user_without_a_passwd_entry():
    as_unknown_user = ["unshare", "--user", "--map-user=54321"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*as_unknown_user, "true"], check=False).returncode
    ):
        pytest.skip("needs user namespaces")
    command = [*as_unknown_user, *COMMAND, "stress", "--levels", "10", "--trials", "2"]
    denied = subprocess.run([*command, *AGAINST], capture_output=True, text=True, check=False)
    assert (denied.returncode, "denies wizard mode" in denied.stderr) == (1, True)
    subprocess.run(command, capture_output=True, check=True)
    command = [*as_unknown_user, *COMMAND, "repro", DATA / "reproducers" / "panic.json", *AGAINST]
    denied = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (denied.returncode, "denies wizard mode" in denied.stderr) == (1, True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import missing_thing", "cannot import nle"), ("import os; os.abort()", "cannot start nle")],
)
def test_a_broken_nle_is_an_error_and_no_finding(source, cause, tmp_path):
    (tmp_path / "nle.py").write_text(source)
    assert cause in run("stress", *AGAINST, expect=1, PYTHONPATH=path_with(tmp_path)).stderr
