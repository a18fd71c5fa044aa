"""That the benchmark runs, and its command. No test here judges a speed."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from nlectl.bench import runner
from nlectl.bench.engines import installed_engines
from nlectl.bench.speed import Size

pytest.importorskip("nle")


def bench(*arguments):
    command = [sys.executable, "-m", "nlectl", "bench", "--envs=2", "--scale=0.005", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "name", [name for name in runner.MEASUREMENTS if name not in ("batch-4096", "archive")]
)
def test_each_measurement_has_something_to_compare_with(name):
    (result,) = runner.run([name], Size(envs=2, scale=0.005), rounds=2)
    if result.unit == "bytes":
        assert result.nle is not None
    else:
        assert 0 < result.lowest <= result.ratio <= result.highest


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
