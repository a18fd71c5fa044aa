"""Folders of games made to order, and what a dataset's batches come to."""

import tarfile
from collections import defaultdict

import gymnasium
import numpy as np

import nlectl
from nlectl.builder.downloads import downloads_folder, fetch_source

SCORE = "nlectl/NetHackScore-v0"
STEP_KEYS = ("actions", "rewards", "terminated", "truncated")


def opened(folder, *arguments, **named):
    return nlectl.Dataset(folder, *arguments, progress=False, **named)


def by_game(batches):
    """Each game's frames, whole. It checks that rows go on, and that padding is blank and last."""
    parts, rows = defaultdict(list), {}
    for batch in batches:
        valid = batch["valid"]
        assert valid.any()
        assert (valid[:, :-1] >= valid[:, 1:]).all()
        for array in batch.values():
            assert array.shape[:2] == valid.shape
            assert not array[~valid].astype(bool).any()
        for row, gameids in enumerate(batch["gameids"]):
            for gameid in dict.fromkeys(gameids[valid[row]].tolist()):
                assert rows.setdefault(gameid, row) == row
                parts[gameid].append({k: a[row][gameids == gameid] for k, a in batch.items()})
    return {
        gameid: {key: np.concatenate([part[key] for part in own]) for key in own[0]}
        for gameid, own in parts.items()
    }


def assert_same(ours, theirs):
    """Two lists of dicts of arrays."""
    assert len(ours) == len(theirs) > 0
    for one, other in zip(ours, theirs, strict=True):
        assert one.keys() == other.keys()
        for key in one:
            np.testing.assert_array_equal(one[key], other[key], key, strict=True)


def record_games(folder, lengths, first_seed=0, task=SCORE, **arguments):
    """An episode for each length, of random actions."""
    arguments = arguments or {"save_ttyrec_every": 1}
    with gymnasium.make(task, savedir=folder, **arguments) as env:
        for seed, length in enumerate(lengths, first_seed):
            env.reset(seed=seed)
            for action in np.random.default_rng(seed).integers(env.action_space.n, size=length):
                if any(env.step(action)[2:4]):
                    break
    return folder


class Witness:
    """Keeps what an environment returned in one episode, as a dataset should give it."""

    def __init__(self, observation):
        self.observations, self.steps = [observation], []

    def add(self, action, observation, *results):
        self.observations.append(observation)
        self.steps.append((action, *results[:3]))

    def arrays(self):
        """With the final observation."""
        columns = zip(*self.steps, (-1, 0.0, False, False), strict=True)
        return {
            **{key: np.array([o[key] for o in self.observations]) for key in self.observations[0]},
            **{key: np.array(column) for key, column in zip(STEP_KEYS, columns, strict=True)},
        }


def witness_plain(env, actions, seed=0):
    episodes = [Witness(env.reset(seed=seed)[0])]
    for action in actions:
        episodes[-1].add(action, *(result := env.step(action)))
        if any(result[2:4]):
            episodes.append(Witness(env.reset()[0]))
    return episodes


def assert_served(folder, episodes):
    """The folder has these episodes' steps and no others, in any order."""
    expected = [episode.arrays() for episode in episodes if episode.steps]
    keys = list(expected[0])
    batches = opened(folder).batches(3, 7, keys, agent_steps=True, final_observations=True)
    served = [{key: game[key] for key in keys} for game in by_game(batches).values()]
    for game in (*expected, *served):
        game |= {key: game[key].astype(str) for key in game.keys() & {"text"}}

    def spelled(game):
        return [array.tobytes() for array in game.values()]

    assert_same(sorted(served, key=spelled), sorted(expected, key=spelled))


def nles_samples(folder):
    """The folder of test data in nle's source package."""
    with tarfile.open(fetch_source(downloads_folder())) as package:
        for member in package:
            name = member.name.partition("/nle/tests/")[2]
            if member.isfile() and name and not name.endswith(".py"):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(package.extractfile(member).read())
    return folder
