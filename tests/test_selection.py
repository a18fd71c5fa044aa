"""The lists of tests/conftest.py."""

from itertools import chain

import pytest
from conftest import ONLY_ON_LINUX, OWN_ENVIRONMENT, SLOW, TESTS


@pytest.mark.parametrize(
    "listed", [SLOW, *OWN_ENVIRONMENT.values(), list(chain(*ONLY_ON_LINUX.values()))]
)
def test_each_entry_names_a_test(listed):
    for start in listed:
        path, _, name = start.partition("[")[0].partition("::")
        assert (TESTS / path).exists(), start
        assert not name or f"def {name}" in (TESTS / path).read_text(), start
