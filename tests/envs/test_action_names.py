"""How an action may be written, what is said of it, and what a wrong one is told."""

import random
import re
import string
from enum import IntEnum

import gymnasium
import pytest

import nlectl
from nlectl.core.action_names import NAMED, answer_name, find_key, key_name

CHALLENGE, SCORE = "nlectl/NetHackChallenge-v0", "nlectl/NetHackScore-v0"
FEW = {"observation_keys": nlectl.PROMPT_KEYS, "character": "mon-hum-neu-mal"}
SPELLINGS = {
    "k": "go north|move n|North.|  NORTH\n|'north'|\"north\".|`north`|**north**|walk northwards",
    "u": "north east|north-east|NE|move ne|Action: northeast|head to the north-east",
    "K": "far north|move far north|run north|run_north|Far North|run n",
    "N": "far southeast|'N'",
    "n": "n|'n'|n.| n |press n|[n]",
    "h": "left|go west",
    ">": "down|go down|descend|go down the stairs|'>'",
    ",": "pick up|pickup|pick_up|comma|','",
    ".": "wait|rest|'.'",
    "\x04": "kick|^D|^d|ctrl-d|Ctrl+D|C-d|control d|#kick",
    "\xf0": "pray|M-p|#pray|meta-p|Alt+p|Pray!",
    "\xc1": "M-A|annotate",
    "\xe1": "M-a|adjust",
    "\xf4": "turnundead|turn undead|turn",
    "\r": "enter|Enter|more|--More--|return|<enter>|press the enter key|\\r|^M",
    " ": "space|spacebar|' '| ",
    "\x1b": "escape|esc|ESC|^[",
    "\b": "backspace|0x08",
    "0": "zero|num_0",
    "A": "take off all",
    "P": "put on",
    "\x10": "previous message|^p",
    "\x16": "wizard teleport|^v",
}


def begun(task=CHALLENGE, **arguments):
    env = gymnasium.make(task, **FEW | arguments)
    env.reset(seed=1)
    return env


def pressed(env, action):
    before = len(env.unwrapped.game.history.keys)
    env.step(action)
    return env.unwrapped.game.history.keys[before:]


def refusal(env, action):
    with pytest.raises(nlectl.ActionError) as raised:
        env.step(action)
    assert env.unwrapped.action_error(action) == str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("key", SPELLINGS)
def test_common_spellings(key):
    env = begun(actions=range(256))
    for spelling in SPELLINGS[key].split("|"):
        env.reset(seed=1)
        assert pressed(env, spelling) == key.encode("latin-1"), spelling


def test_every_key_goes_by_its_names_however_they_are_dressed():
    rng = random.Random(0)
    for key in range(256):
        for name in (key_name(key), answer_name(key)):
            dress = rng.choice(["{}", " {}\r\n", '"{}"', "`{}`", "'{}'.", "Action: {}"])
            assert find_key(name) == find_key(dress.format(name)) == key


def test_any_text_is_played_or_refused_briefly_and_printably():
    env, rng = begun(), random.Random(0)
    pieces = [*NAMED, *string.printable, *"é€\x1b\0", "go ", "^", "M-", "far ", "x" * 5000]
    refused = 0
    for _ in range(400):
        text = "".join(rng.choices(pieces, k=rng.randrange(4)))
        action = rng.choice([text, text, [text, rng.choice(pieces)], text.encode()])
        if (error := env.unwrapped.action_error(action)) is not None:
            refused += 1
            assert len(error) < 400
            assert error.replace("\n", "").isprintable()
        elif env.step(action)[2]:
            env.reset()
    assert 50 < refused < 350


def test_a_command_may_come_with_its_item_and_its_direction():
    env = begun()
    assert pressed(env, "kick n") == b"\x04k"
    assert pressed(env, "throw f north-west") == b"tfy"
    env = begun()
    assert pressed(env, "20") + pressed(env, "search") == b"20s"
    for action, keys in {"20.": b"20.", "5.": b"5.", "wait 5": b"5.", "throw f >": b"tf>"}.items():
        assert pressed(begun(), action) == keys
    assert pressed(begun(), "#terrain") == b"#terrain\r"


