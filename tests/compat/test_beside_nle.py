"""The same programs, on the stand-in and on nle 1.3.0."""

import pytest
from compat.running import on_both
from reference import needs_the_wheel
from task_names import STEP_LIMITS

pytestmark = needs_the_wheel

MODULES = [
    "nle.nethack",
    "nle.nethack.nethack",
    "nle.nethack.actions",
    "nle._pynethack.nethack",
    "nle.env.base",
    "nle.env.tasks",
]
#: Loop variables that nle's modules leave behind, and the path of its library.
NOT_OFFERED = {"action", "enum_class", "DLPATH"}
SUCCESSES = {
    "NetHackStaircase": b"\x06" + b"\x14>." * 2,
    "NetHackStaircasePet": b"\x06\x14>.\x07tame kitten\r",
    "NetHackOracle": b"\x07peaceful Oracle\ry",
}


def episode(name, seed, **arguments):
    return {"function": "episode", "name": f"{name}-v0", "seed": seed, **arguments}


SAME = {
    **{name: episode(name, len(name), most_steps=1200) for name in STEP_LIMITS},
    **{
        mode: episode("NetHackScore", 3, most_steps=100, penalty_mode=mode, penalty_time=-0.007)
        for mode in ("constant", "linear", "square", "exp", "always")
    },
    **{
        f"stuck for {steps}": episode("NetHackChallenge", 1, no_progress_timeout=steps)
        for steps in (10, 11)
    },
    **{
        f"character {character}": episode("NetHack", 2, most_steps=50, character=character)
        for character in ("@", "Wiz-Elf-Cha-Fem", "sam-gno-cha-mal")
    },
    **{
        f"{task} {seed}": {"function": "typed_episode", "task": task, "seed": seed, "keys": keys}
        for task, keys in SUCCESSES.items()
        for seed in range(3)
    },
    **{mode: {"function": "rendering", "mode": mode} for mode in ("human", "ansi", "pixel")},
    **{
        function: {"function": function}
        for function in ("tables", "seeding", "recorded_env", "recorded_raw_game")
    },
    "folder": {"function": "game_folder"},
    "folder, looked at first": {"function": "game_folder", "looks_first": True},
    "folder, with a savedir": {"function": "game_folder", "save_ttyrec_every": 1, "savedir": "to"},
    "folder of a raw game": {"function": "raw_games_folder"},
    **{
        names: {"function": "combined", "names": names}
        for names in ("Gold Staircase", "Staircase Gold", "Eat Gold", "Scout Oracle", "Score")
    },
    "hooks": {"function": "hooks", "seed": 5},
    "no options": episode("NetHackGold", 6, options=[], allow_all_yn_questions=True),
}
CALLS = SAME | {module: {"function": "names", "module": module} for module in MODULES}


@pytest.fixture(scope="module")
def results():
    return dict(zip(CALLS, zip(*on_both(None, list(CALLS.values())), strict=True), strict=True))


@pytest.mark.parametrize("name", SAME)
def test_the_result_is_nles(results, name):
    ours, theirs = results[name]
    assert ours == theirs


def test_those_episodes_end_in_every_way(results):
    assert {results[name][0][1] for name in STEP_LIMITS} >= {1}
    assert [results[f"stuck for {steps}"][0][1] for steps in (10, 11)] == [-1, -1]
    for task in SUCCESSES:
        assert 2 in [results[f"{task} {seed}"][0][1] for seed in range(3)]


def test_the_games_folder_gives_the_cause_of_death(results):
    ([died, gave_up],), _ = results["folder"][0]
    assert b"\tdeath=quit\t" in gave_up
    assert b"\tdeaths=1\t" in died
    assert len(results["folder of a raw game"][0]) == 2


@pytest.mark.parametrize("module", MODULES)
def test_each_name_is_there_with_its_value(results, module):
    ours, theirs = results[module]
    assert len(theirs) > 5
    assert set(theirs) - set(ours) <= NOT_OFFERED
    for name in set(theirs) - NOT_OFFERED - {"HACKDIR", "NLE_SPACE_ITEMS"}:
        assert ours[name] == theirs[name], name
    assert sorted(ours.get("NLE_SPACE_ITEMS", [])) == sorted(theirs.get("NLE_SPACE_ITEMS", []))
