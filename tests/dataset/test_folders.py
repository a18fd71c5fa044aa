"""The layouts that people have, the index, and `where`."""

import bz2
import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from corpus import DATA
from game_folders import by_game, nles_samples, opened, record_games
from running import run, run_json
from ttyrecs import SAMPLES, nle_arrays, sample

import nlectl
from nlectl import RecordingError, SettingsError
from nlectl.dataset import checking, summary, xlogfile
from nlectl.progress import silently
from nlectl.recordings import read_arrays

pytestmark = pytest.mark.filterwarnings("error::nlectl.dataset.SkippedWarning")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return nles_samples(tmp_path_factory.mktemp("samples"))


@pytest.fixture
def server(samples, tmp_path):
    """nle's small copy of NLD-NAO's layout, whose ttyrecs are mere placeholders, with real ones."""
    folder = shutil.copytree(samples / "altorg", tmp_path / "altorg")
    real = sorted(samples.glob("20[01]*.ttyrec.bz2"))
    for number, path in enumerate(sorted(folder.glob("*/*.bz2"))):
        shutil.copy(real[number % len(real)], path)
    return folder


def nles_games(add, folder, database):
    """Each game's fields and files, by its first file, as nle's own importer finds them."""
    from nle import dataset

    dataset.db.create(str(database))
    getattr(dataset, add)(str(folder), "games", str(database))
    theirs = dataset.TtyrecDataset("games", dbfilename=str(database))
    return {
        theirs.get_paths(gameid)[0]: (dict(theirs.get_meta(gameid)), theirs.get_paths(gameid))
        for gameid in theirs._gameids
    }


def test_a_servers_games_are_nles_with_all_their_parts(server, tmp_path):
    data, theirs = opened(server), nles_games("add_altorg_directory", server, tmp_path / "db")
    served = by_game(data.batches(2, 100, ["tty_chars", "timestamps"]))
    assert sorted(game["path"] for game in data.games()) == sorted(theirs)
    assert max(len(paths) for _, paths in theirs.values()) > 2
    for game in data.games():
        fields, paths = theirs[game["path"]]
        for name in set(xlogfile.FIELDS) - {"name"}:  # which nle replaces
            value = int(fields[name], 16) if name in xlogfile.BITS else fields[name]
            assert game[name] == (None if value == -1 and name != "hp" else value), name
        frames, parts = served[game["gameid"]], [read_arrays(server / path) for path in paths]
        assert frames["timestamps"].tolist() == [t for part in parts for t in part["timestamps"]]
        assert frames["done"].sum() == 1
        first = nle_arrays(server / paths[0], 1)["tty_chars"]
        assert (frames["tty_chars"][: len(first)] == first).all()


def parts_of(folder):
    data = opened(folder)
    return [len(game["valid"]) for game in by_game(data.batches(1, 500, [])).values()]


@pytest.mark.parametrize("spelling", [str, str.upper, lambda line: f"./{line.replace('_', ':')} "])
def test_every_line_of_the_blacklist_counts_however_it_is_saved(server, tmp_path, spelling):
    banned = [str(path.relative_to(server)) for path in sorted(server.glob("aa*/*.bz2"))[1::3]]
    without = shutil.copytree(server, tmp_path / "without")
    (without / "blacklist.txt").unlink()
    whole = parts_of(without)
    for name in banned:
        (without / name).unlink()
    text = "\ufeff" + "\r\n\r\n".join(map(spelling, banned)) + "\r\n"
    (server / "blacklist.txt").write_bytes(text.encode())
    assert parts_of(server) == parts_of(without) != whole


