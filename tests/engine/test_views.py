"""reveal and hide_identities change what is shown, and never the game."""

import copy
import pickle
from collections import defaultdict

import numpy as np
import pytest
from corpus import KEYS, LONGEST_IN_WIZARD_MODE, frames, frozen, moving_frames, sample

import nlectl
from nlectl import glyphs, tables
from nlectl.engine.reproducer import settings_from_json
from nlectl.levels import level_settings

ALL_KEYS = (*KEYS, "screen_descriptions", "scene")
REVEAL, HIDE = {"reveal": True}, {"hide_identities": True}
VIEWS = [{}, REVEAL, HIDE, REVEAL | HIDE]
NEVER_CHANGED = (
    "blstats message program_state internal inv_letters inv_strs tty_cursor misc".split()
)
MAP_AREA = np.s_[1:22, :79]
#: The hero begins at the left, and cannot see into the room at the right.
TWO_ROOMS = """MAZE:"mylevel",' '
GEOMETRY:left,top
MAP
-----------
|...|.....|
|...S.....|H#
|...|....}|
-----------
ENDMAP
REGION:(0,0,4,4),lit,"ordinary"
BRANCH:(1,1,1,1),(0,0,0,0)
"""


def two_rooms(*lines, character="val-hum-law-fem", **arguments):
    settings = level_settings(TWO_ROOMS + "\n".join(lines)) | arguments
    game = nlectl.Game(character, ALL_KEYS, **settings)
    game.reset(1)
    game.send("\x1b")
    return game


def square(game, x, y):
    """Counted as the level's MAP counts, while the hero is still at (1, 1)."""
    left, top = game.observation["blstats"][:2] - 1
    return top + y, left + x


def seen(game, x, y):
    shown, at = game.observation, square(game, x, y)
    return chr(shown["chars"][at]), nlectl.text(shown["screen_descriptions"][at])


def look_alikes():
    groups = defaultdict(list)
    for index, kind in enumerate(tables.objects()):
        if kind.appearance:
            groups[kind.object_class, kind.appearance].append(index)
    return [group for group in groups.values() if len(group) > 1]


def check_terminal(plain, revealed):
    """Text stays as it is. Where there is none, the terminal shows the view's map."""
    heros, shown = plain["tty_chars"][MAP_AREA], revealed["tty_chars"][MAP_AREA]
    is_covered = (heros ^ plain["chars"]) & 127 != 0
    assert not (is_covered & (heros != ord(" ")) & (heros != shown)).any()
    if not plain["misc"].any() and not is_covered.any():
        assert not ((shown ^ revealed["chars"]) & 127).any()
    is_alike = (plain["glyphs"] == revealed["glyphs"]) & (plain["specials"] == revealed["specials"])
    is_recoloured = (plain["tty_colors"] != revealed["tty_colors"])[MAP_AREA]
    assert not (is_alike & ~is_covered & is_recoloured).any()


def check_games(cases):
    for case in cases:
        games = [nlectl.Game.from_settings(settings_from_json(case), ALL_KEYS, **v) for v in VIEWS]
        for plain, *viewed in zip(*(frames(game, case) for game in games), strict=True):
            assert len({game.checksum for game in games}) == 1, case["name"]
            for each in viewed:
                assert all(each[key].tobytes() == plain[key].tobytes() for key in NEVER_CHANGED)
            revealed, hidden, _ = viewed
            for key in ("chars", "specials", "tty_chars"):
                assert hidden[key].tobytes() == plain[key].tobytes()
            if plain["blstats"].any():
                check_terminal(plain, revealed)


def test_the_parity_games_are_the_same_under_every_view():
    check_games(sample(3000))


