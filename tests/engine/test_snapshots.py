import copy
import json
import pickle
import random
import subprocess
import sys
import zlib

import pytest
from corpus import DATA, LONG_GAMES, LONGEST_IN_WIZARD_MODE, frozen, new_game, press, seeds

import nlectl
from nlectl import OBSERVATION_KEYS, FormatError, Game, Seeds
from nlectl.recordings.episode_files import NumberedFiles
from nlectl.recordings.recorder import Recorder

WALK = bytes(random.Random(0).choices(b"hjklyubns ", k=120))


def started(seed=1, keys=b"", **settings):
    game = Game(observation_keys=OBSERVATION_KEYS, **settings)
    game.reset(seed)
    press(game, keys)
    return game


def future(game, keys=WALK):
    return [frozen(game.step(key)) for key in keys if not game.done]


def own_game():
    """One that uses every field of a reproducer."""
    game = started(
        Seeds(1, 2, 3),
        b" hjk",
        character="val",
        wizard=True,
        wizkit=["tin opener"],
        player_name="Zoë",
        data_files={"epitaph": b"#\nRest.\n"},
        options=["nolegacy", "time"],
        spawn_monsters=False,
        stack_size=500_000,
    )
    game.reseed(8)
    press(game, b"llE-Elb")
    return game


COPIES = {
    "another game": lambda game: restored(game, game.snapshot()),
    "a pickled snapshot": lambda game: restored(game, pickle.loads(pickle.dumps(game.snapshot()))),
    "deepcopy": copy.deepcopy,
    "pickle": lambda game: pickle.loads(pickle.dumps(game)),
    "reproducer": lambda game: Game.from_reproducer(
        json.loads(json.dumps(game.reproducer())), OBSERVATION_KEYS
    ),
}


def restored(game, snapshot):
    other = Game.from_settings(game.settings, OBSERVATION_KEYS)
    other.reset(99)
    assert frozen(other.restore(snapshot)) == frozen(game.observation)
    return other


@pytest.mark.parametrize("copy_of", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize(
    "make",
    [
        own_game,
        lambda: started(keys=b" #pr"),
        lambda: started(keys=b" i"),
        lambda: started(keys=b" e"),
        lambda: started(options=["legacy"]),
        lambda: started(keys=b" \xf1y    "),
        lambda: started(keys=b" \xf1y" + b" " * 5 + b"\x1b"),
    ],
    ids=["all settings", "line", "menu", "question", "before play", "ending", "last page"],
)
def test_a_copy_shows_the_same_and_plays_on_alike(make, copy_of):
    game = make()
    twin = copy_of(game)
    assert frozen(twin.observation) == frozen(game.observation)
    assert (twin.history, twin.settings, twin.done) == (game.history, game.settings, game.done)
    assert future(twin) == future(game)


def test_a_snapshot_can_be_restored_again_and_again():
    game = started(keys=WALK[:30])
    snapshot = game.snapshot()
    first = future(game)
    for detour in (b"\xf1y" + b" " * 6, b"", b"E-x"):
        game.restore(snapshot)
        future(game, detour)
        game.restore(snapshot)
        assert game.history.keys == WALK[:30]
        assert future(game) == first


def test_a_snapshot_outlives_its_game():
    game = own_game()
    snapshot, expected, settings = game.snapshot(), future(game), game.settings
    game.close()
    del game
    other = Game.from_settings(settings, OBSERVATION_KEYS)
    other.restore(snapshot)
    assert future(other) == expected


def test_a_snapshot_fits_a_game_that_observes_more():
    game, wider = Game(), started(5)
    game.reset(1)
    press(game, WALK)
    assert frozen(wider.restore(game.snapshot())) == frozen(started(keys=WALK).observation)


def test_a_snapshot_does_not_fit_other_settings():
    with pytest.raises(nlectl.SettingsError, match="character"):
        Game("val").restore(started().snapshot())


def test_descriptions_survive_moving_between_blocks():
    case = LONGEST_IN_WIZARD_MODE
    still, games = (
        new_game(case, OBSERVATION_KEYS),
        [new_game(case, OBSERVATION_KEYS) for _ in "ab"],
    )
    still.reset(seeds(case))
    games[0].reset(seeds(case))
    for key in bytes.fromhex(case["keys"])[:600]:
        games[1].restore(games[0].snapshot())
        games.reverse()
        assert frozen(games[0].step(key)) == frozen(still.step(key))


def test_reseeding_changes_the_future_and_not_the_present():
    game = started(keys=b" ")
    snapshot, present, futures = game.snapshot(), frozen(game.observation), []
    for seed in (7, 8, 7):
        game.restore(snapshot)
        game.reseed(seed)
        assert frozen(game.observation) == present
        futures.append(future(game))
    assert futures[0] == futures[2] != futures[1]
    assert game.reproducer()["reseeds"] == [{"at": 1, "seed": 7}]


def test_a_pickle_after_a_restore_loads_in_another_process():
    game = own_game()
    snapshot = game.snapshot()
    future(game)
    game.restore(snapshot)
    game.step(ord("e"))
    program = (
        "import pickle, sys; game = pickle.load(sys.stdin.buffer);"
        "sys.stdout.buffer.write(game.step(13)['tty_chars'].tobytes())"
    )
    shown = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(game))
    assert shown == game.step(13)["tty_chars"].tobytes()


