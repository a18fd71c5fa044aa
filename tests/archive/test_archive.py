"""An archive gives back exactly what it was given, whatever its budget."""

import copy
import gc
import pickle
import random
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from functools import partial

import gymnasium
import numpy as np
import pytest
from archives import KEYS, managed_level, spelled, wrapped_wanderer
from rooms import busy_room

import nlectl
from nlectl import Archive, Game
from nlectl.archive import restoring

pytestmark = pytest.mark.filterwarnings("ignore:the keys of the archive:RuntimeWarning")

MOVES = b"hjklyubns "
SCORE = "nlectl/NetHackScore-v0"


def level_list():
    small = nlectl.LevelGenerator(w=6, h=6)
    small.add_goal_pos()
    return gymnasium.make(
        "nlectl/MiniHack-Navigation-Custom-v0", des_file=[busy_room(), small], observation_keys=KEYS
    )


def with_starts():
    game = Game()
    game.reset(7)
    game.send("jjll")
    archive = Archive()
    archive["start"] = game.snapshot()
    starts = [
        nlectl.Start(level=3, items=["wand of digging"], experience_level=5),
        archive["start"],
    ]
    return gymnasium.make("nlectl/NetHackScout-v0", starts=starts, observation_keys=KEYS)


class Counting(nlectl.envs.BatchTask):
    task_keys = ("blstats",)

    def begin_episode(self, observation):
        self.memory["sums"] = observation["blstats"][:, :2]

    def reward(self, before, after):
        self.memory["sums"] += after["blstats"][:, :2]
        return self.memory["sums"].sum(axis=1)


ENVS = {
    "batch task": partial(Counting, observation_keys=KEYS),
    "starts": with_starts,
    "default observations": partial(gymnasium.make, "nlectl/NetHackScout-v0"),
    "wrappers and memory": wrapped_wanderer,
    "reward manager": managed_level,
    "level list": level_list,
    "catalogue": partial(gymnasium.make, "nlectl/MiniHack-KeyRoom-S5-v0"),
}


def walk(game, count, rng):
    for key in rng.choices(MOVES, k=count):
        with suppress(nlectl.GameCrashed):  # as a wizard's "Dump core?" does
            if not game.done:
                game.step(key)


def looks(game):
    history = game.history
    return spelled(game.observation), history, history.action_mask, game.done, game.death


def future(env, snapshot):
    """All that can be seen of a restore, of the play after it, and of the next episode."""
    seen = [nlectl.restore(env, snapshot), env.unwrapped.reproducer()]
    seen.append(nlectl.snapshot(env).fields() | {"wrapper_states": None})
    outcome = snapshot.fields()["outcome"]
    is_over = "terminated" in outcome or "truncated" in outcome
    for action in (1, 2, 3, 2, 0, 4):
        if not is_over:
            seen.append(env.step(action))
            is_over = any(seen[-1][2:4])
    return spelled([*seen, env.reset()])


