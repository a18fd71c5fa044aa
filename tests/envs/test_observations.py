import gymnasium
import numpy as np
import pytest
from corpus import DATA

import nlectl
from nlectl import PROMPT_KEYS, read_prompt

SCORE, CHALLENGE = "nlectl/NetHackScore-v0", "nlectl/NetHackChallenge-v0"
CROPPED = "glyphs chars colors specials screen_descriptions tty_chars tty_colors".split()


@pytest.mark.parametrize(("height", "width"), [(9, 9), (5, 11), (4, 6), (1, 1), (51, 171)])
def test_crops_are_centred_and_inside_their_spaces(height, width):
    keys = (*CROPPED, *(f"{key}_crop" for key in CROPPED), "blstats", "tty_cursor")
    env = gymnasium.make(
        SCORE, observation_keys=keys, obs_crop_h=height, obs_crop_w=width, obs_crop_pad=7
    )
    for seed in range(5):
        observation, _ = env.reset(seed=seed)
        assert observation in env.observation_space
        assert observation["chars_crop"][height // 2, width // 2] == ord("@")
        for key in CROPPED:
            row, column = (
                observation["tty_cursor"].tolist()
                if "tty" in key
                else observation["blstats"][1::-1]
            )
            margins = [(100, 100)] * 2 + [(0, 0)] * (observation[key].ndim - 2)
            padded = np.pad(observation[key], margins, constant_values=7)
            top, left = 100 + row - height // 2, 100 + column - width // 2
            np.testing.assert_array_equal(
                observation[f"{key}_crop"], padded[top : top + height, left : left + width]
            )


def test_pixel_crop_is_the_middle_of_pixel():
    env = gymnasium.make(SCORE, observation_keys=["pixel", "pixel_crop", "blstats"], obs_crop_h=3)
    observation, _ = env.reset(seed=1)
    assert observation in env.observation_space
    x, y = observation["blstats"][:2]
    around = observation["pixel"][16 * (y - 1) : 16 * (y + 2), 16 * (x - 4) : 16 * (x + 5)]
    np.testing.assert_array_equal(observation["pixel_crop"], around)
    assert len(np.unique(around)) > 5


def test_every_observation_stays_in_its_space_under_random_keys():
    keys = (*nlectl.OBSERVATION_KEYS, *PROMPT_KEYS, "text", "scene")
    env = gymnasium.make(CHALLENGE, observation_keys=keys)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(1200):
        observation, _, terminated, truncated, _ = env.step(env.action_space.sample())
        assert observation in env.observation_space
        if terminated or truncated:
            env.reset()


@pytest.mark.parametrize("mode", ["human", "full"])
def test_rendering_has_colour_only_on_a_terminal(mode, capsys, monkeypatch):
    env = gymnasium.make(SCORE, render_mode=mode)
    env.reset(seed=1)
    env.render()
    assert "\033" not in capsys.readouterr().out
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    env.render()
    assert "\033[" in capsys.readouterr().out


def test_render_modes_need_no_observation_key(capsys):
    def rendered(mode):
        env = gymnasium.make(SCORE, render_mode=mode, observation_keys=["blstats"])
        assert list(env.reset(seed=1)[0]) == ["blstats"]
        return env.render()

    assert rendered("pixel").shape == (336, 1264, 3)
    assert rendered("rgb_array").any()
    assert [len(line) for line in rendered("ansi").split("\n")] == [79] * 21
    assert rendered("human") is None
    assert "Dlvl:1" in capsys.readouterr().out
    assert rendered("full") is None
    assert "a an uncursed +2 pair" in capsys.readouterr().out
    with pytest.raises(nlectl.SettingsError, match="render_mode"):
        rendered(None)


def test_record_video(tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.make(SCORE, render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"), lambda episode: True)
    env.reset(seed=1)
    for _ in range(9):
        env.step("search")
    last = env.unwrapped.render()
    env.close()
    [video] = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(video) as clip:
        frames = list(clip.iter_frames())
    assert len(frames) >= 9
    assert np.abs(frames[-1].astype(int) - last).mean() < 3


def test_a_menu_with_no_entries_is_a_prompt():
    game = nlectl.Game.from_reproducer(DATA / "reproducers/empty-menu.json", PROMPT_KEYS)
    prompt = read_prompt(game.observation)
    assert (prompt.entries, prompt.page, prompt.pages) == ((), 1, 1)
