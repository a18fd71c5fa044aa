import codecs
import itertools
import pickle
import random
import re
import string

import gymnasium
import pytest
from rooms import NAVIGATION

import nlectl
from nlectl.builder import downloads, sources
from nlectl.engine.block import stock_files
from nlectl.levels import compiler, level_named, level_settings, validation
from nlectl.levels.server import Server
from nlectl.levels.source import SIZE_LIMIT

LEVEL = """\
# A room with a moat.
MAZE: "mylevel", ' '
GEOMETRY: center, center
MAP
-------
|..}..|
|.....|
-------
ENDMAP
REGION: (0,0,6,3), lit, "ordinary"
BRANCH: (1,1,1,1), (0,0,0,0)
MONSTER: "lichen", (5,1)
OBJECT: ('"', "amulet of ESP"), (2,1)
STAIR: (5,2), down
"""


def compiled(des):
    return level_settings(des)["data_files"]["mylevel.lev"]


def test_the_level_is_the_one_played():
    observation, _ = gymnasium.make(NAVIGATION, des_file=LEVEL).reset(seed=0)
    assert '|@"}.F|' in nlectl.text(observation["chars"])


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("STAIR:", "STAIR", 14, "syntax error"),
        ("STAIR:", "stair:", 14, 'at "stair"'),
        (", down", ",", 14, "at the end of the file"),
        ("lichen", "lichee", 12, 'unknown monster "lichee"'),
        ("of ESP", "of %s%n", 13, "unknown object"),
        ("lichen", "\033[2J", 12, "\\x1b[2J"),
        ("ordinary", "ordinery", 10, 'unknown room type "ordinery"'),
        ('"lichen"', '"lichen', 12, "does not end on its line"),
        ("lichen", "l" * 600, 12, "longer than 255"),
        ("|..}..|", "|..@..|", 6, "'@' in column 4 is not a map symbol"),
        ("|..}..|", "|..─..|", 6, "'─' in column 4"),
        ("|..}..|", "\t|..}..|", 6, "in column 1"),
        ("|..}..|", "." * 77, 4, "the map is 77x4"),
        ("|..}..|\n", ("." * 76 + "\n") * 300, 4, "the map is 76x303"),
        ("ENDMAP\n", "", 4, "no ENDMAP"),
        ("\nMAP", "\n  MAP", 4, "no indentation"),
        ("(5,2)", "(500,2)", 14, "out of map range"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named_with_its_file_and_line(old, new, line, cause, tmp_path):
    path = tmp_path / "level.des"
    path.write_text(LEVEL.replace(old, new), "utf-8")
    with pytest.raises(nlectl.LevelError) as caught:
        gymnasium.make(NAVIGATION, des_file=path)
    error = pickle.loads(pickle.dumps(caught.value))  # as from a worker
    assert (error.file, error.line) == (str(path), line)
    assert cause in error.cause
    assert str(error).startswith(f"{path}, line {line}: {error.cause}")
    assert "\033" not in str(error)


@pytest.mark.parametrize(
    ("des", "cause"),
    [
        ("nowhere.des", "nowhere.des: No such file"),
        ("corridor2.des", "MiniHack's level of that name"),
        (".", "Is a directory"),
        ("a\0b", "null byte"),
        ("", "describes no level"),
        ("# only this\n", "describes no level"),
        (LEVEL.replace("mylevel", "a") * 2, "describes 2 levels"),
        (LEVEL + "#" * SIZE_LIMIT, "larger than the limit"),
        (7, "is a file's path"),
        (None, "no level was given"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_level(des, cause):
    with pytest.raises(nlectl.LevelError, match=cause):
        gymnasium.make(NAVIGATION, des_file=des)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"#" * (SIZE_LIMIT + 1), "limit"), (LEVEL.encode("utf-16"), "UTF-16")],
    ids=["large", "UTF-16"],
)
def test_unreadable_files(content, cause, tmp_path):
    (tmp_path / "level.des").write_bytes(content)
    with pytest.raises(nlectl.LevelError, match=cause):
        compiled(tmp_path / "level.des")


def test_a_crash_of_the_compiler_is_a_level_error(monkeypatch):
    monkeypatch.setattr(validation, "TOKEN_LIMIT", SIZE_LIMIT)  # no known crash gets past it
    with pytest.raises(nlectl.LevelError, match=r"the level compiler crashed \(SIG"):
        compiled(LEVEL.replace("lichen", "l" * 900_000))  # past the top of any stack


@pytest.mark.parametrize("shape", ["{}", "LOOP [1] {{\n{}}}\n"], ids=["in a row", "in blocks"])
def test_many_statements(shape):
    block = shape.format("GOLD: 1, (4,2)\n" * 100)
    game = nlectl.Game(**level_settings(LEVEL + block * 200))
    game.reset(seed=1)
    assert game.send("jlll")["blstats"][nlectl.tables.NLE_BL_GOLD] == 20_000

    # In quadratic time, the largest text would meet the compiler's time limit instead.
    for count in 220, (SIZE_LIMIT - len(LEVEL)) // len(block):
        with pytest.raises(nlectl.LevelError, match="instructions, and NetHack runs 65,536"):
            compiled(LEVEL + block * count)


@pytest.mark.parametrize(
    ("statement", "limit", "cause"),
    [
        ("${} = 1\n", validation.VARIABLE_LIMIT, "2,000 variables"),
        ("BREAK\n", validation.BREAK_LIMIT, "10,000 BREAK statements"),
    ],
)
def test_what_the_compiler_is_slow_to_look_up_has_a_limit(statement, limit, cause):
    names = map("".join, itertools.product(string.ascii_lowercase, repeat=3))
    lines = [statement.format(name) for name in itertools.islice(names, limit + 1)]
    start = f"{LEVEL}LOOP [1] {{\n"
    assert len(compiled(start + "".join(lines[:-1]) + "}")) > len(compiled(LEVEL))
    with pytest.raises(nlectl.LevelError, match=f"more than the limit of {cause}") as caught:
        compiled(start + "".join(lines) + "}")
    assert caught.value.line == start.count("\n") + limit + 1


@pytest.mark.parametrize(
    "text",
    [
        LEVEL.replace("\n", "\r\n"),
        LEVEL.replace("\n", "\r"),
        codecs.BOM_UTF8.decode() + LEVEL,
        LEVEL.rstrip(),
        f"\n\n{LEVEL}\n \n# the end",
        LEVEL.replace("MAP\n", "MAP  \n"),
        LEVEL.replace("|..}..|", "1|..}..|"),
        LEVEL.replace("A room", 'Ein "Raum" für ' + "x" * 5000),
        *(LEVEL.replace("mylevel", name) for name in ("other", "", "a.b", "x" * 300, "Ü $(x)")),
        LEVEL.replace("mylevel", "first").replace("lichen", "newt") + LEVEL,
    ],
    ids=range(14),
)
def test_files_as_people_save_them(text, tmp_path):
    path = tmp_path / "-my 'level' $HOME;.DES"
    path.write_bytes(text.encode())
    assert compiled(text) == compiled(path) == compiled(str(path)) == compiled(LEVEL)


def test_a_levels_name_is_never_a_path(tmp_path):
    for header in ('MAZE: "{}"', 'MAZE\n# a comment\n:\n"{}"'):
        text = LEVEL.replace('MAZE: "mylevel"', header.format(tmp_path / "out"))
        assert compiled(text) == compiled(LEVEL)
    assert not list(tmp_path.iterdir())


@pytest.fixture
def compilations(monkeypatch):
    texts, compile_text = [], Server.compile
    monkeypatch.setattr(Server, "compile", lambda s, t: texts.append(t) or compile_text(s, t))
    return texts


def test_one_text_is_compiled_once_and_a_changed_file_again(tmp_path, compilations):
    text, path = f"{LEVEL}# {tmp_path}\n", tmp_path / "level.des"
    path.write_text(text)
    env = gymnasium.make(NAVIGATION, des_file=text).unwrapped
    gymnasium.make_vec(NAVIGATION, 4, des_file=path)
    env.update(path)
    assert len(compilations) == 1
    path.write_text(text.replace("lichen", "newt"))
    assert compiled(path) != compiled(text)
    assert len(compilations) == 2


def test_the_levels_used_last_are_remembered_up_to_a_size(monkeypatch, compilations):
    first, second, third = (f"{LEVEL}GOLD: {amount}, (4,2)\n" for amount in (901, 902, 903))
    monkeypatch.setattr(compiler, "REMEMBERED_BYTES", 3 * len(compiled(first)))
    for text in (second, first, third, first, second):
        compiled(text)
    assert [int(text.split()[-2][:-1]) for text in compilations] == [901, 902, 903, 902]


def test_one_of_several_levels_is_chosen_by_its_name(tmp_path):
    alone = {name: LEVEL.replace("lichen", name) for name in ("newt", "jackal", "gecko")}
    names = {"newt": "a-1", "jackal": "mylevel", "gecko": "b"}
    text = "".join(level.replace("mylevel", names[monster]) for monster, level in alone.items())
    (path := tmp_path / "many.des").write_text(text)
    for monster, name in names.items():
        ways = (f"{path}:{name}", tmp_path / f"many.des:{name}", level_named(text, name))
        assert {compiled(way) for way in ways} == {compiled(alone[monster])}
    with pytest.raises(nlectl.LevelError, match="no level named 'c'\nChoose from: a-1, mylevel, b"):
        compiled(f"{path}:c")
    (tmp_path / "many.des:b").write_text(LEVEL)
    assert compiled(f"{path}:b") == compiled(LEVEL)


def test_nethacks_own_levels_compile_as_in_its_build_and_begin(tmp_path):
    played, complaining = set(), set()
    for file, content in sources.read(downloads.fetch_source(downloads.downloads_folder())):
        if re.fullmatch(r"dat/\w+\.des", file):
            (path := tmp_path / file.removeprefix("dat/")).write_bytes(content)
            for name in re.findall(r'(?m)^(?:MAZE|LEVEL) *: *"(.*?)"', content.decode()):
                settings = level_settings(f"{path}:{name}")
                assert settings["data_files"]["mylevel.lev"] == stock_files()[f"{name}.lev"]
                played.add(f"{name}.lev")
                try:
                    nlectl.Game(**settings, strict=True).reset(seed=0)
                except nlectl.GameCrashed:
                    complaining.add(name)
    assert played == {name for name in stock_files() if name.endswith(".lev")}
    assert (len(played), complaining) == (120, {"water"})


def test_any_damaged_text_compiles_or_is_a_level_error():
    rng, outcomes = random.Random(0), set()
    pieces = [*"\"'\n#():,$[]{}% é\x7f", "MAP\n", "ENDMAP", "MAZE:", "LEVEL:", "9" * 30]
    for _ in range(150):
        start = rng.randrange(len(LEVEL))
        text = LEVEL[:start] + rng.choice(pieces) + LEVEL[start + rng.choice([0, 1, 20]) :]
        try:
            outcomes.add(len(compiled(text)) > 0)
        except nlectl.LevelError as error:
            outcomes.add(error.file)
    assert outcomes == {True, "<des text>"}
