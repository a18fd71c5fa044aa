import os
import random
import subprocess
import sys

import numpy as np
import pytest
from corpus import KEYS, frozen, press
from nle_side import checksums
from reference import needs_the_wheel, on_nle

import nlectl
from nlectl import DEFAULT_OPTIONS, Game, Seeds, SettingsError, text
from nlectl.gamedata import characters
from nlectl.gamedata.nhdat import read_archive
from nlectl.loader import library

RC = """\
# A comment
OPTIONS=nolegacy,pettype:cat,catname:Zoë
OPTIONS=time,\\
  menucolors

MSGTYPE=hide "You swap places with .*"
MENUCOLOR=" [[:digit:]]+ .*(apple|orange)s"=green
BIND=^A:inventory
"""


def welcome(game, seed=1):
    return text(game.reset(seed)["message"])


def rc_game(tmp_path, content, **settings):
    path = tmp_path / "my nethackrc"
    path.write_bytes(content)
    return Game(options=[f"@{path}"], observation_keys=nlectl.OBSERVATION_KEYS, **settings)


def test_default_options_are_nles():
    from nle import nethack

    assert DEFAULT_OPTIONS == nethack.NETHACKOPTIONS


@pytest.mark.parametrize("count", [107, 5000])
def test_many_options_work(count):
    assert "welcome" in welcome(Game(options=["nolegacy", *["time"] * count]))
    assert "welcome" in welcome(Game(options=[",".join(["nolegacy", *["time"] * count])]))


def test_too_many_options_are_refused():
    with pytest.raises(SettingsError, match="10,000"):
        Game(options=iter(lambda: "time", None))


@pytest.mark.parametrize(
    "option",
    ["flying", "windowtype:X11", "runmode:slow", "pickup_types:@@", "role:dragon", "x" * 200],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(SettingsError, match=option[:50]):
        Game(options=[*DEFAULT_OPTIONS, option])


def test_the_first_of_two_options_wins_as_in_nle():
    game = Game(options=["name:Ada", "name:Bo", "nolegacy"])
    assert "Ada" in welcome(game)


def test_an_rc_file_is_applied(tmp_path):
    game = rc_game(tmp_path, RC.encode())
    observation = game.reset(1)
    assert "tame kitten called Zoë" in text(observation["screen_descriptions"])
    press(game, b" \x01")
    row = next(i for i, line in enumerate(observation["tty_chars"]) if "apples" in text(line))
    assert 2 in observation["tty_colors"][row], "green"


@pytest.mark.parametrize(
    "save",
    [
        lambda rc: rc.replace("\n", "\r\n").encode(),
        lambda rc: rc.replace("\n", "\r").encode(),
        lambda rc: rc.encode("utf-8-sig"),
        lambda rc: rc.rstrip().encode(),
        lambda rc: rc.replace("OPTIONS", "options").encode(),
    ],
    ids=["crlf", "cr", "bom", "no last newline", "lower case"],
)
def test_an_rc_file_means_the_same_however_it_is_saved(tmp_path, save):
    clean = rc_game(tmp_path, RC.encode())
    other = rc_game(tmp_path, save(RC))
    assert frozen(other.reset(1)) == frozen(clean.reset(1))
    assert frozen(press(other, b" \x01")) == frozen(press(clean, b" \x01"))


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (RC.encode("utf-16"), "UTF-16"),
        (b"#" * 300_000, "limit"),
    ],
    ids=["utf-16", "large"],
)
def test_a_bad_rc_file_is_explained(tmp_path, content, named):
    with pytest.raises(SettingsError, match=named):
        rc_game(tmp_path, content)


def test_a_missing_rc_file_is_named():
    with pytest.raises(SettingsError, match=r"nowhere\.rc"):
        Game(options=["@nowhere.rc"])


def test_a_symbol_set_can_be_chosen():
    plain, fancy = (
        Game(observation_keys=["chars"], options=["nolegacy", *more]).reset(1)["chars"]
        for more in ([], ["symset:IBMgraphics"])
    )
    assert plain.max() < 128 <= fancy.max()


