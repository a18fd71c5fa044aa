"""The object cache: what an edit rebuilds, and that it never serves a wrong file."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest

from nlectl.artifacts.lookup import cache_folder
from nlectl.artifacts.targets import host_target
from nlectl.builder import compiler as compiler_module
from nlectl.builder import object_cache
from nlectl.builder.compiler import WARNINGS, Compiler
from nlectl.builder.game_data import PROGRAM_FLAGS
from nlectl.builder.object_cache import ObjectCache
from nlectl.builder.toolchain import Toolchain
from nlectl.errors import BuildError
from nlectl.progress import silently

FLAGS = ("-target", host_target().zig_triple, *PROGRAM_FLAGS)
SOURCES = {
    "main.c": '#include "outer.h"\nint main(void) { return VALUE; }\n',
    "last/outer.h": '#include "an inner #1 $é.h"\n',
    "last/an inner #1 $é.h": "#define VALUE (1 + MORE)\n",
    "last/other.h": "#define VALUE 3\n",
    "first/unused.h": "",
}


@pytest.fixture
def new_compiler(tmp_path):
    """Each is a new build, in its own folder, with this test's cache."""

    def make(sources, log):
        folder = tmp_path / uuid4().hex
        for name, text in sources.items():
            (folder / "native" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "native" / name).write_text(text, "utf-8")
        compiler = Compiler(Toolchain(folder, log, 1, silently), ObjectCache(tmp_path / "objects"))
        compiler.scan_sources()
        return compiler

    return make


@pytest.fixture
def run(new_compiler, host_artifact):
    """Builds and runs SOURCES with some files replaced. Gives its status and the steps run."""

    def run(edits=None, more=0, flags=()):
        log = []
        compiler = new_compiler(SOURCES | (edits or {}), log.append)
        search = ("-Inative/first", "-Inative/last", f"-DMORE={more}")
        text = compiler.preprocess("cc", (*FLAGS, *search), "native/main.c", "main", WARNINGS)
        compiler.compile("cc", (*FLAGS, *flags), text, "main.o")
        # With the usual cache, which has zig's runtime.
        linker = Compiler(compiler.toolchain, ObjectCache(cache_folder() / "objects"))
        linker.link(FLAGS, ["main.o"], "main")
        status = subprocess.run([compiler.folder / "main"], check=False).returncode
        return status, " ".join(re.findall(r" -w (-E|-c) ", "\n".join(log)))

    assert run() == (1, "-E -c")
    return run


@pytest.mark.parametrize(
    ("change", "status", "steps"),
    [
        ({}, 1, ""),
        ({"edits": {"last/other.h": "not included"}}, 1, ""),
        ({"edits": {"last/outer.h": SOURCES["last/outer.h"][:-1] + " /* note */\n"}}, 1, "-E"),
        ({"edits": {"main.c": "int main(void) { return 9; }\n"}}, 9, "-E -c"),
        ({"edits": {"last/an inner #1 $é.h": "#define VALUE 2\n"}}, 2, "-E -c"),
        ({"edits": {"first/outer.h": "#define VALUE 4\n"}}, 4, "-E -c"),
        ({"more": 4}, 5, "-E -c"),
        ({"flags": ["-O1"]}, 1, "-c"),
    ],
    ids="nothing unused-header comment source header hiding-header macro flag".split(),
)
def test_a_change_reruns_the_steps_that_read_it(run, change, status, steps):
    assert run(**change) == (status, steps)
    assert run() == (1, "")


def test_a_newly_included_header_becomes_an_input(run):
    edits = {"last/outer.h": '#include "other.h"\n'}
    assert run(edits)[0] == 3
    assert run(edits | {"last/other.h": "#define VALUE 6\n"})[0] == 6
    assert run()[0] == 1


def test_a_warning_fails_every_time_even_if_preprocessing_hides_it(run):
    for _ in range(2):
        with pytest.raises(BuildError, match="within block comment"):
            run({"main.c": SOURCES["main.c"][:-1] + " /* /* */\n"})


