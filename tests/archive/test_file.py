"""An archive's file: what it holds, and what is refused."""

import gzip
import hashlib
import json
import pickle
import random
from collections import defaultdict, namedtuple
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from archives import managed_level, plain_values, sample_snapshots, spelled, wrapped_wanderer
from gymnasium import wrappers

import nlectl
from nlectl import Archive, FormatError, Game

SAMPLE = Path(__file__).parents[1] / "data" / "formats" / "archive-1.archive"
MAGIC = b"nlectl archive\n"
Cell = namedtuple("Cell", "x y")


def records_of(path):
    body, records = gzip.decompress(path.read_bytes()[len(MAGIC) : -32]), []
    while body:
        line, _, body = body.partition(b"\n")
        size, *fields = json.loads(line)
        records.append([fields, body[:size]])
        body = body[size:]
    return records


def sealed(path, body):
    """A file whose checksum holds."""
    packed = gzip.compress(body, 1)
    path.write_bytes(MAGIC + packed + hashlib.sha256(packed).digest())
    return path


def rewritten(path, records):
    lines = (json.dumps([len(data), *fields]).encode() + b"\n" + data for fields, data in records)
    return sealed(path, b"".join(lines))


def first(records, kind):
    return next(record for record in records if record[0][0] == kind)


@pytest.fixture
def saved(tmp_path):
    game, archive = Game(), Archive()
    game.reset(1)
    archive["start"] = game.snapshot()
    game.send("jjllhhkk" * 4)
    archive["later"] = game.snapshot()
    archive.save(tmp_path / "search.archive")
    return tmp_path / "search.archive"


def test_the_stored_sample_still_loads():
    archive, expected = Archive.load(SAMPLE), list(sample_snapshots())
    assert spelled(list(archive)) == spelled([key for key, *_ in expected])
    assert (archive.memory, Archive.load(SAMPLE, memory=1 << 22).memory) == (1 << 20, 1 << 22)
    for key, make, snapshot in expected:
        player, seen = make(), []
        for each in (archive[key], snapshot):
            if make is Game:
                seen.append(spelled([player.restore(each), player.reproducer()]))
            else:
                shown = nlectl.restore(player, each)
                seen.append(spelled([shown, player.unwrapped.reproducer(), player.step(1)]))
        assert seen[0] == seen[1]
    values = archive["wanderer"].memory["values"]
    assert spelled(values) == spelled(plain_values())
    assert values["queue"][0] is values["queue"][1]


def test_every_type_and_every_wrapper_is_saved(tmp_path):
    env = gymnasium.make("ArchivedWanderer-v0", observation_keys=["blstats"], render_mode="ansi")
    env = wrappers.FlattenObservation(wrappers.RenderCollection(wrappers.Autoreset(env)))
    env = wrappers.MaxAndSkipObservation(wrappers.RecordEpisodeStatistics(env), 2)
    env = wrappers.NormalizeObservation(wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 50)))
    env = wrappers.StickyAction(wrappers.NormalizeReward(wrappers.DelayObservation(env, 2)), 0.5)
    env = wrappers.FrameStackObservation(wrappers.OrderEnforcing(env), 4)
    env.reset(seed=0)
    env.step(np.int64(2))
    env.unwrapped.memory["values"] = plain_values()
    archive, snapshot = Archive(), nlectl.snapshot(env)
    assert snapshot.wrapper_states.keys() == nlectl.envs.wrappers._KINDS.keys()
    keys = [None, 1 << 70, "a", b"b" * 100, (0.5, (np.uint8(1), frozenset([2]))), np.str_("c")]
    archive.update(dict.fromkeys(keys, snapshot))
    archive.save(tmp_path / "a")
    loaded = Archive.load(tmp_path / "a")
    assert spelled(list(loaded)) == spelled(keys)
    assert spelled(loaded["a"].fields()) == spelled(snapshot.fields())


def holding_itself():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        (Cell(1, 2), 0, r"the key Cell\(x=1, y=2\) cannot be saved.*\.Cell"),
        ("a", Path("b"), "the state of 'a' cannot be saved.*PosixPath"),
        ("a", np.array([None]), "numpy's type object"),
        ("a", defaultdict(Path), "a defaultdict of"),
        ("a", holding_itself(), "holds itself"),
    ],
    ids=["key", "object", "array", "factory", "cycle"],
)
def test_other_types_are_held_but_not_saved_and_nothing_is_lost(saved, key, value, cause):
    env, archive, before = wrapped_wanderer(), Archive(), saved.read_bytes()
    env.reset(seed=0)
    env.unwrapped.memory["value"] = value
    archive[key] = nlectl.snapshot(env)
    with pytest.raises(nlectl.SettingsError, match=cause):
        archive.save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])
    env.reset(seed=1)
    nlectl.restore(env, archive[key])
    assert repr(env.unwrapped.memory["value"]) == repr(value)


def test_a_pickle_holds_other_types_too():
    env, archive = wrapped_wanderer(), Archive(1 << 22)
    env.reset(seed=0)
    archive["plain"] = nlectl.snapshot(env)
    env.unwrapped.memory["value"] = Path("b")
    observation = env.step(1)[0]
    archive[Path("a")] = nlectl.snapshot(env)
    pickled = pickle.dumps(archive)
    assert b"nlectl.archive" not in pickled
    loaded = pickle.loads(pickled)
    assert (list(loaded), loaded.memory) == (["plain", Path("a")], 1 << 22)
    env.reset(seed=1)
    assert spelled(nlectl.restore(env, loaded[Path("a")])) == spelled(observation)
    assert env.unwrapped.memory["value"] == Path("b")


