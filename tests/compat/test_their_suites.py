"""nle's and minihack's own tests, from their source packages, on the stand-in."""

import os
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from compat.packages import unpack_tests
from compat.running import HERE, WHOLE, nlectl_run

from nlectl.builder.downloads import SOURCE_PACKAGE
from nlectl.builder.pins import Pin

MINIHACK = Pin(
    "minihack-1.0.2.tar.gz",
    "dd219af762f2adc859f523edf7b5a22a90015c2f561f68a9a4f8268d76afcd44",
    backend="setuptools.build_meta",
)


def run_suite(pin, modules, chosen, folder):
    """How many tests pass, fail and are skipped; and each failure's test and message."""
    unpack_tests(pin, modules, folder)
    (folder / "pytest.ini").touch()
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    flags = ["-p", "fixed_seeds", "--junitxml=report.xml", "--tb=line", "-k", chosen]
    done = nlectl_run("-m", "pytest", *flags, cwd=folder, env={"PYTHONPATH": path})
    assert done.returncode in (0, 1), done.stdout[-3000:] + done.stderr[-3000:]
    cases = list(ElementTree.parse(Path(folder, "report.xml")).iter("testcase"))
    counts = Counter(case[0].tag if len(case) else "passed" for case in cases)
    print(pin.name, dict(counts))
    return counts, {
        case.get("name"): case[0].get("message")
        for case in cases
        if len(case) and case[0].tag != "skipped"
    }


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
