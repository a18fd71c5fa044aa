"""--compare, beside the real nle and beside a fork with planted bugs."""

import ctypes
import json
import pickle
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

import forks
import numpy as np
import pytest
from corpus import DATA
from nle import nethack
from reference import needs_the_wheel
from running import run, run_json

import nlectl
from nlectl import levels
from nlectl.defaults import DEFAULT_OPTIONS
from nlectl.loader import library
from nlectl.portable.stress_worker.frozen_clock import with_frozen_clock
from nlectl.stress.comparison import Comparer, choose_reference
from nlectl.stress.differences import unexplained_fields
from nlectl.stress.process import Target, Worker

NOISE = b"\x1bhjkl\x1bs\x1bi \x1b" * 3
TO_LEVEL_20 = b"\x1620\r"
TO_LEVEL_3 = b"\x163\r"
#: NetHack lengthens the last wish in place, past the end of its buffer, and glibc notices.
OVERFLOWING_WISH = {
    "seed": 90119370553614,
    "character": "bar-orc-cha-fem",
    "wizkit": [
        "wax candle",
        "horn",
        "cursed orcish short sword",
        "uncursed +0 worthless red glass",
    ],
}


def game(keys, **settings):
    return {"format": 1, "seed": 1, "wizard": True, "keys": keys.hex(), **settings}


def write(document, name="game.json"):
    Path(name).write_text(json.dumps(document))
    return name


def comparing(reference):
    target = choose_reference(str(reference), None)
    with closing(Worker(Target())) as worker, closing(Comparer(worker, target)) as comparer:
        yield comparer


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    return forks.artifact_of(forks.plant_bugs(forks.unpack(tmp_path_factory.mktemp("f") / "nle")))


@pytest.fixture(scope="module")
def with_nle():
    yield from comparing("NLE")


@pytest.fixture
def with_fork(fork):
    yield from comparing(fork)


@needs_the_wheel
def test_a_copy_of_nles_library_has_a_frozen_clock(tmp_path):
    copy = tmp_path / "copy.so"
    copy.write_bytes(with_frozen_clock(Path(nethack.nethack.DLPATH).read_bytes()))
    assert ctypes.CDLL(str(copy)).getnow() == 1_700_000_000
    with pytest.raises(nlectl.SettingsError, match="x86-64 Linux"):
        with_frozen_clock(b"\xcf\xfa\xed\xfe" + bytes(100))