def test_settings_and_files_are_stored_once(tmp_path):
    env, archive = managed_level(), Archive()
    for seed in range(6):
        env.reset(seed=seed)
        archive[seed] = nlectl.snapshot(env)
    archive.save(tmp_path / "a")
    records = records_of(tmp_path / "a")
    kinds = [fields[0] for fields, _ in records]
    assert (kinds.count("settings"), kinds.count("game"), kinds.count("state")) == (1, 6, 6)
    large = [data for fields, data in records if fields == ["bytes"]]
    files = dict(env.unwrapped.game.settings.data_files).values()
    assert [large.count(each) for each in files] == [1] * len(files)
    assert len(large) == len(files) + 1  # and the task's state


def test_an_empty_archive_and_one_that_packs_very_well(tmp_path):
    Archive().save(tmp_path / "a")
    assert not Archive.load(tmp_path / "a")
    env, archive = wrapped_wanderer(), Archive()
    env.reset(seed=0)
    env.unwrapped.memory["zeros"] = bytes(5 << 20)
    archive["a"] = nlectl.snapshot(env)
    archive.save(tmp_path / "a")
    assert Archive.load(tmp_path / "a")["a"].memory["zeros"] == bytes(5 << 20)


def test_every_flipped_bit_and_every_cut_is_refused_by_name(saved):
    whole = saved.read_bytes()
    number = int.from_bytes(whole, "little")
    flipped = [(number ^ 1 << bit).to_bytes(len(whole), "little") for bit in range(8 * len(whole))]
    with saved.open("r+b", buffering=0) as file:
        for content in (*flipped, whole + b"\0", *(whole[:n] for n in reversed(range(len(whole))))):
            file.seek(0)
            file.truncate(file.write(content))
            with pytest.raises(FormatError, match=r"search\.archive is (damaged|not an nlectl)"):
                Archive.load(saved)


def test_what_cannot_be_read_or_written_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(FormatError, match=f"cannot read {path}"):
            Archive.load(path)
    with pytest.raises(FormatError, match="/dev/zero is not an nlectl archive"):
        Archive.load("/dev/zero")
    with pytest.raises(nlectl.NlectlError, match="cannot write"):
        Archive().save(tmp_path / "missing" / "a")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'[0,"archive",{"format":2}]\n', "format 2, and this nlectl reads up to 1\nA newer"),
        (b'[1000000000000,"bytes"]\n', "unpacks to more"),
        (b'[-1,"bytes"]\n', "unpacks to more"),
        (b'[9,"bytes"]\nshort', "cut short"),
        (b" " * (5 << 20), "unpacks to more"),
        (b"[" * 100_000, "not a valid archive"),
        (b"", "not a valid archive"),
    ],
    ids=["newer", "huge", "negative", "short", "bomb", "deep", "empty"],
)
def test_a_file_that_nlectl_did_not_write_is_refused(tmp_path, body, cause):
    with pytest.raises(FormatError, match=f"(?s)foreign.*{cause}"):
        Archive.load(sealed(tmp_path / "foreign", body))


def test_a_file_of_another_source_is_refused(saved):
    records = records_of(saved)
    first(records, "settings")[0][1] |= {"format": 2, "library": "fork"}
    with pytest.raises(FormatError, match=r"search\.archive: .* on the modified NetHack 'fork'"):
        Archive.load(rewritten(saved, records))


def test_a_state_that_does_not_replay_to_its_checksum_is_never_served(saved):
    records = records_of(saved)
    record = first(records, "keys")
    record[1] = record[1].replace(b"j", b"s")
    archive, game = Archive.load(rewritten(saved, records)), Game()
    for _ in range(2):  # the second time, from an image
        with pytest.raises(FormatError, match="did not lead to the game that was stored"):
            game.restore(archive["later"])
        with pytest.raises(nlectl.StateError):
            game.step(ord("j"))
    game.restore(archive["start"])
    assert game.history.keys == b""


def test_no_edit_of_a_field_gives_anything_but_a_format_error(tmp_path):
    rng, text = random.Random(0), json.dumps([fields for fields, _ in records_of(SAMPLE)])
    contents = [data for _, data in records_of(SAMPLE)]
    wrong = [None, -1, 1 << 70, 0.5, "os.system", [], {}, ["array", "O", ["bytes", "00" * 8], 1]]
    refused = 0

    def damage(holder):
        place = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if holder[place] and isinstance(holder[place], dict | list) and rng.random() < 0.85:
            damage(holder[place])
        else:
            holder[place] = rng.choice(wrong)

    for _ in range(120):
        records = [list(each) for each in zip(json.loads(text), contents, strict=True)]
        record = rng.choice(records)
        if record[1].startswith(b'{"'):
            damage(state := json.loads(record[1]))
            record[1] = json.dumps(state).encode()
        else:
            damage(record[0])
        try:
            dict(Archive.load(rewritten(tmp_path / "edited", records), memory=1 << 24))
        except FormatError as error:
            refused += "edited" in error.message
    assert refused > 40


def test_keys_with_a_nan_or_an_empty_numpy_text_come_back(tmp_path):
    game, archive = Game(), Archive()
    game.reset(1)
    for key in ((1, float("nan")), (1, float("nan")), np.str_("")):
        archive[key] = game.snapshot()
    archive.save(tmp_path / "a")
    assert list(map(repr, Archive.load(tmp_path / "a"))) == list(map(repr, archive))
