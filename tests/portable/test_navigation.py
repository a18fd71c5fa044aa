import random
from contextlib import suppress

import pytest
from running import run, run_json

import nlectl
from nlectl.portable.navigation.level_names import BRANCHES, SPECIAL_LEVELS, parse_levels
from nlectl.portable.navigation.teleport import LevelAbsent


def names(text):
    return " ".join(map(str, parse_levels(text)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("10", "10"),
        ("1,5,10-12", "1 5 10 11 12"),
        (" 10 \u2013 12 ,\r\n", "10 11 12"),
        ("\uff11\uff10\u00a0", "10"),
        ("11,10-12", "11 10 12"),
        ("Mines: 7-9", "mines:7 mines:8 mines:9"),
        ("The Gnomish Mines:7,9", "mines:7 9"),
        ("Dlvl:4", "4"),
        ("ORACLE, Big Room, bigrm, Mines' End", "oracle bigroom minesend"),
        ("Vlad\u2019s Tower", "vlad:1 vlad:2 vlad:3"),
    ],
)
def test_spellings(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("12-x", "'12-x' is not"),
        ("0", "no level 0"),
        ("54", "from 1 to 53"),
        ("1-999999999", "from 1 to 53"),
        ("12-10", "Write 10-12"),
        ("1 2", "is not"),
        ("nowhere:3", "unknown branch 'nowhere'"),
        ("mines:10", "from 1 to 9"),
        ("orcale", "Did you mean oracle"),
        (" , ", "no level is named"),
        ("1," * 6000, "longer than"),
    ],
)
def test_errors_name_the_cause(text, cause):
    with pytest.raises(nlectl.LevelError, match=cause):
        parse_levels(text)


def test_any_text_gives_levels_that_read_back_or_a_level_error():
    rng = random.Random(1)
    pieces = [*"0159,,--:: x\u2013\0\u00b2", "mines", "all", "the", "castle", "12"]
    parsed = 0
    for _ in range(5000):
        with suppress(nlectl.LevelError):
            levels = parse_levels("".join(rng.choices(pieces, k=rng.randint(0, 5))))
            parsed += 1
            assert parse_levels(",".join(map(str, levels))) == levels
    assert parsed > 100


def place(game):
    stats, tables = game.observation["blstats"], nlectl.tables
    return BRANCHES[stats[tables.NLE_BL_DNUM]].name, stats[tables.NLE_BL_DLEVEL]


def wizard(seed, keys=("blstats",)):
    game = nlectl.Game("@", keys, wizard=True)
    game.reset(seed)
    return game


@pytest.mark.parametrize("seed", range(4))
def test_one_hero_visits_every_branch_in_any_order(seed):
    game, rng, reached = wizard(seed), random.Random(seed), 0
    levels = parse_levels(",".join(branch.name for branch in BRANCHES[:-1]))
    for level in [*rng.sample(levels, len(levels)), *parse_levels("planes")]:
        with suppress(LevelAbsent):
            game.teleport(str(level))
            assert place(game) == (BRANCHES[level.branch].name, level.number)
            reached += 1
    assert reached >= 70
    with pytest.raises(nlectl.LevelError, match="leaves the Elemental Planes"):
        game.teleport(3)


def test_every_name_and_a_depth_past_the_castle():
    places = set()
    for name in SPECIAL_LEVELS:
        game = wizard(0)  # this dungeon has a big room
        game.teleport(name)
        places.add(place(game))
    assert len(places) == len(SPECIAL_LEVELS)
    assert {("gehennom", 1), ("quest", 3), ("ludios", 1), ("planes", 1)} < places
    game = wizard(0)
    game.teleport("soko1")
    assert game.teleport(40)["blstats"][nlectl.tables.NLE_BL_DEPTH] == 40


def test_a_teleport_is_keys_alone_whatever_is_observed():
    blind, seeing = wizard(5, ()), wizard(5, nlectl.OBSERVATION_KEYS)
    for game in blind, seeing:
        game.teleport("mines:7")
    assert blind.reproducer() == seeing.reproducer()
    assert place(nlectl.Game.from_reproducer(blind.reproducer())) == ("mines", 7)


@pytest.mark.parametrize("prompt", ["i", "#pr", "\x17sw", ";", "d", "20", "O"])
def test_a_teleport_cancels_an_open_prompt(prompt):
    game = wizard(1)
    game.send("\x1b" + prompt)
    game.teleport("minetown")
    assert place(game)[0] == "mines"


def test_a_missing_level_leaves_the_hero_at_the_command_prompt():
    game = wizard(1, ("blstats", "misc"))
    with pytest.raises(LevelAbsent, match="no level 53"):
        game.teleport(53)
    assert place(game) == ("dungeons", 1)
    assert not game.observation["misc"].any()


def test_teleport_refuses_what_it_cannot_do():
    with pytest.raises(nlectl.LevelError, match="wizard=True"):
        nlectl.Game().teleport(3)
    with pytest.raises(nlectl.StateError, match="not begun"):
        nlectl.Game(wizard=True).teleport(3)
    with pytest.raises(nlectl.LevelError, match="names 3 levels"):
        wizard(1).teleport("10-12")


def test_send():
    game = wizard(1)
    assert game.send("#wizlevelport\r10\r")["blstats"][nlectl.tables.NLE_BL_DEPTH] == 10
    before = game.history
    for keys in "jj\u20ac", 106:
        with pytest.raises(nlectl.ActionError):
            game.send(keys)
    assert game.history == before
    game.send(b"\x1b\xf1y" + b"\x1b" * 50)
    assert game.done


def test_wizlevelport_shows_reveals_and_draws(tmp_path):
    from PIL import Image

    plain = run("wizlevelport", "Oracle", "--seed", 3, FORCE_COLOR=1, TERM="xterm").stdout
    assert "\x1b[" in plain
    assert "Dlvl:" in plain
    hidden = run_json("wizlevelport", "mines:7")
    shown = run_json("wizlevelport", "mines:7", "--reveal", "--png", "level.png")
    assert (shown["branch"], shown["number"]) == ("mines", 7)
    assert "".join(shown["screen"]).count(".") > 3 * "".join(hidden["screen"]).count(".")
    assert len(Image.open(tmp_path / "level.png").getcolors(1000)) > 8
    assert "no level 53" in run("wizlevelport", 53, expect=2).stderr


def test_a_command_that_asks_for_no_level_is_not_taken_for_a_lack_of_wizard_mode(tmp_path):
    (tmp_path / "rc").write_text("BINDINGS=^V:look")
    game = nlectl.Game(wizard=True, options=[f"@{tmp_path}/rc"])
    game.reset(seed=1)
    with pytest.raises(nlectl.LevelError, match="does not ask for a level") as raised:
        game.teleport(10)
    assert raised.type is nlectl.LevelError
