"""What trainers expect of a vector environment: Gymnasium's spellings, and a regular `info`."""

import json
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import DictInfoToList
from sample_tasks import Wanderer
from vector_traces import plain

import nlectl
from nlectl.envs import NetHackVectorEnv

SCORE = "nlectl/NetHackScore-v0"
#: In wizard mode, the first game crashes, the second quits, and the third waits.
ENDINGS = list(zip("#pa\ryss", "#qu\ryns", "sssssss", strict=True))


def ending_games(**arguments):
    keys = ("blstats", "chars_crop")
    return gymnasium.make_vec(
        "nlectl/NetHackChallenge-v0", 3, wizard=True, observation_keys=keys, **arguments
    )


def infos_of(envs):
    yield envs.reset(seed=1)[1]
    for keys in ENDINGS:
        _, _, terminated, truncated, info = envs.step(keys)
        yield info
        if envs.autoreset_mode is AutoresetMode.DISABLED and (terminated | truncated).any():
            yield envs.reset(options={"reset_mask": terminated | truncated})[1]


def layout(info):
    return {k: layout(v) if isinstance(v, dict) else (v.dtype, v.shape) for k, v in info.items()}


def leaves(info):
    for value in info.values():
        yield from leaves(value) if isinstance(value, dict) else [value]


@pytest.mark.filterwarnings("ignore::nlectl.envs.CrashWarning")
@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_numeric_info_has_one_layout_and_the_usual_ones_numbers(mode):
    envs = ending_games(autoreset_mode=mode, frame_stack=2, numeric_info=True)
    numeric = list(infos_of(envs))
    usual = list(infos_of(ending_games(autoreset_mode=mode, frame_stack=2)))
    assert all(layout(info) == layout(numeric[0]) for info in numeric)
    assert {array.dtype.kind for array in leaves(numeric[0])} <= set("biu")
    seen = set()
    for ours, theirs in zip(numeric, usual, strict=True):
        rows = [DictInfoToList(envs)._convert_info_to_list(info) for info in (ours, theirs)]
        for row, expected in zip(*rows, strict=True):
            for part, full in [
                (row, expected),
                (row.get("final_info"), expected.get("final_info")),
            ]:
                if full:
                    seen.update(full)
                    assert part.pop("crashed") == ("reproducer" in full)
                    full.pop("death", None)
                    assert full.pop("reproducer", envs.crashes[0]) == envs.crashes[0]
            assert plain(row) == plain(expected)
    assert seen >= {"death", "reproducer", "seed"}
    assert list(envs.crashes) == [0]


def test_a_numeric_info_holds_no_text():
    with pytest.raises(nlectl.SettingsError, match="messages"):
        gymnasium.make_vec(SCORE, 2, numeric_info=True, messages=True)
    arguments = {"autoreset_mode": "SameStep", "max_episode_steps": 1, "numeric_info": True}
    envs = gymnasium.make_vec(SCORE, 2, observation_keys=("text", "blstats"), **arguments)
    assert layout(envs.reset()[1]) == layout(info := envs.step([0, 0])[4])
    assert info["final_obs"].keys() == {"blstats", "_blstats"}


@pytest.mark.parametrize(
    "mode", [None, "vector_entry_point", gymnasium.VectorizeMode.VECTOR_ENTRY_POINT]
)
def test_vector_kwargs_reach_the_native_env_and_stay_in_its_spec(mode):
    given = {"autoreset_mode": AutoresetMode.SAME_STEP, "copy": False, "observation_mode": "same"}
    first = gymnasium.make_vec(
        SCORE, 2, mode, given, disable_env_checker=True, observation_keys=("glyphs", "chars_crop")
    )
    for envs in (first, gymnasium.make_vec(first.spec)):
        assert isinstance(envs, NetHackVectorEnv)
        assert envs.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        assert [rows.flags.writeable for rows in envs.reset()[0].values()] == [False, False]
    assert len(given) == 3
    assert gymnasium.make_vec(SCORE, 2).autoreset_mode is AutoresetMode.NEXT_STEP


def test_vector_kwargs_still_reach_gymnasiums_own_env():
    envs = gymnasium.make_vec(SCORE, 1, "sync", {"autoreset_mode": "Disabled"})
    assert (type(envs), envs.autoreset_mode) == (SyncVectorEnv, AutoresetMode.DISABLED)


@pytest.mark.parametrize("given", [{"shared_memory": True}, {"observation_mode": "other"}])
def test_what_it_cannot_do_is_refused_by_name(given):
    with pytest.raises(nlectl.SettingsError, match=next(iter(given))):
        gymnasium.make_vec(SCORE, 2, vector_kwargs=given)


def test_a_spec_is_stored_as_plain_data():
    spec = gymnasium.make(SCORE, character="val").spec
    assert b"spec_arguments" not in pickle.dumps(spec)
    assert json.loads(spec.to_json())["kwargs"] == {"character": "val"}


@pytest.mark.parametrize("native", [True, False])
def test_call_get_attr_and_set_attr_are_the_sync_envs(native):
    envs = NetHackVectorEnv(2, Wanderer) if native else SyncVectorEnv([Wanderer] * 2)
    envs.reset(seed=3)
    assert [seeds[0] for seeds in envs.call("get_seeds")] == [3, 4]
    assert envs.get_attr("np_random_seed") == (3, 4)
    assert envs.call("target") == envs.get_attr("target") == (6, 6)
    envs.set_attr("target", [1, 5])
    assert envs.step([0, 0])[2].tolist() == [True, False]
    envs.set_attr("target", 9)
    assert envs.get_attr("target") == (9, 9)
    envs.call("seed", 7, disp=8)
    assert envs.reset()[1]["seed"].tolist() == [7, 7]
    with pytest.raises(ValueError, match="3.* values for 2 environments"):  # noqa: RUF043
        envs.set_attr("target", [1, 2, 3])
    with pytest.raises(AttributeError, match="colour"):
        envs.get_attr("colour")


def test_messages_are_a_list_that_a_logger_can_average():
    messages = gymnasium.make(SCORE).reset(seed=0)[1]["messages"]
    assert isinstance(messages, list)
    assert "welcome to NetHack" in messages[0]
    assert np.isnan(np.mean(messages))
    assert type(stored := pickle.loads(pickle.dumps(messages))) is list
    assert stored == messages == json.loads(json.dumps(messages))
