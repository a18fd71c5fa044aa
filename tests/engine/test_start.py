"""Games that begin on another level, with items and experience."""

import json
import pickle
import random

import pytest

import nlectl
from nlectl import Game, Start, tables
from nlectl.levels.places import object_name
from nlectl.portable.navigation.level_names import SPECIAL_LEVELS, parse_levels
from nlectl.portable.navigation.teleport import LevelAbsent

KEYS = ("blstats", "message", "inv_strs", "chars")
PLACE = [tables.NLE_BL_DNUM, tables.NLE_BL_DLEVEL]


def begun(seed=1, **start):
    game = Game(observation_keys=KEYS, start=Start(**start), strict=True)
    game.reset(seed)
    return game


def inventory(game):
    return [nlectl.text(item) for item in game.observation["inv_strs"] if item[0]]


def place(game):
    return game.observation["blstats"][PLACE].tolist()


@pytest.mark.parametrize("level", [*map(str, parse_levels("all")), *SPECIAL_LEVELS])
def test_a_start_is_on_the_level_that_a_teleport_reaches(level):
    """Wizard mode has other dungeons, so the two are compared in that mode."""
    started = Game(observation_keys=KEYS, wizard=True, start=Start(level))
    teleported = Game(observation_keys=KEYS, wizard=True)
    for seed in range(500):
        try:
            started.reset(seed)
            teleported.reset(seed)
            teleported.teleport(level)
            mortal = begun(seed, level=level)
        except LevelAbsent:
            continue
        assert place(started) == place(teleported)
        assert place(mortal)[0] == place(started)[0] or level.isdigit()
        assert mortal.history.keys == b""
        mortal.send("\x1b\x1bs")
        return
    pytest.fail("no seed has it")


@pytest.mark.parametrize(
    ("level", "key", "leads_to"),
    [
        (7, "<", [0, 6]),
        ("mines:3", "<", [2, 2]),
        ("sokoban:3", ">", [4, 4]),
        ("vlad:2", ">", [6, 3]),
    ],
)
def test_the_hero_stands_on_the_stairs_that_lead_back(level, key, leads_to):
    game = Game(options=["pettype:none"], start=Start(level))  # a pet may take the square
    for seed in range(10):
        game.reset(seed)
        game.send(f"\x1b\x1b{key}\x1b\x1b\x1b\x1b")
        assert place(game) == leads_to


def test_the_forts_portal_leads_into_the_dungeon():
    arrivals = set()
    for seed in range(6):
        game = begun(seed, level="knox", experience_level=30)
        snapshot = game.snapshot()
        for there_and_back in ("hl", "lh", "jk", "kj"):
            game.restore(snapshot)
            game.send("\x1b\x1b" + "\x1b\x1b".join(there_and_back) + "\x1b" * 9)
            arrivals.add(tuple(place(game)))
    assert {level for branch, level in arrivals if branch == 0} <= set(range(11, 16))
    assert len(arrivals) > 1


def test_the_hero_is_mortal_and_has_no_wizard_commands():
    game = begun(level="castle", items=["wand of death"])
    game.send("\x1b\x1b\x16")
    assert nlectl.text(game.observation["message"]) == "You can't do that!"
    for _ in range(200):
        if not game.done:
            game.send("\x1bz" + "abcdefghijklmnop"[len(inventory(game)) - 1] + ".   ")
    assert "himself" in game.death


def test_the_character_items_and_experience():
    items = ["3 blessed potions of healing", "+2 Excalibur", "wand of digging (0:3)", "70 gold"]
    game = begun(character="valkyrie", items=items, experience_level=8)
    stats = game.observation["blstats"]
    assert stats[[tables.NLE_BL_XP, tables.NLE_BL_GOLD, tables.NLE_BL_TIME]].tolist() == [8, 70, 1]
    assert stats[tables.NLE_BL_HPMAX] > 50
    assert "Valkyrie" in nlectl.text(game.observation["message"])
    wanted = {"3 blessed potions of healing", "the +2 Excalibur", "a wand of digging (0:3)"}
    assert wanted <= set(inventory(game))


