"""Several keys as one step."""

import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import data_equivalence

import nlectl
from nlectl.envs import BatchTask, CustomTask

CHALLENGE = "nlectl/NetHackChallenge-v0"
FEW = {"observation_keys": ["blstats", *nlectl.PROMPT_KEYS]}
PLANS = [
    *("ef", "hhh", "20s", "_>.", "E-Elbereth\r", "i", "tfh", ",\r", "\x04l", "d?", "#pray\rn"),
    *("Fj", "LJ", "\x1b", "qe", "Za", "yyn", ";l."),
]


def begun(task=CHALLENGE, character="mon-hum-neu-mal", **arguments):
    env = gymnasium.make(task, character=character, **FEW | arguments)
    env.reset(seed=1)
    return env


def room(things="", manager=None, **arguments):
    """The hero is at the west end of a row of seven squares, and the stairs at the other."""
    level = nlectl.LevelGenerator(w=7, h=1)
    level.set_start_pos((0, 0))
    level.add_goal_pos((6, 0))
    des = level.get_des() + things
    return begun(
        "nlectl/MiniHack-Skill-Custom-v0", des_file=des, reward_manager=manager, **arguments
    )


def keys_of(env):
    return env.unwrapped.game.history.keys


@pytest.mark.parametrize("keys", ["ef", "hhh", "20s", "_<.", "tfhss", "i hh", "\x04h\x04h", "d2f"])
def test_keys_that_go_as_planned_are_all_played_as_one_step(keys):
    env = begun()
    before = keys_of(env)
    info = env.unwrapped.send(keys)[4]
    assert info["unplayed"] == []
    assert "stop_reason" not in info
    assert keys_of(env).replace(b" ", b"") == (before + keys.encode()).replace(b" ", b"")
    assert nlectl.snapshot(env).steps == 1


def test_a_more_takes_no_key_and_every_message_is_kept():
    for keys in ("E-Elbereth\n", "E- Elbereth\r", ["engrave", "-", "Elbereth", "enter"]):
        env = begun()
        info = env.unwrapped.send(keys)[4]
        assert [page.split()[0] for page in info["messages"]][:3] == ["What", "You", "What"]
        assert keys_of(env).endswith(b"E- Elbereth\r")
    env = begun()
    assert nlectl.read_prompt(env.unwrapped.send("E-")[0]).kind == "more"
    env.unwrapped.send("Elbereth\r")
    assert keys_of(env).endswith(b"E- Elbereth\r")


@pytest.mark.parametrize(
    ("task", "keys", "unplayed", "reason"),
    [
        (CHALLENGE, "qf", "f", "quaff asked nothing"),
        (CHALLENGE, "Tchh", "chh", "takeoff asked nothing"),
        (CHALLENGE, "ez", "z", "does not offer z"),
        (CHALLENGE, "ihh", "hh", "does not offer h"),
        (CHALLENGE, "fb", "b", "unexpected"),
        (CHALLENGE, "#offer\ry", "y", "extcmd asked nothing more"),
        (CHALLENGE, "s?", "?", "not a command"),
        ("nlectl/NetHack-v0", "<y", "y", "declines"),
    ],
)
def test_it_stops_before_a_key_that_would_mean_something_else(task, keys, unplayed, reason):
    env = begun(task, "val-hum-law-fem")
    info = env.unwrapped.send(keys)[4]
    assert info["unplayed"] == list(unplayed)
    assert reason in info["stop_reason"]
    assert keys.removesuffix(unplayed).encode() in keys_of(env).replace(b" ", b"")[-len(keys) :]


def test_a_move_is_not_taken_for_the_answer_to_a_question():
    env = room("\nMONSTER:('@',\"watchman\"),(1,0),peaceful,asleep\n")
    observation, *_, info = env.unwrapped.send("ly")
    assert "Really attack" in nlectl.read_prompt(observation).question
    assert info["unplayed"] == ["y"]


def test_a_name_is_not_spelled_out():
    env = begun()
    before = keys_of(env)
    env.unwrapped.send("search"), env.unwrapped.send("far north"), env.unwrapped.send("se")
    assert keys_of(env).replace(b" ", b"") == before.replace(b" ", b"") + b"sKse"


