import random
import re
from contextlib import suppress

import numpy as np
import pytest
from corpus import KEYS, checksums, frames, new_game, sample

import nlectl
from nlectl import Start, glyphs, read_scene, tables, text
from nlectl.engine.scene import SIZE_LIMIT, Ray, Thing
from nlectl.levels.compiler import level_files

ROOM = """
MAZE:"mylevel",' '
GEOMETRY:center,center
MAP
---------
|.......|
|.......+
|.......|
---------
ENDMAP
REGION:(0,0,8,4),lit,"ordinary"
BRANCH:(2,2,2,2),(0,0,0,0)
DOOR:closed,(8,2)
"""


def in_room(*lines, lit=True, **settings):
    files = level_files((ROOM if lit else ROOM.replace("lit", "unlit")) + "\n".join(lines) + "\n")
    options = ["pettype:none", "!autopickup", *nlectl.DEFAULT_OPTIONS]
    game = nlectl.Game(
        "valkyrie",
        observation_keys=["scene"],
        data_files=files,
        options=options,
        spawn_monsters=False,
        **settings,
    )
    game.reset(1)
    game.send("\x1b\x1b")
    return game


def names(game):
    return [thing.name for thing in read_scene(game.observation).in_view]


def test_things_have_their_way_and_attitude():
    game = in_room(
        "MONSTER:('G',\"gnome\"),(4,1),peaceful,asleep",
        'MONSTER:(\'F\',"lichen"),(7,3),hostile,asleep,"Moss"',
        "OBJECT:('%',\"apple\"),(3,2),quantity:3",
        "TERRAIN:rect(5,2,6,2),'L'",
        "ALTAR:(1,1),law,altar",
    )
    scene = read_scene(game.observation)
    assert scene.in_view == (
        Thing("feature", "lawful altar", -1, -1, count=1),
        Thing("object", "apples", 1, 0, count=3),
        Thing("monster", "gnome", 2, -1, "peaceful"),
        Thing("feature", "molten lava", 3, 0, count=2),
        Thing("monster", "lichen called Moss", 5, 1, "hostile"),
        Thing("feature", "closed door", 6, 0, count=1),
    )
    assert scene.unexplored == (Thing("way", "closed door", 6, 0, count=1),)
    assert scene.around[0] == Ray("north", "floor", 1, "wall")
    assert scene.around[2] == Ray("east", None, 0, "apples")
    assert nlectl.describe(game.observation, ["in_view"]) == (
        "In view: lawful altar 1 north 1 west; 3 apples 1 east; peaceful gnome 1 north 2 east; "
        "molten lava 3 east (the nearest of 2 squares); lichen called Moss 1 south 5 east; "
        "closed door 6 east"
    )


def test_what_lies_under_a_monster_or_an_object_is_listed():
    game = in_room(
        "STAIR:(5,2),down",
        "OBJECT:('%',\"apple\"),(5,2),quantity:1",
        "MONSTER:('F',\"lichen\"),(5,2),asleep",
    )
    assert names(game)[:3] == ["lichen", "apple", "staircase down"]


def test_an_object_that_is_only_remembered_is_marked():
    game = in_room("OBJECT:('%',\"apple\"),(6,2),quantity:1", start=Start(items=["blindfold"]))
    assert "apple 4 east;" in nlectl.describe(game.observation)
    game.send(f"P{letter_of(game, 'blindfold')}")
    assert "apple 4 east (out of sight);" in nlectl.describe(game.observation)
    assert read_scene(game.observation).in_view[0].remembered


