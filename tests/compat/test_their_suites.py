"""nle's and minihack's own tests, from their source packages, on the stand-in."""

from compat.packages import run_suite
from compat.running import WHOLE

from nlectl.builder.downloads import SOURCE_PACKAGE
from nlectl.builder.pins import Pin

MINIHACK = Pin(
    "minihack-1.0.2.tar.gz",
    "dd219af762f2adc859f523edf7b5a22a90015c2f561f68a9a4f8268d76afcd44",
    backend="setuptools.build_meta",
)


def test_nles_suite(tmp_path):
    modules = ["test_envs", "test_nethack", "test_system", "test_tiles"]
    chosen = "" if WHOLE else "not (TestGymEnv and (Stair or Oracle or Gold or Eat or Scout))"
    counts, failures = run_suite(SOURCE_PACKAGE, modules, chosen, tmp_path)
    assert failures == {}
    assert counts == {"passed": 183 if WHOLE else 87, "skipped": 6}


def test_nles_suite_for_datasets(tmp_path):
    # Only a test that always skips itself would call this.
    (tmp_path / "memory_profiler.py").write_text("memory_usage = None")
    modules = ["test_converter", "test_dataset", "test_db", "test_populate_db"]
    counts, failures = run_suite(SOURCE_PACKAGE, modules, "", tmp_path)
    assert failures == {}
    assert counts == {"passed": 46, "skipped": 1}


def test_minihacks_suite(tmp_path):
    chosen = "" if WHOLE else "Room-5x5 or KeyRoom-S5 or WoD-Easy-Full or Reward or Subprocess"
    counts, failures = run_suite(MINIHACK, ["test_envs", "test_system"], chosen, tmp_path)
    # These fail on nle too: they expect three values from get_seeds(), and it gives four.
    for name, message in failures.items():
        assert name.startswith("test_seed_rollout_seeded"), (name, message)
        assert "Left contains one more item: None" in message, (name, message)
    assert counts == ({"passed": 1053, "failure": 68} if WHOLE else {"passed": 41, "failure": 6})
