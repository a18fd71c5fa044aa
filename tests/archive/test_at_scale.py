"""The example, the benchmark, and the budget beside the process's real memory."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import nlectl
from nlectl.bench import runner
from nlectl.bench.speed import Size

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "go_explore.py"
SEARCH = """
import json, sys
import gymnasium, nlectl
from nlectl.portable.stress_worker.checks import memory_in_use

states, memory = map(int, sys.argv[1:])
envs = gymnasium.make_vec("nlectl/NetHackScore-v0", 8, observation_keys=["blstats"])
envs.action_space.seed(0)
archive = nlectl.Archive(memory)
envs.reset(seed=0)
[archive["start"]] = envs.snapshot(0)
envs.restore(archive.pop("start"))
before = peak = memory_in_use()[0]
for step in range(states // 8):
    if step % 10 == 9:
        envs.restore([archive[step * index // 8, index] for index in range(8)])
        envs.reseed(step)
    for _ in range(4):
        envs.step(envs.action_space.sample() % 8 + 1)
    for index in range(8):
        [archive[step, index]] = envs.snapshot(index)
    peak = max(peak, memory_in_use()[0])
print(json.dumps([peak - before, archive.memory_used]))
"""


def test_the_budget_bounds_the_resident_memory():
    """Images fill the budget early, and must then give most of it up to the states' objects."""
    states, memory = (50_000, 100 << 20) if os.environ.get("NLECTL_TEST_ALL") else (4000, 8 << 20)
    command = [sys.executable, "-Werror::RuntimeWarning", "-c", SEARCH, str(states), str(memory)]
    resident, counted = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert 0.95 * memory < counted <= memory
    assert 0.85 * memory < resident < memory + (3 << 20)


def test_go_explore_descends_and_its_file_is_small(tmp_path, monkeypatch, capsys):
    path = tmp_path / "descent.archive"
    monkeypatch.setattr(sys, "argv", ["go_explore.py", "--rounds=40", f"--save={path}"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    archive = nlectl.Archive.load(path)
    deepest = max(archive)
    assert deepest[0] >= 2
    assert f"{len(archive)} cells; depth {deepest[0]}" in capsys.readouterr().out
    assert path.stat().st_size < 200 * len(archive)
    game = nlectl.Game.from_reproducer(archive[deepest].slot.game.reproducer())
    assert game.observation["blstats"][nlectl.tables.NLE_BL_DEPTH] == deepest[0]


def test_the_benchmark_gives_each_figure():
    pytest.importorskip("nle")
    results = {each.name: each for each in runner.run(["archive"], Size(scale=0.01), rounds=1)}
    assert len(results) == 5
    assert results["archive-restore"].ratio > 0
    assert 0 < results["archive-file"].nlectl < 200
