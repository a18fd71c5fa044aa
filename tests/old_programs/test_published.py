"""Published packages, unchanged. docs/migrating.md lists them."""

import json

import pytest
from compat.packages import run_suite
from compat.running import WHOLE, nlectl_run, output_of
from old_programs.releases import pin, run_text, with_releases


def test_the_suite_of_nle_0_9(tmp_path):
    modules = ["test_envs", "test_nethack", "test_system"]
    chosen = "" if WHOLE else "not (TestGymEnv and (Stair or Oracle or Gold or Eat or Scout))"
    counts, failures = run_suite(pin("nle-0.9.1"), modules, chosen, tmp_path)
    assert failures == {}
    assert counts == {"passed": 153 if WHOLE else 69, "skipped": 4}


def test_the_suite_of_minihack_0_1(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", with_releases("minihack-0.1.6")["PYTHONPATH"])
    chosen = "" if WHOLE else "Room-5x5 or KeyRoom-S5 or WoD-Easy-Full or Reward or Subprocess"
    counts, failures = run_suite(
        pin("minihack-0.1.6"), ["test_envs", "test_system"], chosen, tmp_path
    )
    assert failures == {}
    assert counts == {"passed": 1121 if WHOLE else 47}


@pytest.mark.parametrize(
    ("package", "releases"),
    [
        ("gym", ["minihack-0.1.3"]),
        ("gym", ["minihack-0.1.6"]),
        ("gymnasium", ["minihack-1.0.2"]),
        ("gymnasium", ["minihack-1.0.2", "gymnasium-1.0"]),
    ],
)
def test_each_minihack_solves_a_room_and_a_puzzle(tmp_path, monkeypatch, package, releases):
    (tmp_path / "hard").mkdir()
    (tmp_path / "hard/000.txt").write_text("; 0\n#######\n#@$  .#\n#######\n")
    monkeypatch.setenv("NLECTL_BOXOBAN_DIR", str(tmp_path))
    text = f"""
import minihack, {package} as gym
for task, actions in ("Room-5x5", [5] * 4), ("Boxoban-Hard", [1] * 3):
    env = gym.make(f"MiniHack-{{task}}-v0")
    env.reset()
    print([env.step(action)[1:3] for action in actions][-1])
"""
    assert run_text(tmp_path, text, *releases) == "(1.0, True)\n" * 2


def test_the_first_reports_loop_through_aicrowd_gym(tmp_path):
    text = """
import aicrowd_gym, nle
env = aicrowd_gym.make("NetHackChallenge-v0", wizard=True)
keys = dict(zip("#wizlevprt\\r10", [20, 102, 44, 104, 1, 35, 98, 60, 67, 91, 19, 111, 110]))
keys["o"], depths = 57, set()
for _ in range(200):
    env.reset()
    for key in "#wizlevelport\\r10\\r":
        observation, reward, done, info = env.step(keys[key])
    while observation["misc"][2]:
        observation, reward, done, info = env.step(keys["\\r"])
    depths.add(int(observation["blstats"][12]))
print(depths)
"""
    assert run_text(tmp_path, text, "aicrowd_gym") == "{10}\n"


def test_pufferlibs_environments(tmp_path):
    text = """
import pufferlib.vector
from pufferlib.environments import minihack, nethack

for module in (nethack, minihack):
    envs = pufferlib.vector.make(
        module.env_creator(), num_envs=2, num_workers=1, backend=pufferlib.vector.Multiprocessing
    )
    envs.reset()
    frames = {envs.step(envs.action_space.sample())[0].tobytes() for _ in range(400)}
    envs.close()
    print(len(frames) > 100)
"""
    assert run_text(tmp_path, text, "pufferlib", "minihack-0.1.6") == "True\nTrue\n"


def test_nethackers_arena_learns_the_cause_of_death(tmp_path):
    (tmp_path / "bot.py").write_text("""
class Praying:
    def reset(self, observation):
        pass

    def act(self, observation):
        is_asked, _, is_paging = observation["misc"]
        return 19 if is_paging else 7 if is_asked else 62

make_agent = Praying
""")
    arena = ["-m", "nethackers.arena.run", "--solution", tmp_path, "--out", "results.json"]
    arena += ["--batch", '[[1, "val-dwa-law-fem"]]']
    output_of(nlectl_run(*arena, cwd=tmp_path, env=with_releases("nethackers"), input=""))
    [result] = json.loads((tmp_path / "results.json").read_text())
    assert result["status"] == "completed"
    assert (result["turns"], result["cause_of_death"]) == (9, "killed by an Aleax of Tyr")  # nle's
