"""Episodes that succeed and that fail, beside minihack's. find_endings.py has found them."""

import pickle

import gymnasium
import numpy as np
import pytest
from find_endings import arguments_of, is_no_penalty, keys_of, load
from named_tasks import WHOLE, compare, make, play
from python_calls import calls_in
from reference import needs_the_wheel

import nlectl
from nlectl.catalogue import FAMILIES
from nlectl.envs import StepStatus
from nlectl.minihack_tasks import NAMED

ENDINGS = {}
for _ending in load():
    ENDINGS.setdefault(_ending["task"], []).append(_ending)
#: For each rule of each family, the first id that has the most kinds of ending.
SLICE = {}
for _task in sorted(ENDINGS, key=lambda task: -len(ENDINGS[task])):
    SLICE.setdefault((NAMED[_task].family, NAMED[_task].rule), _task)
#: One id for each rule.
RULES = {NAMED[task].rule: task for task in SLICE.values()}


def success_of(task):
    """Its seed and keys."""
    ending = next(each for each in ENDINGS[task] if each["status"] == "TASK_SUCCESSFUL")
    return ending["seed"], keys_of(ending).encode("latin-1")


@needs_the_wheel
def test_each_found_episode_ends_as_claimed_and_as_minihacks():
    runs = []
    for task in ENDINGS if WHOLE else SLICE.values():
        endings = [each for each in ENDINGS[task] if WHOLE or len(keys_of(each)) <= 1000]
        scripts = [(each["seed"], keys_of(each).encode("latin-1")) for each in endings]
        runs.append(play(task, scripts, **arguments_of(task)))
        for ending, (_, steps) in zip(endings, runs[-1][2], strict=True):
            paid = [round(reward, 1) for _, reward, _, _ in steps if is_no_penalty(reward)]
            found = len(steps) - 1, steps[-1][3].name, paid
            assert found == (len(keys_of(ending)), ending["status"], ending["paid"]), task
    compare(runs)


def test_every_family_and_every_rule_has_a_success_and_a_failure():
    assert SLICE.keys() == {(named.family, named.rule) for named in NAMED.values()}
    assert {family for family, _ in SLICE} == FAMILIES.keys()
    for task in SLICE.values():
        assert {ending["status"] for ending in ENDINGS[task]} > {"TASK_SUCCESSFUL"}, task


@pytest.mark.parametrize("rule", RULES)
def test_a_vector_and_a_stored_copy_succeed_alike_with_no_python_for_each_game(rule):
    task = RULES[rule]
    (seed, keys), calls = success_of(task), []
    env = make(task, **arguments_of(task))
    env.reset(seed=seed)
    actions = [env.unwrapped.actions.index(key) for key in keys]
    rewards = [env.step(action)[1] for action in actions[:-1]]
    *_, info = last = pickle.loads(pickle.dumps(env)).step(actions[-1])
    assert info["end_status"] == StepStatus.TASK_SUCCESSFUL
    for count in (1, 3):
        envs = gymnasium.make_vec(f"nlectl/{task}", count, **arguments_of(task))
        envs.reset(seed=[seed] * count)
        steps = []
        for action in actions:
            each = np.full(count, action)
            calls.append(calls_in(lambda: steps.append(envs.step(each)[1:3])))  # noqa: B023
        assert [step[0][-1] for step in steps] == [*rewards, last[1]]
        assert steps[-1][1].all()
    assert calls[1 : len(keys) - 1] == calls[len(keys) + 1 : -1]


@pytest.mark.parametrize("task", ["MiniHack-Room-5x5-v0", "MiniHack-Eat-v0"])
def test_the_limits_step_is_void_only_where_minihack_would_abort_it(task):
    late = next(each for each in ENDINGS[task] if each["status"] == "ABORTED")
    late, own = (late["seed"], keys_of(late).encode("latin-1")), NAMED[task].max_episode_steps
    short = success_of(task)
    for (seed, keys), limit, reward in [(late, own, 0), (late, own + 1, 1), (short, 0, 1)]:
        arguments = {"max_episode_steps": limit or len(keys), "penalty_step": 0}
        env, envs = make(task, **arguments), gymnasium.make_vec(f"nlectl/{task}", 1, **arguments)
        env.reset(seed=seed), envs.reset(seed=seed)
        for key in keys:
            action = env.unwrapped.actions.index(key)
            plain, vector = env.step(action)[1:4], envs.step([action])[1:4]
        assert plain == tuple(each[0] for each in vector) == (reward, bool(reward), limit <= own)


