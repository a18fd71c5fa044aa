import gc
import os
import pickle
import signal
import threading

import gymnasium
import numpy as np
import psutil
import pytest
from corpus import frozen
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as vector_wrappers
from task_names import STEP_LIMITS
from vector_traces import assert_same, sync

import nlectl
from nlectl.envs import CrashWarning, NetHackVectorEnv

SCORE = "nlectl/NetHackScore-v0"
FEW = ("glyphs", "blstats", "message")


@pytest.mark.parametrize("task", STEP_LIMITS)
def test_it_is_the_default_and_equals_the_sync_env(task):
    arguments = {"observation_keys": FEW, "max_episode_steps": 600}
    native = gymnasium.make_vec(f"nlectl/{task}-v0", 4, messages=True, **arguments)
    assert isinstance(native, NetHackVectorEnv)
    assert assert_same(native, sync(f"nlectl/{task}-v0", 4, **arguments), 800)[1] > 1


@pytest.mark.parametrize("mode", AutoresetMode)
def test_each_autoreset_mode_equals_the_sync_envs(mode):
    keys = (*FEW, "screen_descriptions", "tty_chars", "inv_strs", "chars_crop")
    arguments = {"character": "tou", "observation_keys": keys, "max_episode_steps": 400}
    native = gymnasium.make_vec(SCORE, 4, autoreset_mode=mode, messages=True, **arguments)
    other = sync(SCORE, 4, mode, **arguments)
    assert (native.observation_space, native.action_space) == (
        other.observation_space,
        other.action_space,
    )
    deaths, resets = assert_same(native, other, 900)
    assert 0 < deaths < resets


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_gymnasiums_async_env_plays_the_same(context):
    workers = gymnasium.make_vec(SCORE, 2, "async", {"context": context}, max_episode_steps=50)
    assert_same(gymnasium.make_vec(SCORE, 2, messages=True, max_episode_steps=50), workers, 120)


@pytest.mark.parametrize("threads", [2, 7])
def test_any_number_of_threads_gives_the_same(threads):
    one, many = (
        gymnasium.make_vec(SCORE, 32, num_threads=n, observation_keys=FEW, max_episode_steps=90)
        for n in (1, threads)
    )
    assert_same(one, many, 200)


def test_env_i_gets_seed_n_plus_i_and_the_registered_limit():
    envs = gymnasium.make_vec(SCORE, 3, observation_keys=["blstats"])
    assert envs.reset(seed=10)[1]["seed"].tolist() == [10, 11, 12]
    assert envs.reset(seed=[3, 3, 9])[1]["seed"].tolist() == [3, 3, 9]
    cut = [envs.step(["more"] * 3)[3].all() for _ in range(5000)]
    assert cut.index(True) == 4999


def test_it_copies_unless_asked_not_to():
    for copy in (True, False):
        envs = gymnasium.make_vec(SCORE, 2, copy=copy)
        kept, _ = envs.reset(seed=0)
        before = frozen(kept)
        latest, *_, info = envs.step([22, 22])
        assert frozen(kept) == (before if copy else frozen(latest))
        assert all(array.flags.c_contiguous for array in latest.values())
        assert "messages" not in info


def test_one_crashed_game_disturbs_no_other():
    def run(first_keys):
        envs = gymnasium.make_vec(
            "nlectl/NetHackChallenge-v0", 8, num_threads=2, wizard=True, character="mon"
        )
        envs.reset(seed=1)
        return [envs.step([key, *"sssssss"]) for key in first_keys]

    with pytest.warns(CrashWarning):
        crashed = run("#pa\rys")
    _, _, terminated, truncated, info = crashed[-2]
    assert (terminated.any(), truncated.tolist()) == (False, [True] + [False] * 7)
    assert info["_reproducer"].tolist() == truncated.tolist()
    with pytest.raises(nlectl.GameCrashed):
        nlectl.Game.from_reproducer(info["reproducer"][0])
    assert crashed[-1][4]["_seed"][0]
    for key, array in run("ssssss")[-1][0].items():
        np.testing.assert_array_equal(array[1:], crashed[-1][0][key][1:])