def test_reveal_shows_what_the_hero_has_not_found():
    lines = (
        """OBJECT:('(',"skeleton key"),(6,1)""",
        'TRAP:"pit",(7,1)',
        """MONSTER:('F',"lichen"),(8,1),asleep,peaceful""",
        """MONSTER:('E',"stalker"),(6,3),asleep,hostile""",
        """MONSTER:('m',"small mimic"),(7,3),hostile,m_feature "fountain\"""",
        """OBJECT:('%',"apple"),(9,3)""",
    )
    expected = {
        (6, 1): ("(", "a key"),
        (7, 1): ("^", "pit"),
        (8, 1): ("F", "peaceful lichen"),
        (6, 3): ("E", "invisible stalker"),
        (7, 3): ("m", "small mimic, mimicking a fountain"),
        (9, 3): ("}", "water"),
        (5, 2): (".", "floor of a room"),
        (10, 2): ("|", "wall"),
        (11, 2): ("#", "secret corridor"),
        (12, 2): ("#", "corridor"),
        (12, 3): (" ", ""),
    }
    revealed, plain = two_rooms(*lines, **REVEAL), two_rooms(*lines)
    assert {place: seen(revealed, *place) for place in expected} == expected
    assert {seen(plain, *place) for place in expected} == {(" ", "")}
    assert (seen(revealed, 4, 2), seen(plain, 4, 2)) == (("+", "secret door"), ("|", "wall"))


def test_reveal_follows_a_monster_that_is_out_of_sight():
    game = two_rooms("""MONSTER:('B',"bat"),(7,2),hostile,awake""", **REVEAL)
    places = set()
    for _ in range(10):
        shown = game.step(ord("s"))
        (place,) = np.argwhere(shown["chars"] == ord("B")).tolist()
        assert nlectl.text(shown["screen_descriptions"][tuple(place)]) == "bat"
        places.add(tuple(place))
    assert len(places) > 2


@pytest.mark.parametrize("potion", ["hallucination", "blindness"])
def test_reveal_is_true_whatever_the_heros_senses(potion):
    lines = ("""MONSTER:('F',"lichen"),(8,1),asleep,hostile""", """OBJECT:('%',"apple"),(2,1)""")
    game = two_rooms(*lines, start=nlectl.Start(items=[f"potion of {potion}"]), **REVEAL)
    before = game.observation["glyphs"].copy()
    game.send("qe\x1b\x1bss\x1b")
    assert game.observation["blstats"][tables.NLE_BL_CONDITION]
    assert (game.observation["glyphs"] == before).all()
    assert [seen(game, 8, 1), seen(game, 2, 1)] == [("F", "lichen"), ("%", "an apple")]


def test_a_description_changes_although_its_glyph_does_not():
    game = two_rooms("""OBJECT:('*',"luckstone"),(3,1)""", **REVEAL)
    at = square(game, 3, 1)
    assert nlectl.text(game.observation["screen_descriptions"][at]) == "a stone"
    assert nlectl.text(game.step(ord("l"))["screen_descriptions"][at]) == "a gray stone"


def test_a_menu_covers_the_revealed_map_with_its_spaces_too():
    games = [nlectl.Game("tou", ["tty_chars"], **views) for views in ({}, REVEAL)]
    for game in games:
        game.reset(1)
    before = games[1].send("\x1b")["tty_chars"].copy()
    games[0].send("\x1b")
    plain, revealed = (game.send("E")["tty_chars"] for game in games)
    plain, revealed = (game.send("?")["tty_chars"] for game in games)
    rows = nlectl.text(plain).split("\n")
    last, left = next((y, row.index("(end)")) for y, row in enumerate(rows) if "(end)" in row)
    assert (before[1:last, left:] != ord(" ")).any()
    assert (revealed[: last + 1, left:] == plain[: last + 1, left:]).all()
    assert (revealed[1:22, : left - 1] == before[1:22, : left - 1]).all()
    assert (games[1].send("\x1b\x1b")["tty_chars"][1:] == before[1:]).all()


