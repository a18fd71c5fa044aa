"""Crashes, threads, forks and signals: one game never takes anything else down with it."""

import gc
import itertools
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from blocks import address_of
from corpus import (
    DATA,
    LONG_GAMES,
    LONGEST_IN_WIZARD_MODE,
    checksums,
    frames,
    frozen,
    new_game,
    press,
)

import nlectl
from nlectl import Game, GameCrashed, StateError, text
from nlectl.gamedata.nhdat import read_archive
from nlectl.loader import library

CASES = DATA / "reproducers"


def faulty_files():
    """An Oracle level with one instruction wiped out, so that NetHack reads through null."""
    level = read_archive((library().artifact.folder / "nhdat").read_bytes())["oracle.lev"]
    return {"oracle.lev": level[:217] + b"\0" + level[218:]}


def fault():
    game = Game(wizard=True, data_files=faulty_files())
    game.reset(1)
    return {**game.reproducer(), "keys": b" \x16oracle\r  ".hex()}


def overflow():
    """A maze level, with a little less stack than its carving takes."""
    keys, game = b" \x1645\r      \x1640\r  ", Game(wizard=True)

    def peak(seed):
        game.reset(seed)
        game.mark_stack()
        press(game, keys)
        return game.stack_peak

    seed = max(range(8), key=peak)
    return {
        "format": 1,
        "seed": seed,
        "wizard": True,
        "keys": keys.hex(),
        "stack_size": peak(seed) - 16,
    }


CRASHES = {
    "panic": lambda: nlectl.load_reproducer(CASES / "panic.json"),
    "hang": lambda: nlectl.load_reproducer(CASES / "engulfed-nymph-loop.json"),
    "fault": fault,
    "stack-overflow": overflow,
}


def crash_of(reproducer):
    with pytest.raises(GameCrashed) as caught:
        Game.from_reproducer(reproducer)
    return caught.value


def run_python(program, *flags):
    prelude = "import ctypes, faulthandler, os, signal, sys, nlectl, test_containment as here\n"
    folders = [str(DATA.parent), str(DATA.parent / "engine"), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}
    command = [sys.executable, *flags, "-c", prelude + program]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, check=False
    )


@pytest.mark.parametrize("kind", CRASHES)
def test_a_crash_is_raised_and_everything_lives_on(kind):
    bystander = Game()
    bystander.reset(1)
    expected = frozen(Game.from_reproducer({**bystander.reproducer(), "keys": "206c"}).observation)
    reproducer = CRASHES[kind]()
    game = Game.from_reproducer({**reproducer, "keys": ""})
    start = frozen(game.observation)

    with pytest.raises(GameCrashed) as caught:
        press(game, bytes.fromhex(reproducer["keys"]))
    assert (caught.value.kind, game.done) == (kind, True)
    assert crash_of(caught.value.reproducer).addresses == caught.value.addresses != ()
    assert pickle.loads(pickle.dumps(caught.value)).reproducer == caught.value.reproducer
    with pytest.raises(StateError, match="over"):
        game.step(32)
    assert frozen(game.reset(reproducer["seed"])) == start
    assert frozen(press(bystander, b" l")) == expected


def test_the_stack_size_holds_to_within_16_bytes():
    reproducer = overflow()
    enough = {**reproducer, "stack_size": reproducer["stack_size"] + 32}
    assert not Game.from_reproducer(enough).done
    assert crash_of(reproducer).kind == "stack-overflow"


def test_a_crashed_game_can_be_pickled():
    game = Game(wizard=True)
    game.reset(1)
    with pytest.raises(GameCrashed):
        press(game, bytes.fromhex(CRASHES["panic"]()["keys"]))
    assert pickle.loads(pickle.dumps(game)).done


def test_a_long_step_is_no_hang_while_turns_pass():
    game = Game(spawn_monsters=False, hang_budget=30_000, options=["nolegacy", "pettype:none"])
    game.reset(3)
    assert press(game, b"\x1b400s")["blstats"][nlectl.tables.NLE_BL_TIME] > 250


@pytest.mark.parametrize("kind", ["fault", "stack-overflow"])
def test_crashes_are_contained_on_other_threads(kind):
    reproducer = CRASHES[kind]()
    with ThreadPoolExecutor(4) as pool:
        assert {crash.kind for crash in pool.map(crash_of, [reproducer] * 12)} == {kind}