def test_underfoot_is_what_a_look_would_tell():
    game = in_room('ENGRAVING:(3,2),burn,"Elbereth"', "OBJECT:(')',\"dagger\"),(3,2),quantity:2")
    assert read_scene(game.send("l\x1b")).underfoot == (
        "floor",
        'the words "Elbereth"',
        "2 daggers",
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("OBJECT:('*',\"luckstone\"),(X,2)", "OBJECT:('*',\"loadstone\"),(X,2)"),
        ("OBJECT:('(',\"sack\"),(X,2)", "OBJECT:('(',\"bag of holding\"),(X,2)"),
        ("OBJECT:('(',\"oil lamp\"),(X,2),cursed", "OBJECT:('(',\"magic lamp\"),(X,2),blessed"),
        ("OBJECT:('(',\"chest\"),(X,2)", 'MONSTER:(\'m\',"giant mimic"),(X,2),m_object "chest"'),
        ("GOLD:2,(X,2)", 'MONSTER:(\'m\',"giant mimic"),(X,2),m_object "gold piece"'),
        ("", 'TRAP:"pit",(X,2)'),
        ("", "MONSTER:('E',\"stalker\"),(X,2),asleep"),
        ("", "OBJECT:('%',\"apple\"),(X,2),buried"),
        ("", 'ENGRAVING:(X,2),burn,"Elbereth"'),
        ("", "TERRAIN:(X,0),'S'"),
    ],
)
@pytest.mark.parametrize("x", "36")
def test_it_does_not_tell_what_the_hero_cannot_know(one, other, x):
    parts = [part for part in nlectl.TEXT_PARTS if part not in ("inventory", "spells", "status")]
    frames = [in_room(s.replace("X", x)).observation for s in (one, other)]
    assert nlectl.describe(frames[0], parts) == nlectl.describe(frames[1], parts)
    assert read_scene(frames[0]).in_view == read_scene(frames[1]).in_view


def letter_of(game, word):
    return next(k for k, name in read_scene(game.observation).inventory.items() if word in name)


def test_a_blind_hero_learns_nothing_underfoot_for_free():
    game = in_room('ENGRAVING:(3,2),dust,"Elbereth"', start=Start(items=["blindfold"]))
    scene = read_scene(game.send(f"P{letter_of(game, 'blindfold')}l"))
    assert (scene.conditions, scene.underfoot) == (("Blind",), ("floor",))


def test_a_blind_hero_does_not_learn_the_look_of_what_they_feel():
    potion = "OBJECT:('!',\"healing\"),(4,2)"
    blindfold = Start(items=["blindfold"])
    game = in_room(potion, start=blindfold, lit=False)
    game.send(f"P{letter_of(game, 'blindfold')}\x1b\x1bll\x1b")
    assert read_scene(game.observation).underfoot == ("potion",)
    game.send("h")
    assert "potion" in names(game)
    game.send(f"R{letter_of(game, 'blindfold')}\x1b\x1b")
    assert any(name.endswith(" potion") for name in names(game))


def test_a_revealed_level_has_its_secrets_by_name():
    game = in_room(
        "TERRAIN:(3,0),'S'",
        'TRAP:"magic",(7,2)',
        "OBJECT:('(',\"sack\"),(7,2)",
        "MONSTER:('F',\"lichen\"),(7,2),asleep",
        reveal=True,
    )
    assert {"secret door", "lichen", "bag", "magic trap"} <= set(names(game))


def test_names_have_what_far_look_tells():
    game = in_room(
        'OBJECT:(\')\',"dagger"),(3,2),name:"Pin",quantity:1',
        "OBJECT:('%',\"apple\"),(5,2),quantity:4",
        "TERRAIN:(6,1),'L'",
        "MONSTER:('e',\"floating eye\"),(6,1),asleep",
    )
    assert names(game)[:4] == ["dagger named Pin", "some apples", "floating eye", "molten lava"]


def test_a_hallucinating_hero_cannot_tell_who_is_peaceful():
    potion = Start(items=["uncursed potion of hallucination"])
    game = in_room("MONSTER:('G',\"gnome\"),(7,1),peaceful,asleep", start=potion)
    letter = list(read_scene(game.observation).inventory)[-1]
    scene = read_scene(game.send(f"q{letter}\x1b\x1b"))
    assert [thing.attitude for thing in scene.in_view if thing.kind == "monster"] == [None]


