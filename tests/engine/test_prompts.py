import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from corpus import BOT_GAMES, GAMES, frames, new_game

import nlectl
from nlectl import PROMPT_KEYS, read_prompt, text
from nlectl.engine.prompt import Entry
from nlectl.loader import library

#: A folder of more guided games. With it, every frame is checked.
CORPUS = os.environ.get("NLECTL_TEST_CORPUS")
KINDS = {"more", "key", "line", "text", "pick_one", "pick_any", "direction", "count", "position"}


def game_after(keys, **settings):
    game = nlectl.Game(observation_keys=(*PROMPT_KEYS, "blstats"), **settings)
    game.reset(1)
    game.send(b"\x1b" + keys)
    return game


def prompt_after(keys, **settings):
    return read_prompt(game_after(keys, **settings).observation)


def test_a_question_lists_its_answers():
    assert prompt_after(b"") is None
    praying = prompt_after(b"\xf0")
    assert (praying.kind, praying.question) == ("key", "Are you sure you want to pray?")
    assert [entry.letter for entry in praying.entries] == ["y", "n"]
    dropping = prompt_after(b"d")
    assert "[a-" in dropping.question
    assert "".join(entry.letter for entry in dropping.entries)[:8] == "abcdefgh"
    assert [entry.letter for entry in dropping.entries][-2:] == ["?", "*"]


def test_lines_and_more():
    assert prompt_after(b"#pr").kind == "line"
    assert prompt_after(b"\xf0y").kind == "more"
    assert prompt_after(b"\x17", wizard=True).question == "For what do you wish?"


def test_a_menu_shows_what_is_selected():
    menu = prompt_after(b"Da\ra2g")
    assert (menu.kind, menu.entries[0]) == ("pick_any", Entry("", "What would you like to drop?"))
    chosen = [(entry.letter, entry.count) for entry in menu.entries if entry.selected]
    assert chosen == [("a", None), ("g", 2)]
    assert "gloves" in next(entry.text for entry in menu.entries if entry.letter == "a")


@pytest.mark.parametrize(("keys", "kind"), [(b"\x16?\r", "pick_one"), (b"?b", "text")])
def test_each_page_is_what_the_terminal_shows(keys, kind):
    game = nlectl.Game(observation_keys=(*PROMPT_KEYS, "tty_chars"), wizard=True)
    game.reset(1)
    for key in b"\x1b" + keys:
        game.step(key)
    pages = []
    while prompt := read_prompt(game.observation):
        pages.append((prompt.kind, prompt.page, prompt.pages))
        for entry, row in zip(prompt.entries, game.observation["tty_chars"], strict=False):
            line = f"{entry.letter} - {entry.text}" if entry.letter else entry.text
            assert text(row).strip() == line.strip()
        game.step(ord(" "))
    assert len(pages) > 2
    count = len(pages) if kind == "pick_one" else 0  # a help file's length is not known
    assert pages == [(kind, min(page + 1, count), count) for page in range(len(pages))]


@pytest.mark.parametrize(
    ("keys", "options", "kind", "question", "typed"),
    [
        (b"2", [], "count", "Repeat which command?", "2"),
        (b"0", [], "count", "Repeat which command?", ""),
        (b"205\b", [], "count", "Repeat which command?", "20"),
        (b"n", ["number_pad:1"], "count", "Repeat which command?", ""),
        (b"n12", ["number_pad:1"], "count", "Repeat which command?", "12"),
        (b"d12", [], "count", "Of which item?", "12"),
        (b"F", [], "direction", "Fight in what direction?", ""),
        (b"3F", [], "direction", "Fight in what direction?", ""),
        (b"m", [], "direction", "Move in what direction, without fighting or picking up?", ""),
        (b"g", [], "direction", "Run in what direction?", ""),
        (b"5", ["number_pad:1"], "direction", "Run in what direction?", ""),
        (b"\x04", [], "direction", "In what direction?", ""),
        (b"\x1b\x1b", ["altmeta"], "key", "Meta with which key?", ""),
        (b"#pr", [], "line", "#", "pray"),
        (b"\xc1Home", [], "line", "What do you want to call this dungeon level?", "Home"),
        (b"D:ar", [], "line", "Search for:", "ar"),
        (b"Da\r12", [], "pick_any", "", "12"),
    ],
)
def test_a_command_that_is_half_given(keys, options, kind, question, typed):
    prompt = prompt_after(keys, options=[*nlectl.DEFAULT_OPTIONS, *options])
    assert (prompt.kind, prompt.question, prompt.typed) == (kind, question, typed)


