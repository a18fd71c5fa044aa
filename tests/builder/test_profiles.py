"""The debug and ubsan profiles, and backtraces."""

import shutil
from pathlib import Path

import dividing
import pytest
from corpus import DATA

import nlectl
from nlectl.builder.verify import differences
from nlectl.diagnostics.backtrace import symbolize
from nlectl.diagnostics.undefined import is_checked, undefined_behaviour

PANIC = DATA / "reproducers/panic.json"
PARITY = f"""
import sys
sys.path.insert(0, {str(DATA.parent)!r})
from corpus import checksums, frames, new_game, sample
from nlectl.diagnostics.undefined import undefined_behaviour

for case in sample(90_000):
    game = new_game(case)
    assert checksums(frames(game, case)) == case["crc"], case["name"]
    if reports := undefined_behaviour(game):
        print(*reports, sep="\\n")
        game.reset(seed=1)
        assert not undefined_behaviour(game)
"""


@pytest.fixture(scope="module")
def bare_machine(build, made_once, cache_of_objects, source_package):
    """A plain build from no cached object, with no Docker, no index, and nothing at all on PATH."""

    def fill(folder):
        (cache_of_objects(folder) / "sources").unlink()
        done = build(
            *("--profile", "ubsan", "--force", "--source", source_package),
            PATH=folder,
            NLECTL_CACHE_DIR=folder,
            PIP_NO_INDEX=1,
        )
        assert done.returncode == 0, done.stderr
        (folder / "artifact").symlink_to(done.stdout.strip())
        (folder / "stderr").write_text(done.stderr)

    return made_once("bare machine é", fill)


@pytest.fixture
def ubsan(bare_machine):
    return bare_machine / "artifact"


def test_without_an_engine_a_plain_build_is_local_and_says_so(bare_machine):
    lines = (bare_machine / "stderr").read_text().splitlines()
    (line,) = [line for line in lines if "Docker" in line]
    assert line.startswith("Building the same bytes without Docker (no Docker engine answers")


def test_cached_objects_give_the_same_bytes_as_a_clean_build(
    build, ubsan, cache_of_objects, tmp_path
):
    arguments = ("--no-docker", "--profile", "ubsan", "--verbose")
    done = build(*arguments, NLECTL_CACHE_DIR=cache_of_objects(tmp_path))
    assert done.returncode == 0, done.stderr
    assert "$ zig clang" not in done.stderr
    assert list(differences(Path(done.stdout.strip()), ubsan)) == []


def test_ubsan_plays_nles_games_and_reports_file_and_line(python, ubsan):
    done = python("-c", PARITY, NLECTL_LIBRARY=ubsan)
    assert done.returncode == 0, done.stderr
    assert "nethack/src/zap.c:4246: index out of bounds, in dobuzz" in done.stdout.splitlines()


def test_the_known_undefined_behaviour_does_what_it_records(python, ubsan):
    paths = sorted((DATA.parents[1] / "docs/crashes").glob("undefined-*.json"))
    assert paths
    for path in paths:
        done = python("-m", "nlectl", "repro", path, NLECTL_LIBRARY=ubsan)
        assert f"{nlectl.load_reproducer(path)['signature']}, after" in done.stdout


def test_ubsan_reports_a_division_by_zero_and_faults_as_the_others_do(python, ubsan):
    lines = python("-c", dividing.program(), NLECTL_LIBRARY=ubsan).stdout.splitlines()
    assert lines[::2] == dividing.EXPECTED.splitlines()
    assert lines[1::2] == ["nethack/src/rnd.c:64: division by zero or with overflow, in RND"] * 40


@pytest.mark.parametrize("profile", ["host_artifact", "debug"])
def test_a_division_by_zero_is_the_same_fault(python, request, profile):
    done = python("-c", dividing.program(), NLECTL_LIBRARY=request.getfixturevalue(profile).folder)
    assert done.stdout == dividing.EXPECTED, done.stderr


def test_release_notes_no_undefined_behaviour():
    game = nlectl.Game()
    game.reset(seed=1)
    assert (is_checked(), undefined_behaviour(game)) == (False, [])


def test_debug_plays_nles_games(python, debug):
    done = python("-c", PARITY, NLECTL_LIBRARY=debug.folder)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


@pytest.mark.skipif(not shutil.which("gdb"), reason="needs gdb")
def test_a_debugger_shows_the_source_and_the_running_games_globals(python, debug):
    commands = ("set breakpoint pending on", "break wiz_panic", "run", "print plname", "list")
    gdb = ("gdb", "-nx", "-batch", f"--directory={debug.folder}/source")
    done = python(
        *("-c", f"import nlectl; nlectl.Game.from_reproducer({str(PANIC)!r})"),
        under=(*gdb, *(f"--eval-command={command}" for command in commands), "--args"),
        NLECTL_LIBRARY=debug.folder,
        DEBUGINFOD_URLS=None,
    )
    assert '$1 = "wizard"' in done.stdout
    assert "wiz_panic(VOID_ARGS)" in done.stdout


def test_a_backtrace_names_the_lines_that_made_each_call(debug):
    with pytest.raises(nlectl.GameCrashed) as caught:
        nlectl.Game.from_reproducer(PANIC)
    frames = symbolize(caught.value.addresses)
    assert [frame.function for frame in frames[:3]] == ["panic", "wiz_panic", "doextcmd"]
    assert frames[-1].function == "game_main"
    source = (debug.folder / "source" / frames[1].file).read_text().splitlines()
    assert "panic(" in source[frames[1].line - 1]


def test_an_address_outside_the_code_has_no_frame():
    assert symbolize([0, -1, 1 << 40]) == []
