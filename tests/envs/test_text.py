import copy
import pickle
import random
import re
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import nlectl
from nlectl import Start

DOCS = Path(__file__).parents[2] / "docs"
FULL, SCORE = "nlectl/NetHack-v0", "nlectl/NetHackScore-v0"
CHALLENGE, SKILL = "nlectl/NetHackChallenge-v0", "nlectl/MiniHack-Skill-Custom-v0"


def begin(env_id=CHALLENGE, seed=1, **arguments):
    arguments = {"character": "mon-hum-neu-mal", "observation_keys": ["text"], **arguments}
    env = gymnasium.make(env_id, **arguments)
    return env, env.reset(seed=seed)[0]["text"]


def after(env, *actions):
    return [env.step(action) for action in actions][-1][0]["text"]


def line(text, label):
    return next((row for row in text.splitlines() if row.startswith(label)), "")


def test_the_first_frame():
    _, text = begin()
    labels = re.findall(r"(?m)^([A-Z][a-z ]+):", text)
    assert labels == [
        *("Message", "Map", "You", "Place", "Underfoot", "Around", "In view"),
        *("Unexplored beyond", "Status", "Inventory", "Spells"),
    ]
    assert text.startswith("Message: Hello Agent")
    assert line(text, "You") == "You: Agent the Candidate, a neutral male human Monk"
    assert line(text, "Place").startswith("Place: The Dungeons of Doom, level 1, at x=")
    assert line(text, "Underfoot") == "Underfoot: staircase up"
    assert all(part in text for part in ("In view: tame ", "HP:14/14", "\na - an uncursed +2"))


def test_the_branch_and_the_level_in_it():
    _, text = begin(starts=Start(level="mines:5"))
    assert line(text, "Place").startswith("Place: The Gnomish Mines, level 5,")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("_h", "choose a square for the desired destination\nCursor: floor of a room 1 west\nKeys"),
        ("20", "Count so far: 20\n"),
        ("F", "Question, answered with one key: Fight in what direction?\nKeys: k: north;"),
        ("\xf0", "Question, answered with one key: Are you sure you want to pray? [yn] (n)\n"),
        ("D", "Menu; pick any, then press enter:\nDrop what type of items?\n"),
        ("Da\ra2g", " apples (2 of them)\n"),
        ("#pr", "Question, answered with a line and enter: #\nTyped so far: pray\n"),
        ("\xf0y", "More follows: press space."),
    ],
)
def test_it_says_what_is_awaited(keys, expected):
    assert expected in after(begin()[0], *keys)


def test_an_answered_question_is_gone():
    env, _ = begin(FULL)
    assert "pray?" in after(env, "pray")
    assert "pray" not in after(env, "n")


def test_a_request_for_a_square_is_gone_once_the_step_has_answered_it():
    env, _ = begin()
    assert "travel to?" in after(env, "travel")
    assert not re.search("travel to|For instructions", after(env, "escape", list("_h.")))


def test_a_count_and_its_command_are_one_action():
    env, _ = begin(character="valkyrie")
    assert " Turn:4 " in after(env, "3s")
    assert " Turn:6 " in after(env, "2 search")


def test_a_revealed_level_is_described_whole():
    level = nlectl.LevelGenerator(map="..|..", lit=True)
    level.set_start_pos((0, 0))
    level.add_object("skeleton key", "(", place=(4, 0))
    texts = [begin(SKILL, des_file=level, reveal=reveal)[1] for reveal in (False, True)]
    assert [line(text, "In view") for text in texts] == ["In view: nothing", "In view: key 4 east"]


def test_the_docs_show_what_it_is():
    env = gymnasium.make(CHALLENGE, observation_keys=["text"])
    env.reset(seed=3)
    assert f"```text\n{after(env, 'pray')}\n```" in (DOCS / "text.md").read_text("utf-8")


def test_the_example_plays_with_any_function_and_tells_it_of_its_mistakes():
    replies, prompts = iter(["serch", "eat, Z", "escape", "quit, y"]), []

    def model(prompt):
        prompts.append(prompt)
        return next(replies)

    assert runpy.run_path(str(DOCS / "examples/text_agent.py"))["play"](model, seed=3) == 0
    assert len(prompts) == 4
    assert "Did you mean search?" in prompts[1]
    assert "What do you want to eat?" in prompts[2]


def test_a_page_stays_while_its_more_waits():
    env, _ = begin()
    page = line(after(env, "pray", "y"), "Message")
    assert "You begin praying" in page
    assert line(after(env, "x"), "Message") == page
    assert "You begin praying" not in after(env, "space")


@pytest.mark.parametrize("env_id", [FULL, SCORE, CHALLENGE])
def test_no_message_is_lost_and_no_answered_question_stays(env_id):
    env, _ = begin(env_id, observation_keys=["text", *nlectl.PROMPT_KEYS])
    rng, pages = random.Random(0), 0
    for _ in range(3000):
        observation, _, ended, cut, info = env.step(rng.randrange(env.action_space.n))
        text, prompt = " ".join(observation["text"].split()), nlectl.read_prompt(observation)
        if ended or cut:
            assert "Keys:" not in text or cut
            env.reset()
            continue
        if not prompt:
            assert not re.search("Question, |Keys:|More follows", text)
        # There, `info` has the top line, which echoes what is typed or keeps an old page.
        echoes = prompt and prompt.kind in ("line", "count", "position")
        for page in () if echoes else info["messages"]:
            pages += 1
            assert " ".join(page.encode("ascii", "replace").decode().split()) in text
    assert pages > 100


