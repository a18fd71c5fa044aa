"""Where the stand-in differs from nle, as docs/migrating.md lists. test_run.py runs this file."""

import copy
import gc
import json
import multiprocessing
import os
import shutil
import tempfile
from pathlib import Path

import gymnasium
import minihack
import pytest
from nle import nethack
from nle.env import NLE, tasks

import nlectl
from nlectl.envs import CrashWarning
from nlectl.recordings import iter_records

REPRODUCERS = Path(__file__).parents[2] / "data" / "reproducers"


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Each test works in an empty folder, and must leave no temporary file."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield
    gc.collect()
    assert list((tmp_path / "temporary").iterdir()) == []


def files(folder="."):
    return sorted(path.name.replace(str(os.getpid()), "PID") for path in Path(folder).iterdir())


def searches(path):
    return sum(record.data == b"s" and record.channel == 1 for record in iter_records(path))


def play(env, steps, seed=5):
    env.seed(seed, seed)
    env.reset()
    for _ in range(steps):
        env.step(env.actions.index(nethack.Command.SEARCH))


def test_wizard_mode_honours_the_character():
    env = NLE(wizard=True, character="sam-hum-law-fem")
    env.seed(5, 5)
    assert "lawful female human Samurai" in nlectl.text(env.reset()[0]["message"])


def test_what_a_character_leaves_out_is_chosen_without_a_question():
    game = nethack.Nethack(["message"], "Ada-val", ttyrec=None)
    game.set_initial_seeds(5, 5)
    assert nlectl.text(game.reset()[0]).startswith("Velkommen Ada")


def test_bad_settings_and_keys_are_errors():
    with pytest.raises(ValueError, match="colour_me"):
        NLE(options=["colour_me"])
    env = NLE(wizard=True)
    with pytest.raises(ValueError, match="wizkit"):
        env.reset(options={"wizkit_items": ["flux capacitor"]})
    env.reset(options={})
    with pytest.raises(ValueError, match="371"):
        env.nethack.step(371)
    with pytest.raises(TypeError, match="cannot be pickled"):
        copy.deepcopy(env)
    env.close()
    with pytest.raises(RuntimeError, match="closed"):
        env.reset()


def test_reseed_and_the_moon_change_no_game():
    def screen(reseed, **arguments):
        env = NLE(**arguments)
        env.seed(3, 3, reseed)
        shown = nlectl.text(env.reset()[0]["tty_chars"])
        assert env.get_seeds() == (3, 3, reseed, None)
        return shown

    assert "Full moon" in screen(False)
    assert screen(False) == screen(True) == screen(False, fix_moon_phase=True)


def test_an_unseeded_game_can_be_played_again():
    env = NLE()
    first = env.reset()[0]["tty_chars"].copy()
    env.seed(*env.get_seeds())
    assert (env.reset()[0]["tty_chars"] == first).all()


def test_a_crash_ends_the_episode():
    case = json.loads((REPRODUCERS / "panic.json").read_text())
    env = NLE(actions=range(256), allow_all_modes=True, wizard=case["wizard"], save_ttyrec_every=1)
    env.seed(case["seed"], case["seed"])
    env.nethack.reset()
    env.last_observation = env.nethack._obs
    *keys, last = bytes.fromhex(case["keys"])
    for key in keys:
        env.nethack.step(key)
    with pytest.warns(CrashWarning, match="panic"):
        _, _, terminated, _, info = env.step(last)
    assert (terminated, info["end_status"]) == (True, env.StepStatus.ABORTED)
    with pytest.raises(nlectl.GameCrashed):
        nlectl.Game.from_reproducer(info["reproducer"])
    play(env, 3)


def test_a_hero_who_starts_on_a_scroll_of_scare_monster_starts():
    level = minihack.LevelGenerator(w=3, h=3)
    level.set_start_pos((0, 0))
    level.add_object("scare monster", "?", (0, 0), "cursed")
    env = minihack.MiniHackNavigation(des_file=level.get_des())
    env.seed(1, 1)
    env.reset()
    assert env.get_seeds()[0] == 1


def test_each_reset_loads_the_level_that_minihack_last_made():
    env = minihack.MiniHackNavigation(des_file=minihack.LevelGenerator().get_des())
    for size in (3, 4, 3):
        env.update(minihack.LevelGenerator(w=size, h=size).get_des())
        assert (env.reset()[0]["chars"] > ord(" ")).sum() == size * size


