"""What `repro` concludes, of one file or many: where it plays each, and what it has not checked."""

import json
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from corpus import DATA
from running import path_with, run, run_json
from terminals import Program

import nlectl
from nlectl.stress import suite
from nlectl.stress.detection import blind_spot, target_for
from nlectl.stress.known import Known
from nlectl.stress.process import Target
from nlectl.stress.provenance import Provenance, flags_of
from nlectl.stress.replay import engine_of, replay

CRASHES = DATA.parents[1] / "docs/crashes"
UNDEFINED = CRASHES / "undefined-behaviour-in-dobuzz.json"
PANIC = json.loads((DATA / "formats/finding-1.json").read_text())
#: As release 0.2.0 stored a finding on nle. nlectl survives these keys.
ON_NLE = json.loads((DATA / "reproducers/previous-message-at-prompt.json").read_text()) | {
    "kind": "fault",
    "signature": "fault in nethack_rl::NetHackRL::fill_obs",
    "backtrace": ["nethack_rl::NetHackRL::fill_obs libnethack"],
}
OVERFLOWS = ("stress", "--levels", 35, "--trials", 8, "--stack-size", 16000, "--jobs", 1)


def write(name, document):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(document))
    return name


def test_each_file_has_a_line_and_a_case():
    write("suite/a-fixed.json", PANIC | {"keys": "73"})
    Path("suite/b-damaged.json").write_text("{")
    write("suite/deep/c-live.JSON", PANIC)
    shutil.copy(CRASHES / "panic-in-addinv.json", "suite/d-known.json")
    write("suite/.hidden.json", {})
    Path("suite/deep/loop").symlink_to("..")
    Path("empty").mkdir()
    flags = ("--known", "nethack", "--junit", "reports/j.xml")
    *lines, totals = run(
        "repro", "suite", "empty", "gone.json", *flags, expect=3
    ).stdout.splitlines()
    expected = {
        "suite/a-fixed.json": ("ok", None),
        "suite/b-damaged.json": ("FAIL", "error"),
        "suite/d-known.json": ("known", "skipped"),
        "suite/deep/c-live.JSON": ("FAIL", "failure"),
        "empty": ("FAIL", "error"),
        "gone.json": ("FAIL", "error"),
    }
    cases = ElementTree.parse("reports/j.xml").iter("testcase")
    assert expected == {
        case.get("name"): (line.split()[0], next((child.tag for child in case), None))
        for line, case in zip(lines, cases, strict=True)
    }
    assert totals == "6 files: 1 passed, 1 known, 1 crashed, 3 could not be played."

    results = run_json("repro", "suite/a-fixed.json", "suite/d-known.json", *flags)["results"]
    assert [(row["status"], row["known"]) for row in results] == [
        ("passed", False),
        ("known", True),
    ]
    assert "holds no reproducers" in run("repro", "empty", expect=1).stdout


def test_our_own_list_is_labelled_but_does_not_pass_by_itself():
    text = run("repro", CRASHES / "panic-in-addinv.json", expect=3).stdout
    assert "A known bug in NetHack, which passes only with --known nethack" in text


def test_a_known_crash_on_the_way_leaves_a_finding_not_checked():
    other = {"signature": "panic in other", "detail": "another message"}
    name = write("x.json", nlectl.load_reproducer(CRASHES / "panic-in-addinv.json") | other)
    assert run_json("repro", name, "--known", "nethack", expect=1)["status"] == "not-checked"


def test_a_game_that_ends_with_keys_left_is_not_checked():
    quits = PANIC | {"keys": (b"#quit\ry" + b"q\x1b" * 20).hex()}
    assert "the game ended after" in run("repro", write("x.json", quits), expect=1).stderr


def test_a_fix_passes_wherever_on_the_way_the_crash_was():
    """These overflow before and after the arrival. A large stack fixes it."""
    for name, flags in {
        "level": ("--levels", 35, "--stack-size", 16000),
        "arrived": ("--levels", "oracle", "--stack-size", 9000, "--keys", 500),
    }.items():
        run("stress", *flags, "--trials", 8, "--jobs", 1, "--output", f"found/{name}", expect=3)
    run("repro", "found", "--minimize", expect=3)
    findings = {path: json.loads(path.read_text()) for path in Path("found").rglob("*.json")}
    assert {"arrival" in finding for finding in findings.values()} == {False, True}
    for path, finding in findings.items():
        write(path, finding | {"stack_size": 1 << 20})
    run("repro", "found")


