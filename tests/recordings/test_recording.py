import bz2
import copy
import json
import os
import random
import signal
import subprocess
import sys
import textwrap

import gymnasium
import numpy as np
import pytest
from corpus import DATA, LONG_GAMES, checksums, frames, new_game
from ttyrecs import nle_arrays

import nlectl
from nlectl.recordings import Channel, iter_records, read_arrays, read_info
from nlectl.recordings.episode_files import NumberedFiles
from nlectl.recordings.recorder import Recorder

ID = "nlectl/NetHackScore-v0"
TTY = ("tty_chars", "tty_colors", "tty_cursor", "blstats")


def recordings(folder):
    return sorted(folder.glob("*.ttyrec3.bz2"))


def reproducer_of(path):
    return nlectl.load_reproducer(str(path).replace(".ttyrec3.bz2", ".json"))


def log_lines(folder):
    lines = [line for log in folder.glob("*.xlogfile") for line in log.read_text().splitlines()]
    return [dict(field.split("=", 1) for field in line.split("\t")) for line in lines]


def keys_of(path):
    return b"".join(r.data for r in iter_records(path) if r.channel == Channel.KEY)


def walk(env, steps, seed=0):
    rng = random.Random(seed)
    for _ in range(steps):
        if any(env.step(rng.randrange(23))[2:4]):
            return


def assert_reproducer_gives_the_frames(path):
    document, theirs = reproducer_of(path), nle_arrays(path, 3, most=9000)
    assert bytes.fromhex(document["keys"]) == theirs["keypresses"].tobytes()
    game = nlectl.Game.from_reproducer({**document, "keys": ""}, TTY)
    for index, key in enumerate(theirs["keypresses"].tolist()):
        is_high = game.observation["tty_chars"] > 127  # the converter takes some for IBMgraphics
        assert (is_high | (game.observation["tty_chars"] == theirs["tty_chars"][index])).all()
        for name in ("tty_colors", "tty_cursor"):
            assert (game.observation[name] == theirs[name][index]).all(), (name, index)
        if game.observation["blstats"].any():
            assert theirs["scores"][index] == game.observation["blstats"][9]
        game.step(key)


def python(program, *arguments, **options):
    command = [sys.executable, "-c", "import gymnasium, nlectl\n" + textwrap.dedent(program)]
    return subprocess.Popen([*command, *map(str, arguments)], text=True, **options)


def test_nle_imports_and_reads_the_chosen_episodes(tmp_path):
    from nle import dataset

    folder = tmp_path / "runs" / "one"
    env = gymnasium.make(ID, save_ttyrec_every=2, savedir=folder, observation_keys=["glyphs"])
    for episode, steps in enumerate([5000, 10, 40, 10, 0]):
        env.reset(seed=episode)
        walk(env, steps)
    env.close()
    files = recordings(folder)
    assert [path.name.split(".")[-3] for path in files] == ["0", "2", "4"]
    lines = log_lines(folder)
    assert [line["death"] == "quit" for line in lines] == [False, True, True, True, True]
    assert [line.get("ttyrecname") for line in lines[::2]] == [path.name for path in files]
    for path in files:
        bz2.decompress(path.read_bytes())
        assert_reproducer_gives_the_frames(path)

    database = str(tmp_path / "games.db")
    dataset.db.create(database)
    dataset.add_nledata_directory(str(tmp_path / "runs"), "ours", database)
    assert dataset.db.count_games("ours", conn=dataset.db.connect(database)) == 3
    batches = dataset.TtyrecDataset("ours", 1, 9000, dbfilename=database, gameids=[1])
    batch, ours = next(iter(batches)), read_arrays(files[0])
    for key, array in ours.items():
        assert (batch[key][0, : len(array)] == array).all()


@pytest.mark.parametrize("case", LONG_GAMES.values(), ids=LONG_GAMES)
def test_recording_changes_no_game_and_loses_no_byte(case, tmp_path):
    game = new_game(case)
    recorder = Recorder([game], NumberedFiles(tmp_path))
    recorded = checksums(frames(game, case))
    recorder.close()
    assert recorded == checksums(frames(new_game(case), case))
    assert_reproducer_gives_the_frames(recorder.first_file)
    assert len(log_lines(tmp_path)) == 1


@pytest.mark.parametrize("keys", [b"", b"i", b"#pr", b"e", b"Ca", b";", b"\xf1y", b"O", b"20"])
def test_a_game_cut_short_at_any_prompt_gets_its_line(keys, tmp_path):
    game = nlectl.Game(player_name="Zoë")
    recorder = Recorder([game], NumberedFiles(tmp_path))
    game.reset(1)
    for key in keys:
        game.step(key)
    game.reset(2)
    assert [(line["death"], line["name"]) for line in log_lines(tmp_path)] == [("quit", "Zo??")]
    assert keys_of(recorder.first_file) == keys
    recorder.close()