@pytest.mark.parametrize("copy_of", [copy.deepcopy, COPIES["pickle"]])
def test_a_game_that_has_not_begun_can_be_copied(copy_of):
    twin = copy_of(Game("val"))
    assert (twin.history, twin.settings.character) == (None, "val")


def test_a_long_chain_of_snapshots_keeps_every_key():
    game = Game(observation_keys=["blstats"])
    game.reset(1)
    for _ in range(50_000):
        game.step(27)
        held = game.snapshot()
    assert held.history.keys == b"\x1b" * 50_000


@pytest.mark.parametrize("name", ["game-1.pickle", "snapshot-1.pickle", "reproducer-1.json"])
def test_stored_formats_still_open(name):
    path = DATA / "formats" / name
    if path.suffix == ".json":
        game = Game.from_reproducer(path, OBSERVATION_KEYS)
    elif isinstance(game := pickle.loads(path.read_bytes()), nlectl.Snapshot):
        snapshot, game = game, Game.from_settings(game.settings, OBSERVATION_KEYS)
        game.restore(snapshot)
    assert game.reproducer() == own_game().reproducer()
    assert zlib.crc32(game.observation["tty_chars"]) == 3427546621


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"format": 4}, "newer"),
        ({"seed": -1}, '"seed"'),
        ({"seed": {"core": 1}}, '"seed"'),
        ({"keys": "xyz"}, '"keys"'),
        ({"keys": None}, '"keys"'),
        ({"character": "dragon"}, '"character"'),
        ({"wizard": "yes"}, '"wizard"'),
        ({"options": [3]}, '"options"'),
        ({"options": ["@/etc/hostname"]}, '"options"'),
        ({"wizkit": ["apple"]}, '"wizkit"'),
        ({"stack_size": 1}, '"stack_size"'),
        ({"data_files": {"help": "***"}}, '"data_files"'),
        ({"reseeds": [{"at": 9, "seed": 1}]}, '"reseeds"'),
    ],
)
def test_a_bad_reproducer_has_its_field_named(change, named):
    with pytest.raises(FormatError, match=named):
        Game.from_reproducer({"format": 1, "seed": 1, "keys": "20", **change})


def test_a_reproducer_file_may_have_a_bom_crlf_and_notes(tmp_path):
    path = tmp_path / "crash.json"
    path.write_bytes(b'\xef\xbb\xbf{"format": 1,\r\n"seed": 1, "keys": "23E1", "note": 3}\r\n')
    assert Game.from_reproducer(path).history.keys == b"#\xe1"


def test_a_mangled_reproducer_is_played_or_refused(tmp_path):
    rng, path, refused = random.Random(0), tmp_path / "mangled.json", 0
    whole = own_game().reproducer()
    odd = [None, True, -1, 1e300, 10**30, "", "\ud800", [], [[]], [None], {}, {"a": 1}]
    for _ in range(300):
        content = json.dumps({**whole, rng.choice(list(whole)): rng.choice(odd)})
        path.write_text(content[: rng.choice([len(content)] * 5 + [rng.randrange(99)])])
        try:
            Game.from_reproducer(path)
        except nlectl.NlectlError:
            refused += 1
    assert 200 < refused < 300


@pytest.mark.parametrize("case", LONG_GAMES.values(), ids=LONG_GAMES)
@pytest.mark.parametrize("keys", [("glyphs", "blstats", "message"), ("tty_chars", "inv_strs")])
def test_a_game_that_observes_less_is_restored_with_no_replay(case, keys, tmp_path, monkeypatch):
    typed = bytes.fromhex(case["keys"])
    earlier, later = typed[: len(typed) // 3], typed[len(typed) // 3 :]
    richer = new_game(case, (*OBSERVATION_KEYS, *nlectl.PROMPT_KEYS))
    recorder = Recorder([richer], NumberedFiles(tmp_path))
    poorer, reference = new_game(case, keys), new_game(case, keys)
    for game in (richer, reference):
        game.reset(seeds(case))
        press(game, earlier)
    state = richer.snapshot()
    recorder.close()
    monkeypatch.delattr(Game, "replay")
    assert frozen(poorer.restore(state)) == frozen(reference.observation)
    assert future(poorer, later) == future(reference, later)


def test_an_added_observation_is_as_if_it_had_been_there_all_along():
    game, reference = Game(), started(keys=WALK[:40])
    game.reset(1)
    press(game, WALK[:40])
    game.observe_too(OBSERVATION_KEYS)
    assert frozen(game.observation) == frozen(reference.observation)
    assert future(game) == future(reference)