BLOCKED = """
from concurrent.futures import ThreadPoolExecutor

def crash_while_blocking(kind):
    reproducer = here.CRASHES[kind]()
    game = nlectl.Game.from_reproducer({**reproducer, "keys": ""})
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [])
    try:
        here.press(game, bytes.fromhex(reproducer["keys"]))
    except nlectl.GameCrashed as crash:
        print(crash.kind, signal.pthread_sigmask(signal.SIG_BLOCK, []) == before)

ThreadPoolExecutor(1).submit(crash_while_blocking, "stack-overflow").result()
crash_while_blocking("fault")
envs = nlectl.envs.NetHackVectorEnv(16, num_threads=4, stack_size=1024)
try:
    envs.reset(seed=1)
except nlectl.GameCrashed as crash:
    print(crash.kind)
"""


def test_a_crash_is_raised_on_a_thread_that_blocks_signals_and_they_stay_blocked():
    done = run_python("import nlectl.envs" + BLOCKED)
    assert done.stdout == "stack-overflow True\nfault True\nstack-overflow\n", done.stderr


FILL = """
from nlectl.engine.block import Block
from nlectl.envs.vector_env import ENV_LIMIT

settings, blocks = nlectl.Game().settings, []
{limit}
try:
    while True:
        blocks.append(Block(settings, {{}}))
except MemoryError as error:
    count = len(blocks)
    del blocks[-10:]
    print(count, ENV_LIMIT, error, sep="\\n")
game = nlectl.Game()
game.reset(1)
"""


def test_a_process_holds_as_many_games_as_a_vector_and_then_names_the_limit():
    done = run_python(FILL.format(limit=""))
    assert done.returncode == 0, done.stderr
    count, limit, error = done.stdout.splitlines()
    if int(count) < 65_536:  # a kernel with no guard markers, or too little free address space
        assert int(count) > (30_000 if address_of(Game()) >> 40 else 10_000)
        assert "vm.max_map_count" in error or "address space" in error
    else:
        assert count == limit == "65536"
        assert "at most 65,536" in error


def test_a_limit_on_the_address_space_is_named():
    limit = "here.psutil.Process().memory_info().vms + (1 << 30)"
    setting = f"import resource; resource.setrlimit(resource.RLIMIT_AS, [{limit}] * 2)"
    done = run_python(FILL.format(limit=setting))
    assert (done.returncode, "ulimit -v" in done.stdout) == (0, True), done.stderr


def test_previous_message_at_a_prompt_goes_on():
    game = Game.from_reproducer(CASES / "previous-message-at-prompt.json")
    assert not game.done
    assert press(game, b"\x1b\x1bs")["blstats"][nlectl.tables.NLE_BL_TIME] == 2


@pytest.mark.parametrize(("case", "key"), [("message", "message"), ("inventory", "inv_strs")])
def test_high_bytes_stay_and_can_be_read(case, key):
    observation = Game.from_reproducer(CASES / f"high-byte-in-{case}.json", [key]).observation[key]
    assert 0xE1 in observation
    assert "\ufffd" in text(observation)


def test_text_reads_any_bytes():
    rng = np.random.default_rng(0)
    for shape in [(0,), (256,), (55, 80), (2, 3, 80), ()]:
        assert isinstance(text(rng.integers(0, 256, shape, np.uint8)), str)
    assert text(np.frombuffer(b"ab\0xcd\0\0\0\0\0\0", np.uint8).reshape(3, 4)) == "ab\ncd"


def test_games_run_side_by_side_on_threads():
    cases = list(LONG_GAMES.values())
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda case: checksums(frames(new_game(case), case)), cases)
        assert list(found) == [case["crc"] for case in cases]


def test_a_game_can_change_thread_at_every_step():
    case = next(iter(LONG_GAMES.values()))
    playing, pools = frames(new_game(case), case), [ThreadPoolExecutor(1) for _ in range(2)]
    steps = (pool.submit(next, playing, None).result() for pool in itertools.cycle(pools))
    assert checksums(itertools.takewhile(bool, steps)) == case["crc"]