def test_a_servers_names_may_have_colons_and_its_log_any_line_ending(server):
    expected, games = parts_of(server), [g | {"path": 0} for g in opened(server).games()]
    for path in list(server.glob("*/*.bz2")):
        path.rename(path.with_name(path.name.replace("_", ":")))
    for path in server.glob("xlogfile*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert parts_of(server) == expected
    assert [game | {"path": 0} for game in opened(server).games()] == games


def test_nles_own_folder_has_nles_games_and_the_unfinished_one(tmp_path):
    import nle.env.tasks

    folder = tmp_path / "nle_data"
    env = nle.env.tasks.NetHackChallenge(savedir=str(folder / "run"), save_ttyrec_every=2)
    for length in range(5):
        env.reset()
        for key in b"\033\033" + b":" * length + b"\033\033" + b"<y" * (length < 4):
            env.step(env.actions.index(key))
    env.close()
    data, theirs = opened(folder), nles_games("add_nledata_directory", folder, tmp_path / "db")
    games, served = list(data.games()), by_game(data.batches(2, 16))
    assert [game["path"] for game in games[:-1]] == sorted(theirs)
    assert [game["death"] for game in games] == ["escaped", "escaped", None]
    for game in games:  # without the unrecorded episodes, which nle adds to these files
        expected = nle_arrays(folder / game["path"], 3)
        for key in ("tty_chars", "keypresses", "scores"):
            assert served[game["gameid"]][key].tolist() == expected[key].tolist()


def test_bare_files_of_every_version(samples, tmp_path):
    for path in (*samples.glob("*.ttyrec*.bz2"), *(SAMPLES / "servers").glob("*.ttyrec")):
        shutil.copy(path, tmp_path)
    data = opened(tmp_path)
    served = by_game(data.batches(3, 200))
    assert len(data) == len(served) == len(list(tmp_path.iterdir())) > 10
    for game in data.games():
        expected = read_arrays(tmp_path / game["path"])
        for key in ("tty_chars", "tty_colors", "tty_cursor", "keypresses", "scores"):
            assert (served[game["gameid"]][key] == expected[key]).all()


def test_each_episode_of_a_bare_file_begins_with_done(tmp_path):
    (tmp_path / "shared.ttyrec3.bz2").write_bytes(sample("own").read_bytes() * 3)
    (game,) = by_game(opened(tmp_path).batches(1, 64)).values()
    assert np.flatnonzero(game["done"]).tolist() == [0, 200, 400]
    assert (game["tty_chars"][:200] == game["tty_chars"][400:]).all()


def test_asking_a_bare_ttyrec_for_more_says_why_not(recorded, tmp_path):
    shutil.copytree(recorded, tmp_path / "own")
    shutil.copy(sample("own"), tmp_path / "bare.ttyrec3.bz2")
    (tmp_path / "bare.json").write_text('{"learning_rate": 0.1}')
    (tmp_path / "bare.ttyrec3").write_bytes(bz2.decompress(sample("own").read_bytes()))
    for arguments in ({"keys": ["glyphs"]}, {"keys": ["tty_chars_crop"]}, {"agent_steps": True}):
        with pytest.raises(SettingsError, match=r"(?s)bare ttyrec.* 1 of these 9.*only the screen"):
            opened(tmp_path).batches(**arguments)
        assert len(by_game(opened(tmp_path, "has_keys").batches(**arguments))) == 7


def test_reproducers_get_their_fields_from_being_played(tmp_path):
    game = nlectl.Game("val-dwa-law-fem")
    game.reset(3)
    game.send("  ss")
    game.reseed(4)
    game.send("sss")
    nlectl.save_reproducer(game.reproducer(), tmp_path / "saved.json")
    shutil.copy(DATA / "reproducers" / "panic.json", tmp_path)
    (tmp_path / "config.json").write_text('{"format": 1, "seed": 3}')
    data = opened(tmp_path)
    crash, saved = data.games()
    assert (saved["role"], saved["race"], saved["turns"], saved["frames"]) == ("Val", "Dwa", 6, 7)
    served = by_game(data.batches(keys=["blstats"]))
    assert served[crash["gameid"]]["keypresses"].tobytes().hex() == data.reproducer(1)["keys"]
    assert served[2]["blstats"][:, nlectl.tables.NLE_BL_TIME].tolist() == [1, 1, 1, 2, 3, 4, 5]
    with pytest.raises(SettingsError, match="needs a ttyrec"):
        data.batches(keys=["timestamps"])
    with pytest.raises(SettingsError, match="none of these games holds an agent's steps"):
        data.batches(agent_steps=True)


def test_a_recording_of_the_first_release_is_served():
    data = opened(DATA / "formats" / "recording-1")
    (shown,), (played,) = (
        by_game(data.batches(keys=k)).values() for k in (["tty_chars"], ["chars"])
    )
    assert shown["keypresses"].tolist() == played["keypresses"].tolist() != []


def test_where(recorded, tmp_path):
    shutil.copytree(recorded, tmp_path / "monks")
    record_games(tmp_path / "valkyries", [30, 300], character="val", save_keys=True)
    games = list(opened(tmp_path).games())

    def chosen(*arguments):
        return opened(tmp_path, *arguments).gameids.tolist()

    assert chosen("role = 'Val'") == chosen("ROLE = 'val' -- any case") == [9, 10]
    assert chosen("NOT has_ttyrec AND task = ?", ["NetHackScore-v0"]) == [9, 10]
    assert chosen("turns > :least", {"least": 30}) == [
        g["gameid"] for g in games if g["turns"] > 30
    ]
    assert chosen("gameid = ?", [np.int32(2)]) == chosen("gameid = ?", np.int64(2)) == [2]
    assert chosen("steps = (SELECT max(steps) FROM games)") == [10]
    assert chosen(" ") == chosen("conduct & 0x8") == list(range(1, 11))
    assert list(opened(tmp_path, "points < 0").batches()) == []


@pytest.mark.parametrize(
    "where",
    [
        "rol = 'Val'",
        "role = Val",
        "role = ?",
        "1); DELETE FROM games; --",
        "1; DROP TABLE games",
        "1) UNION SELECT NULL, NULL FROM games WHERE (1",
        "gameid IN (SELECT id FROM records)",
        "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n)",
        "load_extension('x')",
        "role = '\0'",
        "role = '\ud800'",
    ],
    ids=ascii,
)
def test_where_can_only_read_the_games(recorded, where):
    before = opened(recorded).index_path.read_bytes()
    with pytest.raises(SettingsError, match=r"(?s)is not a condition.*The fields are: gameid"):
        opened(recorded, where)
    assert opened(recorded).index_path.read_bytes() == before


HOSTILE = "x'); DROP TABLE games; -- \033[2J[red]%s{}"


@pytest.fixture
def hostile(tmp_path):
    name = f"{HOSTILE}?#.ttyrec3.bz2"
    (folder := tmp_path / "a?b#c%20").mkdir()
    shutil.copy(sample("own"), folder / name)
    line = f"points=1e9\tturns={'9' * 30}\trole={HOSTILE}\tdeath={HOSTILE}\tttyrecname={name}\n"
    (folder / "a.xlogfile").write_bytes(b"\xff\0 junk\n" + line.encode())
    return folder


def test_names_from_files_stay_text(hostile):
    (game,) = opened(hostile, "death = ?", [HOSTILE]).games()
    assert (game["role"], game["points"], game["turns"]) == (HOSTILE, None, None)
    assert len(by_game(opened(hostile).batches())[1]["valid"]) == 200
    printed = run("dataset", hostile).stdout
    assert "\033" not in printed
    assert r"\x1b[2J[red]%s{}" in printed


@pytest.mark.skipif(sys.platform != "linux", reason="macOS allows only UTF-8 in a file's name")
def test_a_name_that_is_not_text(recorded, tmp_path):
    shutil.copytree(recorded / "run", folder := tmp_path / os.fsdecode(b"caf\xe9"))
    assert len(by_game(opened(tmp_path).batches(keys=["glyphs"]))) == 7
    assert run_json("dataset", folder)["games"] == 8


def test_random_lines_of_an_xlogfile_keep_their_fields():
    rng = random.Random(0)
    for _ in range(300):
        separator = rng.choice("\t:")
        letters = "ab =-0é" + ":" * (separator == "\t")
        entry = {
            f: "".join(rng.choices(letters, k=4)) + "." for f in rng.sample(xlogfile.FIELDS, 5)
        }
        line = separator.join(map("=".join, entry.items())) + rng.choice(["", "\n", "\r\n"])
        assert xlogfile.parse_entry(line) == entry
        for field in xlogfile.FIELDS:
            assert isinstance(
                xlogfile.typed(entry, field),
                str if field in entry.keys() & xlogfile.TEXTS else type(None),
            )


def test_the_index_follows_the_files_and_plays_each_game_once(tmp_path, monkeypatch):
    played, check = [], checking.Checker.check
    monkeypatch.setattr(checking.Checker, "check", lambda *a: played.append(1) or check(*a))
    with nlectl.envs.NetHackScore(save_keys=True, savedir=tmp_path / "b") as env:
        for count in range(3):
            env.reset(seed=count)
            env.step("search")
            if count:
                assert len(opened(tmp_path)) == len(played) == count
    record_games(tmp_path / "a", [5, 6])
    assert [g["has_ttyrec"] for g in opened(tmp_path).games()] == [1, 1, 0, 0, 0]
    assert len(played) == 3
    for _ in range(2):
        assert len(by_game(opened(tmp_path).batches(keys=["glyphs"]))) == len(played) == 5
    (tmp_path / "b").rename(tmp_path / "0")
    assert [g["has_ttyrec"] for g in opened(tmp_path).games()] == [0, 0, 0, 1, 1]
    assert len(played) == 5

    (log,) = tmp_path.glob("a/*.xlogfile")
    log.write_text(log.read_text().replace("role=Mon", "role=Val", 1))
    assert len(opened(tmp_path, "role = 'Val'")) == 1
    shutil.rmtree(tmp_path / "0")
    with closing(sqlite3.connect((data := opened(tmp_path)).index_path)) as index:
        assert len(data) == index.execute("SELECT count(*) FROM records").fetchone()[0] == 2


def test_an_unchanged_folder_is_neither_read_again_nor_written_to(recorded, monkeypatch):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (recorded, *recorded.rglob("*"))}

    before = stamps()
    assert list(opened(recorded).batches(keys=["glyphs"]))
    monkeypatch.setattr("nlectl.dataset.index._rebuild", None)
    assert len(opened(recorded)) == 8
    assert stamps() == before


