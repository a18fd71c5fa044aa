import random

import gymnasium
import numpy as np
import pytest
from rooms import SKILL, room

import nlectl
from nlectl.levels import escaping, level_settings


def drawn(level):
    observation, _ = gymnasium.make(SKILL, des_file=level).reset(seed=0)
    return nlectl.text(observation["chars"]).split()


def test_shapes_symbols_and_numpy_coordinates():
    level = room(5, 4, flags="premapped")
    level.fill_terrain("line", "I", 4, 0, 4, 1)
    level.fill_terrain("line", "}", 1, 1, 3, 3)
    level.add_terrain(np.array([0, 3]), "\\", in_footer=True)
    level.add_monster(symbol="F", place=[3, 0])
    level.add_object("fire", "/", (np.int64(1), np.int64(0)))
    level.get_map_array()[2, 0] = "{"
    assert drawn(level) == ["@/.F.", ".}...", "{.}..", "\\..}."]


def test_every_word_compiles():
    for flag in escaping.FLAGS:
        level_settings(room(flags=[flag]))
    level = room(flags=())
    for name in escaping.TRAPS:
        level.add_trap(name)
    for state in escaping.DOORS:
        level.add_door(state)
    for align in escaping.ALIGNMENTS:
        for kind in escaping.ALTARS:
            level.add_altar(None, align, kind)
    for state in escaping.CURSE_STATES:
        level.add_object(cursestate=state)
    for way in escaping.DIRECTIONS:
        level.add_mazewalk(dir=way)
    for shape in escaping.SHAPES:
        level.set_area_variable(shape, shape, 0, 0, 2, 2)
        level.add_object_area(shape)
    level.add_monster(args=['"Rex"', "Peaceful", "female", "blinded: 5", 'm_object "boulder"'])
    level.add_line("$spots = { (1,1), (2,2) }")
    for place in ("$spots[1]", "(1, 2)", "random", "rndcoord(filter('.', fillrect (0,0,2,2)))"):
        level.add_sink(place)
    assert level_settings(level)["data_files"]["mylevel.lev"]


def test_a_map_as_people_type_it():
    clean = nlectl.LevelGenerator("...\n.\n").get_des()
    assert "MAP\n...\n.  \nENDMAP" in clean
    assert nlectl.LevelGenerator("\ufeff\r\n...\r\n\r\n.").get_des() == clean


SMUGGLED = 'MONSTER:"Demogorgon",random'
CALLS = [
    lambda level, text: level.add_object(text),
    lambda level, text: level.add_object("apple", text),
    lambda level, text: level.add_object(place=text),
    lambda level, text: level.add_object(cursestate=text),
    lambda level, text: level.add_object_area(text),
    lambda level, text: level.add_monster(text),
    lambda level, text: level.add_monster(args=["asleep", text]),
    lambda level, text: level.add_terrain((0, 0), text),
    lambda level, text: level.fill_terrain("rect", ".", 0, 0, 1, text),
    lambda level, text: level.set_area_variable(text, "rect", 0, 0, 1, 1),
    lambda level, text: level.add_mazewalk(dir=text),
    lambda level, text: level.add_gold(text),
    lambda level, text: level.add_trap(text),
    lambda level, text: level.init_map(text),
    lambda level, text: level.init_map(fill=text),
    lambda level, text: nlectl.LevelGenerator(solidfill=text),
    lambda level, text: nlectl.LevelGenerator(flags=[text]),
]


@pytest.mark.parametrize("call", CALLS)
def test_text_never_becomes_code(call):
    openings = ['newt",random\n', "random\n", "random ", "(1,1) ", ".\nENDMAP\n", "'\n", "east "]
    for text in [*(opening + SMUGGLED for opening in openings), "(1,1),cursed,(2,2)\0"]:
        with pytest.raises(nlectl.LevelError):
            call(room(), text)


def test_a_place_is_one_value():
    for place in ("(1,1),cursed", "(1,1),montype(2)", "(1,1) WALLIFY f()"):
        with pytest.raises(nlectl.LevelError, match="is not a place"):
            room().add_object(place=place)


def test_any_name_is_refused_or_stays_one_string():
    rng = random.Random(0)
    for _ in range(40):
        name = "".join(rng.choices(["newt", *"\"'\\\n#$%,):é", "MAP"], k=3))
        level = room()
        try:
            level.add_monster(name)
        except nlectl.LevelError:
            assert '"' in name or "\n" in name
            continue
        with pytest.raises(nlectl.LevelError) as caught:
            level_settings(level)
        assert caught.value.cause == f'unknown monster "{name}"'


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: nlectl.LevelGenerator(w=10**9), "width is a whole number from 1 to 76"),
        (lambda: nlectl.LevelGenerator(".\n" * 22), "height"),
        (lambda: nlectl.LevelGenerator("..@"), "'@' is not a map symbol"),
        (lambda: room().add_terrain((5, 0), "L"), "outside the map, which is 5x5"),
        (lambda: room().add_sink((-1, 0)), "x is a whole number"),
        (lambda: room().add_sink((1, 2, 3)), "a pair"),
        (lambda: room().add_door("ajar"), "unknown door state"),
        (lambda: room().add_gold(0), "amount of gold"),
    ],
)
def test_mistakes_are_named_at_the_call(call, complaint):
    with pytest.raises(nlectl.LevelError, match=complaint):
        call()


def test_a_random_monster_can_come_alone():
    def monsters(group):
        level = nlectl.LevelGenerator(w=9, h=9)
        level.add_monster(group=group)
        level.add_monster(args=["asleep"], group=group)
        game = nlectl.Game(**nlectl.levels.level_settings(level))
        seen = (game.reset(seed)["glyphs"] for seed in range(300))
        return [glyphs[nlectl.glyphs.is_monster(glyphs)].tolist() for glyphs in seen]

    alone, usual = monsters(False), monsters(True)
    assert {len(each) for each in alone} == {3}  # with the hero
    assert max(map(len, usual)) > 3
    assert set().union(*alone) == set().union(*usual)
