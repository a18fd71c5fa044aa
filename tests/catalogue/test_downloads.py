"""MiniHack's package and Boxoban's levels, from a server on loopback."""

import hashlib
import io
import os
import shutil
import tarfile
from pathlib import Path

import gymnasium
import pytest
from mock_index import forget_other_indexes, serving
from named_tasks import PUZZLES, puzzle_file

import nlectl
from nlectl.boxoban import download as boxoban_download
from nlectl.catalogue import package
from nlectl.loader import library
from nlectl.progress import silently

HARD, CORRIDOR = "nlectl/MiniHack-Boxoban-Hard-v0", "nlectl/MiniHack-Corridor-R2-v0"
FILES = {
    f"hard/{number:03}.txt": puzzle_file((PUZZLES * 334)[:count]).encode()
    for number, count in enumerate([1000, 1000, 1000, 332])
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """An empty cache, and no index but this server, which offers the real package."""
    library()
    real = package.fetch_package(silently)
    with serving(tmp_path / "served") as server:
        forget_other_indexes(monkeypatch, tmp_path, server.server_port)
        (server.root / "simple/minihack").mkdir()
        shutil.copy(real, server.root / "simple/minihack" / package.PACKAGE.name)
        monkeypatch.setenv("PIP_INDEX_URL", f"{server.url}/simple")
        monkeypatch.setenv("NLECTL_BOXOBAN_URL", f"{server.url}/levels.tar.gz")
        for name in ("NLECTL_BOXOBAN_DIR", "NLECTL_MINIHACK_PACKAGE"):
            monkeypatch.delenv(name, raising=False)
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
        monkeypatch.setattr(boxoban_download, "SHA256", boxoban_download.content_hash(hashes))
        package._files.cache_clear()
        yield server


def offer(server, files, top="boxoban-levels-master"):
    with tarfile.open(server.root / "levels.tar.gz", "w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"{top}/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def cached(tmp_path):
    return sorted(path for path in (tmp_path / "cache").rglob("*.gz"))


def test_the_package_is_fetched_once_and_only_for_a_level_that_needs_it(server, tmp_path):
    gymnasium.make("nlectl/MiniHack-Room-5x5-v0").reset()
    assert server.requests == []
    gymnasium.make(CORRIDOR).reset()
    assert cached(tmp_path) == [tmp_path / "cache/sources" / package.PACKAGE.name]
    server.requests.clear()
    package._files.cache_clear()
    gymnasium.make(CORRIDOR).reset()
    assert server.requests == []


def test_without_the_package_it_says_where_to_put_it(server, tmp_path, monkeypatch):
    copy = shutil.move(server.root / "simple/minihack" / package.PACKAGE.name, tmp_path / "copy")
    with pytest.raises(nlectl.BuildError, match=f"copy it into {tmp_path}/cache/sources"):
        gymnasium.make(CORRIDOR)
    monkeypatch.setenv("NLECTL_MINIHACK_PACKAGE", str(tmp_path / "pip.conf"))
    with pytest.raises(nlectl.BuildError, match=r"pip\.conf has the wrong hash"):
        gymnasium.make(CORRIDOR)
    monkeypatch.setenv("NLECTL_MINIHACK_PACKAGE", str(copy))
    gymnasium.make(CORRIDOR).reset()


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_puzzles_are_pinned_by_content_and_fetched_once(server, tmp_path):
    offer(server, {"README.md": b"changed", **dict(reversed(FILES.items()))}, top="any-name")
    gymnasium.make_vec(HARD, 3).reset()
    gymnasium.make(HARD).reset()
    assert server.requests == ["/levels.tar.gz"]
    assert [path.name for path in cached(tmp_path)] == [f"00{n}.txt.gz" for n in range(4)]


def test_other_puzzles_are_refused(server, tmp_path):
    offer(server, FILES | {"hard/003.txt": FILES["hard/003.txt"].replace(b"@$ ", b"@ $")})
    with pytest.raises(nlectl.BuildError, match="not the pinned ones"):
        gymnasium.make(HARD)
    assert cached(tmp_path) == []


@pytest.mark.parametrize("fault", [404, 503, "drop", "cut short"])
def test_a_failed_download_leaves_nothing_and_the_next_works(server, tmp_path, fault):
    offer(server, FILES)
    if fault == "cut short":
        os.truncate(server.root / "levels.tar.gz", 5000)
    else:
        server.faults.append(fault)
    with pytest.raises(nlectl.BuildError, match=r"(?s)cannot download boxoban-levels.*levels_dir"):
        gymnasium.make(HARD)
    assert cached(tmp_path) == []
    offer(server, FILES)
    gymnasium.make(HARD).reset()


def test_a_mirrors_password_is_not_shown(server, monkeypatch):
    monkeypatch.setenv("NLECTL_BOXOBAN_URL", f"http://me:hunter22@{server.host}/levels.tar.gz")
    server.login = "me:another"
    with pytest.raises(nlectl.BuildError, match="401") as caught:
        gymnasium.make(HARD)
    assert "hunter22" not in str(caught.value)
    server.login = "me:hunter22"
    offer(server, FILES)
    gymnasium.make(HARD).reset()


def test_damage_in_the_cache_is_found_and_mended(server, tmp_path):
    offer(server, FILES)
    env = gymnasium.make(HARD)
    for path in cached(tmp_path):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    with pytest.raises(nlectl.LevelError, match=r"(?s)is damaged.*Delete that file"):
        env.reset()
    path.unlink()
    gymnasium.make(HARD).reset()


@pytest.mark.skipif(
    not os.environ.get("NLECTL_BOXOBAN_DIR"), reason="NLECTL_BOXOBAN_DIR is not set"
)
def test_the_pin_is_that_of_the_real_puzzles():
    root, hashes = Path(os.environ["NLECTL_BOXOBAN_DIR"]), {}
    for part, total in boxoban_download.PUBLISHED.items():
        files = {f"{part}/{path.name}": path.read_bytes() for path in (root / part).glob("*.txt")}
        assert sum(content.count(b";") for content in files.values()) == total
        hashes |= {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    assert boxoban_download.content_hash(hashes) == boxoban_download.SHA256