@pytest.mark.parametrize(
    "words", ["kick west", "eat f", "go north", "20 search", "search 20", "#terrain", "cast a ."]
)
def test_words_mean_what_they_do_to_step(words):
    sent, stepped = begun(), begun()
    sent.unwrapped.send(words), stepped.step(words)
    assert keys_of(sent) == keys_of(stepped)


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_an_answer_is_not_spelled_out(answer):
    env = begun()
    env.step("pray")
    assert env.unwrapped.send(answer)[4]["unplayed"] == []
    assert keys_of(env).rstrip(b" ").endswith(b"\xf0" + answer[0].encode())


def test_a_name_before_enter_is_typed_at_an_open_line():
    env = begun()
    env.step("#")
    assert "want to pray" in env.step(["pray", "enter"])[4]["messages"][-1]


@pytest.mark.parametrize("keys", ["", [], "sq", ["search", "fly"], [1, 2], 5, "s€", "s" * 1025])
def test_nothing_is_played_of_keys_that_are_wrong(keys):
    env = begun("nlectl/NetHackScore-v0")
    before = keys_of(env)
    with pytest.raises(nlectl.ActionError):
        env.unwrapped.send(keys)
    assert keys_of(env) == before


def test_the_penalty_is_that_of_one_step():
    env = begun(penalty_mode="linear", penalty_step=-1, penalty_time=-0.5)
    assert [env.unwrapped.send(":::")[1] for _ in range(3)] == [-1, -2, -3]
    assert env.unwrapped.send("ss:")[1] == -1.0


def test_it_stops_at_the_goal_and_an_ended_episode_takes_no_more():
    env = room()
    _, reward, terminated, _, info = env.unwrapped.send("llllllhh")
    assert (reward, terminated, info["unplayed"]) == (1, True, ["h", "h"])
    with pytest.raises(nlectl.StateError):
        env.unwrapped.send("hh")
    _, _, terminated, _, info = begun().unwrapped.send("#quit\ryss")
    assert (terminated, info["death"], info["unplayed"]) == (True, "quit", ["s", "s"])


@pytest.mark.parametrize("in_python", [False, True])
def test_a_reward_manager_misses_nothing_and_pays_nothing_twice(in_python):
    manager, each_time = nlectl.RewardManager(), {"repeatable": True, "terminal_required": False}
    manager.add_coordinate_event((1, 0), reward=1, **each_time)
    manager.add_positional_event("apple", "eat", reward=10, **each_time)
    manager.add_eat_event("apple", reward=100, **each_time)
    manager.add_message_event(["You see here"], reward=1000, **each_time)
    if in_python:
        manager.add_custom_reward_fn(lambda *_: 0)
    env = room("\nOBJECT:('%',\"apple\"),(2,0)\n", manager, penalty_step=0)
    _, reward, *_, info = env.unwrapped.send("lleyll")
    assert (reward, info["unplayed"]) == (1111, [])
    assert [event.kind for event in env.unwrapped.game_events] == ["eat"]


@pytest.mark.parametrize("base", [CustomTask, BatchTask])
def test_a_tasks_methods_see_one_step(base):
    seen = []

    class Task(base):
        task_keys = ("blstats", "action", "messages")

        def reward(self, before, after):
            seen.append([np.ravel(after[key])[0] for key in ("action", "messages")])
            turns = (each["blstats"][..., nlectl.tables.NLE_BL_TIME] for each in (after, before))
            return np.subtract(*turns)

    env = Task(actions=nlectl.actions.ACTIONS, character="val", **FEW)
    env.reset(seed=1)
    assert env.send("$sss")[1] == 3
    env.send("qf")
    assert [action for action, _ in seen] == [-2, env.action_names.index("quaff")]
    assert "wallet" in seen[0][1]