def test_a_long_step_keeps_its_latest_messages():
    env, _ = begin()
    text = env.unwrapped.send(":" * 500 + "v")[0]["text"]
    first, rest = text.splitlines()[:2]
    left_out = int(re.fullmatch(r"Message: (\d+) earlier messages are left out.", first)[1])
    assert left_out + rest.count("There is a staircase up here.") == 500
    assert "NetHack Version" in rest


@pytest.mark.parametrize("env_id", [FULL, CHALLENGE])
def test_the_end_says_how_it_came(env_id):
    env, _ = begin(env_id, starts=Start(items=["wand of death"]), allow_all_yn_questions=True)
    letter = re.search(r"(?m)^(\w) - .* wand", after(env, "search"))[1]
    results = [env.unwrapped.send(f"z{letter}.")]
    while not results[-1][2] and len(results) < 4:
        results.append(env.step("space"))
    assert "You die." in "".join(result[0]["text"] for result in results)
    observation, *_, info = results[-1]
    assert observation["text"].endswith(f"\nThe game is over: {info['death']}.")
    assert "More follows" not in observation["text"]
    assert "game is over" not in env.reset()[0]["text"]


def pile_level():
    level = nlectl.LevelGenerator(w=3, h=1)
    level.set_start_pos((0, 0))
    for name, symbol in (("apple", "%"), ("dagger", ")")):
        level.add_object(name, symbol, place=(1, 0))
    return level


def test_a_menu_that_the_task_closes_is_told_of():
    env, _ = begin(SKILL, des_file=pile_level())
    assert "A window was closed: Things that are here: | " in after(env, "east")
    observation, *_, info = env.step(",")
    (notice,) = info["messages"]
    assert re.match(r"A menu was closed: Pick up what\? \| Weapons \| a - .*dagger.*apple", notice)
    assert line(observation["text"], "Message") == f"Message: {notice}"
    assert re.fullmatch(r"Underfoot: .*dagger.*; .*apples?", line(observation["text"], "Underfoot"))


def test_a_closed_menu_is_no_message_for_an_event():
    manager = nlectl.RewardManager()
    manager.add_message_event(["Pick up what"])
    env, _ = begin(SKILL, des_file=pile_level(), reward_manager=manager)
    env.step("east")
    assert not env.step(",")[2]


def test_a_question_that_the_task_declines_is_told_of():
    text = after(begin(FULL)[0], "quaff")
    assert "Message: A question was declined: What do you want to drink? [" in text
    assert "Question," not in text


@pytest.mark.parametrize("option", ["symset:DECgraphics", "symset:IBMgraphics", "boulder:0"])
def test_it_is_the_same_under_any_symbols(option):
    texts = []
    for extra in ([], [option]):
        env, _ = begin(options=[*nlectl.DEFAULT_OPTIONS, *extra], starts=Start(level="sokoban:4"))
        texts.append(after(env, *";H."))
    assert "boulder" in texts[0]
    assert texts[0] == texts[1]


def test_a_status_that_is_switched_off_is_not_given_as_zeros():
    _, text = begin(options=["!status_updates", *nlectl.DEFAULT_OPTIONS])
    assert line(text, "Status") == "Status: not shown, as the option status_updates is off"


def test_parts_can_be_chosen_in_any_order():
    env, text = begin(text_parts=["status", "hero"], observation_keys=["text", "scene"])
    assert [row.split(":")[0] for row in text.splitlines()] == ["Status", "You"]
    twin, last = pickle.loads(pickle.dumps(env)), env.step("s")[0]
    assert twin.step("s")[0]["text"] == last["text"]
    parts = [nlectl.describe(last, [part]) for part in nlectl.TEXT_PARTS]
    assert "\n".join(filter(None, parts)) == nlectl.describe(last)


@pytest.mark.parametrize("parts", [[], ["Map"], "everything", 3, [["map"]]])
def test_a_wrong_part_is_refused_with_the_choices(parts):
    with pytest.raises(nlectl.SettingsError) as error:
        begin(text_parts=parts)
    assert "underfoot" in error.value.hint


def test_copies_and_restores_show_the_same_text():
    env, first = begin(FULL, seed=3)  # with a --More-- before the first frame
    assert "Full moon" in first
    for actions in ((), ("pray", "y"), ("quaff",)):
        text = after(env, *actions) if actions else first
        state = nlectl.snapshot(env)
        for twin in (copy.deepcopy(env), pickle.loads(pickle.dumps(env))):
            assert nlectl.restore(twin, pickle.loads(pickle.dumps(state)))["text"] == text
            assert nlectl.restore(twin, state)["text"] == text


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync", "async"])
def test_each_kind_of_vector_env_shows_what_plain_ones_do(mode):
    arguments = {"observation_keys": ["text", "scene"], "max_episode_steps": 40}
    envs = gymnasium.make_vec(FULL, 2, vectorization_mode=mode, **arguments)
    plain = gymnasium.make(FULL, **arguments)
    envs.reset(seed=0)
    plain.reset(seed=1)
    for action in np.random.default_rng(0).integers(0, 86, 40):
        ours, expected = envs.step([action, action])[0], plain.step(action)[0]
        assert ours["text"][1] == expected["text"]
        np.testing.assert_array_equal(ours["scene"][1], expected["scene"])
    envs.close()