def test_an_open_dataset_keeps_its_games_when_others_are_added(recorded, tmp_path):
    shutil.copytree(recorded, tmp_path / "b")
    data = opened(tmp_path)
    expected = {gameid: g["keypresses"].tolist() for gameid, g in by_game(data.batches()).items()}
    record_games(tmp_path / "a", [4, 4], first_seed=50)
    assert len(opened(tmp_path)) == 10
    assert {k: g["keypresses"].tolist() for k, g in by_game(data.batches()).items()} == expected


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_index_is_made_anew(recorded, content):
    opened(recorded).index_path.write_bytes(content)
    assert len(opened(recorded)) == 8


def test_an_index_that_has_long_been_unused_is_deleted(recorded, tmp_path):
    os.utime(old := opened(recorded).index_path, (0, 0))
    assert opened(record_games(tmp_path, [1])).index_path.exists()
    assert not old.exists()


def test_processes_that_open_a_new_folder_at_once_share_one_index(tmp_path):
    record_games(tmp_path / "games", [30] * 40, save_keys=True)
    program = """import sys, nlectl
print(sum(batch["valid"].sum() for batch in nlectl.Dataset(sys.argv[1]).batches()))"""
    library = str(nlectl.loader.library().artifact.folder)
    environment = os.environ | {"NLECTL_CACHE_DIR": str(tmp_path), "NLECTL_LIBRARY": library}
    command = [sys.executable, "-c", program, tmp_path / "games"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen(command, env=environment, **pipes) for _ in range(3)]
    outputs, errors = zip(*(process.communicate() for process in processes), strict=True)
    assert len(set(outputs)) == 1
    assert int(outputs[0]) >= 1200
    assert "".join(errors).count("Checking games") == 1