def test_mangled_options_are_applied_or_refused():
    rng = random.Random(0)
    words = [*DEFAULT_OPTIONS, "hilite_status:hitpoints/<50%/red", "fruit:kiwi", "number_pad:2"]
    outcomes = set()
    for _ in range(400):
        option = list(rng.choice(words))
        for _ in range(rng.randrange(3)):
            option[rng.randrange(len(option))] = rng.choice("%s:!/=+- 9né")
        try:
            Game(options=["".join(option)]).reset(1)
            outcomes.add("applied")
        except SettingsError:
            outcomes.add("refused")
    assert outcomes == {"applied", "refused"}


@pytest.mark.parametrize("name", ["Val-Dwa-Law-Fem", "valkyrie", " lawful dwarven Valkyrie "])
def test_a_character_can_be_spelled_out(name):
    assert "Valkyrie" in welcome(Game(name))


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("dragon", r"val \(valkyrie\)"),
        ("val-orc", "val-dwa-law-fem"),
        ("val-wiz", "two"),
        (3, "text"),
    ],
)
def test_a_bad_character_is_refused_with_the_valid_ones(name, listed):
    with pytest.raises(SettingsError, match=listed):
        Game(name)


def test_every_character_starts_as_itself():
    assert len(nlectl.tables.characters()) == 73
    races = {"hum": "human", "elf": "elven", "dwa": "dwarven", "gno": "gnomish", "orc": "orcish"}
    alignments = {"law": 1, "neu": 0, "cha": -1}
    for name in nlectl.tables.characters():
        role, race, alignment, _ = name.split("-")
        observation = Game(name).reset(2)
        assert f"{races[race]} {role.title()}" in " ".join(text(observation["message"]).split())
        assert observation["blstats"][nlectl.tables.NLE_BL_ALIGN] == alignments[alignment]


def test_a_character_reads_the_same_in_any_order_and_case():
    rng = random.Random(0)
    for name in nlectl.tables.characters():
        words = [rng.choice([word, word.upper()]) for word in rng.sample(name.split("-"), 4)]
        assert characters.spell(characters.parse(rng.choice("- ").join(words))) == name


def test_what_the_character_leaves_open_comes_from_the_options_or_by_chance():
    assert len({welcome(Game("wiz"), seed) for seed in range(30)}) > 3
    assert "gnomish Healer" in welcome(Game(None, options=["nolegacy", "role:hea", "race:gno"]))
    with pytest.raises(SettingsError, match="do not fit"):
        Game("val", options=["race:elf"])


def test_wizard_mode_honours_the_character_in_silence(capfd):
    game = Game("sam-hum-law-fem", wizard=True)
    assert all("female human Samurai" in welcome(game, seed) for seed in range(5))
    assert capfd.readouterr() == ("", "")


def test_a_wizkit_is_checked():
    game = Game(observation_keys=["inv_strs"], wizard=True, wizkit=["3 tins", "tin opener\r\n"])
    assert text(game.reset(1)["inv_strs"]).endswith("a tin opener")
    with pytest.raises(SettingsError, match=r"wizkit.*xyzzy"):
        Game(wizard=True, wizkit=["apple", "xyzzy"])
    with pytest.raises(SettingsError, match="wizard"):
        Game(wizkit=["apple"])


def test_the_user_the_clock_and_the_environment_make_no_difference():
    program = """
import os, sys, zlib, nlectl
game = nlectl.Game(wizard=True, observation_keys=["tty_chars"])
if sys.argv[1] == "stranger" and os.getuid() == 0:
    os.setuid(54321)
screen = game.reset(1)["tty_chars"]
for key in b" \\x16rogue\\r   \\x06 ":
    game.step(key)
print(zlib.crc32(screen), b"Dlvl:1 " in screen.tobytes())
"""
    odd = {"ROGUEOPTS": "name=Bo", "NETHACKOPTIONS": "!time", "TZ": "Asia/Tokyo", "USER": "games"}
    plain, stranger = (
        subprocess.check_output([sys.executable, "-c", program, who], env=os.environ | more)
        for who, more in (("plain", {}), ("stranger", odd))
    )
    assert plain == stranger
    assert plain.endswith(b"False\n")


