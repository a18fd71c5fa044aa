import pickle
import random
import re
import warnings

import gymnasium
import pytest
from corpus import frozen, press

import nlectl
from nlectl import Game, OptionsWarning, SettingsError, text

pytestmark = pytest.mark.filterwarnings("error::nlectl.OptionsWarning")


@pytest.fixture
def rc(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(content, name="my.rc"):
        (tmp_path / name).write_bytes(content.encode())
        return f"@{name}"

    return write


def complaints(*options, **settings):
    with pytest.warns(OptionsWarning) as caught:
        game = Game(options=options, **settings)
    assert (len(caught), caught[0].filename) == (1, __file__)
    game.reset(1)
    return str(caught[0].message).split("\n")


def hero(game, seed=1):
    shown = text(game.reset(seed)["message"])
    return re.search(r"You are an? (.*)\.", " ".join(shown.split()))[1]


def test_the_stock_window_type_is_no_mistake(rc):
    assert "Monk" in hero(Game(options=[rc("OPTIONS=windowtype:tty\nOPTIONS=!legacy")]))
    assert "Monk" in hero(Game(options=["windowtype:tty", "!legacy"]))


def test_every_complaint_comes_at_once_with_its_line(rc):
    lines = {
        "OPTIONS=symset:DECgraphics": None,
        "OPTIONS=hpmon": "Unknown option 'hpmon'",
        "OPTIONS=windowtype:curses": "Window type 'curses'",
        "OPTIONS=time,\\": None,
        "  petattr:u, showexp,\\": "petattr",
        "# a comment, within\\": None,
        "  time": None,
        "#" + "x" * 3000: "too long",
        "STATUSCOLOR=HP%60:green": "Unknown config statement, in STATUSCOLOR",
        'MSGTYPE=hide "(("': "regex",
        "AUTOCOMPLETE=zap,\\": None,
        " fly": "'fly'",
        "BOULDER=x": "Syntax error in BOULDER",
        "BIND=\\": None,
        " a:soar,\\": "'soar'",
        " b:kick": None,
        "SYMBOLS=S_pool:~,\\": None,
        " S_cake:c": "'S_cake'",
        "OPTIONS=no_such_option": "no_such_option",
        "OPTIONS=roguesymset:none": "Unable to load",
        "OPTIONS=\x1b[2J": "Unknown option '\\x1b[2J'",
    }
    expected = {n: words for n, words in enumerate(lines.values(), 1) if words}
    expected[4] = "multiple times"  # NetHack reads a statement from its end
    found = [re.fullmatch(r"my\.rc, line (\d+): (.*)", c) for c in complaints(rc("\n".join(lines)))]
    assert [int(each[1]) for each in found] == sorted(expected)
    assert all(expected[int(each[1])] in each[2] for each in found)


def test_a_mistake_is_found_however_its_statement_is_split(rc):
    rng = random.Random(0)
    for _ in range(40):
        good = rng.sample(["time", "showexp", "autodig", "lootabc", "pettype:cat", "fruit:fig"], 5)
        content = rng.choice(["", "\n\n", "# é, and\n", "OPTIONS=symset:IBMgraphics\n"])
        for statement in (good[:2], rng.sample([*good[2:], "flying"], 4)):
            gaps = ["", "", " ", "\\\n", " \\\n\t", "\\\n#,\\\n"]
            content += "OPTIONS=" + ",".join(rng.choice(gaps) + o for o in statement) + "\n"
        line = content[: content.index("flying")].count("\n") + 1
        saved = content.replace("\n", rng.choice(["\n", "\r\n"]))
        assert complaints(rc(saved)) == [f"my.rc, line {line}: Unknown option 'flying'"]


def test_each_file_has_its_own_lines_and_sections(rc):
    first = rc("OPTIONS=time,hpmon\n[unused]\nOPTIONS=sound\\", "a.rc")
    second = rc("\nOPTIONS=time,name:Bo,!legacy,showbuc", "b.rc")
    assert [c[:12] for c in complaints(first, second)] == ["a.rc, line 1", "b.rc, line 2"]
    with pytest.warns(OptionsWarning):
        game = Game(options=[first, second])
    assert "Hello Bo" in text(game.reset(1)["message"])
    assert frozen(pickle.loads(pickle.dumps(game)).observation) == frozen(game.observation)


def test_every_section_that_can_be_chosen_is_checked(rc):
    names = [f"s{n}" for n in range(13)]
    sections = "".join(f"[{name}]\nOPTIONS=no_{name}\n" for name in [*names, "never"])
    found = complaints(rc(f"CHOOSE={','.join(names)}\n{sections}"))
    assert [int(re.search(r"line (\d+)", c)[1]) for c in found] == list(range(3, 29, 2))


def test_complaints_past_the_limit_are_counted(rc):
    found = complaints(rc("x\n" * 1200))
    assert (len(found), found[-1]) == (1001, "and 200 more")


def test_the_list_stays_strict_beside_a_file(rc):
    with pytest.raises(SettingsError, match="flying"):
        Game(options=[rc("OPTIONS=time"), "flying"])


def test_the_folders_of_another_installation_are_ignored(rc):
    folders = "".join(f"{name}DIR=/usr/games\n" for name in ("HACK", "DATA", "LEVEL", "SCORE"))
    plain, other = (Game(options=[rc(f"{f}OPTIONS=DECgraphics")]) for f in ("", folders))
    assert frozen(other.reset(1)) == frozen(plain.reset(1))


def test_a_mangled_file_always_plays(rc):
    rng = random.Random(0)
    whole = """OPTIONS=role:val,race:dwarf,number_pad:2,symset:IBMgraphics,boulder:0,scores:3t/own
        CHOOSE=a,b\n[a]\nMENUCOLOR="[0-9]+ (x|y)"=red&bold\nBIND=M-x:kick,^:menu_next_page\n[b]
        HILITE_STATUS=hitpoints/<50%/red\nSYMBOLS=S_pool:\\x7e\nWARNINGS=48 49"""
    for _ in range(40):
        mangled = list(whole)
        for _ in range(8):
            mangled[rng.randrange(len(mangled))] = rng.choice('%s:!/=,\\\n[]"9é')
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", OptionsWarning)
            game = Game(options=[rc("".join(mangled))])
        game.reset(1)
        assert press(game, b"  \x1bi\x1b")["blstats"][nlectl.tables.NLE_BL_TIME] == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("role:Valkyrie,race:dwarf", "lawful dwarven Valkyrie"),
        ("name:Ada-kni-fem", "lawful female human Knight"),
        ("time", "neutral male human Monk"),
        ("gender:female,align:chaotic", "chaotic female human Monk"),
    ],
)
def test_the_options_choose_the_hero_unless_a_character_is_given(rc, options, expected):
    for given in ([rc(f"OPTIONS=!legacy,{options}")], ["!legacy", options]):
        game = Game(options=given)
        assert hero(game) == expected
        assert frozen(Game.from_reproducer(game.reproducer()).observation) == frozen(game.reset(1))
    if "name" not in options:
        assert hero(Game("mon-hum-neu-mal", options=given)) == "neutral male human Monk"


