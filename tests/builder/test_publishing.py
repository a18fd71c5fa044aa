"""Putting an artifact into the cache or an output folder, whatever fails on the way."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from fault_injection import disk_full, every_fault, interrupt, out_of_memory

from nlectl import NlectlError
from nlectl.artifacts import lookup
from nlectl.artifacts.manifest import open_artifact, write_manifest
from nlectl.artifacts.targets import host_target
from nlectl.builder import cache
from nlectl.builder.export import export
from nlectl.errors import BuildError

FAULTS = pytest.mark.parametrize("fail", [disk_full, out_of_memory, interrupt])


def small_artifact(folder, text):
    (folder / "data").mkdir(parents=True)
    for name in (host_target().library_name, "lines", "nhdat", "symbols", "data/file"):
        (folder / name).write_text(text)
    write_manifest(folder, {"target": host_target().name, "profile": "release"})
    return open_artifact(folder)


def text_of(folder):
    return (open_artifact(folder).folder / "nhdat").read_text()


@pytest.fixture
def new(tmp_path):
    return small_artifact(tmp_path / "new", "new")


@pytest.fixture
def syncs(monkeypatch):
    """The inodes that are synced. Nothing waits for the disk."""
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    return synced


@FAULTS
@pytest.mark.usefixtures("syncs")
def test_after_any_fault_an_export_is_the_old_one_or_the_new_one(new, tmp_path, fail):
    folder = tmp_path / "dist/target"
    for fault in every_fault(fail=fail):
        shutil.rmtree(folder.parent, ignore_errors=True)
        small_artifact(folder, "old")
        exported = None
        with suppress(NlectlError, MemoryError, KeyboardInterrupt), fault:
            exported = export(new, folder)
        assert text_of(folder) in (["new"] if exported else ["old", "new"])
        export(new, folder)
        assert list(folder.parent.iterdir()) == [folder]
    assert exported


@FAULTS
@pytest.mark.usefixtures("syncs")
def test_after_any_fault_a_cache_entry_is_the_old_one_or_the_new_one(tmp_path, monkeypatch, fail):
    class Runner:
        cache_suffix = "local"

        def run(self, job):
            return small_artifact(job.scratch / "artifact", "new").folder

    monkeypatch.setenv("NLECTL_CACHE_DIR", str(tmp_path))
    entry = lookup.entry_folder(host_target())
    monkeypatch.setattr(cache, "entry_folder", lambda *inputs: entry)  # hashing them is slow
    monkeypatch.setattr(cache.recipe, "code_hash", lambda: cache.CODE_HASH)
    monkeypatch.setattr(cache, "fetch_source", lambda folder, progress: folder)
    for fault in every_fault(fail=fail):
        shutil.rmtree(entry, ignore_errors=True)
        small_artifact(entry, "old")
        built = None
        with suppress(BuildError, MemoryError, KeyboardInterrupt), fault:
            built = cache.ensure_built(host_target(), runner=Runner(), force=True)
        assert text_of(entry) in (["new"] if built else ["old", "new"])
    assert built
    assert not list(entry.parent.glob(".*"))


def test_every_file_and_folder_is_synced_and_the_parent_last(new, tmp_path, syncs):
    folder = export(new, tmp_path / "target").folder
    assert set(syncs[:-1]) == {path.stat().st_ino for path in (folder, *folder.rglob("*"))}
    assert syncs[-1] == tmp_path.stat().st_ino


@pytest.mark.parametrize(
    ("name", "link_to"),
    [
        ("target", "../new"),
        ("target", "nowhere"),
        ("target/mine", "../../new"),
        ("target/mine", "nowhere"),
        ("target/nhdat", "../../new/nhdat"),
        ("target/data", "../../new/data"),
        ("target/empty", None),
    ],
)
def test_a_link_or_a_folder_of_the_user_s_is_never_replaced(new, tmp_path, name, link_to):
    folder, path = export(new, tmp_path / "dist/target").folder, tmp_path / "dist" / name
    if path.exists():
        path.rename(tmp_path / "moved")
    path.symlink_to(link_to) if link_to else path.mkdir()
    before = path.lstat()
    with pytest.raises(BuildError, match=Path(name).name):
        export(new, folder)
    assert os.path.samestat(path.lstat(), before)
