import itertools
import json
import multiprocessing
import pickle
import shutil

import numpy as np
import pytest
from corpus import DATA
from game_folders import assert_same, by_game, opened, record_games
from ttyrecs import nle_arrays

import nlectl
from nlectl import FormatError, RecordingError, SettingsError
from nlectl.dataset import rows
from nlectl.recordings import read_arrays

TERMINAL = ("tty_chars", "tty_colors", "tty_cursor")
ALWAYS = {"keypresses", "scores", "done", "gameids", "valid"}
SOURCES = {
    "ttyrecs": {"keys": TERMINAL},
    "keys": {"keys": ("glyphs", "blstats")},
    "steps": {"keys": ("chars_crop",), "agent_steps": True, "final_observations": True},
}
each_source = pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)


@pytest.mark.parametrize("size", [(1, 1), (3, 7), (2, 41), (32, 80)])
def test_one_pass_gives_each_frame_of_each_file_once(recorded, size):
    data = opened(recorded)
    games = by_game(data.batches(*size, (*TERMINAL, "timestamps")))
    assert (len(data), sorted(games)) == (8, [1, 2, 3, 5, 6, 7, 8])
    for gameid, game in games.items():
        path = recorded / data.game(gameid)["path"]
        assert game.pop("done").tolist() == [True] + [False] * (len(game["valid"]) - 1)
        del game["valid"], game["gameids"]
        assert_same([game, game], [read_arrays(path), nle_arrays(path, 3)])


def test_the_default_batch(recorded):
    batch = next(opened(recorded).batches())
    assert batch.keys() == {*TERMINAL, *ALWAYS}
    assert batch["tty_chars"].shape == (32, 80, 24, 80)


def test_keys_give_every_observation_that_was_on_show_when_each_key_was_pressed(recorded):
    data, keys = opened(recorded), (*nlectl.OBSERVATION_KEYS, *nlectl.PROMPT_KEYS)
    shown = by_game(data.batches(2, 9))
    for gameid, served in by_game(data.batches(3, 16, keys)).items():
        record = data.reproducer(gameid)
        game = nlectl.Game.from_reproducer({**record, "keys": ""}, keys)
        assert served["keypresses"].tobytes().hex() == record["keys"]
        for frame, key in enumerate(served["keypresses"].tolist()):
            for name in keys:
                assert (served[name][frame] == game.observation[name]).all(), name
            game.step(key)
        assert_same([shown[gameid]], [{key: served[key] for key in shown[gameid]}])


def test_keys_alone_give_the_frames_of_the_ttyrec_to_the_games_end(tmp_path):
    for name in ("save_keys", "save_ttyrec_every"):
        record_games(tmp_path / name, [5000, 20], **{name: 1})
    from_keys, from_files = (
        list(opened(each).batches(2, 500)) for each in sorted(tmp_path.iterdir())
    )
    assert opened(tmp_path).game(1)["death"] != "quit"
    assert_same(from_keys, from_files)


def test_crops_text_and_pixels_are_the_environments(recorded):
    keys, crop = ("glyphs_crop", "tty_chars_crop", "text", "pixel_crop"), {"obs_crop_h": 3}
    data = opened(recorded, "gameid = 2")
    (served,) = by_game(data.batches(2, 5, keys, obs_crop_pad=7, **crop)).values()
    env = nlectl.envs.NetHackScore(observation_keys=keys, obs_crop_pad=7, **crop)
    expected = env.reset(seed=5)[0]
    first = next(at for at in itertools.count() if at not in data.reproducer(2)["automatic_keys"])
    assert served.keys() == {*keys, *ALWAYS}
    assert all(np.array_equal(served[key][first], expected[key]) for key in keys)


def test_a_batch_that_is_kept_never_changes(recorded):
    data = opened(recorded)
    copies = [{key: a.copy() for key, a in batch.items()} for batch in data.batches(2, 20)]
    assert_same(list(data.batches(2, 20)), copies)


@each_source
def test_any_number_of_threads_gives_the_same_batches(recorded, source):
    def first_batches(threads):
        options = {"shuffle": True, "seed": 5, "loop": True, "num_threads": threads, **source}
        return list(itertools.islice(opened(recorded).batches(5, 13, **options), 20))

    for threads in (2, 7):
        assert_same(first_batches(threads), first_batches(1))


def begun(batches):
    return [int(gameid) for batch in batches for gameid in batch["gameids"][batch["done"]]]


def test_a_seed_decides_the_order_and_each_pass_has_another(recorded):
    data = opened(recorded)
    orders = [begun(data.batches(1, 50, shuffle=True, seed=seed)) for seed in (0, 0, 1)]
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[2]) == begun(data.batches(1, 50, seed=3)) == [1, 2, 3, 5, 6, 7, 8]
    assert len({tuple(begun(data.batches(1, 999, shuffle=True))) for _ in range(5)}) > 1
    looped = list(itertools.islice(data.batches(1, 100, shuffle=True, seed=0, loop=True), 15))
    assert all(batch["valid"].all() for batch in looped)
    first, second = begun(looped)[:7], begun(looped)[7:14]
    assert first == orders[0] != second
    assert sorted(second) == sorted(first)


def test_shards_are_disjoint_whatever_their_seeds(recorded):
    data = opened(recorded)
    shards = [begun(data.batches(2, 50, shuffle=True, seed=n, shard=(n, 3))) for n in range(3)]
    assert sorted(itertools.chain(*shards)) == [1, 2, 3, 5, 6, 7, 8]
    assert list(data.batches(shard=(8, 9))) == []


def test_a_loop_over_nothing_is_an_error(recorded):
    for data, shard in [(opened(recorded, "gameid = 4"), (0, 1)), (opened(recorded), (8, 9))]:
        with pytest.raises(RecordingError, match="loop"):
            next(data.batches(loop=True, shard=shard))