def test_a_stored_finding_still_says_what_found_it():
    stored = nlectl.load_reproducer(DATA / "formats/finding-found-with-1.json")
    assert Provenance.of(stored).to_json(flags_of(stored)) == stored["found_with"]


def test_junit_is_valid_whatever_a_file_holds():
    name = write("<a&\x01\udcff>.json", PANIC | {"signature": "\0\x1b]]>\ud800\uffff"})
    damaged = write("\x02.json", PANIC | {"character": "\0\x1b\uffff"})
    run("repro", name, damaged, "--junit", "j.xml", expect=3)
    names = [case.get("name") for case in ElementTree.parse("j.xml").iter("testcase")]
    assert names == [r"<a&\x01\udcff>.json", r"\x02.json"]
    assert "the same file" in run("repro", name, "--junit", name, expect=2).stderr


def test_a_finding_is_played_on_nle_if_nle_found_it(tmp_path):
    name = write("finding.json", ON_NLE)
    result = run_json("repro", name, expect=3)
    assert (result["kind"], result["played_with"]["engine"]) == ("fault", "nle")

    (tmp_path / "nle.py").write_text("import missing_thing")
    done = run("repro", name, expect=1, PYTHONPATH=path_with(tmp_path))
    assert "not checked: it was found on nle" in done.stderr
    assert "No crash" not in done.stdout


def test_a_finding_that_the_run_could_not_detect_is_not_checked():
    done = run("repro", UNDEFINED, "--profile", "release", "--junit", "j.xml", expect=1)
    assert "No crash" not in done.stdout
    assert "not checked: only the ubsan profile" in done.stderr
    assert ElementTree.parse("j.xml").find(".//testcase/error") is not None


def finding(kind, signature=None, **found_with):
    stated = {"found_with": found_with} if found_with else {}
    return {"kind": kind, "signature": signature or f"{kind} in f", "strict": True, **stated}


@pytest.mark.parametrize(
    ("document", "name", "engine"),
    [
        (ON_NLE, "renamed.json", "nle"),
        (PANIC, "nle-bug.json", "nlectl"),
        (finding("hang", "hang: a step does not return"), "nle-hang.json", "nle"),
        (finding("impossible", "impossible: a message"), "renamed.json", "nle"),
        (finding("leak", "leak across resets"), "renamed.json", "nle"),
        (finding("leak", "leak across resets"), "leak-across-resets.json", "nlectl"),
        (finding("fault", engine="nle"), "fault.json", "nle"),
        ({"found_with": [1], "signature": 2, "backtrace": 3}, "nle-game.json", "nlectl"),
    ],
)
def test_the_engine_of_a_finding(document, name, engine):
    assert engine_of(document, name) == engine


def test_a_file_chooses_only_a_profile_or_this_interpreters_nle():
    hostile = {"python": "/bin/sh", "library": "/tmp", "flags": ["--python", "/bin/sh"]}
    for document, target in [
        (nlectl.load_reproducer(UNDEFINED), Target(profile="ubsan")),
        (finding("stack-overflow", profile="debug"), Target(profile="debug")),
        (finding("fault", profile="release"), Target()),
        (finding("fault", profile="../../x", **hostile), Target()),
        (finding("fault", engine="nle", **hostile), Target("nle")),
    ]:
        assert target_for(document, Path("x.json"), Target()) == target
        assert target_for(document, Path("x.json"), Target(library="x")) == Target(library="x")


OURS = Provenance("1", "nlectl", None, "release", "bionic", None, "ours")
NLE = Provenance("1", "nle", "1.3.0", None, "bionic", None, "theirs")
OVERFLOW = {"profile": "release", "target": "bionic", "library_sha256": "ours"}
OF_NLE = {"engine": "nle", "nle_version": "1.3.0", "library_sha256": "theirs"}
FIXED, AGAINST = Target(library="fixed"), Target("nle")