@pytest.mark.parametrize(
    "damage",
    [
        lambda content, other: b"",
        lambda content, other: content[:-1],
        lambda content, other: content[:80] + bytes([content[80] ^ 1]) + content[81:],
        lambda content, other: other,
    ],
    ids=["empty", "cut short", "one bit", "another entry"],
)
def test_a_damaged_entry_is_a_miss_and_is_replaced(run, tmp_path, damage):
    entries = {path: path.read_bytes() for path in (tmp_path / "objects").iterdir()}
    contents = list(entries.values())
    for index, (path, content) in enumerate(entries.items()):
        path.write_bytes(damage(content, contents[index - 1]))
    assert run() == (1, "-E -c")
    assert run() == (1, "")


def test_passes_rerun_for_other_input_settings_code_or_tools(new_compiler, monkeypatch):
    def runs(text, settings):
        compiler, calls = new_compiler({"in": text}, print), []

        def step():
            calls.append((compiler.folder / "out").write_text(text))

        compiler.run_passes(step, ["native/in"], settings, ["out"])
        assert (compiler.folder / "out").read_text() == text
        return bool(calls)

    assert [runs("a", 1), runs("a", 1), runs("b", 1), runs("a", 2)] == [True, False, True, True]
    monkeypatch.setattr(compiler_module, "CODE_HASH", "edited")
    assert runs("a", 1)
    monkeypatch.setattr(compiler_module.recipe, "PACKAGES", {"ziglang": "another"})
    assert runs("a", 1)


def test_readers_writers_and_trimmers_may_run_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(object_cache, "SIZE_LIMIT", 150_000)
    cache, content = ObjectCache(tmp_path / "objects"), os.urandom(100_000)
    (tmp_path / "file").write_bytes(content)

    def work(index):
        cache.store(str(index % 2), tmp_path, ["file"])
        folder = tmp_path / str(index)
        found = cache.restore(str(index % 2), folder) and (folder / "file").read_bytes()
        cache.trim()
        return found

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(100))) - {False} == {content}


def test_trimming_keeps_the_entries_that_were_used_last(tmp_path, monkeypatch):
    monkeypatch.setattr(object_cache, "SIZE_LIMIT", 25_000)
    cache = ObjectCache(tmp_path / "objects")
    (tmp_path / "file").write_bytes(os.urandom(10_000))
    for time, key in enumerate("abcd"):
        cache.store(key, tmp_path, ["file"])
        os.utime(cache.folder / key, (time, time))
    assert cache.restore("a", tmp_path)
    cache.trim()
    assert sorted(path.name for path in cache.folder.iterdir()) == ["a", "d"]


def test_an_edit_to_our_c_compiles_none_of_nethack(
    build, edited_checkout, cache_of_objects, host_artifact, tmp_path
):
    # The usual cache may have the artifact without its objects, or this edit from an earlier run.
    settings = {"NLECTL_CACHE_DIR": cache_of_objects(tmp_path / "cache")}
    assert build("--no-docker", **settings).returncode == 0
    for name in ("game/rng.c", "host/game.c", "ttyrec/records.c"):
        with (edited_checkout / "native" / name).open("a") as file:
            file.write(f"int function_{uuid4().hex}(void) {{ return 0; }}\n")

    done = build("--no-docker", "--verbose", cwd=edited_checkout, **settings)
    assert done.returncode == 0, done.stderr  # so it has played the known game
    made = {Path(path).stem for path in re.findall(r" -o (\S+\.(?:i|ll|o))\n", done.stderr)}
    assert {"game_rng", "host_game", "ttyrec_records"} <= made
    assert {name for name in made if not name.startswith("game_")} <= {
        *("host_game", "ttyrec_records", "objects_layout")
    }
    assert "empty.c" not in done.stderr  # zig's runtime
    assert b"an edit" in Path(done.stdout.strip(), host_artifact.library.name).read_bytes()
