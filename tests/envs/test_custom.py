"""A user's own task: its registration, and the native vector environment."""

import copy
import gc
import inspect
import itertools
import pickle
import threading
import weakref

import gymnasium
import pytest
from rooms import NAVIGATION, room
from sample_tasks import Wanderer

import nlectl
from nlectl.envs import CustomTask, NetHackVectorEnv, StepStatus
from nlectl.levels import MiniHack, MiniHackNavigation


class Counter(CustomTask):
    def __init__(self, step=1):
        super().__init__(observation_keys=["blstats"])
        self.increment, self.total = step, 0

    def reward(self, before, after):
        self.total += self.increment
        return self.total + 0 * len(self.game.history.keys)


nlectl.envs.register("Ones-v0", Counter, max_episode_steps=3)
nlectl.envs.register("Tens-v0", Counter, kwargs={"step": 10})


def test_each_game_of_a_vector_has_an_instance_of_its_own():
    envs = gymnasium.make_vec("Ones-v0", 2)
    envs.reset(seed=0)
    envs.members[1].total = 100
    steps = [envs.step([0, 0]) for _ in range(4)]
    assert [step[1].tolist() for step in steps] == [[1, 101], [2, 102], [3, 103], [0, 0]]
    assert [step[3].all() for step in steps] == [False, False, True, False]
    assert [member.game.history.seeds.core for member in envs.members] == [*steps[3][4]["seed"]]


def test_ids_that_share_a_class_are_different_tasks():
    ones, tens = gymnasium.make("Ones-v0"), gymnasium.make("Tens-v0")
    tens.reset(seed=0)
    assert tens.step(0)[1] == 10
    assert pickle.loads(pickle.dumps(tens)).unwrapped.reproducer()["task"] == "Tens-v0"
    gymnasium.make_vec("Tens-v0", 2).restore(nlectl.snapshot(tens))
    with pytest.raises(nlectl.SettingsError, match="of Tens-v0, and this is Ones-v0"):
        nlectl.restore(ones, nlectl.snapshot(tens))


@pytest.mark.parametrize("method", ["step", "reset"])
def test_a_task_that_overrides_the_cores_work_is_refused_by_name_and_runs_in_sync(method):
    def override(self, *args, **kwargs):
        return getattr(CustomTask, method)(self, *args, **kwargs)

    base = type("Overriding", (CustomTask,), {method: override})
    nlectl.envs.register(f"Overriding{method}-v0", type("Derived", (base,), {}))
    with pytest.raises(nlectl.SettingsError, match=f"(?s)Overriding overrides {method}.*sync"):
        gymnasium.make_vec(f"Overriding{method}-v0", 2)
    envs = gymnasium.make_vec(f"Overriding{method}-v0", 2, "sync")
    envs.reset(seed=0)
    assert envs.step([22, 22])[4]["turns"].tolist() == [2, 2]


def test_members_may_differ_in_their_levels_but_not_in_what_the_core_shares():
    sizes, penalties = itertools.count(2), itertools.count()

    class Growing(MiniHackNavigation):
        def __init__(self):
            super().__init__(des_file=room(size := next(sizes), size), reward_lose=-size)

    class Unfair(CustomTask):
        def __init__(self):
            super().__init__(penalty_time=next(penalties))

    envs = NetHackVectorEnv(2, Growing, max_episode_steps=1)
    assert (envs.reset(seed=0)[0]["chars"] == ord(".")).sum(axis=(1, 2)).tolist() == [3, 8]
    assert envs.step(["east", "east"])[1].tolist() == [-2, -3]
    with pytest.raises(nlectl.SettingsError, match="another penalty_time"):
        NetHackVectorEnv(2, Unfair)


def test_only_the_vector_steps_its_members():
    envs = gymnasium.make_vec("Ones-v0", 2)
    envs.reset(seed=0)
    member = envs.members[1]
    for call in (lambda: member.step(0), member.reset):
        with pytest.raises(nlectl.StateError, match="member of a vector"):
            call()
    with pytest.raises(nlectl.SettingsError, match="custom level"):
        envs.update(room())