@pytest.mark.parametrize(
    ("document", "asked", "ran", "is_checked"),
    [
        (finding("panic", profile="debug", target="macos-arm64"), FIXED, OURS, True),
        (finding("panic"), AGAINST, NLE, True),
        (finding("impossible") | {"strict": False}, Target(), OURS, False),
        (finding("fault", "undefined behaviour in f"), FIXED, OURS, False),
        (finding("fault", "undefined behaviour in f"), AGAINST, NLE, False),
        (finding("fault", "undefined behaviour in f"), FIXED, replace(OURS, profile="ubsan"), True),
        (finding("stack-overflow", **OVERFLOW), Target(), OURS, True),
        (finding("stack-overflow", **OVERFLOW), Target(), replace(OURS, library_sha256="x"), False),
        (finding("stack-overflow", **OVERFLOW), FIXED, replace(OURS, library_sha256="x"), True),
        (finding("stack-overflow", **OVERFLOW), FIXED, replace(OURS, target="focal"), True),
        (finding("stack-overflow", **OVERFLOW), FIXED, replace(OURS, target="linux-arm64"), False),
        (finding("stack-overflow", **OVERFLOW), FIXED, replace(OURS, profile="debug"), False),
        (finding("stack-overflow", **OVERFLOW), AGAINST, NLE, False),
        (finding("stack-overflow"), Target(), OURS, False),
        (finding("stack-overflow"), Target(profile="release"), OURS, True),
        (finding("fault", **OF_NLE), Target(), NLE, True),
        (finding("fault", **OF_NLE), FIXED, OURS, False),
        (finding("fault", **OF_NLE), Target(), replace(NLE, library_sha256="x"), False),
        (finding("fault", **OF_NLE), AGAINST, replace(NLE, library_sha256="x"), True),
        (finding("fault", engine="nle", nle_version="0.8.1"), AGAINST, NLE, False),
        (finding("fault", engine="nle", nle_version="0.8.1"), Target("nle", "py"), NLE, True),
        (ON_NLE, Target(), NLE, False),
        (ON_NLE, AGAINST, NLE, True),
    ],
)
def test_when_no_crash_means_something(document, asked, ran, is_checked):
    assert (blind_spot(document, Path("x.json"), asked, ran) is None) == is_checked


def test_only_a_flag_moves_a_game_to_another_source(relabelled):
    text = run(*OVERFLOWS, expect=3, NLECTL_LIBRARY=relabelled).stdout
    _, *again = shlex.split(text.partition("Replay it:")[2].splitlines()[0])
    assert run_json(*again, expect=3)["played_with"]["source_id"] == "0123456789abcdef"
    assert "modified NetHack" in run(*again[:2], expect=1).stderr

    stock = write("stock.json", PANIC)
    assert "stock NetHack" in run("repro", stock, expect=1, NLECTL_LIBRARY=relabelled).stderr
    moved = run_json("repro", stock, "--library", relabelled, "--minimize", expect=3)["minimized"]
    assert nlectl.load_reproducer(moved)["library"] == "0123456789abcdef"
    flags = ("--against", "nle", "--minimize")
    on_nle = run_json("repro", moved, *flags, expect=3, NLECTL_LIBRARY=relabelled)["minimized"]
    assert "library" not in nlectl.load_reproducer(on_nle)


def test_a_profile_never_replaces_a_chosen_library(relabelled):
    error = run("stress", "--profile", "ubsan", expect=2, NLECTL_LIBRARY=relabelled).stderr
    assert "nlectl build --source DIR --profile ubsan" in error
    result = run_json("stress", "--trials", 1, "--library", relabelled, "--profile", "release")
    assert result["found_with"]["source_id"] == "0123456789abcdef"


def test_play_takes_a_library(relabelled, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with Program("repro", write("p.json", PANIC), "--play", "--library", relabelled) as program:
        program.expect("crashes the game from here (panic)")
        program.type("y")
        assert program.finish() == 3


def test_an_interrupted_minimisation_keeps_the_best_so_far(monkeypatch):
    keys = (b"i\x1b" * 7500 + bytes.fromhex(PANIC["keys"])).hex()
    names = write("long.json", PANIC | {"keys": keys}), write("next.json", PANIC)
    saved = Path("long.min.json")

    def replay_until_something_is_gained(*arguments):
        if saved.exists() and len(nlectl.load_reproducer(saved)["keys"]) < len(keys):
            raise KeyboardInterrupt
        return replay(*arguments)

    monkeypatch.setattr("nlectl.stress.suite.replay", replay_until_something_is_gained)
    request = suite.Request(Target(), Known(), minimize=True)
    first, second = suite.decide(suite.list_files(list(map(Path, names))), request)
    assert (suite.exit_code([first, second]), second.status) == (130, "not-checked")
    assert first.written == {"minimized": saved}
    with pytest.raises(nlectl.GameCrashed, match="panic"):
        nlectl.Game.from_reproducer(saved)