def test_yes_and_no_are_only_answers():
    env = begun()
    assert "No question" in refusal(env, "yes")
    assert pressed(env, "pray") + pressed(env, "No.") == b"\xf0n"
    env.step("drop")
    assert "asks for an item" in refusal(env, "no")


def test_a_line_takes_words_as_text():
    env = begun()
    for action in ("annotate", "my levels", "backspace", "%", "north"):
        observation = env.step(action)[0]
    assert nlectl.read_prompt(observation).typed == "my level%k"
    assert nlectl.read_prompt(env.step("Enter")[0]) is None


def test_every_action_has_its_own_line():
    groups = [each for each in vars(nlectl.actions).values() if isinstance(each, type)]
    keys = {key for group in groups if issubclass(group, IntEnum) for key in group}
    env = gymnasium.make(SCORE, actions=sorted(keys)).unwrapped
    lines = env.action_descriptions
    assert tuple(lines) == env.action_names
    assert len(set(lines.values())) == len(keys)
    assert not [line for line in lines.values() if re.fullmatch(r"The \S+ key", line)]
    assert max(map(len, lines.values())) < 100
    envs = gymnasium.make_vec(SCORE, 2, actions=["north", "%"])
    assert envs.action_descriptions == {"north": lines["north"], "%": "The % key"}


@pytest.mark.parametrize(
    ("wrong", "nearest"),
    [("nort", "north"), ("serch", "search"), ("eat the apple", "eat"), ("far nroth", "run_north")],
)
def test_a_wrong_action_gets_the_nearest(wrong, nearest):
    assert re.search(rf"Did you mean {nearest}\b", refusal(begun(), wrong))


def test_a_wrong_action_is_told_what_the_prompt_takes():
    env = begun()
    env.step("pray")
    assert "one of n y, or escape" in refusal(env, "maybe")
    assert "only when a prompt offers it" in refusal(env, "?")


@pytest.mark.parametrize("arguments", [{}, {"actions": ["eat", "north"]}])
def test_a_task_says_how_to_add_an_action_and_that_works(arguments):
    env = begun(SCORE, **arguments)
    env.step("eat")
    recipe = re.search(r"actions=(\[.*\])", refusal(env, "g"))[1]
    larger = begun(SCORE, actions=eval(recipe))
    assert larger.action_space.n == env.action_space.n + 1
    larger.step("eat")
    assert "Core dumped." in " ".join(larger.step("g")[4]["messages"])


def test_a_command_whose_question_would_be_declined_says_so():
    assert "allow_all_yn_questions=True" in refusal(begun(SCORE), "quaff")


def test_the_challenge_takes_a_key_only_while_it_is_offered():
    env = begun()
    assert env.action_space.n == 121
    refusal(env, "?")
    env.step("eat")
    assert nlectl.read_prompt(env.step("?")[0]).kind == "pick_one"
    smaller = begun("nlectl/NetHack-v0")
    smaller.step("eat")
    assert 'USEFUL_ACTIONS, "?"]' in refusal(smaller, "?")


@pytest.mark.parametrize("mode", [None, "sync", "async"])
def test_a_vector_takes_names_offered_keys_and_lists(mode):
    envs = gymnasium.make_vec(CHALLENGE, 3, mode, **FEW)
    envs.reset(seed=[1, 1, 1])
    envs.step(["eat", "far north", "Pray."])
    observations, *_, infos = envs.step(["?", ["zap", "f"], "no"])
    prompts = [nlectl.read_prompt({k: v[i] for k, v in observations.items()}) for i in range(3)]
    assert [each and each.kind for each in prompts] == ["pick_one", None, None]
    assert infos["unplayed"].tolist() == [[], ["f"], None]
    assert infos["_stop_reason"].tolist() == [False, True, False]
    assert envs.call("action_error", "fly")[0].startswith("this environment has no action")
    envs.close()
