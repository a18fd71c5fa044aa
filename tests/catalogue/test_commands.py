"""`nlectl envs`, and the named tasks in play and stress. tests/agent has train and eval."""

import json
import subprocess
import sys

import gymnasium
import pytest
from named_tasks import make, needs
from running import run, run_json
from terminals import Program

import nlectl


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)


def test_every_id_is_listed_without_numpy_or_gymnasium():
    blocked = "import sys; sys.modules.update(dict.fromkeys(['numpy', 'gymnasium', 'cffi']))"
    command = [sys.executable, "-c", f"{blocked}; import nlectl.cli as cli; cli.main()"]
    listed = json.loads(subprocess.check_output([*command, "envs", "--json"]))
    assert [entry["id"] for entry in listed] == [i for i in gymnasium.registry if "nlectl/" in i]
    assert all(entry["goal"] and entry["family"] for entry in listed)
    (entry,) = (entry for entry in listed if entry["id"].endswith("KeyRoom-S15-v0"))
    assert (entry["actions"], entry["max_episode_steps"]) == (10, 400)
    assert bytes(entry["action_keys"]) == b"kljhunby,a"


def test_a_pattern_chooses_ids():
    assert run("envs", "room*DARK-5").stdout.splitlines() == [
        "Id                                Actions  Steps  Goal",
        "nlectl/MiniHack-Room-Dark-5x5-v0        8    100  Reach the stairs in one room",
    ]
    assert "Did you mean MiniHack-KeyRoom-S5-v0" in run("envs", "keyrom", expect=2).stderr


def test_envs_fetches_what_its_ids_need(tmp_path):
    refused = run(
        "envs", "boxoban", "--download", expect=1, NLECTL_CACHE_DIR=tmp_path, NLECTL_BOXOBAN_DIR=""
    )
    assert "cannot download boxoban-levels from file:" in refused.stderr


def test_a_saved_puzzle_goes_on_without_its_folder(monkeypatch):
    monkeypatch.setenv("NLECTL_BOXOBAN_DIR", needs("Boxoban")["levels_dir"])
    env = make("MiniHack-Boxoban-Hard-v0")
    env.reset(seed=4)
    with Program("play", "--env", "boxoban-hard", "--seed", 4) as program:
        program.expect("step 0")
        program.type("k")
        program.expect("step 1")
        program.type("\003")
        assert program.finish() == 130
    monkeypatch.setenv("NLECTL_BOXOBAN_DIR", "nowhere")
    total = sum(env.step(key)[1] for key in "kj")
    with Program("play", "--resume") as program:
        program.expect("step 1")
        program.type("j")
        program.expect(f"return {total:.6g}")


def test_stress_starts_as_the_task_does():
    task = "MiniHack-Quest-Medium-v0"
    flags = "--trials", 2, "--jobs", 1, "--stack-size", 4096
    finding = run_json("stress", "--env", task, *flags, expect=3)["findings"][0]
    found, own = nlectl.load_reproducer(finding["reproducer"]), make(task, strict=True)
    own.reset()
    for name in ("character", "options", "data_files", "spawn_monsters"):
        assert found[name] == own.unwrapped.reproducer()[name]


@pytest.mark.parametrize("command", [["play", "--random"], ["stress"]])
def test_a_mistaken_task_is_explained(command, tmp_path):
    mistyped = run(*command, "--env", "MiniHack-Rivr-v0", expect=2)
    assert "Did you mean MiniHack-River-v0" in mistyped.stderr
    (tmp_path / "my.des").write_text(nlectl.LevelGenerator().get_des())
    assert "takes no --des" in run(*command, "--env", "river", "--des", "my.des", expect=2).stderr
