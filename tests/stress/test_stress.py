import json
import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from corpus import DATA
from running import COMMAND, path_with, run, run_json

import nlectl
from nlectl.engine.settings import check_settings
from nlectl.portable.navigation.level_names import parse_levels
from nlectl.stress.campaign import local_runners, run_campaign
from nlectl.stress.plan import Plan, policy_vocabulary
from nlectl.stress.process import Target, Worker
from nlectl.stress.replay import replay
from nlectl.stress.results import Results

SMALL_STACK = ("stress", "--levels", "12,35", "--trials", 60, "--stack-size", 16000)


def test_a_stack_overflow_end_to_end():
    command = ("stress", "--levels", "10-12", "--trials", 400)
    clean = run_json(*command)
    assert (clean["trials"], clean["findings"], clean["stack_size"]) == (1200, [], 1 << 20)
    assert [(row["level"], row["reached"]) for row in clean["levels"]] == [
        (level, 400) for level in ("10", "11", "12")
    ]
    assert not Path("nlectl-findings").exists()

    peak = max(row["stack_peak"] for row in clean["levels"])
    (finding,) = run_json(*command, "--stack-size", peak - 256, expect=3)["findings"]
    assert (finding["kind"], finding["signature"]) == (
        "stack-overflow",
        "stack-overflow in walkfrom",
    )
    assert finding["reproduced"]
    reproducer = nlectl.load_reproducer(finding["reproducer"])
    nlectl.Game.from_reproducer({**reproducer, "stack_size": peak + 16})

    shown = run("repro", finding["reproducer"], expect=3).stdout
    assert "stack-overflow in walkfrom" in shown
    assert "walkfrom x " in shown
    assert "nethack/src/mkmaze.c:" in shown


def test_the_text_has_a_table_a_histogram_and_the_findings():
    text = run(*SMALL_STACK, expect=3).stdout
    for part in "headroom", " KiB ", "###", "walkfrom x ", "nlectl repro nlectl-findings/":
        assert part in text


def test_every_level_is_reached_or_absent():
    rows = run_json("stress", "--levels", "all", "--trials", 4, "--character", "@")["levels"]
    assert len(rows) == 81
    assert all(row["reached"] + row["absent"] == 4 for row in rows)
    assert {"53", "mines:9"} <= {row["level"] for row in rows if row["absent"]}
    assert sum(row["reached"] for row in rows) > 290


def test_reset_stress_only_resets():
    result = run_json("reset-stress", "--duration", "3s", "--keys", 30)
    (row,) = result["levels"]
    assert row["level"] == "reset"
    assert row["reached"] == result["trials"] > 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--levels", "12-x"), "12-x"),
        (("--levels", "0"), "no level 0"),
        (("--levels", "nowhere:3"), "nowhere"),
        (("--character", "val-orc"), "no character"),
        (("--stack-size", "5"), "stack_size"),
        (("--python", "python"), "--against nle"),
        (("--against", "nle", "--stack-size", "9000"), "--stack-size"),
        (("--against", "nle", "--python", "/no/python"), "no program"),
    ],
)
def test_bad_usage(flags, cause):
    assert cause in run("stress", *flags, expect=2).stderr


def test_an_unusable_output_folder_is_refused_at_the_start():
    Path("file").touch()
    assert "--output" in run("stress", "--output", "file/x", expect=1).stderr


def outcome(result):
    files = [Path(finding["reproducer"]).read_text() for finding in result["findings"]]
    return result["levels"], result["findings"], files


def test_jobs_and_shards_change_nothing():
    command = (*SMALL_STACK, "--keys", 40)
    whole = outcome(run_json(*command, "--jobs", 1, expect=3))
    assert whole == outcome(run_json(*command, "--jobs", 3, expect=3))
    assert whole[1][0]["count"] > 10
    assert len(list(Path("nlectl-findings").iterdir())) == len(whole[1])

    shards = [run_json(*command, "--shard", f"{index}/2", expect=3) for index in (1, 2)]
    assert sum(shard["findings"][0]["count"] for shard in shards) == whole[1][0]["count"]
    for row, *parts in zip(whole[0], *(shard["levels"] for shard in shards), strict=True):
        assert (
            sum((Counter(p["stack_histogram"]) for p in parts), Counter()) == row["stack_histogram"]
        )


