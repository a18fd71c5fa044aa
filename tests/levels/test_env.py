import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest
from corpus import DATA
from gymnasium.utils.env_checker import check_env, data_equivalence
from rooms import NAVIGATION, SKILL, room

import nlectl
from nlectl.envs import StepStatus
from nlectl.levels import MiniHackNavigation, SequentialRewardManager
from nlectl.recordings import read_info


def floors(observation):
    return int((observation["chars"] == ord(".")).sum())


def errand(name=SKILL, **arguments):
    """A sink to visit, then a fountain. The hero is on the sink."""
    level, manager = room(), SequentialRewardManager()
    level.add_sink((1, 0))
    level.add_fountain((2, 0))
    manager.add_location_event("sink", 2)
    manager.add_coordinate_event((2, 0), 3)
    env = gymnasium.make(name, des_file=level, reward_manager=manager, **arguments)
    env.reset(seed=5)
    assert env.step("east")[1] == 2
    return env


@pytest.mark.parametrize("name", [NAVIGATION, SKILL])
def test_gymnasiums_checks(name):
    check_env(gymnasium.make(name, des_file=room()).unwrapped, skip_render_check=True)


def test_a_scroll_that_asks_for_its_name_under_the_hero():
    level = room()
    level.add_line("OBJECT:('?',\"scare monster\"),(0,0),cursed")
    env = gymnasium.make(NAVIGATION, des_file=level)
    assert "Call a scroll" in " ".join(env.reset(seed=0)[1]["messages"])
    env.step("east")
    assert env.unwrapped.position == (1, 0)


def test_crops_are_centred_and_inside_their_spaces():
    level = room(76, 21)
    level.add_monster("newt", place=(2, 1), args=['"Zoë"', "peaceful"])
    keys = ["chars_crop", "screen_descriptions_crop"]
    env = gymnasium.make(SKILL, des_file=level, observation_keys=keys, obs_crop_h=5, obs_crop_w=11)
    observation, _ = env.reset(seed=0)
    assert observation["chars_crop"].shape == (5, 11)
    assert observation["chars_crop"][2:4, 5:8].tobytes() == b"@....:"
    assert not observation["chars_crop"][:2].any()
    assert nlectl.text(observation["screen_descriptions_crop"][3, 7]).endswith("Zoë")
    assert observation in env.observation_space


def test_a_new_level_begins_at_the_next_reset():
    env = gymnasium.make(NAVIGATION, des_file=room(3, 3))
    env.reset(seed=0)
    env.unwrapped.update(room(4, 4))
    assert floors(env.step("north")[0]) == 8
    with pytest.raises(nlectl.LevelError):
        env.unwrapped.update("MAZE: oops")
    fresh = gymnasium.make(NAVIGATION, des_file=room(4, 4))
    assert data_equivalence(env.reset(seed=7), fresh.reset(seed=7))
    assert data_equivalence(env.reset(), fresh.reset())


def test_a_wizkit_and_a_new_level_together():
    env = gymnasium.make(SKILL, des_file=room(3, 3), wizard=True)
    env.unwrapped.update(room(4, 4))
    assert floors(env.reset(options={"wizkit_items": ["magic lamp"]})[0]) == 15
    assert env.unwrapped.key_in_inventory("lamp")


@pytest.mark.parametrize(("arguments", "limit"), [({}, 100), ({"max_episode_steps": 130}, 130)])
def test_running_out_of_steps_loses(arguments, limit):
    env = gymnasium.make(NAVIGATION, des_file=room(), reward_lose=-1, penalty_step=0, **arguments)
    env.reset(seed=0)
    steps = [env.step("north")[1:4] for _ in range(limit)]
    assert steps == [(0, False, False)] * (limit - 1) + [(-1, False, True)]


def test_the_least_limit_loses_what_was_set_during_the_episode():
    env = gymnasium.make(NAVIGATION, des_file=room(), penalty_step=0)
    env = gymnasium.wrappers.TimeLimit(env, 2)
    env.reset(seed=0)
    env.unwrapped.reward_lose = -3
    assert [env.step("north")[1] for _ in range(2)] == [0, -3]


def test_sample_seed_is_an_option_too():
    env = gymnasium.make(NAVIGATION, des_file=room(), seeds=[11, 12])
    assert env.reset(seed=3, options={"sample_seed": False})[1]["seed"] == 3
    assert not env.step("north")[3]