def test_every_game_of_a_vector_env_has_its_own_files(tmp_path):
    envs = gymnasium.make_vec(
        ID, 6, num_threads=2, save_ttyrec_every=1, savedir=tmp_path, max_episode_steps=30
    )
    envs.reset(seed=10)
    for actions in np.random.default_rng(0).integers(23, size=(70, 6)):
        envs.step(actions)
    envs.close()
    files = recordings(tmp_path)
    assert len(files) == len(log_lines(tmp_path)) == 18
    assert len(list(tmp_path.glob("*.xlogfile"))) == 6
    assert [reproducer_of(path)["seed"] for path in files[::3]] == list(range(10, 16))
    for path in files:
        assert_reproducer_gives_the_frames(path)


def test_reseeds_restores_copies_and_wizkits_keep_reproducers_true(tmp_path):
    env = gymnasium.make(ID, save_ttyrec_every=1, savedir=tmp_path, wizard=True).unwrapped
    env.reset(seed=1, options={"wizkit_items": ["apple"]})
    walk(env, 20)
    snapshot = env.snapshot()
    for seed in (5, nlectl.Seeds(1, 2, 3)):
        env.reseed(seed)
        walk(env, 20)
    expected = [env.reproducer()]
    env.restore(snapshot)
    walk(env, 20, seed=1)
    expected += [env.reproducer(), env.reproducer() | {"reward_values": [], "rewards": ""}]
    copy.deepcopy(env).close()
    env.close()
    found = [reproducer_of(path) for path in recordings(tmp_path)]
    assert sorted(found, key=str) == sorted(expected, key=str)
    assert sorted(keys_of(path).hex() for path in recordings(tmp_path)) == sorted(
        document["keys"] for document in expected
    )


def test_a_crash_ends_its_recording(tmp_path):
    document = json.loads((DATA / "reproducers" / "panic.json").read_text())
    game = nlectl.Game(document["character"], wizard=document["wizard"])
    recorder = Recorder([game], NumberedFiles(tmp_path))
    game.reset(document["seed"])
    with pytest.raises(nlectl.GameCrashed):
        list(map(game.step, bytes.fromhex(document["keys"])))
    recorder.check()
    with pytest.raises(nlectl.GameCrashed):
        nlectl.Game.from_reproducer(reproducer_of(recorder.first_file))
    recorder.close()


def test_with_no_savedir_it_makes_one_and_savedir_alone_records_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert gymnasium.make(ID, savedir="unused").unwrapped.savedir is None
    with gymnasium.make(ID, save_ttyrec_every=1) as env:
        env.reset()
    (path,) = tmp_path.glob("*/*/*.bz2")
    assert (str(path.parent), path.parts[-3]) == (env.unwrapped.savedir, "nle_data")


def test_a_killed_process_leaves_whole_files(tmp_path):
    program = """
        import sys, time
        env = gymnasium.make("nlectl/NetHackScore-v0", save_ttyrec_every=1, savedir=sys.argv[1])
        env.reset(seed=1)
        for _ in range(600):
            env.step(0)
        print(env.unwrapped.game.reproducer()["keys"], flush=True)
        time.sleep(60)
    """
    with python(program, tmp_path, stdout=subprocess.PIPE) as process:
        keys = bytes.fromhex(process.stdout.readline())
        (path,) = recordings(tmp_path)
        for _ in range(300):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
            if read_info(path).keys == len(keys):
                break
        process.send_signal(signal.SIGKILL)
    assert keys_of(path) == keys
    assert not read_info(path).truncated
    assert_reproducer_gives_the_frames(path)


def test_both_sides_of_a_fork_record_apart(tmp_path):
    program = """
        import os, sys
        env = gymnasium.make("nlectl/NetHackScore-v0", save_ttyrec_every=1, savedir=sys.argv[1])
        env.reset(seed=1)
        env.step(1)
        child = os.fork()
        for episode in range(2):
            for _ in range(30):
                env.step(2 if child else 3)
            env.reset()
        if child:
            sys.exit(os.waitpid(child, 0)[1])
    """
    assert python(program, tmp_path).wait(60) == 0
    assert len(recordings(tmp_path)) == len(log_lines(tmp_path)) == 5
    for path in recordings(tmp_path):
        assert_reproducer_gives_the_frames(path)


@pytest.mark.parametrize("make", ["make('ID', **o)", "make_vec('ID', 2, **o)"])
def test_no_room_is_an_error_and_leaves_whole_files(make, tmp_path):
    program = f"""
        import resource, sys
        o = dict(save_ttyrec_every=1, savedir=sys.argv[1])
        env = gymnasium.{make.replace("ID", ID)}
        env.reset(seed=1)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))
        try:
            for _ in range(3000):
                env.step(env.action_space.sample() * 0)
        except nlectl.RecordingError as error:
            print(error)
    """
    with python(program, tmp_path, stdout=subprocess.PIPE) as process:
        assert f"cannot record into {tmp_path}: {os.strerror(27)}" in process.stdout.read()
    for path in recordings(tmp_path):
        assert bz2.decompress(path.read_bytes())
        assert reproducer_of(path)["keys"].startswith(keys_of(path).hex())


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(nlectl.RecordingError, match="cannot record into"):
        gymnasium.make(ID, save_ttyrec_every=1, savedir=tmp_path / "file")