@pytest.mark.parametrize("keys", [b"2s", b"2\x1b", b"F\x1b", b"Fh", b"Fh\x01", b"_\x1b", b"d1\x1b"])
def test_a_finished_command_leaves_no_prompt(keys):
    assert prompt_after(keys) is None


@pytest.mark.parametrize(("options", "north"), [([], "k"), (["number_pad:1"], "8")])
def test_a_direction_lists_its_keys(options, north):
    entries = prompt_after(b"\x04", options=[*nlectl.DEFAULT_OPTIONS, *options]).entries
    assert (entries[0], entries[-1]) == (Entry(north, "north"), Entry(".", "yourself"))


@pytest.mark.parametrize(
    ("command", "goal"), [(b"_", "the desired destination"), (b";", "an unknown object")]
)
def test_a_position_has_the_cursor_and_what_is_under_it(command, goal):
    game = game_after(command + b" " * (prompt_after(command).kind == "more") + b"@")
    x, y = game.observation["blstats"][:2]
    prompt = read_prompt(game.observation)
    assert (prompt.kind, prompt.question, prompt.cursor) == ("position", goal, (x, y))
    assert prompt.under_cursor == "human monk called Agent"
    assert read_prompt(game.send("hk")).cursor == (x - 1, y - 1)
    assert read_prompt(game.send("@m")).under_cursor.startswith("tame ")
    assert read_prompt(game.send("?")).kind == "text"
    assert read_prompt(game.send("\x1b")).kind == "position"


@pytest.mark.parametrize(
    ("keys", "offered", "others"),
    [
        (b"", b"", b"sy\x1b"),
        (b"\xf0", b"yn\x1b", b"sq"),
        (b"e", b"ag?*2\x1b", b"Z,"),
        (b"\x04", b"hn<.\x1b", b"ea"),
        (b"m", b"h,e", b"z."),
        (b"_", b"hH.@>", b"e"),
        (b"D", b"a.,\r ", b"Z"),
        (b"i", b" >\x1b", b"a"),
        (b"#", b"a~ \r\b", b"\x01"),
    ],
)
def test_the_keys_that_a_prompt_offers(keys, offered, others):
    game = game_after(keys)
    answers = [key for key in offered + others if library().c.nlectl_is_offered(game.block, key)]
    assert bytes(answers) == offered


def guided_games():
    yield from (case for name, case in GAMES.items() if name not in BOT_GAMES)
    yield from map(nlectl.load_reproducer, Path(CORPUS).glob("*.json") if CORPUS else ())


def takes_commands(game):
    """By what two keys do: the version is a whole command, and a first digit is not shown."""
    here, shown = game.snapshot(), []
    for key in b"v1":
        with suppress(nlectl.GameCrashed):
            shown.append(text(game.step(key)["tty_chars"][:3]))
        game.restore(here)
    if (
        "get there from here" in shown[0]
    ):  # all that a grid bug is told, once it has tried a diagonal
        return None
    return (
        len(shown) == 2 and "NetHack Version" in shown[0] and not re.search("Count|M-1", shown[1])
    )


def test_there_is_no_prompt_just_when_the_game_is_at_its_command_loop():
    seen = Counter()
    for case in guided_games():
        if re.search("(?i)number_pad|bind|msgtype", str((case.get("rc"), case.get("options")))):
            continue  # these change what the two keys show
        game = new_game(case, (*PROMPT_KEYS, "tty_chars"))
        for index, frame in enumerate(frames(game, case)):
            if index % (1 if CORPUS else 13) == 0:
                prompt = read_prompt(frame)
                seen[prompt and prompt.kind] += 1
                is_unclear = b"NetHack Version" in frame["tty_chars"].tobytes() or (
                    prompt and prompt.kind == "count" and not prompt.typed
                )
                assert is_unclear or takes_commands(game) in (prompt is None, None), (case, index)
    assert seen.keys() == {None, *KINDS}