def test_seeds_and_sample_seed():
    env = gymnasium.make(NAVIGATION, des_file=room(), seeds=[11, 12]).unwrapped
    assert {env.reset(seed=seed)[1]["seed"] for seed in range(20)} == {11, 12}
    assert env.reset(seed=3, sample_seed=False)[1]["seed"] == 3
    assert env.reset(sample_seed=False)[1]["seed"] not in (3, 11, 12)
    env.seed(4, 4)
    assert env.reset(sample_seed=False)[1]["seed"] == 4


def test_helpers_need_no_key_and_leave_the_game_as_it_was():
    asked, left = errand(NAVIGATION), errand(NAVIGATION)
    task = asked.unwrapped
    assert task.get_object_direction("fountain") == ord("l")
    assert task.get_neighbor_descriptions()[3:6] == [
        "staircase up",
        "human rogue called Agent",
        "fountain",
    ]
    assert task.get_screen_description(-1, 99) == ""
    assert (task.key_in_inventory("lock pick"), task.key_in_inventory("harp")) == ("e", None)
    assert (task.position, task.underfoot) == ((1, 0), ("sink",))
    kept = {key: array.copy() for key, array in task.last_observation.items()}
    assert data_equivalence(asked.step("east"), left.step("east"))
    assert task.screen_contains("fountain", kept)
    assert not task.screen_contains("fountain")


def test_a_snapshot_holds_the_level_the_next_level_and_the_manager():
    env = errand()
    env.unwrapped.update(room(3, 3))
    state = nlectl.snapshot(env)
    first = env.step("east")
    assert first[1:3] == (3, True)
    other = gymnasium.make(SKILL, des_file=room(2, 2), reward_manager=nlectl.RewardManager())
    for each, snapshot in [(env, state), (other, pickle.loads(pickle.dumps(state))), (env, state)]:
        each.reset()
        nlectl.restore(each, snapshot)
        assert each.unwrapped.underfoot == ("sink",)
        assert data_equivalence(each.step("east"), first)
        assert floors(each.reset()[0]) == 8


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, "has a reward manager"),
        ({"reward_manager": nlectl.RewardManager(), "pet": True}, "other settings: options"),
    ],
)
def test_a_refused_snapshot_changes_nothing(arguments, complaint):
    env = gymnasium.make(SKILL, des_file=room(3, 3), **arguments)
    before = env.reset(seed=0)[0]
    with pytest.raises(nlectl.SettingsError, match=complaint):
        nlectl.restore(env, nlectl.snapshot(errand()))
    np.testing.assert_array_equal(env.step("north")[0]["chars"], before["chars"])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_play_on_alone(duplicate):
    env = errand(include_alignment_blstats=False)
    twin = duplicate(env)
    assert twin.observation_space == env.observation_space
    assert data_equivalence(twin.step("east"), env.step("east"))
    assert data_equivalence(twin.reset(), env.reset())


def test_stored_pickles_of_format_1():
    env = pickle.loads((DATA / "formats/level-env-1.pickle").read_bytes())
    state = pickle.loads((DATA / "formats/level-snapshot-1.pickle").read_bytes())
    assert env.step("east")[1:3] == (3, True)
    env.restore(state)
    assert env.step("east")[4]["end_status"] == StepStatus.TASK_SUCCESSFUL


def test_recordings_carry_their_levels_through_updates_and_helpers(tmp_path):
    env = gymnasium.make(NAVIGATION, des_file=room(3, 3), save_ttyrec_every=1, savedir=tmp_path)
    for size in (4, 5):
        env.reset(seed=0)
        env.step("east")
        assert env.unwrapped.screen_contains("staircase up")
        env.step("south")
        env.unwrapped.update(room(size, size))
    env.close()
    recordings = sorted(tmp_path.glob("*.ttyrec3.bz2"))
    assert [read_info(path).truncated for path in recordings] == [False, False]
    documents = [json.loads(path.read_text()) for path in sorted(tmp_path.glob("*.json"))]
    assert [bytes.fromhex(document["keys"])[-2:] for document in documents] == [b"lj", b"lj"]
    games = [nlectl.Game.from_reproducer(document, ["chars"]) for document in documents]
    assert [floors(game.observation) for game in games] == [7, 14]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"use_wiki": True}, "wiki"),
        ({"reward_wins": 1}, "unexpected keyword argument 'reward_wins'"),
        ({"reward_win": None}, "finite number"),
        ({"reward_keys": ["glyph"]}, "unknown observation"),
    ],
)
def test_bad_arguments(arguments, complaint):
    with pytest.raises(nlectl.SettingsError, match=complaint):
        nlectl.levels.MiniHackSkill(des_file=room(), **arguments)