def test_chosen_envs_can_be_saved_restored_and_reseeded():
    envs = gymnasium.make_vec("nlectl/NetHackScout-v0", 4, observation_keys=FEW)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(23, size=(60, 1)).repeat(4, axis=1)
    for row in actions[:20]:
        envs.step(row)
    [archived] = pickle.loads(pickle.dumps(envs.snapshot([1])))
    envs.restore(archived, np.array([False, False, True, True]))
    envs.reseed([5], [3])
    steps = [envs.step(row) for row in actions[20:]]

    def of(index):
        return [(step[0]["glyphs"][index].tobytes(), step[1][index]) for step in steps]

    assert of(1) == of(2)
    assert of(0) != of(1) != of(3)
    single = gymnasium.make("nlectl/NetHackScout-v0", max_episode_steps=60)
    nlectl.restore(single, archived)
    alone = [single.step(row[0]) for row in actions[20:]]
    assert [(step[0]["glyphs"].tobytes(), step[1]) for step in alone] == of(1)
    assert alone[-1][3], "the step limit came with the snapshot"


def test_vector_wrappers():
    envs = gymnasium.make_vec(SCORE, 2, max_episode_steps=3, render_mode="ansi")
    envs = vector_wrappers.RecordEpisodeStatistics(envs)
    envs.reset(seed=0)
    info = [envs.step(envs.action_space.sample())[4] for _ in range(3)][-1]
    assert info["episode"]["l"].tolist() == [3, 3]
    envs = vector_wrappers.DictInfoToList(envs)
    assert [info["seed"] for info in envs.reset(seed=5)[1]] == [5, 6]
    assert ["@" in frame for frame in envs.render()] == [True, True]


def test_misuse_is_refused_and_steps_nothing():
    envs = gymnasium.make_vec(SCORE, 2, autoreset_mode="Disabled", max_episode_steps=1)
    with pytest.raises(nlectl.StateError, match="begun"):
        envs.step([0, 0])
    envs.reset(seed=0)
    for actions in (
        [0],
        np.array([0, 23]),
        np.array([-1, 0]),
        np.array([2**64 - 1, 0], np.uint64),
        np.zeros((2, 2), int),
        [0, "fly"],
        0,
    ):
        with pytest.raises(nlectl.ActionError):
            envs.step(actions)
    for call in (
        lambda: envs.snapshot([2]),
        lambda: envs.reset(seed=[1]),
        lambda: envs.restore([], [0]),
    ):
        with pytest.raises(nlectl.SettingsError):
            call()
    assert envs.step([0, 0])[3].all()
    with pytest.raises(nlectl.StateError, match="reset_mask"):
        envs.step([0, 0])
    for arguments in ({"num_threads": 0}, {"autoreset_mode": "often"}, {"colour": True}):
        with pytest.raises(nlectl.SettingsError):
            gymnasium.make_vec(SCORE, 2, **arguments)


def test_pickling_points_to_snapshots():
    envs = gymnasium.make_vec("nlectl/NetHackScore-v0", 2)
    with pytest.raises(TypeError, match="snapshot"):
        pickle.dumps(envs)
    observations, _ = envs.reset(seed=1)
    saved = pickle.dumps(envs.snapshot())
    envs.reset(seed=5)
    assert np.array_equal(envs.restore(pickle.loads(saved))["glyphs"], observations["glyphs"])


def test_4096_envs_run_on_a_machine_with_384_cores(monkeypatch):
    monkeypatch.setattr("nlectl.envs.vector_env.usable_cores", lambda: 384)
    envs = gymnasium.make_vec(SCORE, 4096, observation_keys=FEW)
    assert envs.num_threads == 256
    envs.reset(seed=0)
    observation, *_ = envs.step(np.full(4096, 22))
    assert len({row.tobytes() for row in observation["glyphs"]}) > 4000
    envs.close()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_thread_outlives_ctrl_c_a_fork_or_collection():
    before = psutil.Process().num_threads()
    envs = gymnasium.make_vec(SCORE, 32, num_threads=4, observation_keys=FEW, max_episode_steps=-1)
    envs.reset(seed=0)
    actions = np.full(32, 22)
    timer = threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):  # noqa: PT012
        timer.start()
        while True:
            envs.step(np.zeros(32, int))  # no time passes, so that no episode has to begin
    timer.join()

    read_end, write_end = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(write_end, envs.step(actions)[0]["blstats"].tobytes()[:4096])
        finally:
            os._exit(0)
    os.close(write_end)
    assert os.read(read_end, 4096) == envs.step(actions)[0]["blstats"].tobytes()[:4096]
    os.close(read_end)
    os.waitpid(child, 0)
    del envs
    gc.collect()
    assert psutil.Process().num_threads() <= before


