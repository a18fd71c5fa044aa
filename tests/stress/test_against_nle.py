import json
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from corpus import DATA
from reference import frozen_environment, needs_the_wheel
from running import COMMAND, path_with, run, run_json

from nlectl.engine.settings import check_settings
from nlectl.portable.stress_worker.journal import TRIAL
from nlectl.stress.known import Known
from nlectl.stress.plan import Batch, Plan
from nlectl.stress.process import Target
from nlectl.stress.runner import Runner
from nlectl.stress.triage import classify_crash

pytest.importorskip("nle")
AGAINST = ("--against", "nle")
CRASHES = DATA.parents[1] / "docs/crashes"


@pytest.fixture
def frozen_clock(monkeypatch):
    """nle names its shopkeepers by the time of day, which changes the draws that follow."""
    for name in ("LD_PRELOAD", "TZ"):
        monkeypatch.setenv(name, frozen_environment()[name])


def test_nle_reaches_the_same_levels():
    command = ("stress", "--levels", "10,40,50,mines:9,quest:4,bigroom,knox,astral", "--trials", 6)
    ours, theirs = run_json(*command), run_json(*command, *AGAINST)
    assert (theirs["nle_version"], theirs["stack_size"]) == ("1.3.0", None)
    for mine, other in zip(ours["levels"], theirs["levels"], strict=True):
        assert (mine["reached"], mine["absent"]) == (other["reached"], other["absent"])


def test_nle_leaks():
    (finding,) = run_json("reset-stress", *AGAINST, "--known", "nethack")["findings"]
    assert (finding["kind"], finding["reproduced"], finding["known"]) == ("leak", True, True)


def fate_of(result):
    """In the words of docs/known-crashes.md."""
    if result["kind"] in ("fault", "panic"):  # only a signal gives a backtrace
        fate = "Kills the process" if result["backtrace"] else "Ends the game"
    else:
        fate = {"hang": "Hangs", "impossible": "Prints it", None: "Survives"}[result["kind"]]
    return fate if result["known"] or not result["kind"] else f"unknown: {result['signature']}"


def repeatable_fates():
    page = (CRASHES.parent / "known-crashes.md").read_text()
    rows = re.findall(r"\(crashes/(\S+)\) \|.*\| (.+) \|$", page, re.MULTILINE)
    assert sorted(CRASHES / name for name, _ in rows) == sorted(CRASHES.iterdir())
    return {CRASHES / name: fate for name, fate in rows if "depending on the heap" not in fate}


@needs_the_wheel
def test_our_list_does_on_nle_what_its_page_says(frozen_clock):
    claims = repeatable_fates()
    results = run_json("repro", *claims, *AGAINST, expect=3)["results"]
    assert {Path(result["file"]): fate_of(result) for result in results} == claims


@needs_the_wheel
def test_nle_goes_on_after_each_impossible_of_our_list(frozen_clock):
    for path in (path for path, fate in repeatable_fates().items() if fate == "Prints it"):
        game = json.loads(path.read_text())
        lenient = {"strict": False, "keys": game["keys"] + "1b1b1b", "kind": None}
        Path(path.name).write_text(json.dumps(game | lenient))
    results = run_json("repro", ".", *AGAINST)["results"]
    assert {result["status"] for result in results} == {"passed"}


@needs_the_wheel
def test_a_game_is_not_blamed_for_a_crash_in_freeing_the_one_before(frozen_clock):
    """nle aborts if a game is closed inside this impossible(), which closing it calls again."""
    paths = CRASHES / "impossible-in-dmonsfree.json", CRASHES / "impossible-in-eaten_stat.json"
    results = run_json("repro", *paths, *AGAINST, "--known", "nethack")["results"]
    assert [result["kind"] for result in results] == ["impossible", "impossible"]


@needs_the_wheel
def test_nor_is_a_trial(frozen_clock):
    stops = json.loads((CRASHES / "impossible-in-dmonsfree.json").read_text())
    games = [stops, stops, stops | {"keys": ""}, stops]

    def request(indices):
        """As a batch of trials goes: a death loses the replies of the games before."""
        for place, index in enumerate(indices):
            runner.worker.journal.counters[TRIAL] = place
            game = games[index] | {"observations": []}
            reply = runner.worker.request(
                "replay", settings=game, game=game, check=None, hang_factor=1
            )
            yield [crash["kind"] for crash in reply["crashes"]]

    with closing(Runner(Plan(check_settings(), target=Target("nle")))) as runner:
        kinds = runner.play_each(4, lambda indices: list(request(indices)), lambda _: "died")
        assert kinds == [["impossible"], ["impossible"], [], ["impossible"]]
        result = runner.run(Batch(None, range(2)))
    assert (result.counts, result.occurrences) == ({"trials": 2, "reached": 2}, [])


@pytest.mark.parametrize(
    ("kind", "calls", "is_known"),
    [
        ("fault", "+0x1 +0x2 docast rhack", True),  # the static percent_success
        ("fault", "+0x1 rhack", False),
        ("fault", "+0x1 boomhit", False),  # nle would have named m_respond
        ("fault", "weight docast rhack", False),
        ("hang", "+0x1 damageum attack", True),  # the static steal_it
        ("hang", "hold_another_object +0x1 damageum attack", True),
        ("hang", "+0x1 attack", False),
    ],
)
def test_a_static_function_is_known_by_its_nearest_named_caller(kind, calls, is_known):
    from nle.nethack.nethack import DLPATH

    stack = [(function, "libnethack", 0) for function in calls.split()]
    crash = classify_crash(kind, "", [stack], Path(DLPATH))
    assert bool(Known().label(crash, "nle")) == is_known
    assert not Known().label(crash, "nlectl")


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
    path = CRASHES / "impossible-in-mattacku.json"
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