@pytest.mark.parametrize("task", ["NetHackScore-v0", "NetHackChallenge-v0", "MiniHack-Room-5x5-v0"])
def test_the_role_of_an_rc_file_overrules_a_tasks_default(rc, task):
    given = {"options": [rc("OPTIONS=role:Valkyrie,race:dwarf,!legacy")]}
    env = gymnasium.make(f"nlectl/{task}", observation_keys=["tty_chars"], **given)
    assert "Stripling" in text(env.reset(seed=1)[0]["tty_chars"])
    envs = gymnasium.make_vec(f"nlectl/{task}", 2, observation_keys=["tty_chars"], **given)
    assert all("Stripling" in text(screen) for screen in envs.reset(seed=1)[0]["tty_chars"])


def test_a_stored_monk_stays_a_monk():
    record = {"format": 1, "seed": 1, "keys": "", "options": [], "rc": "OPTIONS=role:val,!legacy"}
    for stored in (record, record | {"character": "mon-hum-neu-mal"}):
        assert "Monk" in text(Game.from_reproducer(stored).observation["message"])


def test_a_part_of_the_character_that_does_not_fit_is_a_warning(rc):
    file = rc("OPTIONS=!legacy\nOPTIONS=race:elf")
    assert complaints(file, character="val") == [
        "my.rc, line 2: The race does not fit the character, in OPTIONS=race:elf"
    ]
    assert "line 2: The race does not fit the default role" in complaints(file)[0]
    assert "line 2: The race" in complaints(rc("\nOPTIONS=name:Ada-val-elf"))[0]


def test_a_game_without_dark_gray_can_end():
    game = Game(options=["!use_darkgray", "!legacy"])
    game.reset(1)
    game.send("\x1b#quit\ry" + "q " * 8)
    assert game.death == "quit"