@pytest.mark.parametrize("key", [371, -1, 256, 1 << 80, "j", 1.0, None])
def test_a_bad_key_is_refused(key):
    game = Game()
    game.reset(1)
    with pytest.raises(nlectl.ActionError, match="0 to 255"):
        game.step(key)
    game.step(np.uint8(ord("s")))
    assert game.history.keys == b"s"


@pytest.mark.parametrize("seed", [-1, 1 << 64, 1.5, "7", True])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(SettingsError, match="seed"):
        Game().reset(seed)


@pytest.mark.parametrize(
    "settings",
    [
        {"observation_keys": ["glyph"]},
        {"player_name": "x" * 32},
        {"player_name": "a\x1b[2J"},
        {"stack_size": 8},
        {"options": 7},
        {"data_files": {"oracle.lev": "text"}},
        {"data_files": {"nhdat": b"not an archive"}},
    ],
)
def test_other_bad_settings_are_refused(settings):
    with pytest.raises(SettingsError):
        Game(**settings)


def test_a_player_name_stays_text():
    assert "Hello Ann 100%s," in welcome(Game(player_name="Ann 100%s"))
    with pytest.raises(SettingsError, match="hyphen"):
        Game(player_name="Ann-val")


def test_a_game_can_carry_its_own_data_files():
    archive = (library().artifact.folder / "nhdat").read_bytes()
    files = read_archive(archive)

    def oracle(**settings):
        game = Game(wizard=True, **settings)
        game.reset(1)
        return frozen(press(game, b" \x16oracle\r   \x06 "))

    assert oracle() == oracle(data_files={"nhdat": archive})
    assert oracle() != oracle(data_files={"oracle.lev": files["bigrm-1.lev"]})


def test_a_damaged_archive_is_read_or_refused():
    rng = random.Random(0)
    archive = (library().artifact.folder / "nhdat").read_bytes()
    refused = 0
    for _ in range(200):
        damaged = bytearray(archive[: rng.choice([len(archive), rng.randrange(3000)])])
        if damaged:
            damaged[rng.randrange(min(len(damaged), 2500))] = rng.choice(b"\n -9\xff")
        try:
            assert sum(map(len, read_archive(bytes(damaged)).values())) <= len(damaged)
        except SettingsError:
            refused += 1
    assert 100 < refused < 200


@needs_the_wheel
def test_three_seeds_options_and_kits_play_as_in_nle():
    role = ["role:mon", "race:hum", "align:neu", "gender:mal"]
    walk = bytes(random.Random(0).choices(b"hjklyubns  i,", k=150))
    deep = b"".join(b"\x1b\x1b\x16%d\r" % depth + walk[:20] for depth in (3, 9, 2, 14))
    cases = [
        (Seeds(1, 2), walk + b"\x1b\xf1y" + b" " * 12, {}),
        (Seeds(3, 4, 5), walk, {"spawn_monsters": False}),
        (Seeds(2**64 - 1, 0), walk, {"options": ["number_pad:1", "hilite_pet", "menustyle:t"]}),
        (Seeds(6, 7, 8), deep, {"wizard": True, "options": [*DEFAULT_OPTIONS, *role]}),
        (
            Seeds(9, 10),
            b" q" + b"l" + walk,
            {"wizard": True, "wizkit": ["potion of hallucination"], "options": role},
        ),
    ]
    calls = [
        {"seeds": (s.core, s.disp, s.lgen), "keys": keys, "observation_keys": KEYS, **settings}
        for s, keys, settings in cases
    ]
    for (seeds, keys, settings), theirs in zip(cases, on_nle("raw_game", calls), strict=True):
        game = Game(observation_keys=KEYS, **settings)
        ours = [checksums(game.reset(seeds))]
        ours += [checksums(game.step(key)) for key in keys if not game.done]
        assert ours == theirs, seeds


def test_a_level_seed_fixes_the_levels_whatever_the_core_seed():
    def start(seeds):
        return Game(options=["nolegacy", "pettype:none"]).reset(seeds)["glyphs"].tobytes()

    assert start(Seeds(1, 1, 9)) == start(Seeds(2, 2, 9)) != start(Seeds(1, 1, 10))
