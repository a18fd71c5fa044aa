"""Marks the tests by where they lie, and runs the long ones first."""

import signal
from pathlib import Path

import pytest

# A shell's background jobs ignore Ctrl-C, and so would every process that a test sends it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

TESTS = Path(__file__).parent
#: For each marker of a tox environment, how the ids of its tests begin. They are slow too.
OWN_ENVIRONMENT = {
    "torch": (
        "agent/",
        "test_formats.py::test_json_keeps_every_field[env-report]",  # with PyTorch's fields
        "test_formats.py::test_json_keeps_every_field[eval]",
        "test_formats.py::test_json_keeps_every_field[train]",
    ),
    "upstream": ("compat/test_their_suites.py",),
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
    "report/",
    "portable/test_python_37.py",
    "portable/test_navigation.py",
    "play/",
    "cli/",
    "recordings/test_replay_command.py",
    "levels/test_beside_minihack.py",
    "levels/test_commands.py",
    "engine/test_descriptions.py",
    "test_formats.py::test_json_keeps_every_field",
)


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
    items.sort(key=_file_rank)
