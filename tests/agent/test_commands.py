"""Importing PyTorch takes seconds, so only the tests that need a process of their own have one."""

import json
import random
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors
import safetensors.torch
import torch
from PIL import Image
from running import run
from terminals import Program

import nlectl
from nlectl.agent import runs, training
from nlectl.agent.actors import as_frames
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.settings import Settings

SAMPLE = Path(__file__).parents[1] / "data/formats/agent-1"
TINY = "--embedding_size 4 --hidden_size 8 --batch_size 2 --unroll_length 5 --num_threads 1"
TINY_SCORE = f"{TINY} --max_episode_steps 8 --savedir runs"
LATEST = Path("runs/latest")
SAVED = LATEST / runs.CHECKPOINT
pytestmark = pytest.mark.usefixtures("command")


def logged_steps():
    return [int(line.split()[0]) for line in (LATEST / runs.LOG).read_text().splitlines()[1:]]


def test_it_learns_a_small_room(command):
    command(
        "train --des room.des --savedir runs --max_episode_steps 10 --total_steps 14000 "
        "--embedding_size 16 --hidden_size 64 --batch_size 64 --unroll_length 4 "
        "--learning_rate 0.002 --entropy_cost 0.01 --discounting 0.9 --num_threads 1"
    )
    trained = command("eval --savedir runs --episodes 100 --json")
    chance = command("eval --savedir runs --episodes 100 --json --random")
    assert trained["success"]["rate"] >= 0.85
    assert chance["success"]["rate"] <= 0.4
    assert trained["endings"]["success"] == round(100 * trained["success"]["rate"])
    assert Image.open(LATEST / runs.CURVE).size == (800, 320)


def test_a_named_task_is_trained_and_evaluated(command):
    command(
        "train --env keyroom-s5 --savedir runs --total_steps 8 --batch_size 2 --unroll_length 2"
    )
    result = command("eval --savedir runs --episodes 2 --max_episode_steps 5 --json")
    assert result["env"] == "MiniHack-KeyRoom-S5-v0"