def test_hackdir_holds_the_data_and_the_tools():
    stock = Path(nethack.nethack.HACKDIR)
    assert all(os.access(stock / tool, os.X_OK) for tool in ("lev_comp", "dlb"))
    Path("nhdat").write_bytes(
        (stock / "nhdat").read_bytes().replace(b"The Dungeons", b"Our Dungeons")
    )
    game = nethack.Nethack(["tty_chars"], ttyrec=None, hackdir=".")
    game.set_initial_seeds(5, 5)
    game.reset()
    assert b"Our Dungeons of Doom" in game.step(nethack.Command.OVERVIEW)[0][0].tobytes()


def test_only_the_chosen_episodes_are_recorded():
    env = tasks.NetHackScore(save_ttyrec_every=2, max_episode_steps=3)
    for _ in range(3):
        play(env, 3)
    assert Path(env.savedir).parent == Path("nle_data").absolute()
    assert files(env.savedir) == [
        "nle.PID.0.ttyrec3.bz2",
        "nle.PID.2.ttyrec3.bz2",
        "nle.PID.xlogfile",
    ]
    first, third, log = sorted(Path(env.savedir).iterdir())
    assert searches(first) == searches(third) == 3
    assert ["ttyrecname" in line for line in log.read_text().splitlines()] == [True, False, True]


def test_two_environments_in_one_folder_keep_their_own_files():
    envs = [tasks.NetHackScore(save_ttyrec_every=1, savedir=".") for _ in range(2)]
    for steps, env in enumerate(envs, 4):
        play(env, steps)
    for env in envs:
        env.close()
    names = ["nle.PID-2.0.ttyrec3.bz2", "nle.PID-2.xlogfile", "nle.PID.0.ttyrec3.bz2"]
    assert files() == [*names, "nle.PID.xlogfile"]
    assert [searches(path) for path in sorted(Path().glob("*.bz2"))] == [5, 4]


def test_writing_to_the_descriptions_changes_no_later_ones():
    game = nethack.Nethack(observation_keys=["screen_descriptions"], ttyrec=None)
    (descriptions,) = game.reset()
    game.step(0x1B)
    expected = descriptions.copy()
    descriptions[...] = 7
    assert (game.step(0x1B)[0][0] == expected).all()


def test_raw_games_that_share_a_file_add_whole_episodes():
    games = [nethack.Nethack() for _ in range(2)]
    for game in games:
        game.reset()
    for _ in range(5):
        for game, key in zip(games, b"hl", strict=True):
            game.step(key)
    for game in games:
        game.close()
    records = iter_records("nle.ttyrec3.bz2")
    assert b"".join(record.data for record in records if record.channel == 1) == b"hhhhhlllll"


def test_a_forked_child_leaves_its_parents_files_alone():
    env = gymnasium.make("MiniHack-Eat-v0", save_ttyrec_every=1, savedir=".").unwrapped
    play(env, 2)
    child = multiprocessing.get_context("fork").Process(target=lambda: (play(env, 7), env.close()))
    child.start()
    child.join()
    env.step(env.actions.index(nethack.Command.SEARCH))
    play(env, 1)
    env.close()
    keys = {path.name: searches(path) for path in Path().glob("*.bz2")}
    assert keys == {
        f"nle.{os.getpid()}.0.ttyrec3.bz2": 3,
        f"nle.{os.getpid()}.1.ttyrec3.bz2": 1,
        f"nle.{child.pid}.1.ttyrec3.bz2": 7,
    }


def test_a_recording_that_cannot_be_written_is_an_error():
    env = tasks.NetHackScore(save_ttyrec_every=1, savedir="gone", max_episode_steps=2)
    play(env, 1)
    shutil.rmtree("gone")
    with pytest.raises(nlectl.RecordingError, match="gone"):
        env.step(0)


def test_the_full_view_renders(capsys):
    env = NLE(render_mode="full")
    play(env, 0)
    env.render()
    assert "leather gloves" in capsys.readouterr().out


def test_a_log_that_nobody_reads_does_not_pile_up_in_memory():
    env = NLE(observation_keys=["blstats"], max_episode_steps=1)
    for count in range(1, 301):
        play(env, 1)
        if count == 100:
            assert files(tempfile.tempdir) == []
    (log,) = Path(tempfile.tempdir).glob("*/xlogfile")
    (log.parent / "nhdat").unlink()  # as a cleaner of old temporary files would
    env.reset()
    assert log.parent == Path(env.nethack._vardir)
    assert log.read_text().count("\tdeath=quit\t") == 300
