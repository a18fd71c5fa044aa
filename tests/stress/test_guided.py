"""stress --guided, --corpus, --shrink and --coverage."""

import functools
import json
import operator
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import ANY

import forks
import psutil
import pytest
from corpus import DATA
from reference import needs_the_wheel
from running import COMMAND, run, run_json
from terminals import Program

import nlectl
from nlectl.engine.history import History, Seeds
from nlectl.engine.reproducer import to_json
from nlectl.engine.settings import check_settings
from nlectl.loader import library
from nlectl.portable.navigation.level_names import parse_levels
from nlectl.stress import edges
from nlectl.stress.folders import reproducers_in
from nlectl.stress.guided.rounds import Round, Rounds
from nlectl.stress.guided.shrink import cover
from nlectl.stress.plan import Plan
from nlectl.stress.process import Target
from nlectl.stress.runner import Runner

TRIALS = 60
SEARCH = ("--guided", "--jobs", 1, "--trials", TRIALS)
LOOKS = "        /* Convert glyph at selected position to a symbol for use below. */\n"
DAMAGE = "        if (invent && moves > 1)\n            invent->nobj = (struct obj *) 8;\n"
OIL = DATA.parents[1] / "docs/crashes/panic-in-addinv.json"


def stress(*flags):
    """A search soon meets one of NetHack's own bugs, so a finding does not fail a test."""
    jobs = () if "--jobs" in flags else ("--jobs", 1)  # so that it repeats
    result = run_json("stress", *flags, *jobs, expect=ANY)
    assert result["status"] in ("passed", "found"), result
    return result


