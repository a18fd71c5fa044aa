"""`send` and `recv` together are `step`, whatever happens between them."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
import pytest
from gymnasium.vector import AutoresetMode, VectorWrapper
from gymnasium.wrappers.vector import NormalizeReward, RecordEpisodeStatistics
from sample_tasks import Strayers, Wanderer
from vector_traces import assert_same, plain

import nlectl
from nlectl.envs import CustomTask, NetHackVectorEnv
from nlectl.machine import within_quota
from nlectl.recordings import iter_reproducers

FEW = ("glyphs", "blstats")
SEARCH = 22

pytestmark = pytest.mark.filterwarnings(
    "ignore::nlectl.envs.CrashWarning", "ignore:.*fork:DeprecationWarning"
)


class InHalves(VectorWrapper):
    def step(self, actions):
        actions = actions.copy()
        self.env.send(actions)
        actions[:] = 0
        return self.env.recv()


def make(count=8, task="NetHackScore-v0", **arguments):
    envs = NetHackVectorEnv(count, task, **{"observation_keys": FEW, **arguments})
    envs.reset(seed=0)
    return envs


def searches(envs):
    return np.full(envs.num_envs, SEARCH)


KINDS = {
    "one thread": {"num_threads": 1},
    "more threads than games": {"num_threads": 9},
    "views": {"copy": False},
    "text and messages": {"observation_keys": ("text", "chars_crop"), "messages": True},
    "stacks and numbers": {"frame_stack": 3, "numeric_info": True},
    "custom task": {"task": Wanderer, "target": 9},
    "batch task": {"task": Strayers, "actions": "hjklyubns"},
}


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("kind", KINDS)
def test_the_results_are_those_of_step(kind, mode):
    arguments = {"num_threads": 3, "autoreset_mode": mode, "max_episode_steps": 12, **KINDS[kind]}
    whole = make(5, **arguments | {"num_threads": 1})
    assert assert_same(InHalves(make(5, **arguments)), whole, 40)[1] > 1


@pytest.mark.parametrize("task", ["NetHack-v0", Wanderer])
def test_several_keys_and_crashes_give_the_results_of_step(task):
    arguments = {"wizard": True, "allow_all_modes": True, "allow_all_yn_questions": True}
    arguments |= {"actions": "#pa\rysjk", "num_threads": 2}
    sent, whole = (make(3, task, **arguments) for _ in range(2))
    crashes = 0
    for actions in ([[*"sjs"], "k", [*"#pa\r"]], ["s", [*"kk"], "y"], ["j", "s", "s"]):
        sent.send(actions)
        result = sent.recv()
        assert plain(result) == plain(whole.step(actions))
        crashes += "reproducer" in result[4]
    assert crashes == 1


@pytest.mark.parametrize("threads", [1, 2])
def test_the_games_step_before_recv_is_called(threads):
    envs = make(copy=False, num_threads=threads)
    turns = envs.step(searches(envs))[0]["blstats"][:, nlectl.tables.NLE_BL_TIME]
    expected = make()
    expected.step(searches(envs))
    expected = expected.step(searches(envs))[4]["turns"]
    envs.send(searches(envs))
    if not (child := os.fork()):  # which waits for the threads, where a look would race with them
        os._exit(0)
    os.waitpid(child, 0)
    assert turns.tolist() == expected.tolist()


def test_observations_that_are_held_do_not_change():
    envs, kept = make(num_threads=2), []
    for _ in range(40):
        envs.send(searches(envs))
        assert all(plain(observation) == was for observation, was in kept)
        observation = envs.recv()[0]
        kept = [*kept[-1:], (observation, plain(observation))]


def test_any_other_call_is_refused_and_spoils_nothing():
    envs, whole = make(num_threads=2), make()
    states, member, actions = envs.snapshot(), envs.members[1], searches(envs)
    game = member.game
    with pytest.raises(nlectl.StateError, match="no step has been sent"):
        envs.recv()
    with pytest.raises(nlectl.ActionError):
        envs.send([99] * 8)
    envs.send(actions)
    for call in (
        *(envs.reset, envs.snapshot, envs.reseed, envs.render, member.reproducer, member.render),
        *(lambda: envs.step(actions), lambda: envs.send(actions), lambda: envs.restore(states)),
        *(lambda: envs.get_attr("savedir"), lambda: envs.set_attr("x", 1), lambda: member.game),
        *(lambda: envs.set_starts(None), lambda: envs.update("x"), lambda: game.step(32)),
        lambda: envs.unplayed,
    ):
        with pytest.raises(nlectl.StateError, match="step that was sent"):
            call()
    with ThreadPoolExecutor(1) as other:
        assert plain(other.submit(envs.recv).result()) == plain(whole.step(actions))
    assert plain(envs.step(actions)) == plain(whole.step(actions))


def test_a_hook_that_fails_is_raised_by_recv_and_not_by_close():
    class Failing(CustomTask):
        def reward(self, before, after):
            raise KeyError

    envs = make(2, Failing)
    envs.send([0, 0])
    with pytest.raises(nlectl.errors.HookError):
        envs.recv()
    envs.reset()
    envs.send([0, 0])
    envs.close()
    with pytest.raises(nlectl.StateError, match="closed"):
        envs.send([0, 0])


def test_wrappers_receive_through_step():
    sent, whole = (
        NormalizeReward(RecordEpisodeStatistics(make(max_episode_steps=3))) for _ in range(2)
    )
    for envs in (sent, whole):
        envs.reset(seed=0)
    for _ in range(3):
        sent.unwrapped.send(searches(sent))
        *results, info = sent.step(None)
        assert plain(results) == plain(whole.step(searches(sent))[:4])
    assert info["episode"]["l"].tolist() == [3] * 8


def test_ctrl_c_at_any_moment_leaves_an_environment_that_works():
    envs, expected = make(num_threads=2), plain(make().step([SEARCH] * 8))
    for number in range(15):
        timer = threading.Timer(number / 7000, os.kill, [os.getpid(), signal.SIGINT])
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            while True:
                envs.send(searches(envs))
                envs.recv()
        timer.join()
        try:
            envs.recv()
        except nlectl.StateError as error:
            assert "no step has been sent" in str(error)  # noqa: PT017
        envs.reset(seed=0)
        assert plain(envs.step(searches(envs))) == expected


def test_both_sides_of_a_fork_receive_the_step_and_go_on():
    envs, whole = make(32, num_threads=3), make(32)

    def go_on():
        results = [envs.recv(), envs.step(searches(envs))]
        return plain(results) == plain([whole.step(searches(envs)) for _ in range(2)])

    for _ in range(3):
        envs.send(searches(envs))
        if not (child := os.fork()):
            try:
                os._exit(0 if go_on() else 1)
            finally:
                os._exit(2)
        assert go_on()
        assert os.waitpid(child, 0)[1] == 0


def test_several_environments_run_at_once_on_several_threads():
    def play(threads):
        envs = InHalves(make(12, num_threads=threads, max_episode_steps=9))
        return [plain(envs.step(searches(envs))) for _ in range(30)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play, [1, 2, 3, 4])) == [play(1)] * 4


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_idle_threads_sleep_block_signals_and_end_with_their_environment():
    def threads():
        return set(Path("/proc/self/task").iterdir())

    def wait_until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.001)

    make(num_threads=2).close()  # a sanitizer starts a thread of its own beside the first
    before, envs = threads(), make(num_threads=3)
    for _ in range(5):
        envs.step(searches(envs))
    workers = threads() - before
    assert len(workers) == 2
    for worker in workers:
        wait_until(lambda: psutil.Process(int(worker.name)).status() == "sleeping")  # noqa: B023
        blocked = int((worker / "status").read_text().split("SigBlk:")[1].split()[0], 16)
        assert [blocked >> each - 1 & 1 for each in (signal.SIGINT, signal.SIGSEGV)] == [1, 0]
    envs.close()
    wait_until(lambda: not threads() - before)


def send_and_leave(folder):
    envs = make(64, Wanderer, num_threads=2, save_keys=True, savedir=folder)
    envs.step([1] * 64)
    envs.send([1] * 64)
    return envs


def keep_until_exit(folder):
    sys.kept = send_and_leave(folder)


def by_dropping(folder):
    envs = send_and_leave(folder)
    envs.cycle, core = envs, weakref.ref(envs.nlectl_core)
    del envs
    for _ in range(2):
        gc.collect()
    assert not core()


def by_exit(folder):
    program = f"import runpy; runpy.run_path({__file__!r})['keep_until_exit']({str(folder)!r})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, b"")


def by_a_childs_exit(folder):
    child = multiprocessing.get_context("fork").Process(target=keep_until_exit, args=[folder])
    child.start()
    child.join()
    assert child.exitcode == 0


def by_closing(folder):
    send_and_leave(folder).close()


@pytest.mark.parametrize("leave", [by_closing, by_dropping, by_exit, by_a_childs_exit])
def test_a_step_that_is_never_received_is_recorded(leave, tmp_path):
    def episodes(folder):
        (log,) = folder.glob("*.keys.gz")
        return [each | {"task": None} for each in iter_reproducers(log)]  # others register its id

    leave(tmp_path / "left")
    envs = send_and_leave(tmp_path / "received")
    envs.recv()
    envs.close()
    assert episodes(tmp_path / "left") == episodes(tmp_path / "received")


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "9900000 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
    ],
)
def test_a_containers_quota_limits_the_cores(files, cores, tmp_path):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert within_quota(64, tmp_path) == cores