@needs_the_wheel
def test_the_stairs_are_no_success_in_sokoban_while_a_pit_is_left():
    """The hero fills nine pits, and climbs through the tenth."""
    task, ignored = "MiniHack-Sokoban1b-v1", {"reward_win": 7, "penalty_step": -5}
    (seed, keys), env = success_of(task), make(task)
    env.reset(seed=seed)
    filled = [count for count, key in enumerate(keys, 1) if env.step(chr(key))[1] > 0]
    short = keys[: filled[8]] + b"k" * 30
    env.reset(seed=seed)
    assert not any(env.step(chr(key))[2] for key in short)
    assert "staircase down" in env.unwrapped.underfoot
    endings = compare([play(task, [(seed, short), (seed, keys)], **ignored)])
    assert endings == [StepStatus.RUNNING, StepStatus.TASK_SUCCESSFUL]


def test_a_key_that_locks_the_door_does_not_push_at_it_for_ever():
    """MiniHack's step never returns."""
    level = nlectl.LevelGenerator(map="-----\n|.+.|\n-----")
    level.set_start_pos((1, 1))
    level.add_door("closed", (2, 1))
    level.add_object("skeleton key", "(", (1, 1))
    env = make("MiniHack-KeyRoom-S5-v0", des_file=level)
    env.reset(seed=0)
    env.step("pickup")
    assert any("is locked" in message for message in env.step("apply")[4]["messages"])
    env.step("apply")
    assert env.unwrapped.get_object_direction("open door") == ord("l")


@pytest.mark.parametrize(
    ("task", "name"),
    [("Pray-Distr", "altar"), ("Sink-Distr", "sink"), ("KeyRoom-S5", "closed door")],
)
def test_the_glyphs_that_the_rules_read_are_the_squares_that_minihack_reads_of(task, name):
    keys, rng, counts = ["glyphs", "screen_descriptions"], np.random.default_rng(0), set()
    env = make(f"MiniHack-{task}-v0", observation_keys=keys)
    glyphs = [each for each in range(nlectl.tables.NO_GLYPH) if nlectl.glyphs.name(each) == name]
    for seed in range(100 if WHOLE else 10):
        seen, ended = env.reset(seed=seed)[0], False
        while not ended:
            texts = seen["screen_descriptions"].view("S80")[..., 0]
            shown = np.isin(seen["glyphs"], glyphs)
            assert (shown == (np.char.find(texts, name.encode()) >= 0)).all()
            counts.add(shown.sum())
            seen, _, *ends, _ = env.step(rng.integers(env.action_space.n))
            ended = any(ends)
    assert counts == {0, 1}


def test_the_step_at_the_limit_earns_nothing_under_a_users_function_either():
    task = "MiniHack-WoD-Easy-Full-v0"
    late = next(each for each in ENDINGS[task] if len(keys_of(each)) == 50)
    for limit, paid in ((50, 0), (51, 1)):
        env = make(task, max_episode_steps=limit)
        env.unwrapped.reward_manager.add_custom_reward_fn(lambda *_: 0)
        env.reset(seed=late["seed"])
        rewards = [env.step(env.unwrapped.actions.index(ord(key)))[1] for key in keys_of(late)]
        assert round(rewards[-1]) == paid


def test_a_task_has_its_step_limit_however_it_is_made():
    def steps(env, action):
        env.reset(seed=0)
        return next(count for count in range(1, 999) if env.step(action)[3])

    task, cls = "MiniHack-Room-5x5-v0", nlectl.catalogue.MiniHackRoom5x5
    assert steps(cls(), 0) == steps(pickle.loads(pickle.dumps(cls())), 0) == 100
    for named in (task, cls):
        assert steps(nlectl.envs.NetHackVectorEnv(1, named), [0]) == 100
    longer = make(task, max_episode_steps=130)
    assert steps(longer, 0) == steps(pickle.loads(pickle.dumps(longer)), 0) == 130
    assert steps(gymnasium.make_vec(f"nlectl/{task}", 1, max_episode_steps=130), [0]) == 130
