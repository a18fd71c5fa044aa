"""Both sides of a measurement get the same seeds and actions, play the same games, and count
what they do."""

import subprocess
import sys
from collections import Counter

import pytest
from reference import frozen_environment, needs_the_wheel, on_nle

from nlectl.bench import nle_program
from nlectl.bench.runner import MEASUREMENTS
from nlectl.bench.speed import Workload

pytest.importorskip("nle")
pytestmark = needs_the_wheel

#: For each measurement: its scale here, the entry of the log that it counts, and how many of those
#: make one. Those in WITH_AN_ENDING are long enough to go on into a new episode.
SAME_GAMES = {
    "resets": (0.02, "reset", 1),
    "game": (0.1, "step", 1),
    "games": (1, "step", 1),
    "mature": (0.05, "step", 2),
    "env": (0.1, "step", 1),
    "env-default": (0.01, "step", 1),
    "env-keeping": (0.01, "step", 1),
    "vector": (10, "step", 1),
    "vector-default": (0.5, "step", 1),
    "views": (0.5, "step", 1),
    "threads": (0.1, "step", 1),
    "threads-32": (0.005, "step", 1),
    "batch-task": (0.1, "step", 1),
    "record-env": (0.1, "step", 1),
    "record-env-default": (0.01, "step", 1),
    "record-vector": (10, "step", 1),
    "record-vector-default": (0.5, "step", 1),
    "keys-env": (0.1, "step", 1),
    "keys-vector": (0.5, "step", 1),
    "keys-short": (0.1, "step", 1),
    "level": (0.025, "step", 1),
    "level-event": (0.125, "step", 1),
    "level-resets": (0.02, "reset", 1),
    "stress": (0.2, "trial", 1),
}
WITH_AN_ENDING = ("game", "env", "vector", "record-env", "record-vector", "level", "level-event")
BATCHES = [name for name in MEASUREMENTS if name.removeprefix("batch-").isdigit()]
DATASETS = ["dataset", "dataset-nle", "dataset-keys", "dataset-open"]
PROGRAMS = [name for name in MEASUREMENTS if name.startswith("run-")]
SCALES = {
    **{name: scale for name, (scale, *_) in SAME_GAMES.items()},
    **dict.fromkeys([*BATCHES[:3], "snapshots", "read", "seek"], 0.01),
    **dict.fromkeys(DATASETS, 0.002),
    **dict.fromkeys(["level-list", "level-update", "level-new"], 0.01),
}


@pytest.fixture(scope="module")
def sides():
    def call(name):
        is_vector = any(
            word in name for word in ("vector", "views", "threads", "batch", "new", "short")
        )
        return {"name": name, "scale": SCALES[name], "is_vector": is_vector}

    return dict(zip(SCALES, on_nle("both_sides", [*map(call, SCALES)], "bench_side"), strict=True))


def kinds(log):
    return Counter(entry[0] for entry in log)


def test_no_measurement_of_speed_is_left_out():
    timed = {
        name for name, measurement in MEASUREMENTS.items() if isinstance(measurement, Workload)
    }
    assert timed == {*SCALES, *BATCHES, *PROGRAMS, "real-games"}  # see test_real_games.py


@pytest.mark.parametrize("name", SAME_GAMES)
def test_both_sides_play_the_same_games(sides, name):
    (count, log), (other_count, other_log) = sides[name]
    _, counted, entries = SAME_GAMES[name]
    assert log == other_log
    assert count == other_count == kinds(log)[counted] / entries > 0
    if name in WITH_AN_ENDING:
        assert kinds(log[:-10]).keys() & {"end", "reset"}


@pytest.mark.parametrize("name", BATCHES[:3])
def test_a_batch_counts_the_step_of_each_game(sides, name):
    (count, log), _ = sides[name]
    assert count == kinds(log)["step"] == kinds(log)["observation"] * int(name.partition("-")[2])


@pytest.mark.parametrize("name", ["level-list", "level-update"])
def test_a_change_of_level_counts_resets_that_show_other_levels(sides, name):
    (count, log), (other_count, other_log) = sides[name]
    assert count == other_count == kinds(log)["reset"] == kinds(other_log)["reset"] > 0
    assert log != other_log


def test_new_levels_count_the_step_of_each_game(sides):
    for count, log in sides["level-new"]:
        assert count == kinds(log)["step"] > 0


def test_a_snapshot_is_compared_with_a_reset_of_nle(sides):
    (_, our_log), (count, log) = sides["snapshots"]
    assert our_log == []
    assert log == [("reset", seed) for seed in range(count)] != []


def test_both_readers_read_every_frame(sides):
    (count, _), (other_count, _) = sides["read"]
    assert count == other_count >= 2 * 200  # a frame or more for each step, in each round


@pytest.mark.parametrize("name", DATASETS)
def test_both_datasets_count_the_same(sides, name):
    (count, _), (other_count, _) = sides[name]
    assert count == other_count == 2 * (200 if name == "dataset-open" else 32 * 80)


def test_the_long_recording_has_ten_times_the_frames(sides):
    (count, _), (other_count, _) = sides["seek"]
    assert count == 10 * other_count > 0


WATCHING = """
import gymnasium, runpy, sys
class Watched(gymnasium.Wrapper):
    def step(self, action):
        result = self.env.step(action)
        print("step", action, result[0]["blstats"][:2], *result[1:3])
        return result
make = gymnasium.make
gymnasium.make = lambda *arguments, **named: Watched(make(*arguments, **named))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.mark.parametrize("name", ["run-challenge", "run-room"])
def test_the_unchanged_program_plays_the_steps_that_it_is_asked_for_on_both(name, tmp_path):
    """The other three differ from these only in their ids."""
    (script := tmp_path / "watching.py").write_text(WATCHING)
    arguments = [script, nle_program.__file__, MEASUREMENTS[name].prepare.args[0]]
    ours, theirs = (
        subprocess.check_output(
            [sys.executable, *launcher, *arguments], input="100\n", env=environment, text=True
        ).splitlines()[:-1]
        for launcher, environment in ((["-m", "nlectl", "run"], None), ([], frozen_environment()))
    )
    assert ours[ours.index("ready") :] == theirs[theirs.index("ready") :]
    assert len(ours) - ours.index("ready") == 101
