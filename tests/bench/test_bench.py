"""That the benchmark runs, and its command. No test here judges a speed."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from nlectl.bench import new_levels, programs, runner
from nlectl.bench.engines import installed_engines
from nlectl.bench.speed import Size
from nlectl.errors import NlectlError
from nlectl.minihack_tasks import FAMILIES

pytest.importorskip("nle")


def bench(*arguments):
    command = [sys.executable, "-m", "nlectl", "bench", "--envs=2", "--scale=0.005", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


#: These are tested on their own, or differ from another only in a size or an id.
LEFT_OUT = ("batch-4096", "archive", "task", "tasks", "run-river", "run-quest")


@pytest.mark.parametrize("name", [name for name in runner.MEASUREMENTS if name not in LEFT_OUT])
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


def test_a_program_that_cannot_run_is_left_out_or_reported():
    room = dataclasses.replace(runner.MEASUREMENTS["run-room"], runs="no_such_package")
    result = runner.measure_speed(room, installed_engines(), Size(), rounds=1)
    assert (result.nlectl, result.left_out) == (None, "no_such_package is not installed")
    with pytest.raises(NlectlError, match=r"Nothing-v0 on nle ended with status 1: .*Nothing"):
        programs._workload("", "Nothing-v0", 1).prepare(installed_engines()[1], Size())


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
