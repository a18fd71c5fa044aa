import math
import pickle
import subprocess
import sys
import warnings

import gymnasium
import numpy as np
import pytest
from corpus import DATA, frozen
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env
from sample_tasks import Wanderer
from task_names import STEP_LIMITS

import nlectl
from nlectl.envs import CrashWarning, CustomTask, NetHackScore, StepStatus

SCORE, CHALLENGE = "nlectl/NetHackScore-v0", "nlectl/NetHackChallenge-v0"
FEW = ("glyphs", "blstats", "message")


def until_over(env, action):
    steps = [env.step(action)]
    while not (steps[-1][2] or steps[-1][3]):
        steps.append(env.step(action))
    return steps


@pytest.mark.parametrize("task", STEP_LIMITS)
def test_check_env_passes_without_a_warning(task, capsys):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*support for the `seed` function")  # kept from nle
        check_env(gymnasium.make(f"nlectl/{task}-v0").unwrapped)


@pytest.mark.parametrize("imports", ["nlectl, gymnasium", "gymnasium, nlectl"])
def test_ids_are_registered_in_either_order_of_imports(imports):
    program = f"import {imports}; print(gymnasium.make({SCORE!r}).reset(seed=1)[1]['seed'])"
    assert subprocess.check_output([sys.executable, "-Werror", "-c", program]) == b"1\n"


def test_importing_nlectl_imports_nothing_heavy():
    program = "import nlectl, sys; print({'gymnasium', 'numpy', 'cffi'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"set()\n"


def test_a_seed_gives_one_game_and_later_resets_follow_from_it():
    env = gymnasium.make(SCORE)

    def three_episodes():
        return [(frozen(o), i["seed"]) for o, i in (env.reset(seed=905), env.reset(), env.reset())]

    first = three_episodes()
    assert all(three_episodes() == first for _ in range(4))
    assert len({seed for _, seed in first}) == 3
    for observation, seed in first:
        assert frozen(env.reset(seed=seed)[0]) == observation
    assert first[0][0]["glyphs"] == nlectl.Game().reset(seed=905)["glyphs"].tobytes()


def test_unseeded_environments_differ():
    assert len({gymnasium.make(SCORE).reset()[1]["seed"] for _ in range(3)}) == 3


def test_seeds_limits_resets_to_a_set():
    env = gymnasium.make(SCORE, seeds=range(100, 104), observation_keys=FEW)
    assert env.reset(seed=102)[1]["seed"] == 102
    assert {env.reset()[1]["seed"] for _ in range(60)} == {100, 101, 102, 103}
    assert {env.reset(seed=seed)[1]["seed"] for seed in range(60)} == {100, 101, 102, 103}


def test_nles_seed_method_holds_for_one_reset():
    env = gymnasium.make(CHALLENGE).unwrapped
    assert env.seed(4, 5, lgen=6) == (4, 5, False, 6)
    env.reset()
    assert env.get_seeds() == (4, 5, False, 6)
    env.reset()
    assert env.get_seeds()[0] != 4


def test_a_kept_observation_does_not_change():
    env = gymnasium.make(SCORE)
    kept, _ = env.reset(seed=1, options={})
    before = frozen(kept)
    latest = [env.step("search")[0] for _ in range(4)][-1]
    assert frozen(kept) == before != frozen(latest)


def test_copying_can_be_turned_off():
    env = gymnasium.make(SCORE, copy=False)
    assert env.reset(seed=1)[0]["glyphs"] is env.step(0)[0]["glyphs"]


@pytest.mark.parametrize(("asked", "limit"), [(None, 5000), (10, 10), (10_000, 10_000)])
def test_the_step_limit_truncates_where_it_was_asked_to(asked, limit):
    env = gymnasium.make(SCORE, max_episode_steps=asked, observation_keys=["blstats"])
    env.reset(seed=1)
    steps = until_over(env, "more")
    assert (len(steps), steps[-1][2:4]) == (limit, (False, True))


def test_the_constructors_own_step_limit_truncates():
    env = NetHackScore(0, None, "val-dwa-law-fem", 7)
    env.reset(seed=1)
    steps = until_over(env, "more")
    assert (len(steps), steps[-1][2:4]) == (7, (False, True))
    assert steps[-1][4]["end_status"] == StepStatus.RUNNING


@pytest.mark.parametrize("timeout", [11, 100])
def test_no_progress_is_counted_once_a_step(timeout):
    env = gymnasium.make(CHALLENGE, no_progress_timeout=timeout)
    env.reset(seed=1)
    steps = until_over(env, "esc")
    assert (len(steps), steps[-1][2:4]) == (timeout, (False, True))
    assert steps[-1][4]["end_status"] == StepStatus.ABORTED