def test_every_object_can_be_given_by_its_name_and_none_is_cursed_unasked():
    names = [object_name(row) for row, thing in enumerate(tables.objects()) if row and thing.name]
    for first in range(0, len(names), 30):
        game = begun(first, items=(some := names[first : first + 30]), character="val")
        listed = " ".join(inventory(game)).lower()
        assert " cursed" not in listed
        missing = [name for name in some if name.split()[-1].lower()[:4] not in listed]
        assert not missing
    assert "a cursed ring of hunger" in inventory(begun(items=["cursed ring of hunger"]))


@pytest.mark.parametrize(
    "item",
    [
        *("wand of diging", "wand of lightening", "potion of ful healing", "gray stone"),
        *("ring of protection from shapechanger", "potion", "fountain", "nothing", "%s%n"),
    ],
)
def test_an_item_that_nethack_would_guess_at_is_refused(item):
    with pytest.raises(nlectl.SettingsError, match="does not name one kind"):
        begun(items=[item])


def test_the_usual_other_spellings_are_understood():
    items = ["pick axe", "grey dragon scale mail", "boots of speed", "holy water", "tin of spinach"]
    listed = " ".join(inventory(begun(character="val", items=items)))
    for name in ("pick-axe", "gray dragon scale mail", "speed boots", "holy water", "spinach"):
        assert name in listed


def test_the_most_items_fit_every_character():
    items = [f"dagger named {number}" for number in range(30)]
    game = Game("@", KEYS, start=Start(items=items))
    for seed in range(300):
        game.reset(seed)
    with pytest.raises(nlectl.SettingsError, match="does not fit"):
        Game(wizard=True, wizkit=["wand of light"] * 30, start=Start(items=items))


@pytest.mark.parametrize(
    ("start", "error"),
    [
        ({"level": 99}, "no level 99"),
        ({"level": "1-3"}, "one is needed"),
        ({"level": "orakle"}, "Did you mean oracle"),
        ({"level": 2.5}, "not a level"),
        ({"character": "knight-orc"}, "no character"),
        ({"experience_level": 31}, "1 to 30"),
        ({"items": [7]}, "lines of text"),
        ({"items": ["apple\npear"]}, "control character"),
        ({"items": ["a" * 300]}, "up to 200"),
        ({"items": iter(lambda: "apple", None)}, "limit of 30"),
        ({"items": ["3 wands of digging"]}, "does not stack"),
    ],
)
def test_a_bad_start_is_refused(start, error):
    with pytest.raises(nlectl.NlectlError, match=error):
        begun(**start)


def test_equal_starts_have_one_spelling():
    typed = Start(" Mines : 3", "Valkyrie", "apple ")
    assert typed == Start("mines:3", "val", ("apple",)) == pickle.loads(pickle.dumps(typed))
    assert Start("dlvl:5") == Start(5)


def test_a_start_that_changes_nothing_is_the_ordinary_game():
    assert begun(character="val").settings == Game("val", strict=True).settings


def test_its_reproducer_has_a_format_that_earlier_readers_refuse():
    game = begun(level="mines:3", items=["pick-axe"], experience_level=4)
    game.send(bytes(random.Random(0).choices(b"hjklyubn ", k=100)))
    record = json.loads(json.dumps(game.reproducer()))
    assert record["format"] == nlectl.for_this_library(record)["format"] == 3
    assert record["start"] == {"level": "mines:3", "items": ["pick-axe"], "experience_level": 4}
    for twin in (Game.from_reproducer(record, KEYS), pickle.loads(pickle.dumps(game))):
        assert (twin.observation["chars"] == game.observation["chars"]).all()


def test_a_damaged_start_in_a_reproducer_is_a_format_error():
    record, rng = begun(level=3).reproducer(), random.Random(0)
    junk = [[], {}, [1], "", "x", -1, 1.5, True, [["apple"]], "mines:99"]
    for _ in range(100):
        name = rng.choice(["level", "items", "experience_level", "character"])
        edited = record | {"start": {name: rng.choice(junk)}}
        if edited["start"] != {"items": []}:
            with pytest.raises(nlectl.FormatError, match='"start"'):
                Game.from_reproducer(edited)