@needs_the_wheel
@pytest.mark.parametrize(
    "played",
    [
        game(
            NOISE + b"\x1610\r" + NOISE, wizkit=["3 tins"], options=["number_pad:1", "lit_corridor"]
        ),
        game(NOISE, options=["symset:IBMgraphics"]),
        game(NOISE, wizard=False, character="@", seed={"core": 1, "disp": 2, "lgen": 3}),
        game(NOISE, reseeds=[{"at": 3, "seed": {"core": 4, "disp": 5, "lgen": 6}}]),
    ],
)
def test_nle_plays_the_same_game(with_nle, played):
    found = with_nle.compare(played)
    assert (found.outcome, found.frames) == ("same", len(played["keys"]) // 2 + 1)


@needs_the_wheel
def test_nle_plays_a_custom_level(with_nle):
    custom = nlectl.Game(**levels.level_settings(DATA.parents[1] / "docs/room.des"))
    custom.reset(1)
    custom.send(NOISE)
    assert with_nle.compare(custom.reproducer()).outcome == "same"


@needs_the_wheel
def test_each_game_of_nle_has_an_empty_list_of_scores(with_nle):
    ending = game(b"\x1b#quit\ry" + b"\x1b" * 12, wizard=False)
    assert nlectl.Game.from_reproducer(ending).done
    assert [with_nle.compare(ending).outcome for _ in range(2)] == ["same", "same"]


@needs_the_wheel
@pytest.mark.parametrize("name", ["panic", "panic-outside-wizard-mode"])
def test_a_crash_of_both_is_no_divergence(with_nle, name):
    crashing = nlectl.load_reproducer(DATA / f"reproducers/{name}.json")
    found = with_nle.compare(crashing)
    assert (found.outcome, found.frames) == ("same", len(crashing["keys"]) // 2)


@needs_the_wheel
@pytest.mark.parametrize(
    ("played", "reason"),
    [
        (game(b"\x1bv" + NOISE), "details of the build"),
        (game(b"\x1b\x17lit oil lamp\r\x1b#timeout\r \x1b", seed=2), "details of the build"),
        (game(NOISE, rc="OPTIONS=time"), "rc file"),
        (game(NOISE, stack_size=2048), "a limit"),
    ],
)
def test_a_deliberate_difference_is_counted_apart(with_nle, played, reason):
    found = with_nle.compare(played)
    assert (found.outcome, reason in found.reason, found.crash) == ("incomparable", True, None)


@needs_the_wheel
def test_a_fault_of_nle_alone_is_counted_apart():
    """Whether glibc notices depends on nle's heap, so each try has a process of its own."""
    for _ in range(10):
        (found,) = [each.compare(game(b"", **OVERFLOWING_WISH)) for each in comparing("NLE")]
        if found.outcome != "same":
            break
    assert (found.outcome, found.crash) == ("incomparable", None)
    assert "only nle has a fault" in found.reason


@needs_the_wheel
def test_a_game_that_depends_on_nles_memory_is_unrepeatable(with_nle, monkeypatch):
    """No known game reads stale memory to the same effect each time, so a reseed stands in."""
    request = with_nle.reference.request

    def with_stale_read(method, game, heap_fill, **arguments):
        game = game | {"reseeds": [{"at": 2, "seed": heap_fill}]}
        return request(method, game=game, heap_fill=heap_fill, **arguments)

    monkeypatch.setattr(with_nle.reference, "request", with_stale_read)
    found = with_nle.compare(game(b"\x1b\x1b" + TO_LEVEL_3))
    assert (found.outcome, found.frames, found.crash) == ("unrepeatable", 5, None)


@needs_the_wheel
def test_a_rerun_of_nle_finds_other_bytes_in_new_memory():
    program = """
import ctypes
from nlectl.portable.stress_worker.reference_nle import ReferenceNle
malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p
print(ReferenceNle.isolated(lambda: set(ctypes.string_at(malloc(5000), 5000)), 0xA5))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{{{0x5A}}}\n"


@needs_the_wheel
def test_details_of_the_build_hide_no_later_difference(fork):
    name = write(game(b"\x1bv\x1b" + TO_LEVEL_20))
    found = run_json("repro", name, "--library", fork, "--compare", "nle", expect=3)
    assert (found["kind"], found["keys_pressed"]) == ("divergence", 7)


def test_a_divergence_is_described_and_minimised(with_fork):
    played = game(NOISE + TO_LEVEL_20 + NOISE)
    found = with_fork.compare(played)
    assert (found.outcome, found.frames) == ("divergence", len(NOISE + TO_LEVEL_20))
    assert found.crash.signature == found.reproducer["signature"] == "divergence in glyphs"
    assert found.crash.detail.startswith("at key 4, glyphs [")
    assert bytes.fromhex(found.reproducer["keys"]) == TO_LEVEL_20
    assert found.reproducer["compared_with"]["source_id"]
    assert "/" not in json.dumps(found.reproducer["compared_with"])
    # Its signature has a short example now, so the next is only cut short.
    assert bytes.fromhex(with_fork.compare(played).reproducer["keys"]) == NOISE + TO_LEVEL_20
    assert with_fork.compare(game(NOISE)).outcome == "same"


def test_a_crash_of_one_artifact_is_a_divergence(with_fork):
    crash = with_fork.check(game(TO_LEVEL_3)).crash
    assert crash.signature == "divergence in ending"
    assert crash.detail == "at key 3, the game goes on here and crashes on the reference (fault)"


@needs_the_wheel
def test_repro_checks_a_divergence_from_nle_again(fork):
    on_fork = ("--library", fork)
    flags = ("--compare", "nle", "--minimize")
    name = write(game(b"\x1bs\x1b" + TO_LEVEL_3))
    finding = run_json("repro", name, *on_fork, *flags, expect=3)["minimized"]
    stored = nlectl.load_reproducer(finding)
    assert (stored["signature"], stored["keys"]) == ("divergence in ending", TO_LEVEL_3.hex())

    run("repro", finding, *on_fork, "--junit", "report.xml", expect=3)
    assert "divergence in ending" in ElementTree.parse("report.xml").find(".//failure").text
    fault = run_json("repro", name, *on_fork, "--minimize", expect=3)["minimized"]
    known = "--known", finding, "--known", fault
    assert run_json("repro", finding, *on_fork, *known)["status"] == "known"
    fixed = run_json("repro", finding, "--library", library().artifact.folder)
    assert (fixed["status"], fixed["comparison"]) == ("passed", "same")

    stored["compared_with"]["library_sha256"] = "0" * 64
    other = run("repro", write(stored), "--library", library().artifact.folder, expect=1)
    assert "not checked: it diverged from another build of nle" in other.stderr


@needs_the_wheel
def test_a_known_divergence_hides_no_new_crash(fork):
    flags = "--library", fork, "--compare", "nle"
    known = run_json("repro", write(game(TO_LEVEL_3)), *flags, "--minimize", expect=3)["minimized"]
    found = run_json("repro", write(game(TO_LEVEL_3)), *flags, "--known", known, expect=3)
    assert found["kind"] == "fault"


@needs_the_wheel
def test_a_run_that_compares_no_frame_fails():
    Path("corpus").mkdir()
    name = write(game(NOISE, rc="OPTIONS=time"), "corpus/rc.json")
    assert run_json("repro", name, "--compare", "nle", expect=1)["status"] == "not-checked"
    result = run_json("stress", "--corpus", "corpus", "--compare", "nle", expect=1)
    assert result["status"] == "compared-nothing"
    assert result["comparison"]["reasons"] == {"nle cannot be given an rc file": 1}


@needs_the_wheel
def test_a_finding_of_nles_is_played_on_nlectl_when_it_is_compared():
    name = write(game(NOISE, found_with={"engine": "nle"}))
    assert (
        run_json("repro", name, "--compare", "nle", expect=1)["played_with"]["engine"] == "nlectl"
    )


@needs_the_wheel
def test_a_known_fault_that_nle_may_survive_is_no_divergence(with_nle):
    fault = nlectl.load_reproducer(DATA.parents[1] / "docs/crashes/fault-in-newsym.json")
    assert with_nle.check(fault).crash is None


def test_a_library_is_not_compared_with_itself():
    flags = "--trials", 1, "--compare", library().artifact.folder
    assert "the very library" in run("stress", *flags, expect=2).stderr


def test_digits_that_both_sides_show_excuse_nothing():
    def frame(line):
        return {"message": np.frombuffer(line.ljust(40), np.uint8)}

    assert unexplained_fields(frame(b"Hi 123456789012"), frame(b"Yo 123456789012")) == ["message"]
    assert unexplained_fields(frame(b"at 0x0012a0"), frame(b"at 55d0c0a012a0")) == []


def test_a_divergence_from_an_artifact_needs_it_to_be_named(fork, with_fork):
    name = write(with_fork.check(game(TO_LEVEL_20)).reproducer)
    assert "--compare DIR" in run("repro", name, expect=1).stderr
    assert "divergence in glyphs, after 4" in run("repro", name, "--compare", fork, expect=3).stdout

    attached = run_json("env-report", "--attach", name, DOCKER_HOST=f"unix://{Path.cwd()}/none")[
        "attachment"
    ]
    assert attached["outcome"].startswith("not checked here")
    assert attached["signature"] == "divergence in glyphs"
    stored = nlectl.load_reproducer(name)
    assert attached["detail"] == stored["detail"]
    assert attached["reproducer"]["kind"] == "divergence"
    assert attached["reproducer"]["compared_with"] == stored["compared_with"]


def test_a_reference_can_be_sent_to_another_process(relabelled):
    reference = choose_reference(str(relabelled), None)
    assert pickle.loads(pickle.dumps(reference)).provenance().source_id == "0123456789abcdef"


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--compare", "missing"), "there is no folder 'missing'"),
        (("--compare", "."), "manifest.json"),
        (("--compare", "nle", "--against", "nle"), "cannot go with --against"),
        (("--compare", ".", "--python", "python"), "--python says where nle is"),
    ],
)
def test_a_bad_reference_is_refused(flags, said):
    assert said in run("repro", write(game(b"")), *flags, expect=2).stderr


@pytest.mark.parametrize(
    ("change", "said"),
    [({"target": "macos-arm64"}, "another platform"), ({"header_sha256": ""}, "another nlectl")],
)
def test_an_artifact_that_cannot_be_loaded_is_refused(change, said):
    folder = shutil.copytree(library().artifact.folder, Path("artifact"))
    manifest = library().artifact.manifest
    if "target" in change:
        shutil.copy(library().artifact.library, folder / "libnethack.dylib")
        manifest = manifest | {
            "files": manifest["files"] | {"libnethack.dylib": library().artifact.library_sha256}
        }
    write(manifest | change, folder / "manifest.json")
    with pytest.raises(nlectl.SettingsError, match=said):
        choose_reference("artifact", None)


@needs_the_wheel
def test_descriptions_are_compared_only_until_they_change_nles_game(with_nle):
    """There, a corpse that was described does not merge with the next, which nothing else shows."""
    found = with_nle.compare(nlectl.load_reproducer(DATA / "unmerged-corpses.json"))
    assert (found.outcome, found.described < found.frames) == ("same", True)


@needs_the_wheel
@pytest.mark.parametrize(("wizard", "seed"), [(True, 13), (False, 4)])
def test_the_last_overview_of_a_hero_who_teleports_into_the_sky(with_nle, wizard, seed):
    """The hero walks until a fountain is in sight, and takes no further step."""
    wishes = b"ze ring of teleport control\r\x1bze cursed scroll of teleportation\r\x1bPfr\x1brg "
    keys = b"\x1bllllll" + (b"\x16" if wizard else wishes) + b"-1\r   y"
    options = ["disclose:-i -a -v -g -c +o", *DEFAULT_OPTIONS, *["playmode:explore"] * (not wizard)]
    played = game(keys, seed=seed, character="val-hum-law-fem", wizard=wizard, options=options)
    shown = nlectl.Game.from_reproducer(played, ["tty_chars"]).observation["tty_chars"]
    assert "A fountain." in nlectl.text(shown)
    assert with_nle.compare(played).outcome == "same"


@needs_the_wheel
def test_coins_that_are_kicked_off_a_pile_keep_its_description(with_nle):
    keys = b"\x17throne\r\xf3Ef *\r\xf3\xf0y y l\x04h\x04h"
    played = game(keys, seed=95438963050079, character="hea-gno-neu-mal")
    shown = nlectl.Game.from_reproducer(played, ["screen_descriptions"]).observation
    assert nlectl.text(shown["screen_descriptions"][6, 29]) == "2 gold pieces"
    assert with_nle.compare(played).outcome == "same"