def test_games_whose_autoreset_was_interrupted_are_named_until_they_are_reset(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    envs = gymnasium.make_vec(SCORE, 3, observation_keys=FEW, max_episode_steps=2)
    envs.reset(seed=0)
    envs.step([22] * 3)
    envs.reset(options={"reset_mask": np.array([False, True, False])})
    envs.step([22] * 3)
    with monkeypatch.context() as patch:
        patch.setattr(envs.nlectl_core.task, "begin", interrupt)
        with pytest.raises(KeyboardInterrupt):
            envs.step([22] * 3)
    with pytest.raises(nlectl.StateError, match=r"the episodes \[0, 2\] have not begun"):
        envs.step([22] * 3)
    envs.reset(options={"reset_mask": np.array([True, False, True])})
    assert envs.step([22] * 3)[0]["blstats"][:, nlectl.tables.NLE_BL_TIME].tolist() == [2, 1, 2]


@pytest.mark.parametrize("dtype", [bool, int, np.uint8, float])
def test_a_reset_mask_is_never_read_as_indices(dtype):
    envs = gymnasium.make_vec(SCORE, 4, observation_keys=FEW)
    envs.reset(seed=0)
    mask = np.array([0, 0, 1, 0], dtype)
    assert envs.reset(options={"reset_mask": mask})[1]["_seed"].tolist() == mask.tolist()
    for indices in ([2], [0, 1, 2, 3], 2):
        with pytest.raises(nlectl.SettingsError, match="4 booleans"):
            envs.reset(options={"reset_mask": indices})


def test_what_could_be_indices_or_a_mask_is_refused():
    envs = gymnasium.make_vec(SCORE, 4, observation_keys=FEW)
    envs.reset(seed=0)
    state = envs.snapshot(0)[0]
    for call in (envs.snapshot, lambda e: envs.restore(state, e), lambda e: envs.reseed(None, e)):
        for either in ([0, 0, 1, 0], np.array([0, 0, 1, 0])):
            with pytest.raises(nlectl.SettingsError, match="indices or a mask"):
                call(either)
    chosen = [[0, 1], np.array([False, False, True, False]), range(4), {1}, np.array(3)]
    assert [[each.index for each in envs.snapshot(c)] for c in chosen] == [
        [0, 1],
        [2],
        [0, 1, 2, 3],
        [1],
        [3],
    ]


def test_only_the_games_that_are_reset_get_a_wizkit():
    envs = gymnasium.make_vec(SCORE, 2, wizard=True)
    envs.reset(seed=[1, 1])
    envs.reset(options={"reset_mask": [False, True], "wizkit_items": ["magic lamp"]})
    assert ["lamp" in nlectl.text(row) for row in envs.reset(seed=[1, 1])[0]["inv_strs"]] == [
        False,
        True,
    ]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("copy", [True, False])
def test_text_passes_through_the_async_envs_shared_memory(copy):
    arguments = {"observation_keys": ["text", "blstats"]}
    workers = gymnasium.make_vec(SCORE, 2, "async", {"copy": copy}, **arguments)
    native = gymnasium.make_vec(SCORE, 2, **arguments)
    assert tuple(workers.reset(seed=1)[0]["text"]) == native.reset(seed=1)[0]["text"]
    for actions in ([21, 2], [3, 22]):
        assert tuple(workers.step(actions)[0]["text"]) == native.step(actions)[0]["text"]
    workers.close()


@pytest.mark.filterwarnings("ignore")
def test_an_async_workers_error_can_be_printed():
    workers = gymnasium.make_vec(SCORE, 1, "async", observation_keys=FEW)
    workers.reset(seed=0)
    with pytest.raises(nlectl.ActionError, match="no action.*\nGive an index"):  # noqa: RUF043
        workers.step([99])
    workers.close(terminate=True)