@pytest.mark.parametrize("options", [None, ["nolegacy"]], ids=["disclosed", "asked"])
def test_the_last_step_shows_the_last_live_frame_and_the_death(options):
    env = gymnasium.make(SCORE, options=options, penalty_time=-0.5, observation_keys=FEW)
    env.reset(seed=3)
    *earlier, (observation, reward, terminated, truncated, info) = until_over(env, "search")
    assert (terminated, truncated, info["end_status"]) == (True, False, StepStatus.DEATH)
    assert observation["blstats"][nlectl.tables.NLE_BL_TIME] == info["turns"] > 50
    assert "You die" in nlectl.text(observation["message"])
    assert info["death"].startswith("killed by")
    assert (info["depth"], info["score"], info["is_ascended"]) == (1, 0, False)
    assert reward <= 0, "the penalty for time is not refunded"
    assert not any("death" in step[4] or "seed" in step[4] for step in earlier)
    with pytest.raises(nlectl.StateError, match="over"):
        env.step(0)


def test_an_ascension_is_reported():
    keys = ["blstats", *nlectl.PROMPT_KEYS]
    env = gymnasium.make(
        CHALLENGE, character="val-law", wizard=True, actions=range(256), observation_keys=keys
    )

    def press(keys):
        for key in keys:
            result = env.step(key)
            while not result[2] and getattr(nlectl.read_prompt(result[0]), "kind", "") == "more":
                result = env.step(" ")
        return result

    endings = []
    for altar in (1, 2, 3):
        env.reset(seed=1)
        menu = nlectl.read_prompt(press("\x16?\r ")[0])
        press(next(entry.letter for entry in menu.entries if "astral" in entry.text))
        question = nlectl.read_prompt(press("\x06\x14y" + "_" * altar + ".#offer\r")[0])
        if question:
            info = press(question.entries[0].letter)[4]
            endings.append((info["is_ascended"], info.get("death", "").split()[0]))
    assert (True, "ascended") in endings
    assert (False, "escaped") in endings


def test_every_page_of_a_step_is_in_info():
    env = gymnasium.make("nlectl/NetHack-v0")
    assert "welcome to NetHack" in env.reset(seed=14)[1]["messages"][0]
    env.step("pray")
    observation, _, _, _, info = env.step("y")
    assert len(info["messages"]) > 1
    assert info["messages"][0].startswith("You begin praying")
    assert info["messages"][-1] == nlectl.text(observation["message"])
    assert env.step("search")[4]["messages"] == []


def test_challenge_takes_wizard_mode_and_a_seed():
    env = gymnasium.make(CHALLENGE, wizard=True)
    env.reset(seed=3)
    for key in "#wizlevelport\r10\r  ":
        info = env.step(key)[4]
    assert info["depth"] == 10


def test_the_frozen_step_penalty_starts_anew_and_stays_finite():
    env = gymnasium.make(SCORE, penalty_mode="exp", penalty_step=-1, observation_keys=["blstats"])
    for _ in range(2):
        env.reset(seed=1)
        rewards = [env.step("more")[1] for _ in range(1500)]
        assert rewards[:3] == [-2, -4, -8]
        assert math.isfinite(sum(rewards))


def test_a_wizkit_given_to_reset_stays():
    env = gymnasium.make(SCORE, wizard=True)
    env.reset(seed=1, options={"wizkit_items": ["wand of death"]})
    assert nlectl.text(env.reset(seed=1)[0]["inv_strs"]).endswith("wand")


def test_a_crash_truncates_the_episode_with_one_warning():
    crash = nlectl.load_reproducer(DATA / "reproducers/panic.json")
    env = gymnasium.make(CHALLENGE, wizard=True, character=crash["character"])
    with pytest.warns(CrashWarning, match=r"panic.*\w\. The episode") as caught:  # noqa: PT031
        for _ in range(2):
            env.reset(seed=1)
            for key in bytes.fromhex(crash["keys"]).decode():
                observation, reward, terminated, truncated, info = env.step(key)
            assert (reward, terminated, truncated) == (0, False, True)
            assert info["end_status"] == StepStatus.ABORTED
            assert observation["blstats"].any()
    assert len(caught) == 1
    with pytest.raises(nlectl.GameCrashed, match="panic"):
        nlectl.Game.from_reproducer(info["reproducer"])


def test_a_crash_while_resetting_moves_on_to_the_next_seed():
    def starts(seed, stack_size):
        try:
            nlectl.Game(stack_size=stack_size).reset(seed)
        except nlectl.GameCrashed:
            return False
        return True

    size = next(n for n in range(4096, 65536, 32) if sum(starts(s, n) for s in range(8)) >= 4)
    unlucky = next(seed for seed in range(2000) if not starts(seed, size))
    with pytest.warns(CrashWarning):
        _, info = gymnasium.make(SCORE, stack_size=size).reset(seed=unlucky)
    assert info["seed"] != unlucky == info["reproducer"]["seed"]
    with pytest.raises(nlectl.GameCrashed):
        gymnasium.make(SCORE, stack_size=2048).reset(seed=1)


def test_actions_go_by_index_name_key_or_member():
    env = gymnasium.make(SCORE)

    def after(action):
        env.reset(seed=1)
        env.step(action)
        return env.unwrapped.game.history.keys[-1:]

    ways = [5, np.int32(5), np.array(5), "northeast", "NE", "u", nlectl.actions.CompassDirection.NE]
    assert {after(action) for action in ways} == {b"u"}
    assert after("Run North") == b"K"
    custom = gymnasium.make(SCORE, actions=["north", "s", 0x2C]).unwrapped
    assert custom.action_names == ("north", "search", "pickup")


