"""The agent's own steps. tests/envs/test_contract.py has them for every kind of task."""

import gymnasium
import numpy as np
import pytest
from game_folders import SCORE, Witness, assert_served, by_game, opened, witness_plain

import nlectl
from nlectl.actions import ACTIONS
from nlectl.envs import CustomTask

each_way = pytest.mark.parametrize("how", [{"save_keys": True}, {"save_ttyrec_every": 1}], ids=str)


def random_actions(env, count):
    return np.random.default_rng(0).integers(env.action_space.n, size=count)


@each_way
def test_whole_games_with_the_default_observations_and_text(how, tmp_path):
    keys = (*gymnasium.make(SCORE).observation_space, "text")
    with gymnasium.make(SCORE, savedir=tmp_path, observation_keys=keys, wizard=False, **how) as env:
        env.unwrapped.set_starts(nlectl.Start(level=20))
        episodes = witness_plain(env, random_actions(env, 200))
    assert opened(tmp_path).game(1)["death"].startswith("killed")
    assert_served(tmp_path, episodes)


@each_way
def test_actions_that_share_a_key_keep_their_own_indices(how, tmp_path):
    twins = [index for index, key in enumerate(ACTIONS) if ACTIONS.count(key) == 2]
    arguments = {"savedir": tmp_path, "observation_keys": ["message"], **how}
    with gymnasium.make("nlectl/NetHackChallenge-v0", **arguments) as env:
        episodes = witness_plain(env, twins * 2)
    assert len(twins) == 6
    assert_served(tmp_path, episodes)


@each_way
def test_keys_that_come_before_an_action_do_not_move_its_observation(how, tmp_path):
    """KeyRoom unlocks its door before it presses "apply". A user may press keys on the game."""
    arguments = {"savedir": tmp_path, "observation_keys": ["glyphs", "message"], **how}
    with gymnasium.make("nlectl/MiniHack-KeyRoom-Fixed-S5-v0", **arguments) as env:
        episodes = witness_plain(env, random_actions(env, 1500))
        env.unwrapped.game.send("ss")
        episodes[-1].add(1, *env.step(1))
    data = opened(tmp_path)
    assert sum("early_keys" in data.reproducer(gameid) for gameid in data.gameids) > 1
    assert_served(tmp_path, episodes)


@each_way
def test_a_restored_episode_has_the_steps_since_the_restore(how, tmp_path):
    arguments = {"savedir": tmp_path, "observation_keys": ["blstats"], "max_episode_steps": 30}
    with gymnasium.make(SCORE, **arguments, **how) as env:
        episodes = witness_plain(env, range(10))
        state = nlectl.snapshot(env)
        episodes[-1].add(3, *env.step(3))
        episodes.append(Witness(nlectl.restore(env, state)))
        env.unwrapped.reseed(5)
        for action in range(20):
            episodes[-1].add(action, *env.step(action))
    assert episodes[-1].steps[-1][-1]  # the limit
    assert_served(tmp_path, episodes)


class Fickle(CustomTask):
    """No two rewards are the same, and one step raises."""

    def reward(self, before, after):
        self.memory["steps"] = steps = self.memory.get("steps", 0) + 1
        return 1 / (steps - 400)


@each_way
def test_any_rewards_are_kept_exactly_and_an_error_shifts_none(how, tmp_path):
    with Fickle(savedir=tmp_path, actions=":", observation_keys=["blstats"], **how) as env:
        env.reset(seed=0)
        rewards = [env.step(0)[1] for _ in range(399)]
        with pytest.raises(nlectl.HookError):
            env.step(0)
        rewards += [0, env.step(0)[1]]
    (game,) = by_game(opened(tmp_path).batches(keys=[], agent_steps=True)).values()
    assert game["rewards"].tolist() == rewards


def test_without_final_observations_there_is_one_frame_for_each_step(tmp_path):
    with gymnasium.make(SCORE, savedir=tmp_path, save_keys=True, max_episode_steps=9) as env:
        witness_plain(env, range(18))
    games = by_game(opened(tmp_path).batches(2, 4, agent_steps=True))
    assert [game["actions"].tolist() for game in games.values()] == [[*range(9)], [*range(9, 18)]]
    assert games[1]["truncated"].tolist() == games[1]["done"][::-1].tolist()
    assert games[2]["keypresses"].tolist() == list(env.unwrapped.actions[9:18])
    assert [game["truncated"] for game in opened(tmp_path).games()] == [1, 1]


def test_a_reseeded_game_is_walked_frame_by_frame(tmp_path):
    keys = ("blstats", "glyphs_crop", "text")
    arguments = {"actions": "hjklyubn", "allow_all_modes": True, "observation_keys": keys}
    with gymnasium.make(SCORE, savedir=tmp_path, save_ttyrec_every=1, **arguments) as env:
        expected = [env.reset(seed=2)[0]]
        opening = len(env.unwrapped.game.history.keys)
        for step, action in enumerate(random_actions(env, 60)):
            if step % 20 == 0:
                env.unwrapped.reseed(step)
            expected.append(env.step(action)[0])
        record = env.unwrapped.reproducer()
    for game in (record, *tmp_path.glob("*.json"), *map(str, tmp_path.glob("*.bz2"))):
        observations, pressed = zip(*nlectl.iter_frames(game, keys), strict=True)
        assert pressed == (*bytes.fromhex(record["keys"]), None)
        for ours, theirs in zip(observations[opening:], expected, strict=True):
            assert all(np.array_equal(ours[key], theirs[key]) for key in keys)
    with pytest.raises(nlectl.FormatError, match="did not lead"):
        list(nlectl.iter_frames(record | {"checksum": record["checksum"][:-4] + "abcd"}))
    next(tmp_path.glob("*.json")).unlink()
    with pytest.raises(nlectl.FormatError, match="holds only the screen"):
        nlectl.iter_frames(next(tmp_path.glob("*.bz2")))


def test_a_walk_into_a_crash_gives_the_frames_before_it():
    record = {"format": 1, "seed": 1, "wizard": True, "keys": b" #panic\ryes\r".hex()}
    frames = []
    with pytest.raises(nlectl.GameCrashed):
        frames.extend(nlectl.iter_frames(record))
    assert bytes(key for _, key in frames).startswith(b" #panic\r")


class Repeat(gymnasium.Wrapper):
    def step(self, action):
        results = [self.env.step(action) for _ in range(4)]
        return results[-1][0], sum(result[1] for result in results), *results[-1][2:]


@each_way
def test_a_limit_outside_a_wrapper_that_repeats_actions_counts_its_own_steps(how, tmp_path):
    arguments = {"savedir": tmp_path, "reward_lose": -8, "penalty_step": 0, "actions": "s", **how}
    inner = gymnasium.make("nlectl/MiniHack-Room-15x15-v0", **arguments)
    with gymnasium.wrappers.TimeLimit(Repeat(inner), 5) as env:
        for length in (3, 5):
            env.reset(seed=0)
            results = [env.step(0) for _ in range(length)]
            assert [(each[1], each[3]) for each in results] == ([(0, 0)] * 4 + [(-8, 1)])[:length]
    assert [(g["steps"], g["truncated"]) for g in opened(tmp_path).games()] == [(12, 0), (20, 1)]
