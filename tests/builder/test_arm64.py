"""The linux-arm64 library under qemu-user, driven by an arm64 Python with this same nlectl."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import dividing
import pytest
from corpus import DATA, checksums, frames, in_parts, new_game, read_games, sample, without_openings

import nlectl
from nlectl.artifacts import native
from nlectl.builder.container import image, pins
from nlectl.progress import silently
from nlectl.stress.folders import reproducers_in

SYSTEM = Path("/usr/aarch64-linux-gnu")
CORPUS = os.environ.get("NLECTL_TEST_CORPUS")
MAC_PAGE_SIZE = 16384
PAGE_SIZES = [4096, MAC_PAGE_SIZE, 65536]
# It reads games from stdin. Its argument is how often, in keys, a game moves to another block.
PARITY = f"""
import json, sys
sys.path.insert(0, {str(DATA.parent)!r})
from corpus import checksums, moving_frames, new_game

for case in json.load(sys.stdin):
    games = [new_game(case), new_game(case)]
    found = checksums(moving_frames(games, case, int(sys.argv[1]))), games[0].done
    print(case["name"], "same" if found == (case["crc"], case["ends"]) else "differs")
"""
CRASHES = f"""
import nlectl
from nlectl.diagnostics.backtrace import symbolize

for play in (
    lambda: nlectl.Game.from_reproducer({str(DATA / "reproducers/panic.json")!r}),
    lambda: nlectl.Game(stack_size=2048).reset(seed=1),
):
    try:
        play()
    except nlectl.GameCrashed as crash:
        print(crash.kind, symbolize(crash.addresses)[-1].function)
"""

pytestmark = pytest.mark.skipif(
    not shutil.which("qemu-aarch64") or not (SYSTEM / "lib/libstdc++.so.6").exists(),
    reason="needs Debian's qemu-user and libstdc++6-arm64-cross",
)


@pytest.fixture(scope="module")
def arm_python(arm, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64") / "python"
    packages = image.unpack_python("arm64", folder, silently)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", packages]
    needed = ["cffi", "gymnasium", "numpy", "platformdirs"]
    subprocess.run([*pip, *pins.pip_flags("arm64"), *needed], check=True)
    (packages / "nlectl").symlink_to(Path(nlectl.__file__).parent.resolve())
    (packages / "native").symlink_to(native.FOLDER.resolve())

    def run(page_size, *arguments, text=""):
        qemu = [shutil.which("qemu-aarch64"), "-L", SYSTEM, "-p", str(page_size)]
        done = subprocess.run(
            [*qemu, folder / "bin/python3", *arguments],
            env={"NLECTL_LIBRARY": arm.folder, "OPENBLAS_NUM_THREADS": "1"},
            cwd=folder,
            input=text,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture(params=PAGE_SIZES)
def page_size(request, arm_python):
    if int(arm_python(request.param, "-c", "import mmap; print(mmap.PAGESIZE)")) != request.param:
        pytest.skip("this qemu cannot change the size of pages")
    return request.param


def assert_parity(arm_python, page_size, cases, keys_between_moves=100):
    found = arm_python(page_size, "-c", PARITY, str(keys_between_moves), text=json.dumps(cases))
    assert found.splitlines() == [f"{case['name']} same" for case in cases] != []


def as_played_here(folder):
    """A folder's games with this machine's checksums, less any that begins another or crashes."""
    games = {path.stem: nlectl.load_reproducer(path) for path in reproducers_in(folder)}
    for name, case in without_openings(games).items():
        game = new_game(case)
        with suppress(nlectl.GameCrashed):
            yield {**case, "name": name, "crc": checksums(frames(game, case)), "ends": game.done}


def test_parity(arm_python, page_size):
    share = in_parts(sample(70_000), len(PAGE_SIZES))[PAGE_SIZES.index(page_size)]
    assert_parity(arm_python, page_size, share)


def test_parity_with_a_move_at_every_step(slow, arm_python):
    assert_parity(arm_python, MAC_PAGE_SIZE, sample(90_000), 1)


@pytest.mark.skipif(not CORPUS, reason="`make test-arm64 CORPUS=PATH` runs it")
def test_parity_on_another_corpus(arm_python):
    path = Path(CORPUS)
    cases = as_played_here(path) if path.is_dir() else read_games(path).values()
    assert_parity(arm_python, MAC_PAGE_SIZE, list(cases))


def test_crashes_are_caught_and_traced(arm_python, page_size):
    assert arm_python(page_size, "-c", CRASHES) == "panic game_main\nstack-overflow game_main\n"


def test_a_division_by_zero_is_the_same_fault(arm_python):
    assert arm_python(PAGE_SIZES[0], "-c", dividing.program()) == dividing.EXPECTED