@each_source
@pytest.mark.parametrize("loop", [False, True])
def test_a_position_resumes_exactly_in_a_copy_of_the_folder(recorded, source, loop, tmp_path):
    options = {"shuffle": True, "loop": loop, **source}
    batches = opened(recorded).batches(3, 17, **options)
    states, expected = [json.dumps(batches.state_dict())], []
    for batch in itertools.islice(batches, 16):
        expected.append(batch)
        states.append(json.dumps(batches.state_dict()))
    moved = opened(shutil.copytree(recorded, tmp_path / "moved"))
    for count, state in enumerate(states[:-1]):
        resumed = moved.batches(3, 17, **options)
        resumed.load_state_dict(json.loads(state))
        assert_same(list(itertools.islice(resumed, 16 - count)), expected[count:])


def test_a_finished_pass_stays_finished(recorded):
    batches, resumed = (opened(recorded).batches(2, 50) for _ in range(2))
    assert list(batches)
    resumed.load_state_dict(batches.state_dict())
    assert list(batches) == list(resumed) == []


def test_a_position_of_other_batches_is_refused(recorded):
    data = opened(recorded)
    state = data.batches(2, 5).state_dict()
    others = {
        "other games": opened(recorded, "gameid > 1").batches(2, 5),
        "batch_size=2, not 3": data.batches(3, 5),
        "shard": data.batches(2, 5, shard=(0, 2)),
        "agent_steps": data.batches(2, 5, agent_steps=True),
    }
    for cause, batches in others.items():
        with pytest.raises(SettingsError, match=cause):
            batches.load_state_dict(state)
    changes = [{"format": 2}, {"rows": [None]}, {"rows": [[0, 0], None]}, {"next_turn": "1"}]
    for damaged in (None, {}, *(state | change for change in changes)):
        with pytest.raises(FormatError):
            data.batches(2, 5).load_state_dict(damaged)


def test_a_stored_position_still_resumes():
    folder = DATA / "formats" / "dataset-1"
    options = {"keys": ["blstats"], "shuffle": True, "loop": True}
    batches = opened(folder).batches(2, 4, **options)
    batches.load_state_dict(json.loads((folder / "position.json").read_text()))
    from_the_start = opened(folder).batches(2, 4, seed=7, **options)
    assert_same([next(batches)], [next(itertools.islice(from_the_start, 3, None))])
    assert begun(itertools.islice(batches, 6)) == [2, 3, 2, 1, 1, 2, 3, 3]


@each_source
def test_ctrl_c_in_a_batch_loses_no_frame(recorded, source, monkeypatch):
    data = opened(recorded)
    expected, fill, calls = list(data.batches(3, 20, **source)), rows._Row.fill, itertools.count()

    def interrupted(row):
        fill(row)
        if next(calls) in (1, 8):
            raise KeyboardInterrupt

    monkeypatch.setattr(rows._Row, "fill", interrupted)
    batches, served, interruptions = data.batches(3, 20, **source), [], 0
    while len(served) < len(expected):
        try:
            served.append(next(batches))
        except KeyboardInterrupt:
            interruptions += 1
    assert interruptions
    assert_same(served, expected)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@each_source
def test_a_copy_and_a_forked_child_go_on_from_the_same_place(recorded, source):
    batches = opened(recorded).batches(3, 20, num_threads=2, **source)
    next(batches)
    twin, context = pickle.loads(pickle.dumps(batches)), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(list(batches)))
    child.start()
    in_child, expected = results.get(timeout=120), list(batches)
    child.join()
    assert_same(in_child, expected)
    assert_same(list(twin), expected)


def test_a_larger_terminal_comes_from_the_ttyrec(recorded):
    data = opened(recorded, "gameid = 1")
    (game,) = by_game(data.batches(terminal_size=(30, 100))).values()
    expected = read_arrays(recorded / data.game(1)["path"], rows=30, columns=100)
    assert (game["tty_chars"] == expected["tty_chars"]).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"batch_size": 0}, "batch_size"),
        ({"seq_length": 1.5}, "seq_length"),
        ({"seq_length": 10**9}, "past the limit"),
        ({"keys": ["pixel"], "batch_size": 64}, "past the limit"),
        ({"keys": ["glyph"]}, "unknown observation 'glyph'"),
        ({"keys": ["rewards"]}, "needs agent_steps"),
        ({"keys": ["glyphs", "timestamps"]}, "cannot be had together"),
        ({"final_observations": True}, "needs agent_steps"),
        ({"shard": (2, 2)}, "rank"),
        ({"shard": 1}, r"\(rank, world_size\)"),
        ({"seed": -1}, "seed"),
        ({"num_threads": 0}, "num_threads"),
        ({"terminal_size": (1, 80)}, "a screen has"),
        ({"terminal_size": "24x80"}, r"\(rows, columns\)"),
    ],
)
def test_bad_arguments_are_refused_at_the_call(recorded, arguments, cause):
    with pytest.raises(SettingsError, match=cause):
        opened(recorded).batches(**arguments)


def test_batches_that_were_begun_elsewhere_are_refused_in_a_worker(recorded, monkeypatch):
    fresh, begun_here = (opened(recorded).batches(1, 50) for _ in range(2))
    next(begun_here)
    copies = pickle.loads(pickle.dumps([fresh, begun_here]))
    monkeypatch.setattr("nlectl.dataset.batches.loader_worker", lambda: (1, 2))
    assert begun(copies[0]) == [2, 6, 8]
    with pytest.raises(nlectl.StateError, match="begun outside this worker"):
        next(copies[1])