@pytest.fixture
def replayed(monkeypatch):
    """The number of keys in each run of them that restores have played."""
    counts, play = [], restoring._play

    def counting(game, part, begins):
        counts.append(len(part[1]) // 2)
        play(game, part, begins)

    monkeypatch.setattr(restoring, "_play", counting)
    return counts


@pytest.mark.parametrize(
    ("kind", "memory"),
    [
        *zip(ENVS, (250_000, 900_000, 700_000, 500_000, 300_000, 1 << 24, 400_000), strict=True),
        ("reward manager", 0),
    ],
)
def test_it_behaves_as_a_dict_of_snapshots(kind, memory, tmp_path):
    rng, envs = random.Random(f"{kind}{memory}"), [ENVS[kind]() for _ in range(3)]
    archive, model, (*players, checker) = Archive(memory), {}, envs
    for turn in range(45):
        env, key = rng.choice(players), rng.randrange(20)
        if model and rng.random() < 0.85:
            nlectl.restore(env, archive[rng.choice(list(model))])
        else:
            env.reset(seed=rng.randrange(4))
        try:
            for _ in range(rng.choice([0, 1, 3, 12, 25])):
                if rng.random() < 0.05:
                    env.unwrapped.reseed(rng.randrange(2))
                env.step(rng.randrange(min(9, env.action_space.n)))
        except nlectl.StateError:
            pass  # the episode is over, which is a state too
        snapshot = model[key] = nlectl.snapshot(env)
        archive[key] = pickle.loads(pickle.dumps(snapshot)) if turn % 7 == 3 else snapshot
        if turn % 9 == 8:
            del archive[gone := rng.choice(list(model))], model[gone]
        if turn == 30:
            archive.save(tmp_path / "a")
            archive = Archive.load(tmp_path / "a")
        assert list(archive) == list(model)
        assert archive.memory_used <= memory or not archive._store.images.count
    for key, snapshot in model.items():
        assert spelled(archive[key].fields()) == spelled(snapshot.fields())
        assert future(checker, archive[key]) == future(checker, snapshot)


@pytest.mark.parametrize("memory", [400_000, 1 << 24])
def test_games_on_many_levels_with_other_observations_each(memory):
    rng, archive, model = random.Random(memory), Archive(memory), {}
    observed = (["blstats"], ["glyphs", "tty_chars"], ["inv_strs", "chars"], ["blstats"])
    games = [Game(wizard=True, observation_keys=keys) for keys in observed]
    games[0].reset(0)
    archive[0] = model[0] = games[0].snapshot()
    for turn in range(60):
        game = rng.choice(games)
        game.restore(archive[rng.choice(list(model))])
        if turn % 5 == 0 and not game.done:
            game.send(f"\x1b\x1b\x16{rng.randrange(1, 9)}\r")
        walk(game, rng.randrange(30), rng)
        if turn % 8 == 0 and not game.done:
            game.send(rng.choice(["i", "\x1b\x1b#quit\ry", "\x1b\x1b#quit\rynq"]))
        archive[turn % 25] = model[turn % 25] = game.snapshot()
    for key, snapshot in model.items():
        game, seen = rng.choice(games), []
        for each in (archive[key], snapshot):
            game.restore(each)
            seen.append(looks(game))
            walk(game, 15, random.Random(key))
            seen.append(looks(game))
        assert seen[:2] == seen[2:]


def test_a_vectors_states_fit_a_vector_and_a_plain_environment(tmp_path):
    arguments = {"observation_keys": KEYS, "max_episode_steps": 30}
    envs, rng = gymnasium.make_vec(SCORE, 4, frame_stack=2, **arguments), np.random.default_rng(0)
    archive, model = Archive(), {}
    envs.reset(seed=0)
    for step in range(40):
        envs.step(rng.integers(1, 9, 4))
        for index, snapshot in enumerate(envs.snapshot()):
            archive[step, index] = model[step, index] = snapshot
    archive.save(tmp_path / "a")
    loaded = Archive.load(tmp_path / "a")
    env = gymnasium.wrappers.FrameStackObservation(gymnasium.make(SCORE, **arguments), 2)
    for step in (39, 3, 29, 30, 17):
        seen = [
            spelled([envs.restore([each[step, i] for i in range(4)]), envs.step([1, 2, 3, 4])])
            for each in (model, archive, loaded)
        ]
        assert seen[0] == seen[1] == seen[2]
        assert future(env, loaded[step, 1]) == future(env, model[step, 1])


def test_a_death_and_a_crash_are_states_too():
    archive, free = Archive(), {"allow_all_modes": True, "allow_all_yn_questions": True}
    for keys, ending in (("#quit\ry", "death"), ("#pa\ry", "reproducer")):
        env = gymnasium.make(SCORE, wizard=ending == "reproducer", actions=keys, **free)
        env.reset(seed=1)
        with pytest.warns(nlectl.envs.CrashWarning) if ending == "reproducer" else nullcontext():
            for key in keys:
                observation, *_, info = env.step(key)
                archive[ending, key] = nlectl.snapshot(env)
        assert ending in info
        record = env.unwrapped.reproducer()
        env.reset(seed=2)
        assert spelled(nlectl.restore(env, archive[ending, "y"])) == spelled(observation)
        assert env.unwrapped.reproducer() == record


def test_a_recorded_environment_records_a_restored_episode_whole(tmp_path):
    archive = Archive()
    with gymnasium.make(SCORE, save_ttyrec_every=1, savedir=tmp_path) as env:
        env.reset(seed=3)
        for action in range(1, 9):
            env.step(action)
        archive["a"], record = nlectl.snapshot(env), env.unwrapped.reproducer()
        nlectl.restore(env, archive["a"])
    records = [nlectl.load_reproducer(path) for path in tmp_path.glob("*.json")]
    assert [each["keys"] for each in records] == [record["keys"]] * 2


def grown(states, seed=1, memory=1 << 26):
    """An archive of a random tree, and how many keys that has."""
    rng, game, archive = random.Random(seed), Game(), Archive(memory)
    game.reset(seed)
    archive[0] = game.snapshot()
    for key in range(1, states):
        game.restore(archive[rng.randrange(max(0, key - 5), key)])
        walk(game, 20, rng)
        archive[key] = game.snapshot()
    return archive, 20 * (states - 1)


@pytest.mark.parametrize("order", ["as stored", "reversed", "shuffled"])
def test_restoring_all_of_a_loaded_archive_is_one_pass(order, tmp_path, replayed):
    archive, key_count = grown(80)
    archive.save(tmp_path / "a")
    replayed.clear()
    loaded = Archive.load(tmp_path / "a")
    assert not replayed
    keys = list(loaded)[:: -1 if order == "reversed" else 1]
    if order == "shuffled":
        random.Random(0).shuffle(keys)
    game = Game(observation_keys=["tty_chars", "inv_strs"])  # which the stored game lacked
    for key in keys:
        game.restore(loaded[key])
    assert key_count / 2 < sum(replayed) < key_count * 1.1


def test_a_game_with_more_observations_replays_once_and_spoils_nothing(replayed):
    archive, _ = grown(20)
    rich, plain = Game(observation_keys=["tty_chars"]), Game()
    rich.restore(archive[19])
    assert sum(replayed) >= len(archive[19].history.keys)
    replayed.clear()
    for game in (rich, plain, rich):
        game.restore(archive[19])
    assert not replayed


def test_a_small_budget_keeps_images_spread_along_the_past(replayed):
    archive, _ = grown(200, memory=700_000)
    assert 5 < archive._store.images.count < 100
    game, keys = Game(), random.Random(0).sample(range(200), 60)
    replayed.clear()
    for key in keys:
        game.restore(archive[key])
    assert sum(replayed) < sum(len(archive[key].history.keys) for key in keys) / 3


def test_a_very_deep_chain(tmp_path):
    game, archive = Game(), Archive()
    game.reset(0)
    for key in range(3000):
        game.step(27)
        archive["latest"] = archive[key % 3] = game.snapshot()
    archive.save(tmp_path / "a")
    assert (tmp_path / "a").stat().st_size < 600
    other = Game()
    for each in (archive, Archive.load(tmp_path / "a")):
        other.restore(each["latest"])
        assert looks(other) == looks(game)


def test_equal_pasts_are_held_once_however_they_came():
    game, archive, sizes = Game(), Archive(), []
    for key in range(4):
        game.reset(0)
        game.send("\x1b" * 5000 + "hjkl"[key])
        archive[key] = pickle.loads(pickle.dumps(game.snapshot()))
        sizes.append(archive.memory_used)
    assert sizes[3] - sizes[1] < 5000 < sizes[0]


def test_a_key_that_was_an_action_is_not_the_same_key_pressed_directly():
    env, archive, records = gymnasium.make(SCORE, observation_keys=KEYS), Archive(), {}
    for is_action in (True, False):
        env.reset(seed=0)
        env.step("s")
        (env.step if is_action else env.unwrapped.game.send)("s")
        archive[is_action], records[is_action] = nlectl.snapshot(env), env.unwrapped.reproducer()
    assert records[True]["keys"] == records[False]["keys"]
    for is_action, record in records.items():
        nlectl.restore(env, archive[is_action])
        assert env.unwrapped.reproducer() == record


def test_deleting_gives_the_memory_back():
    archive, _ = grown(40)
    env = managed_level()
    env.reset(seed=0)
    archive["level"] = nlectl.snapshot(env)
    assert archive.memory_used > 300_000
    for key in random.Random(0).sample(list(archive), len(archive)):
        del archive[key]
    assert archive.memory_used < 30_000  # its empty tables


def test_a_snapshot_outlives_its_entry_and_its_archive(replayed):
    archive, _ = grown(10)
    game, snapshots = Game(), [archive[9], archive[8]]
    game.restore(snapshots[0])
    expected, store = looks(game), weakref.ref(archive._store)
    archive[9] = archive[0]
    archive.clear()
    for each in (snapshots[0], pickle.loads(pickle.dumps(snapshots[0]))):
        game.reset(1)
        game.restore(each)
        assert looks(game) == expected
    replayed.clear()
    game.restore(snapshots[0])
    assert not replayed
    gc.disable()
    try:
        del snapshots
        assert store() is None
    finally:
        gc.enable()


def test_the_budget_can_be_lowered_and_keys_that_outgrow_it_are_kept():
    archive, _ = grown(30)
    archive.memory = archive.memory_used // 2
    assert archive.memory_used <= archive.memory
    archive.memory, game = 1000, Game()
    with pytest.warns(RuntimeWarning, match="31 states have outgrown its 1,000 bytes") as caught:
        archive["a"] = archive["b"] = archive[29]
    assert len(caught) == 1
    game.restore(archive["b"])
    assert game.history == archive[29].history
    assert "32 states" in repr(archive)


def test_what_is_not_a_snapshot_is_refused():
    archive, envs = Archive(), gymnasium.make_vec(SCORE, 1)
    with pytest.raises(nlectl.SettingsError, match="before the first reset"):
        archive["a"] = envs.snapshot()[0]
    envs.reset(seed=0)
    with pytest.raises(nlectl.SettingsError, match="gives a list"):
        archive["a"] = envs.snapshot()
    with pytest.raises(TypeError, match="unhashable"):
        archive[[1]] = envs.snapshot()[0]
    with pytest.raises(KeyError):
        archive["a"]
    assert (len(archive), archive.memory_used) == (0, Archive().memory_used)
    for memory in (-1, 1e9, "1 GB"):
        with pytest.raises(nlectl.SettingsError, match="memory"):
            Archive(memory)


def test_a_copy_is_independent():
    archive, _ = grown(5)
    for twin in (copy.copy(archive), copy.deepcopy(archive)):
        del twin[4]
        assert (twin[3].history, twin.memory) == (archive[3].history, archive.memory)
    assert len(archive) == 5


def test_threads_share_an_archive():
    archive, _ = grown(10, memory=500_000)

    def search(number):
        rng, game, seen = random.Random(number), Game(), {}
        for turn in range(40):
            game.restore(archive[rng.randrange(10)])
            walk(game, rng.randrange(20), rng)
            archive[rng.randrange(10)] = archive[number, turn % 8] = game.snapshot()
            seen[number, turn % 8] = looks(game)
        for key, expected in seen.items():
            game.restore(archive[key])
            assert looks(game) == expected

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(search, range(3)))
