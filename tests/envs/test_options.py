import copy
import pickle
from contextlib import closing
from unittest import mock

import gymnasium
import numpy as np
import pytest

import nlectl
from nlectl import DEFAULT_OPTIONS, SettingsError
from nlectl.levels.settings import level_options
from nlectl.recordings.reader import Reader
from nlectl.recordings.timeline import Timeline
from nlectl.screen.ansi import to_text
from nlectl.screen.picture import to_picture
from nlectl.screen.symbol_sets import readable

SCORE, CHALLENGE = "nlectl/NetHackScore-v0", "nlectl/NetHackChallenge-v0"


def with_rc(tmp_path, content):
    (tmp_path / "rc").write_text(content)
    return [*DEFAULT_OPTIONS, f"@{tmp_path / 'rc'}"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        *((f"OPTIONS=number_pad:{mode}", "number_pad .*north") for mode in (1, 2, 3, 4, -1)),
        ("CHOOSE=a,b,c\n[c]\nOPTIONS=number_pad", "number_pad"),
        ("BIND=e:kick", "BIND changes what these actions do: eat"),
        ("BIND=v:fight", "BIND .*fight"),
        ("OPTIONS=altmeta", "altmeta .*esc"),
        ("OPTIONS=rest_on_space", "rest_on_space .*space"),
        ("OPTIONS=!travel", "!travel .*travel"),
        ("OPTIONS=menu_next_page:;", "menu_next_page"),
    ],
)
def test_an_option_that_changes_an_action_is_refused_by_name(tmp_path, content, named):
    with pytest.raises(SettingsError, match=named):
        gymnasium.make(CHALLENGE, options=with_rc(tmp_path, content))


@pytest.mark.parametrize("task", [SCORE, "nlectl/MiniHack-Room-5x5-v0"])
def test_every_kind_of_environment_refuses_it(task):
    with pytest.raises(SettingsError, match="number_pad:0"):
        gymnasium.make(task, options=["number_pad"])
    with pytest.raises(SettingsError, match="number_pad"):
        gymnasium.make_vec(task, 2, options=["number_pad"])


def test_what_changes_no_action_is_honoured(tmp_path):
    def walk(actions, **arguments):
        env = gymnasium.make(SCORE, actions=actions, **arguments)
        env.reset(seed=1)
        return [env.step(index)[0]["blstats"].tolist() for index in (0, 1, 1, 2, 3)]

    usual = walk(list("kljh"))
    content = "OPTIONS=number_pad:1,altmeta,rest_on_space\nBIND=v:kick,k:pray"
    assert walk(list("kljh"), options=["number_pad:0", *with_rc(tmp_path, content)]) == usual
    assert walk(list("8624"), options=with_rc(tmp_path, content)) == usual


def test_a_start_with_a_number_pad_is_refused():
    game = nlectl.Game(options=["number_pad"])
    game.reset(1)
    with pytest.raises(SettingsError, match="number_pad"):
        gymnasium.make(SCORE, starts=[game.reproducer()])


def test_an_environment_that_was_stored_with_such_an_option_still_loads():
    with mock.patch("nlectl.core.env_core.check_key_meanings"):
        env = gymnasium.make(SCORE, options=["number_pad"]).unwrapped
    env.reset(seed=1)
    for twin in (pickle.loads(pickle.dumps(env)), copy.deepcopy(env)):
        assert twin.game.checksum == env.game.checksum


@pytest.mark.parametrize(
    ("symbols", "corner"),
    [
        *((f"symset:{name}", "┌─") for name in ("DECgraphics", "curses", "IBMgraphics")),
        ("symset:MACgraphics", "╔═"),
        ("S_tlcorn:\\xec,S_hwall:\\xc4", "┌─"),
        ("eight_bit_tty,S_tlcorn:\\xda", "┌-"),
    ],
)
def test_every_render_mode_shows_a_symbol_set(symbols, corner, capsys, tmp_path):
    def made(mode, **more):
        options = [*DEFAULT_OPTIONS, symbols]
        env = gymnasium.make(SCORE, options=options, render_mode=mode, **more).unwrapped
        env.reset(seed=1)
        return env

    lines = made("ansi").render().split("\n")
    assert corner in "".join(lines)
    for mode in ("human", "full"):
        made(mode).render()
        assert "\n".join(line.rstrip() for line in lines) in capsys.readouterr().out
    env = made("rgb_array", save_ttyrec_every=1, savedir=tmp_path)
    shown, picture = readable(env.game), env.render()
    colors = shown["tty_colors"].copy()
    env.close()
    path = next(tmp_path.glob("*.bz2"))
    with closing(Timeline(Reader(path))) as timeline:
        timeline.seek(0)
        replayed = timeline.screen()
    assert to_text(replayed.chars) == to_text(shown["tty_chars"])
    assert np.array_equal(picture, to_picture(replayed.chars, colors, replayed.cursor))


@pytest.mark.filterwarnings("ignore:.* puzzles that were published")
@pytest.mark.parametrize("task", ["Sokoban1a-v1", "Boxoban-Unfiltered-v0"])
def test_a_puzzle_pays_the_same_under_other_symbols(task, tmp_path):
    rows = ["#" * 10, "#@$.     #", *["#        #"] * 7, "#" * 10]
    folder = tmp_path / "unfiltered" / "train"
    folder.mkdir(parents=True)
    (folder / "000.txt").write_text("; 0\n" + "\n".join(rows) + "\n\n")
    own = {"levels_dir": tmp_path} if "Boxoban" in task else {}

    def outcomes(*symbols):
        options = [*level_options(), *symbols]
        env = gymnasium.make(f"nlectl/MiniHack-{task}", options=options, **own)
        env.reset(seed=1)
        return env.step("east")[1:3]

    assert outcomes("boulder:0", "S_pit:*", "S_hole:?") == outcomes()
    assert outcomes()[1] == ("Boxoban" in task)