def test_the_third_reports_commands_train_record_and_replay(command, monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    monkeypatch.setenv("OMP_DISPLAY_ENV", "VERBOSE")
    agent = "run", "-m", "nle.agent.agent", "--savedir", "runs"
    flags = "--num_actors 5 --batch_size 2 --unroll_length 6 --learning_rate 0.0001 "
    flags += "--entropy_cost 0.0001 --use_lstm --total_steps 36 --max_episode_steps 20"
    done = run(*agent, *flags.split())
    assert done.stdout.startswith("Finished: 36 steps"), done.stderr
    # PyTorch's threads sleep as they wait, in the words of GNU's OpenMP or of LLVM's.
    assert "GOMP_SPINCOUNT = '0'" in done.stderr or "KMP_BLOCKTIME='0" in done.stderr
    done = run(*agent, "--mode", "test", "--use_lstm", "--save_ttyrec_every", "1")
    assert "greedy actions on seeds 0 to 9" in done.stdout, done.stderr
    assert len(list(Path("nle_data").glob("*/*.ttyrec3.bz2"))) == 10
    replay = done.stdout.rpartition("nlectl ")[2]
    info = command(f"{replay} --info --json")
    assert (info["version"], info["truncated"]) == (3, False)
    assert info["keys"] >= 20
    assert "Dlvl:1" in command(f"{replay} --frame 10")


def test_every_flag_of_nles_works_and_has_nles_default(command):
    from nle.agent.agent import parser

    theirs = vars(parser.parse_args([]))
    shared = theirs.keys() & vars(Settings()).keys() - {"num_actors"}
    assert {name: getattr(Settings(), name) for name in shared} == {n: theirs[n] for n in shared}
    values = theirs | {"savedir": "runs", "total_steps": 1, "num_buffers": 9, "unroll_length": 2}
    flags = [f"--{name}" + ("" if v is False else f"={v}") for name, v in values.items()]
    assert command(f"train {' '.join(flags)} --hidden-size 4 --json")["steps"] == 16
    assert not SAVED.exists()  # for --disable_checkpoint


def test_a_seed_decides_a_run(command):
    weights = []
    for seed in (1, 1, 2):
        command(f"train {TINY_SCORE} --total_steps 30 --seed {seed}")
        weights.append(Checkpoint.load(SAVED).tensors["policy.weight"])
    assert weights[0].equal(weights[1])
    assert not weights[0].equal(weights[2])
    assert len(list(Path("runs").glob("torchbeast-*"))) == 3


def test_resume_goes_on_with_the_weights_the_optimiser_and_the_log(command):
    command(f"train {TINY_SCORE} --total_steps 20 --use_lstm --momentum 0.5")
    before, folder = Checkpoint.load(SAVED), LATEST.resolve()
    with (LATEST / runs.LOG).open("a") as log:  # as a run leaves it that is killed later on
        log.write("30\t1\t1\t1\t1\t1\t1\t1\t1\n40\t1\t")
    assert "larger --total_steps" in command("train --savedir runs --resume", 2)
    assert "keeps its --hidden_size" in command("train --savedir runs --resume --hidden_size 9", 2)
    shutil.copy(SAVED, LATEST / "copy")
    assert "not a run's own" in command("train --savedir runs/latest/copy --resume", 2)

    command("train --savedir runs --resume --total_steps 40 --learning_rate 0 --alpha 1")
    after = Checkpoint.load(SAVED)
    assert (LATEST.resolve(), logged_steps()) == (folder, [10, 20, 30, 40])
    assert (after.steps, after.episodes, after.settings.momentum) == (40, 4, 0.5)
    assert after.tensors.keys() == before.tensors.keys() > {"policy.bias/momentum_buffer"}
    for name in ("policy.weight", "lstm.weight_hh", "policy.bias/square_avg"):
        assert before.tensors[name].any()
        assert after.tensors[name].equal(before.tensors[name])


def test_ctrl_c_saves_a_checkpoint_to_go_on_from(command):
    with Program("train", *TINY_SCORE.split(), "--total_steps", 10**9, columns=200) as program:
        program.expect(" episodes, return ")
        assert b"Training on" in program.output
        (running,) = Path("runs").glob("torchbeast-*")
        shutil.copy(SAMPLE / runs.CHECKPOINT, running)
        assert "another process" in command("train --savedir runs --resume --total_steps 99", 1)
        (running / runs.CHECKPOINT).unlink()
        program.process.send_signal(signal.SIGINT)
        assert program.finish() == 130
    assert b"To resume: nlectl train --resume" in program.output
    steps = Checkpoint.load(SAVED).steps
    assert steps == logged_steps()[-1] > 0
    resumed = command(f"train --savedir runs --resume --total_steps {steps + 10} --json")
    assert resumed["steps"] == steps + 10


def test_sigterm_stops_after_an_update_and_checkpoints_come_on_the_way(monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    on_disk = []

    def watch(status):
        if status.steps == 20:
            on_disk.append(Checkpoint.load(SAVED).steps)
            signal.raise_signal(signal.SIGTERM)

    settings = Settings(embedding_size=2, hidden_size=4, batch_size=2, unroll_length=5)
    assert training.train(Checkpoint(settings, None), Path("runs"), watch).steps == 20
    assert (on_disk, Checkpoint.load(SAVED).steps) == ([10], 20)


@pytest.mark.parametrize("weight", ["value.bias", "trunk.2.weight"])
def test_a_run_that_diverges_keeps_its_checkpoint(command, weight):
    command(f"train {TINY_SCORE} --total_steps 10")
    saved = Checkpoint.load(SAVED)
    saved.tensors[weight].fill_(3e38)
    saved.save(SAVED)
    before = SAVED.read_bytes()
    assert "diverged at step 10" in command("train --savedir runs --resume --total_steps 50", 1)
    assert SAVED.read_bytes() == before


def test_without_pytorch_it_says_how_to_get_it():
    def without_torch(*arguments):
        script = "import sys; sys.modules['torch'] = None; from nlectl.cli import main; main()"
        line = [sys.executable, "-c", script, *arguments]
        return subprocess.run(line, capture_output=True, text=True, check=False)

    for name in ("train", "eval"):
        done = without_torch(name)
        assert done.returncode == 1
        assert done.stderr.startswith("error: the agent needs PyTorch\nRun `pip install torch`")
        assert f"Example: nlectl {name}" in without_torch(name, "--help").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train --env Pong", "unknown task 'Pong'"),
        ("train --env navigation", "needs a level"),
        ("train --env score --des room.des", "takes no --des"),
        ("train --des missing.des", "missing.des: No such file"),
        ("train --batch_size 0", "--batch_size takes a number from 1 to 4,096, not 0"),
        ("train --learning_rate nan", "--learning_rate takes a number"),
        ("train --reward_clipping some", "takes abs_one or none"),
        ("train --num_actors 4000 --unroll_length 4000", "is over 100,000"),
        ("train --resume", "there is no model.safetensors"),
        ("eval", "there is no model.safetensors"),
        ("eval --greedy --random", "not both"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(command, line, message):
    assert message in command(f"{line} --savedir runs", 2)
    assert not Path("runs").exists()


@pytest.fixture
def sample(command):
    shutil.copytree(SAMPLE, LATEST)


@pytest.mark.usefixtures("sample")
class TestOnTheSampleOfFormat1:
    def test_it_plays_as_it_did_and_trains_on(self, command):
        saved = Checkpoint.load(SAVED)
        assert (saved.steps, saved.settings.use_lstm) == (40, True)
        with saved.task.make() as env:
            observation = {key: array[None] for key, array in env.reset(seed=1)[0].items()}
            frames = as_frames(observation, [True], "cpu")
        network = saved.network(range(8))
        policy, value, _ = network(frames, network.initial_state(1))
        expected = json.loads((SAMPLE / "outputs.json").read_text())
        assert [*policy.flatten().tolist(), value.item()] == pytest.approx(expected, abs=1e-5)
        command("train --savedir runs --resume --total_steps 50")
        assert logged_steps() == [10, 20, 30, 40, 50]

    def test_an_episode_is_the_same_alone_and_among_others(self, command):
        many = command("eval --savedir runs --episodes 40 --json")["episodes"]
        assert [episode["seed"] for episode in many] == list(range(40))
        assert len({episode["steps"] for episode in many}) > 3
        for path in ("runs/latest", SAVED):
            last = command(f"eval --savedir {path} --episodes 3 --seed 37 --json")
            assert last["episodes"] == many[37:]

    def test_the_summary_has_the_causes_of_death(self, command):
        Path("lava.des").write_text(Path("room.des").read_text().replace(".....", "L.L.L"))
        line = "eval --savedir runs --des lava.des --episodes 12 --save_ttyrec_every 5"
        document, lines = command(f"{line} --json"), command(line).splitlines()
        deaths = document["endings"]["burned by molten lava"]
        assert f"{deaths:7}  burned by molten lava" in lines
        assert [line.split()[0] for line in lines[3:7]] == ["score", "return", "depth", "steps"]
        recorded = [e for e in document["episodes"] if e["recording"]]
        assert [episode["seed"] for episode in recorded] == [0, 5, 10]
        for episode in recorded:
            info = command(f"replay {episode['recording']} --info --json")
            assert info["keys"] >= episode["steps"]

    def test_test_render_prints_frames(self, command):
        shown = command("train --savedir runs --mode test_render --max_episode_steps 1")
        assert shown.count("Dlvl:") == 10
        assert "\033" not in shown

    def test_a_task_with_other_actions_is_refused(self, command):
        assert "the agent has 8 actions" in command("eval --savedir runs --env skill", 2)

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            ({"format": 3}, "has format 3"),
            ({"format": 2}, "not that of its preset"),
            ({"steps": "many"}, "steps is 'many'"),
            ({"settings": {"hidden_size": 10**9}}, "--hidden_size takes a number"),
            ({"settings": {"env": "navigation", "hidden_size": 3}}, "weights do not match"),
            ({"settings": {"colour": "red"}}, "is damaged"),
        ],
    )
    def test_a_changed_description_is_refused(self, command, change, message):
        with safetensors.safe_open(SAVED, "pt") as file:
            document = json.loads(file.metadata()["nlectl"]) | change
        tensors = Checkpoint.load(SAVED).tensors
        SAVED.write_bytes(safetensors.torch.save(tensors, {"nlectl": json.dumps(document)}))
        assert message in command("eval --savedir runs", 1)

    def test_any_damage_to_the_header_is_an_error_of_ours(self):
        whole, rng, refused = SAVED.read_bytes(), random.Random(0), 0
        for _ in range(200):
            damaged, place = bytearray(whole), rng.randrange(2000)
            damaged[place : place + 1] = rng.choice([b"", b"9", b"-", b'"', rng.randbytes(1)])
            SAVED.write_bytes(damaged)
            try:
                Checkpoint.load(SAVED).network(range(8))
            except nlectl.NlectlError:
                refused += 1
        assert refused > 100


def test_a_pickle_is_never_loaded(command):
    class MakesAFolder:
        def __reduce__(self):
            return Path("made").mkdir, ()

    LATEST.mkdir(parents=True)
    torch.save({"model_state_dict": MakesAFolder()}, LATEST / "model.tar")
    assert "model.tar is from nle's agent" in command("eval --savedir runs", 2)
    assert "not an nlectl checkpoint" in command("eval --savedir runs/latest/model.tar", 1)
    assert not Path("made").exists()