def start(*arguments):
    command = [*COMMAND, *map(str, arguments), "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True)
    deadline = time.monotonic() + 120
    while not any(Path().glob("nlectl-findings/*.json")):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return process, [child.pid for child in psutil.Process(process.pid).children()]


def test_a_killed_worker_is_replaced():
    command = ("stress", "--levels", "35", "--trials", 400, "--stack-size", 20000, "--jobs", 1)
    process, (worker,) = start(*command)
    os.kill(worker, signal.SIGKILL)
    result = json.loads(process.communicate()[0])
    assert result["workers_killed"] == 1
    assert outcome(result) == outcome(run_json(*command[:-2], expect=3))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_prints_and_keeps_what_was_found(number):
    process, workers = start("stress", "--levels", "35", "--duration", "2m", "--stack-size", 16000)
    os.killpg(process.pid, number)
    result = json.loads(process.communicate(timeout=60)[0])
    assert (process.returncode, result["interrupted"]) == (130, True)
    assert nlectl.load_reproducer(result["findings"][0]["reproducer"])["kind"] == "stack-overflow"
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def campaign(levels, trials=2, key_count=0, **settings):
    settings = check_settings(wizard=True, strict=True, **settings)
    plan = Plan(settings, parse_levels(levels), trials, key_count)
    results = Results(plan, Path("found"))
    run_campaign(results, local_runners(plan, 1))
    return results.to_json()


def stock_file(name):
    from nlectl.gamedata.nhdat import read_archive
    from nlectl.loader import library

    return read_archive((library().artifact.folder / "nhdat").read_bytes())[name]


def test_a_damaged_dungeon_is_a_panic():
    (finding,) = campaign("2", data_files={"dungeon": stock_file("dungeon")[:99]})["findings"]
    assert (finding["kind"], finding["count"], finding["reproduced"]) == ("panic", 2, True)


def test_a_missing_level_is_impossible():
    (finding,) = campaign("castle", data_files={"castle.lev": bytes(99)})["findings"]
    assert finding["kind"] == "impossible"


def test_a_hang_is_reported_only_if_more_time_does_not_end_it():
    assert {f["kind"] for f in campaign("castle", hang_budget=1000)["findings"]} == {"hang"}
    result = campaign("castle", hang_budget=15_000)
    assert (result["levels"][0]["slow"], result["findings"]) == (2, [])


INJECT_FAULT = """
import ctypes, sys
if sys.orig_argv[1].endswith("start.py"):
    from nlectl.engine.game import Game
    reset, kept = Game.reset, []
    def faulty(game, seed):
        observation = reset(game, seed)
        {}
        return observation
    Game.reset = faulty
"""


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("leak", "kept.append(bytearray(b'x' * 1000))"),
        ("nondeterminism", "game.reseed()"),
        ("fault", "seed.core == SEED and ctypes.string_at(0)"),
    ],
)
def test_injected_faults_in_the_worker(kind, fault, tmp_path):
    seed = Plan(check_settings()).game_seed(parse_levels("2")[0], 70)
    source = INJECT_FAULT.format(fault.replace("SEED", str(seed)))
    (tmp_path / "sitecustomize.py").write_text(source)
    faulty = {"PYTHONPATH": path_with(tmp_path), "expect": 3}
    result = run_json("stress", "--levels", 2, "--jobs", 1, **faulty)
    (finding,) = result["findings"]
    assert (result["trials"], finding["kind"], finding["reproduced"]) == (1000, kind, True)
    assert run_json("repro", finding["reproducer"], **faulty)["kind"] == kind
    with closing(Worker(Target())) as worker:
        assert replay(worker, nlectl.load_reproducer(finding["reproducer"])).crash is None


def test_the_policy_uses_every_command_and_lets_time_pass(tmp_path):
    from nlectl.engine.reproducer import to_json
    from nlectl.portable.stress_worker.journal import FILE_SIZE, Journal
    from nlectl.portable.stress_worker.policy import Policy
    from nlectl.stress.nlectl_engine import NlectlEngine

    words, typed = policy_vocabulary(wizard=True), set()
    with (tmp_path / "journal").open("w+b") as file:
        file.truncate(FILE_SIZE)
        engine = NlectlEngine(
            Journal(file.fileno()), to_json(check_settings(wizard=True), None), 1, ()
        )
    policy, turns = Policy(words), 0
    choose = policy.choose_keys
    policy.choose_keys = lambda engine: typed.add(keys := choose(engine)) or keys
    for seed in range(20):
        engine.reset(seed)
        policy.play(engine, seed, 1500)
        turns += engine.blstats[nlectl.tables.NLE_BL_TIME]
    assert len(set(words["commands"])) > 100
    assert {word.encode("latin-1") for word in words["commands"]} <= typed
    assert turns > 20 * 100


def test_the_stack_peak_of_a_custom_level_counts_its_making(tmp_path):
    flags = ("stress", "--des", DATA.parents[1] / "docs/maze.des", "--trials", 20)
    peak = run_json(*flags, "--output", tmp_path)["levels"][0]["stack_peak"]
    run(*flags, "--output", tmp_path, "--stack-size", peak + 512)
    run(*flags, "--output", tmp_path, "--stack-size", peak - 512, expect=3)