def test_a_trapped_hero_is_told_so():
    game = in_room('TRAP:"bear",(3,2)')
    scene = read_scene(game.send("l\x1b"))
    assert "trapped in a bear trap" in scene.hero.circumstances
    assert scene.underfoot[:2] == ("floor", "bear trap")


def test_a_crowd_is_cut_short_but_keeps_monsters_and_stairs():
    level = "MAZE:\"mylevel\",' '\nGEOMETRY:center,center\nMAP\n" + ("." * 60 + "\n") * 15
    level += 'ENDMAP\nREGION:(0,0,59,14),lit,"ordinary"\nBRANCH:(0,0,0,0),(1,1,1,1)\n'
    level += (
        "STAIR:(59,14),down\nMONSTER:('D',\"red dragon\"),(58,14)\nLOOP [600] { GOLD:1,random }\n"
    )
    game = nlectl.Game(observation_keys=["scene"], data_files=level_files(level))
    shown = nlectl.describe(game.reset(1), ["in_view"])
    assert re.search(
        r"red dragon 14 south 58 east;.* staircase down 14 south 59 east; \d+ more", shown
    )


def check_against_the_screen(frame, scene, has_default_symbols):
    x, y = frame["blstats"][:2]
    assert (bool(scene.hero.name), scene.place.x, scene.place.y) == (True, x, y)
    assert scene.status["hp"] == frame["blstats"][tables.NLE_BL_HP]
    assert scene.prompt == nlectl.read_prompt(frame)
    is_rogue_level = (frame["colors"][frame["chars"] > 32] == 8).all()
    if has_default_symbols and not is_rogue_level:
        assert "\n".join(scene.map) == text(frame["chars"])
    monsters = glyphs.is_monster(frame["glyphs"]) & (frame["chars"] != ord("~"))
    listed = {(y + thing.south, x + thing.east) for thing in scene.in_view}
    assert set(map(tuple, np.argwhere(monsters))) - listed <= {(y, x)} or len(listed) > 150


def check_against_the_inventory_command(game):
    here, menu, listed = game.snapshot(), None, nlectl.describe(game.observation, ["inventory"])
    with suppress(nlectl.GameCrashed):
        menu = nlectl.read_prompt(game.send("i"))
    game.restore(here)
    for entry in menu.entries if menu and menu.kind == "text" else ():
        line = f"\n{entry.letter} - {entry.text}"
        assert line in listed or not (entry.letter and line.isascii())


def test_real_games_are_unchanged_and_their_scenes_agree_with_the_screen():
    def checked(game, case):
        for index, frame in enumerate(frames(game, case)):
            if index % 9 == 0 and frame["program_state"][3] and not frame["misc"].any():
                scene = read_scene(frame)
                check_against_the_screen(frame, scene, not case.keys() & {"options", "rc"})
                if not scene.prompt and "Hallu" not in scene.conditions:
                    check_against_the_inventory_command(game)
            yield frame

    for case in sample(30_000):
        game = new_game(case, (*KEYS, *nlectl.PROMPT_KEYS, "scene"))
        assert checksums(checked(game, case)) == case["crc"]


def test_any_bytes_are_read_safely():
    rng, scene = random.Random(0), in_room().observation["scene"]
    for trial in range(300):
        damaged = np.frombuffer(rng.randbytes(scene.size), np.uint8) if trial < 30 else scene.copy()
        for _ in range(0 if trial < 30 else 40):
            damaged[rng.randrange(7000)] = rng.randrange(256)
        shown = nlectl.describe({"scene": damaged})
        assert re.fullmatch(r"[\n -~]*", shown)
        assert len(shown) <= SIZE_LIMIT


@pytest.mark.parametrize("observation", [{}, None, {"scene": np.zeros((2, 9), np.uint8)}])
def test_anything_but_one_scene_is_refused(observation):
    for read in (read_scene, nlectl.describe):
        with pytest.raises(nlectl.SettingsError, match="scene"):
            read(observation)
