"""Damage to a pickle, and a replay that goes astray, are errors."""

import pickle
import random

import gymnasium
import pytest
from corpus import LONG_GAMES, frozen, new_game, press, seeds
from rooms import SKILL, room
from running import run

import nlectl
from nlectl import FormatError, Game
from nlectl.pickling import seal


def played():
    game = Game(player_name="Zoë")
    game.reset(seed=1)
    game.send("\x1bhjkl20s")
    game.reseed(5)
    game.send("llll")
    return game


def eastwards(env, before, action, after):
    return 0


def level_env(function=None):
    manager = nlectl.RewardManager()
    manager.add_location_event("sink", reward=2.5)
    if function:
        manager.add_custom_reward_fn(function)
    env = gymnasium.make(SKILL, des_file=room(), reward_manager=manager).unwrapped
    env.reset(seed=1)
    env.step("east")
    return env


THINGS = {
    "game": played,
    "snapshot": lambda: played().snapshot(),
    "env": level_env,
    "env snapshot": lambda: level_env().snapshot(),
    "env snapshot with a function": lambda: level_env(eastwards).snapshot(),
}


@pytest.mark.parametrize("name", THINGS)
def test_a_flipped_bit_in_our_own_data_is_a_format_error(name):
    thing = THINGS[name]()
    stored, ours = pickle.dumps(thing), thing.__getstate__()["data"]
    start, rng = stored.index(ours), random.Random(0)
    assert len(stored) - len(ours) < (250 if name != "env" and "function" not in name else 5000)
    assert (b"mylevel.lev" in stored.replace(ours, b"")) is False
    for _ in range(400):
        damaged = bytearray(stored)
        damaged[start + rng.randrange(len(ours))] ^= 1 << rng.randrange(8)
        with pytest.raises(FormatError, match="damaged"):
            pickle.loads(damaged)


def test_damage_to_the_names_around_the_data_is_a_format_error():
    stored = pickle.dumps(played())
    for name in (b"format", b"data", b"crc32", b"objects"):
        start = stored.index(bytes([len(name)]) + name) + 1
        with pytest.raises(FormatError, match="damaged"):
            pickle.loads(stored[:start] + b"x" + stored[start + 1 :])


def astray(record):
    """As if the keys had led elsewhere when it was made."""
    return {**record, "checksum": record["checksum"][:-4] + "fff1"}


def test_a_replay_that_goes_astray_is_an_error(tmp_path):
    record = astray(played().reproducer())
    nlectl.save_reproducer(record, tmp_path / "game.json")
    assert "did not lead to the game" in run("repro", tmp_path / "game.json", expect=1).stderr
    with pytest.raises(FormatError, match="did not lead to the game"):
        Game.from_reproducer(record)
    with pytest.raises(FormatError, match="did not lead to the game"):
        Game.__new__(Game).__setstate__(seal({**record, "observation_keys": []}))
    with pytest.raises(FormatError, match="did not lead to the game"):
        played().restore(nlectl.Snapshot.from_json(record))


@pytest.mark.parametrize(
    "edit",
    [
        {"keys": "1b68", "reseeds": []},
        {"seed": 2},
        {"character": "val"},
        {"reseeds": []},
        {"checksum": 5},
    ],
    ids=str,
)
def test_the_checksum_of_an_edited_reproducer_is_ignored(edit):
    record = {**astray(played().reproducer()), **edit}
    without = {name: value for name, value in record.items() if name != "checksum"}
    assert frozen(Game.from_reproducer(record).observation) == frozen(
        Game.from_reproducer(without).observation
    )


def test_the_checksum_of_another_library_is_ignored(monkeypatch):
    record = astray(played().reproducer())
    monkeypatch.setitem(nlectl.loader.library().artifact.manifest, "preprocessed_sha256", "other")
    assert Game.from_reproducer(record).history == played().history


def test_the_checksum_sees_a_generator_that_nothing_shows_yet():
    def state(seed):
        game = played()
        game.reseed(seed)
        game.step(0x1B)
        return frozen(game.observation), game.reproducer()["checksum"].partition("-")[2]

    (first, one), (second, other) = state(1), state(2)
    assert first == second
    assert one != other


@pytest.mark.parametrize("case", LONG_GAMES.values(), ids=LONG_GAMES)
def test_the_checksum_depends_on_no_observation(case):
    records = []
    for keys in ((), (*nlectl.OBSERVATION_KEYS, *nlectl.PROMPT_KEYS)):
        game = new_game(case, keys)
        game.reset(seeds(case))
        press(game, bytes.fromhex(case["keys"]))
        records.append(game.reproducer())
    assert records[0]["checksum"] == records[1]["checksum"]
