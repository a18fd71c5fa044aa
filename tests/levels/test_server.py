"""The level compiler's process: what it survives, and when it ends."""

import gc
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import gymnasium
import pytest
from rooms import NAVIGATION, room

from nlectl import LevelError
from nlectl.levels import level_settings, server
from nlectl.loader import library


def text(number):
    return f"MAZE: \"mylevel\", ' '\nGOLD: {number}, (4,2)\n".encode()


def by_command_line(text, folder):
    (folder / "in.des").write_bytes(text)
    subprocess.run([library().program("lev_comp"), "in.des"], cwd=folder, check=True)
    return (folder / "mylevel.lev").read_bytes()


def compilers():
    """Among this process's children, with any that have ended and not been waited for."""
    found = set()
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            pid, name, _, parent = path.read_text().split()[:4]
        except (OSError, ValueError):
            continue
        if (name, parent) == ("(lev_comp)", str(os.getpid())):
            found.add(int(pid))
    return found


@pytest.fixture(autouse=True)
def _without_garbage():
    """Or an earlier test's environment, and its compiler, could go in the middle of this one."""
    gc.collect()


@pytest.fixture
def running():
    """A server, and its process."""
    others, own = compilers(), server.Server()
    own.compile(text(0))
    (pid,) = compilers() - others
    return own, pid


@pytest.mark.parametrize(
    ("before", "exit_code"),
    [
        (text(1) + b"$place = (1,1)\n", 0),
        (text(1) + b"GEOMETRY: center, center\nMAP\n..\nENDMAP\n", 0),
        (text(1) + b"LOOP [2] {\nIF [50%] {\n", 1),
        (text(1) + b'MONSTER: "%s", random\n' % (b"l" * 900_000), None),
    ],
    ids=["a variable", "a map", "an open block", "a crash"],
)
def test_no_level_depends_on_an_earlier_one(running, before, exit_code, tmp_path):
    own, pid = running
    level = text(2) + b"$place = 3\nGOLD: $place, (30,12)\n"
    code = own.compile(before).exit_code
    assert code < 0 if exit_code is None else code == exit_code
    assert own.compile(level) == (0, "", by_command_line(level, tmp_path))
    assert (pid in compilers()) == (exit_code == 0)
    assert own.compile(text(3) + b"GOLD: $place, (1,1)\n").complaints.startswith("(stdin): line 3,")


def test_its_memory_does_not_grow(running):
    own, pid = running
    level = text(1) + b'$name = "%s"\nMESSAGE: $name\n' % (b"x" * 200) * 50
    pages = []
    for _ in range(2):
        assert all(own.compile(level).level for _ in range(200))
        pages.append(int(Path(f"/proc/{pid}/statm").read_text().split()[1]))
    assert pages[1] - pages[0] < 100


def test_a_flood_of_warnings_does_not_block_it(running):
    answer = running[0].compile(text(1) + b'REGION: (0,0,1,1), lit, "odd"\n' * 10_000)
    assert answer.complaints.startswith("(stdin): line 3")


def test_one_that_was_killed_is_started_again(running):
    own, pid = running
    expected = own.compile(text(1))
    os.kill(pid, signal.SIGKILL)
    assert own.compile(text(1)) == expected
    assert pid not in compilers()


def test_one_that_hangs_is_ended_and_is_a_level_error(monkeypatch):
    monkeypatch.setattr(server, "_servers", type(server._servers)())
    others, own = compilers(), server.shared_server()
    expected = own.compile(text(1))
    (pid,) = compilers() - others
    os.kill(pid, signal.SIGSTOP)
    own._process._socket.settimeout(0.01)
    with pytest.raises(LevelError, match="ran for over 20 s"):
        level_settings(text(7001).decode())
    assert compilers() == others
    assert own.compile(text(1)) == expected


def test_threads_and_forks_get_their_own_answers(running):
    own, pid = running
    texts = [text(number) for number in range(60)]
    expected = list(map(own.compile, texts))
    assert len(set(expected)) == 60
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(own.compile, texts)) == expected

    shared = server.shared_server()
    shared.compile(texts[0])
    with shared._lock:  # as if another thread were compiling
        if not (child := os.fork()):
            os._exit(list(map(shared.compile, texts)) != expected)
    assert list(map(shared.compile, texts)) == expected
    assert os.waitpid(child, 0)[1] == 0
    assert pid in compilers()


def test_it_runs_only_while_an_open_environment_changes_levels(monkeypatch):
    monkeypatch.setattr(server, "_servers", type(server._servers)())
    others = compilers()
    listed = gymnasium.make_vec(NAVIGATION, 2, des_file=[text(n).decode() for n in (7002, 7003)])
    listed.reset()
    assert compilers() == others
    envs = [gymnasium.make(NAVIGATION, des_file=new_level) for _ in range(2)]
    for env in envs:
        env.reset()
    for env in envs:
        assert len(compilers() - others) == 1
        env.close()
    assert compilers() == others


def new_level(rng):
    level = room()
    level.add_gold(int(rng.integers(1, 1 << 30)), (1, 1))
    return level


def test_it_ends_with_a_program_that_is_killed():
    program = f"""if True:
        import os, signal
        from nlectl.levels.server import shared_server
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        own = shared_server()
        assert own.compile({text(1)}).level
        print(own._process._child.pid, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    """
    done = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, check=False)
    command = Path(f"/proc/{int(done.stdout)}/cmdline")
    for _ in range(3000):
        try:
            if not command.read_bytes():
                return
        except OSError:
            return
        time.sleep(0.01)
    pytest.fail("the compiler is still running")
