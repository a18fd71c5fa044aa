"""Marks the tests by where they lie, skips Linux's own elsewhere, and runs the long ones first."""

import os
import signal
import sys
from pathlib import Path

import pytest

# A shell's background jobs ignore Ctrl-C, and so would every process that a test sends it to.
signal.signal(signal.SIGINT, signal.default_int_handler)
# No test fetches Boxoban's levels from their home.
os.environ["NLECTL_BOXOBAN_URL"] = "file:///nonexistent/boxoban-levels.tar.gz"
# Nor does `play` find the developer's own ~/.nethackrc.
os.environ["NETHACKOPTIONS"] = f"@{os.devnull}"

TESTS = Path(__file__).parent
#: For each marker of a tox environment, how the ids of its tests begin. They are slow too.
OWN_ENVIRONMENT = {
    "torch": (
        "agent/",
        "trainers/test_data_loader.py",
        "trainers/test_examples.py",
        "trainers/test_sb3.py",
        "test_formats.py::test_json_keeps_every_field[env-report]",  # with PyTorch's fields
        "test_formats.py::test_json_keeps_every_field[eval]",
        "test_formats.py::test_json_keeps_every_field[train]",
    ),
    "trainers": ("trainers/",),
    "upstream": ("compat/test_their_suites.py",),
    "old": ("old_programs/",),
    "ray": ("stress/test_ray.py",),
}
#: How the ids of the slow tests begin. They run in this order, and before the others, so that no
#: core is left waiting for a long test at the end.
SLOW = (
    "builder/",
    "stress/",
    "portable/",
    "compat/",
    "test_docs.py::test_a_pages_",
    "bench/",
    "archive/test_at_scale.py",
    "levels/test_server.py::test_its_memory",
    "report/",
    "portable/test_python_37.py",
    "portable/test_navigation.py",
    "play/",
    "cli/",
    "recordings/test_replay_command.py",
    "dataset/test_folders.py",
    "catalogue/test_beside_minihack.py",
    "catalogue/test_commands.py",
    "catalogue/test_downloads.py",
    "catalogue/test_endings.py",
    "levels/test_beside_minihack.py",
    "levels/test_commands.py",
    "engine/test_descriptions.py",
    "test_formats.py::test_json_keeps_every_field",
)
#: For each reason, how the ids of the tests begin that are skipped on another system. A test that
#: needs a program, such as qemu or unshare, or nle's x86-64 wheel, looks for that itself.
ONLY_ON_LINUX = {
    "nle plays other games elsewhere, and only its ELF library gives names to backtraces": (
        "bench/test_bench.py::test_both_engines_play_the_same_episodes",
        "cli/test_commands.py::test_under_nlectl_run_the_real_nle_is_still_the_one_compared",
        "portable/test_nle_data.py",
        "portable/test_planted_bugs.py",
        "report/test_attachment.py::test_a_finding_of_nles_is_played_on_that_nle",
        "stress/test_against_nle.py",
        "stress/test_repro.py::test_the_observations_that_a_finding_names_are_computed",
        "stress/test_suite.py::test_a_finding_is_played_on_nle_if_nle_found_it",
        "test_docs.py::test_a_pages_commands_run_in_order[comparing.md]",
        "test_docs.py::test_a_pages_transcripts_are_true",
    ),
    "it drives gdb": (
        "builder/test_profiles.py::test_a_debugger_shows_the_source",
        "stress/test_repro.py::test_the_debugger_stops_at_the_crash",
    ),
    "it takes the Mac for another platform": (
        "report/test_attachment.py::test_an_overflow_on_another_processor_is_not_cleared_here",
        "stress/test_comparison.py::test_an_artifact_that_cannot_be_loaded_is_refused[change0",
    ),
    "it needs Linux's system calls, /proc, /dev/full or limits on memory": (
        "archive/test_at_scale.py::test_the_budget_bounds",
        "builder/test_arithmetic.py::test_every_processor_and_profile",
        "cli/test_commands.py::test_output_that_cannot_be_written_is_an_error",
        "engine/test_containment.py::test_a_limit_on_the_address_space_is_named",
        "engine/test_containment.py::test_a_process_holds_as_many_games_as_a_vector",
        "engine/test_descriptions.py::test_a_description_that_faults_is_left_out",
        "levels/test_server.py",
        "stress/test_stress.py::test_injected_faults_in_the_worker[leak",
    ),
    "macOS loads no library that was edited after it was signed": (
        "builder/test_artifact.py::test_a_damaged_artifact_is_refused[_as_from_another_header",
    ),
    "macOS allows only UTF-8 in a file's name": (
        "stress/test_suite.py::test_junit_is_valid_whatever_a_file_holds",
    ),
}


def _id(item):
    return f"{item.path.relative_to(TESTS).as_posix()}::{item.name}"


def _file_rank(item):
    path = item.path.relative_to(TESTS).as_posix()
    starts = (start.partition("::")[0] for start in SLOW)
    return next((rank for rank, start in enumerate(starts) if path.startswith(start)), len(SLOW))


@pytest.hookimpl(tryfirst=True)  # before -m selects by these markers
def pytest_collection_modifyitems(items):
    for item in items:
        markers = [name for name, ids in OWN_ENVIRONMENT.items() if _id(item).startswith(ids)]
        if markers or _id(item).startswith(SLOW):
            for name in (*markers, "slow"):
                item.add_marker(name)
        for reason, ids in ONLY_ON_LINUX.items():
            if sys.platform != "linux" and _id(item).startswith(ids):
                item.add_marker(pytest.mark.skip(f"only on Linux: {reason}"))
    items.sort(key=_file_rank)