@pytest.mark.parametrize(
    "change", [lambda env: env, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_the_step_limit_counts_it(change):
    env = change(room(max_episode_steps=4, reward_lose=-5, penalty_step=0))
    steps = [
        env.unwrapped.send("ss"),
        env.step("s"),
        env.step(["s", "s"]),
        env.unwrapped.send("ss"),
    ]
    assert [(step[1], step[3]) for step in steps] == [(0, False)] * 3 + [(-5, True)]
    env = change(begun(max_episode_steps=2))
    assert [env.unwrapped.send("ss")[3] for _ in range(2)] == [False, True]
    env = change(begun(max_episode_steps=2))
    assert [env.unwrapped.send("ss")[3], env.step("s")[3]] == [False, True]


class Typing(gymnasium.Wrapper):
    def step(self, action):
        return self.unwrapped.send(action)


@pytest.mark.parametrize("is_inside", [False, True])
def test_statistics_count_it_once(is_inside):
    env = gymnasium.make(CHALLENGE, max_episode_steps=3, penalty_step=-1, **FEW)
    env = wrappers.RecordEpisodeStatistics(Typing(env) if is_inside else env)
    env.reset(seed=1)
    env.unwrapped.send("$$")
    state = nlectl.snapshot(env)
    for _ in range(2):
        env.step(["$", "$"])
        _, _, _, truncated, info = env.unwrapped.send("$$")
        assert (truncated, info["episode"]["l"], info["episode"]["r"]) == (True, 3, -3)
        nlectl.restore(env, state)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_plays_them_as_plain_environments_do(mode):
    arguments = {"max_episode_steps": 9, **FEW}
    native = gymnasium.make_vec(CHALLENGE, 4, autoreset_mode=mode, messages=True, **arguments)
    plain = gymnasium.make_vec(CHALLENGE, 4, "sync", {"autoreset_mode": mode}, **arguments)
    native.reset(seed=0), plain.reset(seed=0)
    rng = random.Random(0)
    for _ in range(60):
        actions = [rng.choice([3, "esc", list(rng.choice(PLANS))]) for _ in range(4)]
        (*ours, our_info), (*theirs, their_info) = native.step(actions), plain.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        for infos in [
            (our_info, their_info),
            [i.get("final_info", {}) for i in (our_info, their_info)],
        ]:
            for key in ("unplayed", "stop_reason", "messages"):
                assert list(infos[0].get(key, ())) == list(infos[1].get(key, ()))


def test_a_numeric_info_keeps_its_keys():
    envs = gymnasium.make_vec(CHALLENGE, 2, numeric_info=True, character="val", **FEW)
    keys = envs.reset(seed=1)[1].keys()
    assert envs.step(["s", ["zap", "f"]])[4].keys() == keys
    assert envs.unplayed == {1: ["f"]}


@pytest.mark.parametrize("how", ["save_keys", "save_ttyrec_every"])
def test_a_dataset_and_a_copy_have_the_same_steps(how, tmp_path):
    env = gymnasium.make(CHALLENGE, savedir=tmp_path, penalty_step=-1, **FEW, **{how: True})
    observation, rng, steps = env.reset(seed=3)[0], random.Random(1), []
    for action in ["eat", "?", "esc", *(list(rng.choice(PLANS)) for _ in range(25)), "esc"]:
        after, reward, *_ = env.step(action)
        steps.append((observation["blstats"].tolist(), reward))
        observation = after
    twin = pickle.loads(pickle.dumps(env.unwrapped.snapshot()))
    record = env.unwrapped.reproducer()
    assert len(record["actions"]) == 2 * twin.steps == 2 * len(steps)
    assert nlectl.Game.from_reproducer(record).history == env.unwrapped.game.history
    env.close()
    batches = nlectl.Dataset(tmp_path).batches(1, len(steps), keys=["blstats"], agent_steps=True)
    batch = next(iter(batches))
    assert list(zip(batch["blstats"][0].tolist(), batch["rewards"][0], strict=True)) == steps
    names = env.unwrapped.action_names
    assert batch["actions"][0, :3].tolist() == [names.index("eat"), -2, names.index("esc")]
    is_plain = batch["actions"][0] >= 0
    keys = np.array(env.unwrapped.actions)[batch["actions"][0, is_plain]]
    assert keys.tolist() == batch["keypresses"][0, is_plain].tolist()
    assert 3 < is_plain.sum() < len(steps) - 3


def test_a_crash_at_a_later_key_ends_the_step():
    env = begun(wizard=True)
    with pytest.warns(nlectl.envs.CrashWarning):
        *_, truncated, info = env.unwrapped.send("#panic\ryss")
    assert (truncated, info["end_status"], info["unplayed"]) == (True, -1, ["s", "s"])
    with pytest.raises(nlectl.GameCrashed):
        nlectl.Game.from_reproducer(info["reproducer"])
