"""That the benchmark runs, and its command. No test here judges a speed."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nlectl.bench import new_levels, runner
from nlectl.bench.engines import installed_engines
from nlectl.bench.speed import Size
from nlectl.minihack_tasks import FAMILIES

pytest.importorskip("nle")


def bench(*arguments):
    command = [sys.executable, "-m", "nlectl", "bench", "--envs=2", "--scale=0.005", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "name", [n for n in runner.MEASUREMENTS if n not in ("batch-4096", "archive", "task", "tasks")]
)
def test_each_measurement_has_something_to_compare_with(name):
    (result,) = runner.run([name], Size(envs=2, scale=0.005), rounds=2)
    if result.unit == "bytes":
        assert result.nle is not None
    else:
        assert 0 < result.lowest <= result.ratio <= result.highest


@pytest.mark.parametrize("name", ["task", "tasks"])
def test_families_are_summed_up_and_those_left_out_are_named(name, monkeypatch):
    group, kept = runner.MEASUREMENTS[name], ["Room", "Boxoban", "MultiRoom", "Quest"]
    assert [member.name for member in group.members] == [f"{name}-{each}" for each in FAMILIES]
    members = tuple(each for each in group.members if each.name.partition("-")[2] in kept)
    monkeypatch.setitem(runner.MEASUREMENTS, name, dataclasses.replace(group, members=members))
    room, boxoban, *others, summary = runner.run([name], Size(envs=2, scale=0.05), rounds=2)
    assert (boxoban.ratio, boxoban.left_out[:15]) == (None, "minihack raises")
    ratios = sorted(each.nlectl / each.nle for each in (room, *others))
    assert [summary.lowest, summary.ratio, summary.highest] == ratios
    assert "3 families" in summary.title


def test_the_program_for_any_release_runs(capsys):
    path = Path(new_levels.__file__)
    exec(path.read_text().replace("update, 50)", "update, 1)"), {"__name__": "__main__"})
    assert "steps/s in CPU time" in capsys.readouterr().out


def test_both_engines_play_the_same_episodes():
    ours, theirs = (engine.env(("blstats",)) for engine in installed_engines())
    for _ in range(3):
        for action in np.random.default_rng(0).integers(1, 9, 30).tolist():
            assert (ours.step(action)[0]["blstats"] == theirs.step(action)[0]["blstats"]).all()
        assert (ours.reset()[0]["blstats"] == theirs.reset()[0]["blstats"]).all()


def test_json_and_a_plot(tmp_path):
    done = bench("--only=game", "--only=env", "--rounds=2", "--json", f"--plot={tmp_path}/a.png")
    assert done.returncode == 0, done.stderr
    assert [row["name"] for row in json.loads(done.stdout)["measurements"]] == ["game", "env"]
    assert Image.open(tmp_path / "a.png").format == "PNG"


@pytest.mark.parametrize(
    ("argument", "cause"), [("--only=speed", "Choose from: resets"), ("--plot=a.txt", ".png")]
)
def test_bad_usage_is_refused_before_anything_is_measured(argument, cause):
    done = bench(argument)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
