"""Pickles of every release load, and today's name only what is public."""

import copy
import pickle
import pickletools

import gymnasium
import pytest
import stored_objects
from corpus import DATA
from gymnasium.utils.env_checker import data_equivalence

import nlectl


@pytest.fixture(params=[1, 2])
def stored(request):
    return pickle.loads((DATA / f"formats/objects-{request.param}.pickle").read_bytes())


def future(env, actions):
    steps = [env.step(action) for action in actions]
    return [*steps, env.reset(), env.reset()]


@pytest.mark.parametrize(
    ("name", "actions", "last_reward"),
    [("altar", ["y"], 7), ("lose", [1, 1], -2), ("custom", ["north", "north", "west"], 1)],
)
def test_a_stored_environment_plays_on(stored, name, actions, last_reward):
    played = future(stored["environments"][name], actions)
    assert data_equivalence(played, future(stored_objects.environments()[name], actions))
    assert played[-3][1] == last_reward
    assert any(played[-3][2:4])


def test_stored_starts_tasks_and_lists_of_levels_play_on():
    stored = pickle.loads((DATA / "formats/objects-2.pickle").read_bytes())["since 2"]
    for name, env in stored_objects.environments_since_2().items():
        assert data_equivalence(future(stored[name], ["south"]), future(env, ["south"]))


def test_stored_seeds_are_those_of_the_next_reset(stored):
    env = stored["environments"]["seeds"]
    env.reset()
    assert env.unwrapped.get_seeds() == (4, 5, False, 6)


def test_a_stored_spec_makes_both_kinds_of_environment(stored):
    spec = stored["environments"]["lose"].spec
    assert gymnasium.make(spec).reset(seed=3)[1]["seed"] == 3
    assert gymnasium.make_vec(spec, 2).reset(seed=3)[1]["seed"].tolist() == [3, 4]


def test_stored_values_are_equal_to_todays(stored):
    assert stored["values"] == stored_objects.values()


def test_a_stored_game_and_snapshot_are_todays(stored):
    (game, snapshot), (expected, _) = stored["games"], stored_objects.games()
    assert game.reproducer() == expected.reproducer()
    game.reset(seed=2)
    game.restore(snapshot)
    assert game.reproducer() == expected.reproducer()


def test_a_vectors_stored_snapshots_are_restored(stored):
    envs, expected = (gymnasium.make_vec("nlectl/NetHackScout-v0", 2) for _ in range(2))
    envs.restore(stored["vector"])
    expected.restore(stored_objects.vector_snapshots())
    assert data_equivalence(envs.step([3, 4]), expected.step([3, 4]))


def test_a_record_does_not_guess_the_actions_that_format_1_left_out():
    old, new = (
        pickle.loads((DATA / f"formats/objects-{version}.pickle").read_bytes())["environments"]
        for version in (1, 2)
    )
    assert "actions" not in old["lose"].unwrapped.reproducer()
    assert new["lose"].unwrapped.reproducer()["actions"] == b"l".hex()


def texts_in(pickled):
    for _, argument, _ in pickletools.genops(pickled):
        if type(argument) is str:
            yield argument
        elif type(argument) is bytes and argument.startswith(b"\x80\x04"):
            yield from texts_in(argument)


def test_pickles_name_only_public_modules_and_fields():
    game = nlectl.Game()
    game.reset(seed=1)
    things = [stored_objects.environments(), stored_objects.vector_snapshots(), game]
    things += [stored_objects.environments_since_2()]
    things += [game.snapshot(), nlectl.Seeds(1, 2), nlectl.envs.StepStatus.DEATH]
    texts = set(texts_in(pickle.dumps(things)))
    modules = {text.partition(":")[0] for text in texts if text.startswith(("nlectl.", "nlectl:"))}
    assert modules == {"nlectl", "nlectl.catalogue", "nlectl.envs", "nlectl.levels"}
    ours = {"format", "record", "progress", "seed_stream", "asked"}
    assert ours <= texts
    assert not texts & {"_stakes", "_question", "_action_indices", "_seeks_limit", "_read_result"}


@pytest.mark.parametrize("thing", [nlectl.Seeds(1, 2, 3), nlectl.envs.StepStatus.DEATH])
def test_what_pickles_by_its_public_name_can_be_copied(thing):
    assert copy.copy(thing) == copy.deepcopy(thing) == pickle.loads(pickle.dumps(thing)) == thing


def test_a_newer_format_is_refused():
    env = stored_objects.with_next_seeds().unwrapped
    for thing in (env, env.snapshot()):
        with pytest.raises(nlectl.FormatError, match="newer nlectl"):
            object.__new__(type(thing)).__setstate__({**thing.__getstate__(), "format": 3})