@pytest.mark.parametrize("action", [-1, 23, 371, 1.0, None, "fly", "q", "pray", [1], "é" * 2])
def test_a_bad_action_is_refused_with_the_choices(action):
    env = gymnasium.make(SCORE)
    env.reset(seed=1)
    with pytest.raises(nlectl.ActionError, match=r"0 to 22.*northeast"):
        env.step(action)
    assert env.step(0)[4]["turns"] == 1


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"penalty_mode": "cubic"}, "square"),
        ({"penalty_step": "much"}, "penalty_step"),
        ({"observation_keys": ["glyph"]}, "glyphs_crop"),
        ({"render_mode": "opengl"}, "rgb_array"),
        ({"actions": ["fly"]}, "northeast"),
        ({"actions": [256]}, "256"),
        ({"actions": "north"}, "one name or 5 keys"),
        ({"actions": []}, "at least one"),
        ({"character": "dragon"}, "valkyrie"),
        ({"seeds": []}, "seeds"),
        ({"seeds": [-1]}, "seeds"),
        ({"seeds": range(10**12)}, "10,000,000"),
        ({"obs_crop_h": 0}, "obs_crop_h"),
        ({"no_progress_timeout": 0.5}, "no_progress_timeout"),
        ({"charcter": "val"}, "character"),
    ],
)
def test_a_bad_argument_is_refused_when_it_is_given(arguments, named):
    with pytest.raises(nlectl.NlectlError, match=named):
        NetHackScore(**arguments)


def test_only_nles_arguments_have_places():
    nles = [0, None, "val", 7, FEW, None, None, False, False, False, True, None, True]
    assert NetHackScore(*nles).character == "val"
    with pytest.raises(TypeError, match="without their names"):
        NetHackScore(*nles, "linear")
    with pytest.raises(TypeError, match="'savedir' was given twice"):
        NetHackScore(*nles, savedir=".")


def test_misuse_is_named():
    env = gymnasium.make(SCORE)
    with pytest.raises(nlectl.StateError, match="not begun"):
        env.step(0)
    with pytest.raises(nlectl.SettingsError, match="wizkit_items"):
        env.reset(options={"wizkit": []})
    with pytest.raises(nlectl.SettingsError, match="wizard"):
        env.reset(options={"wizkit_items": ["apple"]})
    env.close()
    env.close()
    with pytest.raises(nlectl.StateError, match="closed"):
        env.reset()


def test_standard_wrappers():
    env = wrappers.FilterObservation(gymnasium.make(SCORE, max_episode_steps=5), ["blstats"])
    env = wrappers.FrameStackObservation(wrappers.FlattenObservation(env), 3)
    env = wrappers.Autoreset(wrappers.RecordEpisodeStatistics(wrappers.NormalizeReward(env)))
    env.reset(seed=1)
    observation, _, _, _, info = until_over(env, env.action_space.start)[-1]
    assert (observation.shape, info["episode"]["l"]) == ((3, 27), 5)
    assert "seed" in env.step(0)[4]


def test_a_custom_task_may_have_a_goal_of_its_own():
    class Descend(CustomTask):
        goal = 5

    assert Descend().reset(seed=1)[1]["depth"] == 1


def test_a_custom_task_pays_ends_and_rewinds():
    env = Wanderer(observation_keys=["chars"])
    env.reset(seed=1)
    env.step("east")
    saved = env.snapshot()

    def finish():
        rng, steps = np.random.default_rng(0), [env.step("search")]
        while not steps[-1][2]:
            steps.append(env.step(rng.integers(1, 9)))
        return steps

    steps = finish()
    assert steps[-1][4]["end_status"] == StepStatus.TASK_SUCCESSFUL
    assert list(steps[-1][0]) == ["chars"]
    assert sum(step[1] for step in steps) + len(saved.memory["visited"]) == 6
    with pytest.raises(nlectl.StateError):
        env.step(0)
    env.restore(saved)
    assert [step[1] for step in finish()] == [step[1] for step in steps]
    env.reset()
    assert env.memory == {}


@pytest.mark.parametrize("task", ["Score", "Scout", "Gold", "Eat"])
def test_a_step_after_a_teleport_pays_for_itself_alone(task):
    env = gymnasium.make(f"nlectl/NetHack{task}-v0", wizard=True, penalty_step=0, penalty_time=-1)
    env.reset(seed=1)
    env.step("more")
    env.unwrapped.game.send("\x17500 gold pieces\r\x1b20s\x1b")
    env.unwrapped.game.teleport("25")
    state = nlectl.snapshot(env)
    for each in (state, pickle.loads(pickle.dumps(state))):
        nlectl.restore(env, each)
        _, reward, _, _, info = env.step("more")
        assert (reward, info["depth"]) == (0, 25)