def files_of(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*.json")}


def games_of(folder):
    return [json.loads(content) for content in files_of(folder).values()]


def lines_of(lcov):
    """Whether each line was reached, by its file's path and its number."""
    lines = {}
    for record in Path(lcov).read_text().split("end_of_record\n")[:-1]:
        path = re.search("(?m)^SF:(.*)", record)[1]
        lines |= {(path, int(n)): hit == "1" for n, hit in re.findall(r"(?m)^DA:(\d+),(.)", record)}
    return lines


def is_reached(lcov, file, text):
    lines = lines_of(lcov)
    path = next(path for path, _ in lines if path.endswith(f"/{file}"))
    return lines[path, forks.line_of(Path(path), text)]


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    """A short campaign's folder and its result."""
    run("build", "--no-docker", "--profile", "coverage")
    folder = tmp_path_factory.mktemp("searched")
    places = "--corpus", folder / "corpus", "--output", folder / "found"
    return folder, stress(*SEARCH, *places, "--coverage", folder / "lines.info")


@pytest.fixture
def first(searched):
    """That result, with a copy of its corpus in the test's folder."""
    shutil.copytree(searched[0] / "corpus", "corpus")
    return searched[1]


def test_the_search_reaches_more_than_blind_trials_with_as_many_keys(first):
    blind = stress("--levels", "1-30", "--trials", 2, "--keys", 300, "--coverage", "blind.info")
    assert first["trials"] == blind["trials"] == TRIALS
    assert 0.2 * first["lines_total"] < blind["lines_reached"] < first["lines_reached"]
    assert first["corpus"]["games"] == first["corpus"]["added"] == len(files_of("corpus"))
    assert first["corpus"]["keys"] == sum(len(game["keys"]) // 2 for game in games_of("corpus"))


def test_one_job_repeats_exactly_and_another_seed_does_not(first):
    again = stress(*SEARCH, "--corpus", "again")
    assert files_of("again") == files_of("corpus")
    assert again["lines_reached"] == first["lines_reached"]
    stress("--guided", "--trials", 5, "--seed", 1, "--corpus", "other")
    assert not files_of("other").keys() & files_of("corpus").keys()


def test_the_corpus_alone_reaches_the_same_lines(first, searched):
    played = stress("--corpus", "corpus", "--coverage", "played.info")
    assert (played["trials"], played["corpus"]["played"]) == (0, first["corpus"]["games"])
    assert played["findings"] == []
    assert Path("played.info").read_text() == (searched[0] / "lines.info").read_text()
    assert files_of("corpus") == files_of(searched[0] / "corpus")


def test_a_campaign_resumes_and_its_jobs_share_their_games(first):
    resumed = stress("--guided", "--jobs", 2, "--trials", TRIALS, "--corpus", "corpus")
    assert resumed["trials"] == TRIALS
    assert resumed["lines_reached"] > first["lines_reached"]
    assert 0 < resumed["corpus"]["added"] < first["corpus"]["added"]
    assert len(files_of("corpus")) == first["corpus"]["games"] + resumed["corpus"]["added"]


def test_shrinking_keeps_every_line_and_the_users_own_files(first, searched):
    edited = min(Path("corpus").iterdir())
    edited.write_text(json.dumps({**json.loads(edited.read_text()), "note": "mine"}))
    shutil.copy(max(Path("corpus").iterdir()), "corpus/mine.json")
    shutil.copy(OIL, "corpus/crashes.json")
    shrunk = stress("--corpus", "corpus", "--shrink")
    assert [finding["signature"] for finding in shrunk["findings"]] == ["panic in addinv"]
    assert shrunk["corpus"]["keys"] < 0.9 * first["corpus"]["keys"]
    assert shrunk["corpus"]["games"] == len(files_of("corpus"))
    assert {edited.name, "mine.json", "crashes.json"} < files_of("corpus").keys()
    stress("--corpus", "corpus", "--coverage", "after.info")
    assert lines_of("after.info") == lines_of(searched[0] / "lines.info")


def test_shrinking_spares_what_is_linked_and_leaves_one_copy_of_the_rest(first):
    Path("corpus").rename("outside")
    games = sorted(Path("outside").iterdir())
    for path in games[40:]:
        path.unlink()
    for copy in ("all/1", "all/2"):
        shutil.copytree("outside", copy)
    for path in games[:30]:
        path.unlink()
    Path("all/shared").symlink_to("../outside")
    Path("all/mine.json").symlink_to(f"1/{games[0].name}")
    before = files_of("outside")
    shrunk = stress("--corpus", "all", "--shrink")
    assert files_of("outside") == before
    assert Path("all/mine.json").exists()
    assert shrunk["corpus"]["games"] == len(reproducers_in(Path("all"))) <= 42
    assert stress("--corpus", "all", "--coverage", "x")["lines_reached"] == shrunk["lines_reached"]


def test_a_shrunken_corpus_is_still_of_its_levels(searched):
    flags = "--guided", "--levels", 3, "--trials", 5, "--corpus", "corpus"
    shrunk = stress(*flags) and stress("--corpus", "corpus", "--shrink")
    assert shrunk["corpus"]["added"] > 0
    assert stress(*flags)["corpus"]["played"] == shrunk["corpus"]["games"]


@pytest.mark.parametrize("flags", [(), ("--coverage", "lines.info")])
def test_a_game_that_is_refused_is_skipped_by_name(searched, flags):
    Path("corpus").mkdir()
    for name, options in ("bad", ["lit_corridors_"]), ("good", ["color"]):
        game = {"format": 1, "seed": 1, "options": options, "keys": "73"}
        Path(f"corpus/{name}.json").write_text(json.dumps(game))
    corpus = stress("--corpus", "corpus", *flags)["corpus"]
    assert (corpus["played"], corpus["skipped"]) == (1, 1)
    assert corpus["first_skipped"].startswith('corpus/bad.json: option "lit_corridors_"')
    shown = run("stress", "--corpus", "corpus", *flags).stdout
    assert "has 1 game and 1 key: 1 played.\nThe folder also keeps 1 skipped game." in shown


def test_a_run_that_played_nothing_fails_and_keeps_the_old_report(first):
    Path("lines.info").write_text("old")
    flags = "--corpus", "corpus", "--character", "@", "--coverage", "lines.info", "--shard", "1/2"
    assert "its hero is not the one" in run("stress", *flags, expect=1).stdout
    assert Path("lines.info").read_text() == "old"
    assert stress("--corpus", "corpus", "--shard", "9999/10000")["corpus"]["played"] == 0


def test_shards_play_other_games_and_their_corpora_merge(searched):
    command = "--guided", "--trials", 41, "--jobs", 1
    shards = [
        stress(*command, "--shard", f"{n}/2", "--corpus", f"all/{n}", "--coverage", f"{n}.info")
        for n in (1, 2)
    ]
    assert sum(shard["trials"] for shard in shards) == 41
    assert not files_of("all/1").keys() & files_of("all/2").keys()
    stress("--corpus", "all", "--shrink", "--coverage", "all.info")
    one, two = lines_of("1.info"), lines_of("2.info")
    assert lines_of("all.info") == {line: one[line] or two[line] for line in one}


def test_a_killed_worker_and_a_killed_campaign_lose_nothing(searched):
    command = [*COMMAND, "stress", "--guided", "--jobs", "1", "--duration", "5m", "--corpus", "c"]

    def wait_for(count):
        deadline = time.monotonic() + 120
        while len(files_of("c")) < count:
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(1)
            psutil.Process(process.pid).children()[0].kill()
            wait_for(600)
        finally:
            process.kill()
    assert stress("--corpus", "c")["corpus"]["played"] == len(files_of("c")) >= 600


def test_a_terminal_shows_lines_corpus_and_findings_and_ctrl_c_reports(searched):
    with Program("stress", "--guided", "--jobs", 1, "--duration", "5m") as program:
        status = re.compile(
            r"[\d,]+ lines \(.*%\), corpus of [1-9][\d,]*, \d+ findings?, \S+ trial"
        )
        program.wait_until(lambda: any(map(status.search, program.lines)))
        program.process.send_signal(signal.SIGINT)
        assert program.finish() == 130
        assert re.search(rb"The corpus has [1-9].*Interrupted", program.output, re.DOTALL)


def test_the_lcov_file_says_which_lines_ran(searched):
    Path("corpus").mkdir()
    game = {"format": 1, "seed": 1, "character": "val-hum-neu-fem", "keys": b"#pray\ry".hex()}
    Path("corpus/pray.json").write_text(json.dumps(game))
    result = stress("--corpus", "corpus", "--coverage", "out/lines.info")
    lines = lines_of("out/lines.info")
    assert (sum(lines.values()), len(lines)) == (result["lines_reached"], result["lines_total"])
    assert is_reached("out/lines.info", "pray.c", "u.uconduct.gnostic++;\n\n    /* set up p_type")
    assert not is_reached("out/lines.info", "pray.c", 'You("are not standing on an altar.");')
    if not shutil.which("genhtml"):
        pytest.skip("needs lcov")
    command = ["genhtml", "--no-sort", "--no-source", "-o", "html", "out/lines.info"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"({result['lines_reached']} of {result['lines_total']} lines)" in shown.stdout


def test_levels_and_character_hold_for_every_game(first):
    flags = "--levels", "oracle,12", "--character", "sam-hum-law-fem", "--trials", 12
    result = stress("--guided", "--corpus", "corpus", *flags)
    assert result["corpus"]["skipped"] == first["corpus"]["games"]
    assert [row["trials"] for row in result["levels"]] == [12, 12]
    assert all(row["reached"] for row in result["levels"])
    games = [game for game in games_of("corpus") if "level" in game]
    assert len(games) == result["corpus"]["added"]
    assert {game["character"] for game in games} == {"sam-hum-law-fem"}
    on_twelve = [game for game in games if game["level"] == "12"]
    depths = [
        nlectl.Game.from_reproducer(game).observation["blstats"][nlectl.tables.NLE_BL_DEPTH]
        for game in on_twelve
    ]
    assert depths.count(12) > len(depths) / 2


def test_a_level_that_the_teleports_miss_gets_a_reproducer(searched):
    settings = check_settings(wizard=True, options=["!status_updates"])
    game = to_json(settings, History(Seeds.of(1)))
    (level,) = parse_levels("3")
    with closing(Runner(Plan(settings, target=Target(profile="coverage")))) as runner:
        result = runner.run(Rounds(level, (Round(game, None, 0, 3, False),), 0, 10, (level,)))
    assert result.counts == {"trials": 1, "missed": 1}
    assert [miss.reproducer["level"] for miss in result.misses] == ["3"]


def test_a_custom_level_and_its_crash(searched):
    room = DATA.parents[1] / "docs/room.des"
    result = stress("--guided", "--des", room, "--trials", 12, "--corpus", "corpus")
    assert result["corpus"]["games"] > 0
    assert all(game["data_files"] for game in games_of("corpus"))
    result = stress("--guided", "--des", DATA / "divide-by-zero.des", "--trials", 5)
    (finding,) = result["findings"]
    assert (finding["detail"], finding["count"]) == ("arithmetic error", 5)
    run("repro", finding["reproducer"], expect=3)


def test_a_small_stack_applies_to_the_games_of_the_corpus_too(first):
    result = stress(*SEARCH[:-1], 30, "--corpus", "corpus", "--stack-size", 4096)
    assert {finding["kind"] for finding in result["findings"]} == {"stack-overflow"}
    assert sum(finding["count"] for finding in result["findings"]) == 30


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        ("--shrink", 2, "Add --corpus"),
        ("--corpus none", 2, "none is not one"),
        ("--guided --corpus file", 2, "file is not one"),
        ("--guided --corpus .", 2, "lies in the corpus"),
        ("--corpus empty --junit empty/a.json", 2, "lies in the corpus"),
        ("--guided --keys 0", 2, "cannot be 0"),
        ("--corpus empty --seed 1", 2, "--seed would do nothing"),
        ("--corpus empty --levels 3", 2, "--levels would do nothing"),
        ("--guided --against nle", 2, "cannot go with --against"),
        ("--coverage x --profile debug", 2, "cannot go with --profile debug"),
        ("--coverage empty", 2, "is a folder"),
        ("--coverage x --junit x", 2, "the same file"),
        ("--corpus empty", 1, "no game to play"),
        ("--guided --corpus damaged", 1, "damaged/a.json is not JSON"),
    ],
)
def test_bad_input(searched, flags, code, cause):
    for folder in ("empty", "damaged"):
        Path(folder).mkdir()
    Path("file").touch()
    Path("damaged/a.json").write_text("{")
    assert cause in run("stress", *flags.split(), expect=code).stderr


def test_every_game_is_compared(first):
    for path in sorted(Path("corpus").iterdir())[25:]:
        path.unlink()
    result = stress(*SEARCH[:-1], 3, "--corpus", "corpus", "--compare", library().artifact.folder)
    assert result["comparison"]["same"] == result["corpus"]["games"] > 25


@needs_the_wheel
def test_blind_trials_are_compared_with_nle():
    shown = run("stress", "--levels", "3,mines:2", "--trials", 4, "--compare", "nle").stdout
    assert "Compared with nle: 8 the same, 0 different." in shown


@pytest.fixture(scope="module")
def look_bug(tmp_path_factory):
    """A source in which describing a square damages the inventory."""
    tree = forks.unpack(tmp_path_factory.mktemp("look") / "nle")
    forks.edit(tree / "src/pager.c", LOOKS, DAMAGE + LOOKS)
    return tree


CONFIRM = """
from contextlib import closing
import nlectl
from nlectl.engine.settings import check_settings
from nlectl.stress.plan import Plan
from nlectl.stress.replay import replay
from nlectl.stress.runner import Runner

game = nlectl.for_this_library({"format": 1, "seed": 1, "keys": b"sshljki".hex()})
keys = list(nlectl.OBSERVATION_KEYS)
nlectl.Game.from_reproducer(game)
with closing(Runner(Plan(check_settings()))) as runner:
    crash = replay(runner.worker, {**game, "observations": keys}).crash
    seen = runner.confirm({"crash": crash, "keys": game["keys"]}, game, None, keys)
print(seen.crash.kind, seen.reproduced, seen.reproducer["observations"])
"""


def test_a_reproducer_notes_the_observation_that_its_crash_needs(look_bug):
    environment = {**os.environ, "NLECTL_LIBRARY": str(forks.artifact_of(look_bug))}
    shown = subprocess.check_output([sys.executable, "-c", CONFIRM], env=environment, text=True)
    assert shown == "fault True ['screen_descriptions']\n"


@pytest.mark.skipif(not os.environ.get("NLECTL_TEST_ALL"), reason="`make test-builds` runs it")
def test_a_users_own_source_takes_over_a_corpus(first, look_bug):
    release = forks.artifact_of(look_bug)
    assert "--profile coverage" in run("stress", "--guided", "--library", release, expect=2).stderr
    own = forks.build("--source", look_bug, "--profile", "coverage").stdout.strip()
    flags = "--corpus", "corpus", "--library", own, "--coverage", "own.info"
    result = stress(*SEARCH[:-1], 300, *flags)
    assert result["corpus"]["played"] == first["corpus"]["games"]
    assert "fault" in {finding["kind"] for finding in result["findings"]}
    assert is_reached("own.info", "pager.c", DAMAGE)


@pytest.mark.parametrize("seed", range(30))
def test_a_cover_has_every_edge_and_no_needless_game(seed):
    rng = random.Random(seed)
    taken = {game: rng.getrandbits(60) & rng.getrandbits(60) for game in range(rng.randrange(25))}
    free = rng.getrandbits(60) if seed % 2 else 0
    needs = cover({game: rng.randint(1, 9) for game in taken}, taken.get, free)

    def union(sets):
        return functools.reduce(operator.or_, sets, free)

    assert union(needs.values()) == union(taken.values())
    for game, needed in needs.items():
        assert needed & ~taken[game] == 0
        assert union(taken[other] for other in needs if other != game) != union(taken.values())


def test_a_cover_prefers_few_keys():
    assert cover({"long": 9, "a": 2, "b": 2}, {"long": 3, "a": 1, "b": 2}.get) == {"a": 1, "b": 2}


@pytest.mark.parametrize("count", [1, 7, 8, 9, 1000])
def test_a_set_of_edges_survives_each_of_its_forms(count):
    for taken in 0, random.Random(count).getrandbits(count), (1 << count) - 1:
        assert edges.from_flags(edges.to_flags(edges.decode(edges.encode(taken)), count)) == taken