def test_a_hook_that_raises_leaves_the_episode_whole():
    env = Wanderer(max_episode_steps=1)
    env.reset(seed=0)
    env.memory = None
    with pytest.raises(nlectl.HookError, match=r"Wanderer\.reward raised AttributeError"):
        env.step(0)
    with pytest.raises(nlectl.StateError, match="over"):
        env.step(0)
    env.reset(seed=0)
    assert env.step(0)[4]["end_status"] == StepStatus.RUNNING


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(("NetHackScore-v0", Counter), "nlectl's own"), (("Plain-v0", dict), "subclass")],
)
def test_a_bad_registration_is_refused(arguments, named):
    with pytest.raises(nlectl.SettingsError, match=named):
        nlectl.envs.register(*arguments)


@pytest.mark.parametrize("count", [None, 2])
def test_an_environments_games_are_freed_with_it(count):
    arguments = {"des_file": room(), "reward_manager": nlectl.RewardManager()}
    gc.disable()
    try:
        for task, given in [("Ones-v0", {}), (NAVIGATION, arguments)]:
            env = (
                gymnasium.make_vec(task, count, **given) if count else gymnasium.make(task, **given)
            )
            env.reset(seed=0)
            game = weakref.ref((env.members[0] if count else env.unwrapped).game)
            del env
            assert game() is None
    finally:
        gc.enable()


def classes(module):
    return [each for name in module.__all__ if inspect.isclass(each := getattr(module, name))]


def test_each_constructor_shows_its_real_arguments():
    shown = {
        cls: inspect.signature(cls).parameters
        for cls in classes(nlectl.envs) + classes(nlectl.levels)
        if not issubclass(cls, StepStatus | Warning)
    }
    starred = {(cls, name) for cls in shown for name, p in shown[cls].items() if "*" in str(p)}
    assert starred == {(NetHackVectorEnv, "task_arguments")}
    assert list(shown[CustomTask])[:3] == ["save_ttyrec_every", "savedir", "character"]
    assert list(shown[MiniHack])[:13] == list(shown[CustomTask])[:13]
    assert shown[MiniHack].keys() >= {"des_file", *shown[CustomTask]}


class Noisy(CustomTask):
    def __init__(self, **arguments):
        self.env_index, self.is_closed = "mine", False
        super().__init__(**arguments)
        self.task_keys = ("chars",)

    def reward(self, before, after):
        return self.np_random.random() + len(after["chars"])

    def close(self):
        super().close()
        self.is_closed = True


def test_a_member_is_seeded_and_closed_as_in_a_sync_vector():
    nlectl.envs.register("Noisy-v0", Noisy)
    native, plain = (gymnasium.make_vec("Noisy-v0", 2, mode) for mode in (None, "sync"))
    for envs in (native, plain):
        envs.reset(seed=0)
    assert native.step([0, 0])[1].tolist() == plain.step([0, 0])[1].tolist()
    native.close()
    assert [(m.is_closed, m.env_index, m.character[:3]) for m in native.members] == [
        (True, "mine", "mon")
    ] * 2


@pytest.mark.parametrize("name", ["task", "messages"])
def test_an_argument_that_the_vector_would_take_for_its_own_is_refused(name):
    scope = {}
    exec(f"def init(self, {name}): CustomTask.__init__(self)", globals(), scope)
    nlectl.envs.register(
        f"{name}-v0",
        type("Clashing", (CustomTask,), {"__init__": scope["init"]}),
        kwargs={name: "hard"},
    )
    with pytest.raises(nlectl.SettingsError, match=f"Clashing takes {name}"):
        gymnasium.make_vec(f"{name}-v0", 2)


def test_every_member_gets_all_of_an_iterator():
    envs = gymnasium.make_vec(
        NAVIGATION, 2, des_file=room(), observation_keys=iter(["chars"]), options=iter(["time"])
    )
    assert list(envs.reset(seed=0)[0]) == ["chars"]


def test_a_copy_goes_through_a_subclasss_own_pickling():
    class Guarded(CustomTask):
        def __getstate__(self):
            lock, self.lock = self.lock, None
            state, self.lock = super().__getstate__(), lock
            return state

    env = Guarded()
    env.lock = threading.Lock()
    env.reset(seed=1)
    assert copy.deepcopy(env).reproducer() == env.reproducer()


def test_a_snapshot_that_a_hook_takes_has_the_steps_ending():
    class Saving(CustomTask):
        def reward(self, before, after):
            self.saved = self.snapshot()
            return 0

    env = Saving(max_episode_steps=1)
    env.reset(seed=1)
    env.step(0)
    env.restore(env.saved)
    with pytest.raises(nlectl.StateError, match="over"):
        env.step(0)
