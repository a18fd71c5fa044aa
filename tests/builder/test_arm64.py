"""The libraries for linux-arm64 and macos-arm64 under qemu-user, in an arm64 Python."""

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import arm64_side
import dividing
import pytest
from corpus import (
    DATA,
    GAMES,
    checksums,
    frames,
    in_parts,
    new_game,
    read_games,
    sample,
    without_openings,
)
from emulation import (
    ARM,
    MAC,
    MAC_PAGE_SIZE,
    STAND_IN,
    needs_qemu,
    new_compiler,
    runnable_copy,
    write_launcher,
)

import nlectl
from nlectl.artifacts import native
from nlectl.artifacts.manifest import files_in
from nlectl.builder import sources
from nlectl.builder.compiler import WARNINGS
from nlectl.builder.container import image, pins
from nlectl.builder.game_data import build_game_data
from nlectl.builder.toolchain import Toolchain
from nlectl.progress import silently
from nlectl.stress.folders import reproducers_in

pytestmark = needs_qemu

DOCS = DATA.parents[1] / "docs"
CORPUS, WHOLE = os.environ.get("NLECTL_TEST_CORPUS"), bool(os.environ.get("NLECTL_TEST_ALL"))
#: A target and a size of pages.
LINUXES = [(ARM.name, size) for size in (4096, MAC_PAGE_SIZE, 65536)]
A_MAC = (MAC.name, MAC_PAGE_SIZE)
CALL = """
import pickle, sys
calls = pickle.load(sys.stdin.buffer)
pickle.dump([function(*arguments) for function, *arguments in calls], sys.stdout.buffer)
"""
#: A maze on Dlvl 10 that needs half as much stack again.
OVERFLOW = {
    "format": 1,
    "seed": 123960554759833,
    "wizard": True,
    "keys": b"\x1610\r".hex(),
    "stack_size": 12000,
}
OLD_STACK = 16384  # what nle 0.8.1 leaves a game on such a Mac
SHORT_HANGS = {"hang_budget": 500_000}  # the usual budget lasts for minutes under qemu


def on(*machines):
    names = [f"{target}-{size // 1024}k" for target, size in machines]
    return pytest.mark.parametrize("machine", machines, ids=names, indirect=True)


on_every_machine, on_both_systems = on(*LINUXES, A_MAC), on(LINUXES[1], A_MAC)


@dataclass(frozen=True)
class Machine:
    target: str
    page_size: int
    python: Path
    library: Path

    def run(self, *arguments, given=b"", expect=0):
        done = subprocess.run(
            [self.python, *map(str, arguments)],
            env={
                "NLECTL_LIBRARY": self.library,
                "OPENBLAS_NUM_THREADS": "1",
                "PYTHONPATH": DATA.parent,
            },
            cwd=self.python.parent,
            input=given,
            capture_output=True,
            check=False,
        )
        assert done.returncode == expect, done.stderr.decode()
        return done.stdout

    def call(self, calls):
        """Each is a function of arm64_side.py and its arguments. One process makes them all."""
        return pickle.loads(self.run("-c", CALL, given=pickle.dumps(list(calls))))

    def stress(self, *flags):
        return json.loads(self.run("-m", "nlectl", "stress", *flags, "--json"))


@pytest.fixture(scope="module")
def arm_python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64") / "python"
    packages = image.unpack_python("arm64", folder, silently)
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-warn-conflicts",
        "--target",
        packages,
    ]
    needed = ["cffi", "gymnasium", "numpy", "platformdirs", "pyelftools", "typer"]
    subprocess.run([*pip, *pins.pip_flags("arm64"), *needed], check=True)
    (packages / "nlectl").symlink_to(Path(nlectl.__file__).parent.resolve())
    (packages / "native").symlink_to(native.FOLDER.resolve())
    return folder / "bin/python3"


