"""A user's own task: its registration, and the native vector environment."""

import gc
import inspect
import itertools
import pickle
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
    for call in (lambda: member.step(0), member.reset, member.close):
        with pytest.raises(nlectl.StateError, match="member of a vector"):
            call()
    with pytest.raises(nlectl.SettingsError, match="custom level"):
        envs.update(room())


def test_a_hook_that_raises_leaves_the_episode_whole():
    env = Wanderer(max_episode_steps=1)
    env.reset(seed=0)
    env.memory = None
    with pytest.raises(AttributeError):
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