def test_links_are_followed_once_and_hidden_files_are_left_out(recorded, tmp_path):
    (tmp_path / "linked").symlink_to(recorded)
    (tmp_path / "again").symlink_to(recorded)
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "._game.ttyrec3.bz2").write_bytes(b"\0\5\26\7")
    assert len(by_game(opened(tmp_path).batches())) == 7


def test_what_is_no_folder_of_games_is_refused(tmp_path, own_cache):
    (tmp_path / "games.zip").touch()
    causes = {
        tmp_path: "unpack it",
        tmp_path / "games.zip": "Not a dir",
        Path("nowhere"): "No such",
    }
    for path, cause in causes.items():
        with pytest.raises(RecordingError, match=cause):
            opened(path)
    shutil.rmtree(own_cache)
    own_cache.touch()
    with pytest.raises(RecordingError, match="NLECTL_CACHE_DIR"):
        opened(record_games(tmp_path, [1]))


def test_the_command_sums_a_folder_up(server, recorded):
    shutil.copytree(recorded, server.parent / "own")
    data = opened(folder := server.parent)
    games, printed = list(data.games()), run_json("dataset", folder)
    assert printed["games"] == len(games) == 15
    assert printed["steps"] == sum(batch["valid"].sum() for batch in data.batches())
    assert printed["agent_steps"] == sum(game["steps"] or 0 for game in games) > 300
    assert printed["roles"]["Mon"] == printed["tasks"]["NetHackScore-v0"] == 8
    assert printed["scores"]["most"] == max(game["points"] for game in games)
    assert printed["depths"]["median"] == np.median([game["maxlvl"] for game in games])
    assert printed["deaths"]["killed by an elf zombie"] == 1  # while frozen
    assert run_json("dataset", folder, "--where", "role = 'Wiz'")["roles"] == {"Wiz": 3}
    text = run("dataset", folder).stdout
    assert f"Steps   {printed['steps']:,}" in text
    assert "Commonest deaths\n  quit " in text
    assert "no such column: rol" in run("dataset", folder, "--where", "rol = 1", expect=2).stderr
    assert printed["skipped"] == {}


def test_the_steps_of_many_bare_ttyrecs_are_estimated(tmp_path, monkeypatch):
    for number in range(10):
        shutil.copy(sample("own"), tmp_path / f"{number}.ttyrec3.bz2")
    monkeypatch.setattr(summary, "SAMPLE_GAMES", 3)
    for exact in (False, True):
        result = summary.summarize(opened(tmp_path), exact, silently)
        assert (result.steps, result.steps_are_estimated) == (2000, not exact)