@pytest.fixture(scope="module")
def libraries(arm, mac, wrapper, tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    return {a.target.name: runnable_copy(a, folder / a.target.name, wrapper) for a in (arm, mac)}


@pytest.fixture
def machine(request, arm_python, libraries):
    target, size = request.param
    python = write_launcher(arm_python.with_name(f"python-{size}"), arm_python, size)
    machine = Machine(target, size, python, libraries[target])
    if int(machine.run("-S", "-c", "import mmap; print(mmap.PAGESIZE)")) != size:
        pytest.skip("this qemu cannot change the size of pages")
    return machine


def assert_parity(machine, cases, keys_between_moves=100):
    found = machine.call((arm64_side.parity, case, keys_between_moves) for case in cases)
    pairs = zip(cases, found, strict=True)
    assert [case["name"] for case, result in pairs if result != (case["crc"], case["ends"])] == []
    assert cases


def as_played_here(folder):
    """A folder's games with this machine's checksums, less any that begins another or crashes."""
    games = {path.stem: nlectl.load_reproducer(path) for path in reproducers_in(folder)}
    for name, case in without_openings(games).items():
        game = new_game(case)
        with suppress(nlectl.GameCrashed):
            yield {**case, "name": name, "crc": checksums(frames(game, case)), "ends": game.done}


@on(*LINUXES)
def test_parity_on_linux(machine):
    shares = in_parts(sample(70_000), len(LINUXES))
    assert_parity(machine, shares[LINUXES.index((machine.target, machine.page_size))])


@on(A_MAC)
def test_parity_on_macos(machine):
    assert_parity(machine, sample(25_000), 20)


@on_both_systems
def test_parity_in_every_game(slow, machine):
    assert_parity(machine, list(GAMES.values()))


@on_both_systems
def test_parity_with_a_move_at_every_step(slow, machine):
    assert_parity(machine, sample(90_000), 1)


@pytest.mark.skipif(not CORPUS, reason="`make test-arm64 CORPUS=PATH` runs it")
@on_both_systems
def test_parity_on_another_corpus(machine):
    path = Path(CORPUS)
    assert_parity(
        machine, list(as_played_here(path) if path.is_dir() else read_games(path).values())
    )


@on_every_machine
def test_every_kind_of_crash_has_the_backtrace_that_it_has_here(machine):
    names = "fault-in-learn fault-in-dealloc_obj panic-in-addinv impossible-in-dospinweb"
    paths = [DOCS / f"crashes/{name}.json" for name in (*names.split(), "hang-in-steal_it")]
    if WHOLE:
        paths = sorted(DOCS.glob("crashes/*.json"))
    games = {path.stem: nlectl.load_reproducer(path) | SHORT_HANGS for path in paths}
    games["overflow"] = OVERFLOW
    here = {name: arm64_side.crash(game) for name, game in games.items()}
    found = machine.call((arm64_side.crash, game) for game in games.values())
    assert dict(zip(games, found, strict=True)) == here
    kinds = {crash[0] for crash in here.values() if crash}
    assert kinds == {"fault", "hang", "impossible", "panic", "stack-overflow"}


@on_both_systems
def test_a_division_by_zero_is_the_same_fault(machine):
    assert machine.run("-c", dividing.program()).decode() == dividing.EXPECTED


@on(A_MAC)
def test_an_overflow_is_caught_with_signals_blocked_and_after_a_fork(machine):
    ways = arm64_side.crash_on_a_thread_that_blocks_signals, arm64_side.crash_after_a_fork
    found = machine.call((way, OVERFLOW) for way in ways)
    assert found == [("stack-overflow", {signal.SIGSEGV, signal.SIGBUS}), 0]


@on(A_MAC)
def test_the_hosts_own_fault_still_kills_it(machine):
    program = (
        "import ctypes, nlectl; nlectl.Game().reset(1); print(flush=True); ctypes.string_at(8)"
    )
    assert machine.run("-c", program, expect=-signal.SIGSEGV) == b"\n"


@on(A_MAC)
def test_a_vector_plays_on_threads_and_records(machine):
    (found,) = machine.call([(arm64_side.recorded_on_threads, 50)])
    assert found == arm64_side.recorded_on_threads(50)
    assert len(found[1]) >= 16


@on(A_MAC)
def test_a_custom_level_compiles_to_the_same_bytes(machine, tmp_path):
    """The first two pass an int where the level compiler reads a long."""
    bodies = ["WALLIFY", "NOMAP", 'MONSTER: "no such beast", random', "LOOP [3] {"]
    paths = [tmp_path / f"{index}.des" for index in range(len(bodies))]
    for path, body in zip(paths, bodies, strict=True):
        path.write_text(f"MAZE: \"level\", ' '\n{body}\n")
    paths += [DOCS / "maze.des", DOCS / "room.des"]
    here = list(map(arm64_side.level, paths))
    assert [type(result) for result in here] == [dict, dict, str, str, dict, dict]
    assert machine.call((arm64_side.level, path) for path in paths) == here


def test_the_macs_own_tools_make_the_same_data_and_headers(
    source_package, mac_work, wrapper, tmp_path
):
    """As a build on a Mac would. `mac_work` has what this machine's tools made."""

    class Emulating(Toolchain):
        def run(self, program, *arguments, **places):
            if Path(program).parent.name == MAC.name:
                program = str(wrapper.program(Path(program)))
            return super().run(program, *arguments, **places)

    sources.unpack(source_package, tmp_path / "nethack")
    shutil.copytree(native.FOLDER, tmp_path / "native")
    build_game_data(new_compiler(tmp_path, Emulating), MAC)
    made, expected = files_in(tmp_path / "nethack"), files_in(mac_work / "nethack")
    assert made.keys() == expected.keys() >= {"dat/nhdat", "include/date.h", "src/tile.c"}
    assert [name for name in made if made[name].read_bytes() != expected[name].read_bytes()] == []


@on(A_MAC)
def test_the_main_job(machine):
    result = machine.stress("--levels", "10-12", "--trials", 10, "--jobs", 1)
    assert ([row["reached"] for row in result["levels"]], result["findings"]) == ([10] * 3, [])


@on(A_MAC)
def test_the_stack_is_as_the_page_about_the_report_says(slow, machine):
    rows = machine.stress("--levels", "10-12", "--trials", 1000)["levels"]
    measured = []
    for row in rows:
        too_deep = sum(n for low, n in row["stack_histogram"].items() if int(low) >= OLD_STACK)
        measured.append(
            (row["level"], f"{row['stack_median']:,}", f"{row['stack_peak']:,}", str(too_deep))
        )
    deepest = OVERFLOW | {"seed": rows[0]["stack_peak_seed"], "stack_size": OLD_STACK}
    ((kind, _, functions),) = machine.call([(arm64_side.crash, deepest)])
    assert (kind, functions[0]) == ("stack-overflow", "walkfrom"), measured
    page = (DOCS / "reports.md").read_text()
    assert re.findall(r"(?m)^\| (1[012]) \| (\S+) \| (\S+) \| (\d+) \|$", page) == measured


def test_the_stand_in_has_the_numbers_and_layouts_of_apples_headers(tmp_path):
    shutil.copy(STAND_IN / "apple.h", tmp_path / "apple.c")
    new_compiler(tmp_path).preprocess(
        "cc", ("-target", MAC.zig_triple), "apple.c", "apple", WARNINGS
    )