def test_a_running_game_releases_the_gil_and_refuses_a_second_thread():
    hang = CRASHES["hang"]()
    game = Game.from_reproducer({**hang, "keys": hang["keys"][:-2], "hang_budget": 50_000_000})
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(game.step, int(hang["keys"][-2:], 16))
        with pytest.raises(StateError, match="another thread"):  # noqa: PT012
            while not running.done():
                time.sleep(0.001)
                game.snapshot()
        assert running.exception().kind == "hang"


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_both_sides_of_a_fork_play_on():
    case = LONGEST_IN_WIZARD_MODE
    playing, reproducer = frames(new_game(case), case), fault()
    early = [{k: v.copy() for k, v in frame.items()} for frame in itertools.islice(playing, 300)]
    is_right, child = False, os.fork()
    try:
        found = checksums(itertools.chain(early, playing)), crash_of(reproducer).kind
        is_right = found == (case["crc"], "fault")
    finally:
        if not child:
            os._exit(not is_right)
    assert is_right
    assert os.waitpid(child, 0)[1] == 0


def test_a_game_opens_no_file_and_holds_no_descriptor(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Game().reset(0)
    gc.collect()  # an earlier test's environment may hold the level compiler's sockets
    before = psutil.Process().num_fds()
    games = [Game(wizard=True) for _ in range(20)]
    for game in games:
        game.reset(1)
        press(game, b" \x165\r  \x161\r  ")
    assert psutil.Process().num_fds() == before
    press(games[0], b"\xf1yn")
    while not games[0].done:
        games[0].step(27)
    assert (games[0].death, list(tmp_path.iterdir())) == ("quit", [])


def test_a_game_is_used_in_order():
    with Game() as game:
        for too_early in (lambda: game.step(32), game.snapshot, game.reseed, game.reproducer):
            with pytest.raises(StateError, match="not begun"):
                too_early()
    with pytest.raises(StateError, match="closed"):
        game.step(32)


GAME_FAULT = "assert here.crash_of(here.fault()).kind == 'fault'\n"


@pytest.mark.parametrize(
    ("steps", "dumps"),
    [
        ("game", 0),
        ("enable game", 1),
        ("game enable game", 1),
        ("enable game disable game", 0),
        ("game enable game disable game", 0),
        ("game " + "enable game disable game " * 12 + "enable game", 1),
    ],
    ids=lambda value: str(value)[:30],
)
@pytest.mark.parametrize("ending", ["ctypes.string_at(8)", "os.kill(os.getpid(), signal.SIGSEGV)"])
def test_the_hosts_own_faults_still_reach_faulthandler_and_kill_it(steps, dumps, ending):
    lines = [GAME_FAULT if s == "game" else f"faulthandler.{s}()\n" for s in steps.split()]
    done = run_python("".join(lines) + "print('alive', flush=True)\n" + ending)
    assert (done.returncode, done.stdout) == (-signal.SIGSEGV, "alive\n")
    assert done.stderr.count("Fatal Python error") == dumps


def test_crashes_are_caught_after_pygame_has_put_our_handler_back():
    """It does so as it is imported, and minigrid imports it."""
    kinds = "[here.crash_of(here.CRASHES[k]()).kind for k in ('fault', 'stack-overflow')]"
    done = run_python(f"{GAME_FAULT}import pygame\nprint({kinds})")
    assert done.stdout.endswith("['fault', 'stack-overflow']\n"), done.stderr


def test_a_hosts_own_handler_still_runs():
    program = "signal.signal(signal.SIGSEGV, lambda *_: print('handled'))\n" + GAME_FAULT
    done = run_python(program + "os.kill(os.getpid(), signal.SIGSEGV)\n" + GAME_FAULT)
    assert (done.returncode, done.stdout) == (0, "handled\n")


def test_ctrl_c_interrupts_a_loop_and_leaves_the_game_whole():
    done = run_python("""
import threading
game = nlectl.Game()
game.reset(1)
threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    while True:
        game.reset(1) if game.done else game.step(ord("s") if len(game.history.keys) % 2 else 32)
except KeyboardInterrupt:
    twin = nlectl.Game.from_reproducer(game.reproducer())
    print(here.frozen(twin.observation) == here.frozen(game.observation))
""")
    assert done.stdout == "True\n", done.stderr