def test_a_hero_who_dies_before_the_first_move_ends_the_episode_on_its_first_step():
    level = nlectl.LevelGenerator(w=3, h=3)
    level.set_start_pos((0, 0))
    level.add_line('OBJECT: (\'%\', "corpse"), (0,0), montype: "cockatrice"')
    env = gymnasium.make(NAVIGATION, des_file=level)
    env.reset(seed=1)
    _, _, terminated, _, info = env.step(0)
    assert (terminated, info["death"]) == (True, "petrified by a cockatrice corpse")
    envs = gymnasium.make_vec(NAVIGATION, 1, des_file=level)
    envs.reset(seed=1)
    assert [envs.step([0])[2].item() for _ in range(3)] == [True, False, True]


def pet_and_pickup(**arguments):
    """The pet's name, and whether the hero picks up gold."""
    level = room(9, 9)
    level.add_gold(5, (3, 0))
    env = gymnasium.make(NAVIGATION, des_file=level, **arguments)
    glyphs = env.reset(seed=1)[0]["glyphs"].ravel().tolist()
    pets = [nlectl.glyphs.name(glyph) for glyph in glyphs if nlectl.glyphs.is_pet(glyph)]
    for _ in range(3):
        stats = env.step("east")[0]["blstats"]
    assert env.unwrapped.position == (3, 0)
    return pets, bool(stats[nlectl.tables.NLE_BL_GOLD])


@pytest.mark.parametrize(
    ("options", "arguments", "has_pet", "picks_up"),
    [
        (["nolegacy"], {}, True, True),
        (["nolegacy", "!autopickup", "pettype:none"], {}, False, False),
        (["nolegacy", "autopickup", "pettype:cat"], {"pet": False}, False, True),
        ("nolegacy,autopickup", {"autopickup": False}, True, False),
        (["nolegacy", "!autopickup,pettype:none"], {"pet": True, "autopickup": True}, True, True),
        (["nolegacy", "!pet"], {"pet": True}, True, True),
    ],
)
def test_pet_and_autopickup_overrule_options_if_given(options, arguments, has_pet, picks_up):
    pets, has_gold = pet_and_pickup(options=options, **arguments)
    assert (bool(pets), has_gold) == (has_pet, picks_up)


@pytest.mark.parametrize(("kind", "pet"), [("cat", "kitten"), ("dog", "little dog"), ("none", "")])
def test_a_pet_is_of_the_kind_that_the_options_choose(kind, pet, tmp_path):
    (tmp_path / "rc").write_text(f"OPTIONS=color,pettype:{kind}\n")
    for option in (f"pettype:{kind}", f"@{tmp_path / 'rc'}"):
        [name], _ = pet_and_pickup(options=["nolegacy", option], pet=True)
        assert pet in name


def test_the_see_actions_are_left_out_of_ones_own_actions():
    arguments = {"actions": ["east", "[", ord(")"), "eat"], "include_see_actions": False}
    env = gymnasium.make(SKILL, des_file=room(), **arguments)
    assert env.unwrapped.action_names == ("east", "eat")


@pytest.mark.parametrize("keys", ["pixel_crop", {"pixel_crop"}, {"pixel_crop": 1}.keys()])
def test_pixel_crop_brings_glyphs_crop_however_it_is_given(keys):
    env = nlectl.levels.MiniHackNavigation(des_file=room(), observation_keys=keys)
    assert set(env.reset(seed=1)[0]) == {"pixel_crop", "glyphs_crop"}


def test_stakes_beside_a_manager_are_warned_of():
    with pytest.warns(UserWarning, match="not paid while there is a reward manager"):
        gymnasium.make(SKILL, des_file=room(), reward_manager=nlectl.RewardManager(), reward_win=5)


def test_a_subclass_of_the_time_limit_loses_too_after_a_step_that_it_did_not_see():
    class OwnLimit(gymnasium.wrappers.TimeLimit):
        def step(self, action):
            return self.env.step(action)

    env = OwnLimit(MiniHackNavigation(des_file=room(), reward_lose=-5, penalty_step=0), 3)
    env.reset(seed=0)
    assert [each.step("north")[1] for each in (env.unwrapped, env, env)] == [0, 0, -5]