@pytest.mark.parametrize("views", [HIDE, REVEAL | HIDE], ids=["hidden", "both"])
def test_no_observation_tells_look_alikes_apart(views):
    def shown(index, **views):
        kind = tables.objects()[index]
        symbol = tables.object_classes()[kind.object_class].symbol
        thing = f"""OBJECT:('{symbol}',"{kind.name}"),(2,1),uncursed,0,quantity:1"""
        game = two_rooms(thing, character="tou-hum-neu-fem", **views)  # who knows none of them
        on_floor = frozen(game.observation)
        return on_floor, game.send("l\x1b\x1b")["inv_glyphs"].tolist()

    luckstone, loadstone = look_alikes()[-2][:2]
    assert shown(luckstone)[0]["glyphs"] != shown(loadstone)[0]["glyphs"]
    groups = look_alikes()
    assert len(groups) == 22
    for group in groups[:-1]:  # venom never lies on the floor
        names = {tables.objects()[index].name: index for index in group}
        for recoloured in ("turquoise", "aquamarine", "fluorite"):
            names.pop(recoloured, None)
        first, *others = (shown(index, **views) for index in names.values())
        for name, other in zip([*names][1:], others, strict=True):
            assert [key for key in first[0] if first[0][key] != other[0][key]] == [], name
            assert first[1] == other[1], name


def test_an_identified_item_keeps_the_glyph_of_its_plainest_look_alike():
    items = ["luckstone", "magic lamp", "diamond"]
    game = nlectl.Game("val", ALL_KEYS, wizard=True, wizkit=items, **HIDE)
    game.reset(1)
    shown = game.send("\x1b\t_\r\x1b\x1b")
    names = nlectl.text(shown["inv_strs"]).split("\n")
    kinds = {
        item: tables.objects()[glyphs.to_obj(glyph)].name
        for item in items
        for name, glyph in zip(names, shown["inv_glyphs"], strict=False)
        if item in name
    }
    assert list(kinds.values()) == ["flint", "oil lamp", "worthless piece of white glass"]


@pytest.mark.parametrize("views", VIEWS[1:], ids=["reveal", "hidden", "both"])
def test_a_view_moves_with_its_game_and_needs_no_other_observation(views):
    case = {**LONGEST_IN_WIZARD_MODE, "keys": LONGEST_IN_WIZARD_MODE["keys"][:800]}
    alone = [["glyphs"], ["tty_chars", "tty_colors"], ["screen_descriptions"]]
    still, *games = (
        nlectl.Game.from_settings(settings_from_json(case), keys, **views)
        for keys in (ALL_KEYS, ALL_KEYS, ALL_KEYS, *alone)
    )
    played = frames(still, case), moving_frames(games[:2], case, 7)
    for whole, *parts in zip(*played, *(frames(game, case) for game in games[2:]), strict=True):
        assert all((whole[key] == part[key]).all() for part in parts for key in part)


def test_a_game_keeps_its_own_views_through_restores_copies_and_pickles():
    games = [
        nlectl.Game(observation_keys=ALL_KEYS, wizard=True, wizkit=["ruby"], **v) for v in VIEWS
    ]
    expected, snapshots = [], []
    for game in games:
        game.reset(3)
        expected.append(frozen(game.send("\x1b" + "hjkls" * 8)))
        snapshots.append(game.snapshot())
    assert len({each["glyphs"] + each["inv_glyphs"] for each in expected}) == len(VIEWS)
    archive = nlectl.Archive()
    archive.update(enumerate(snapshots))
    for game, own in zip(games, expected, strict=True):
        for snapshot in (*snapshots, *archive.values(), pickle.loads(pickle.dumps(snapshots[1]))):
            game.reset(4)
            assert frozen(game.restore(snapshot)) == own
        for twin in (copy.deepcopy(game), pickle.loads(pickle.dumps(game))):
            assert (twin.views, frozen(twin.observation)) == (game.views, own)
    assert all(game.reproducer() == games[0].reproducer() for game in games)
    replayed = nlectl.Game.from_reproducer(games[0].reproducer(), ALL_KEYS, **REVEAL)
    assert frozen(replayed.observation) == expected[1]


def test_views_spend_none_of_the_hang_budget():
    def least_budget(**views):
        low, high = 1, 1 << 22
        while low < high:
            budget = (low + high) // 2
            try:
                nlectl.Game(observation_keys=KEYS, hang_budget=budget, **views).reset(1)
                high = budget
            except nlectl.GameCrashed:
                low = budget + 1
        return low

    assert least_budget(**REVEAL, **HIDE) == least_budget()


@pytest.mark.parametrize("value", ["no", None, 2, [True]])
def test_a_view_is_on_or_off(value):
    with pytest.raises(nlectl.SettingsError, match="reveal is True or False"):
        nlectl.Game(reveal=value)
