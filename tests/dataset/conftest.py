import pytest
from game_folders import record_games

from nlectl.dataset import index

LENGTHS = (40, 3, 170, 0, 25, 50, 11, 64)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setattr(index, "cache_folder", lambda: folder)
    return folder


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """Eight episodes with ttyrecs, of which the fourth has no key. No test may change it."""
    return record_games(tmp_path_factory.mktemp("recorded") / "run", LENGTHS, first_seed=4).parent
