"""`--preset fast`: its senses on real games, its network, and the commands."""

import json
import shutil
import signal
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import safetensors
import torch

import nlectl
from nlectl import tables
from nlectl.agent import runs, training
from nlectl.agent.checkpoint import Checkpoint
from nlectl.agent.fast import ppo
from nlectl.agent.fast.kinds import KINDS, Kind
from nlectl.agent.fast.memory import HEIGHT, RADIUS, WIDTH, Memory
from nlectl.agent.fast.model import FastNetwork
from nlectl.agent.fast.senses import MOVES, OBSERVATION_KEYS, Senses
from nlectl.agent.players import player_of
from nlectl.agent.settings import NOT_FAST, Settings
from nlectl.agent.task import Task, action_keys

FORMATS = Path(__file__).parents[1] / "data/formats"
TINY = "--preset fast --num_actors 4 --batch_size 2 --unroll_length 5 --hidden_size 8"
TINY += " --max_episode_steps 8 --savedir runs"
LATEST = Path("runs/latest")
SAVED = LATEST / runs.CHECKPOINT
pytestmark = pytest.mark.usefixtures("command")


def random_play(task, games, steps):
    """Each observation, whether it begins an episode, and the actions that led to it."""
    with closing(task.make_vec(games, autoreset_mode="SameStep")) as envs:
        yield envs.reset(seed=1)[0], np.ones(games, bool), np.zeros(games, int)
        for actions in np.random.RandomState(0).randint(
            0, envs.single_action_space.n, (steps, games)
        ):
            observation, _, terminated, truncated, _ = envs.step(actions)
            yield observation, terminated | truncated, actions


def keys_of(task):
    with closing(task.make()) as env:
        return action_keys(env)


def score_task(limit=0):
    return Task("NetHackScore-v0", limit, None, OBSERVATION_KEYS)


def sample_policies():
    """What the stored sample thinks after each hundredth of some fixed steps."""
    saved = Checkpoint.load(FORMATS / "agent-2" / runs.CHECKPOINT)
    player = player_of(saved.network(keys_of(saved.task)), 2)
    policies = [player.ask(*step, [0, 1]) for step in random_play(saved.task, 2, 200)]
    return np.ravel(policies[::100]).tolist()


def test_it_learns_to_walk_a_maze(command):
    command(
        "train --preset fast --env mazewalk-9x9 --savedir runs --total_steps 49000 --num_actors 64"
    )
    line = "eval --savedir runs --episodes 64 --max_episode_steps 50 --json"
    assert command(line)["success"]["rate"] >= 0.85
    assert command(f"{line} --random")["success"]["rate"] <= 0.4


def test_the_memory_agrees_with_the_whole_map_at_every_step():
    memory, ever_seen, inside = Memory(6), np.zeros((6, 21, 79), bool), slice(RADIUS, -RADIUS)
    total = 0
    for observation, is_first, _ in random_play(score_task(120), 6, 300):
        x, y = observation["blstats"].T[:2]
        found = memory.update(observation["glyphs"], x, y, is_first)
        shown = KINDS[observation["glyphs"]]
        kinds = memory.kinds.reshape(6, HEIGHT, WIDTH)[:, inside, inside]
        assert (kinds == shown)[shown != Kind.UNSEEN].all()
        assert not (kinds >= Kind.PET)[shown == Kind.UNSEEN].any()
        is_ground = (shown != Kind.UNSEEN) & (shown < Kind.PET)
        assert found.tolist() == ((is_ground & ~ever_seen).sum((1, 2)) * ~is_first).tolist()
        ever_seen[is_first] = False
        ever_seen |= is_ground
        total += found.sum()
    assert total > 20


def test_it_senses_the_stairs_a_wall_and_its_own_trail():
    level = nlectl.LevelGenerator(w=7, h=1)
    level.set_start_pos((0, 0))
    level.add_goal_pos((6, 0))
    task = Task("navigation", 0, level.get_des(), OBSERVATION_KEYS)
    senses, north, east, west = Senses(1, keys_of(task)), 0, 2, 6
    with closing(task.make_vec(1)) as envs:
        senses.perceive(envs.reset(seed=0)[0], np.array([True]), 0)
        for name in ("east", "north"):
            actions = np.array([envs.members[0].action_names.index(name)])
            percept = senses.perceive(envs.step(actions)[0], np.array([False]), actions)
    (directions,) = percept.directions
    assert directions[[north, east], : len(Kind)].argmax(1).tolist() == [Kind.WALL, Kind.FLOOR]
    assert percept.status[0, : len(Kind)].argmax() == Kind.FLOOR
    numbers = directions[:, len(Kind) + 3 :]
    assert numbers[:, 0].nonzero().tolist() == [[west]]  # visited
    assert numbers[:, 5].nonzero().tolist() == [[north]]  # tried in vain
    stairs = directions[:, Kind.WAY_DOWN - len(Kind)]
    assert (stairs.argmax(), stairs[west]) == (east, 0)
    assert stairs[east] == pytest.approx(2 / 5**0.5)


def test_it_forgets_a_level_on_entering_another_at_the_same_depth():
    first, elsewhere = (next(random_play(score_task(), games, 0))[0] for games in (1, 2))
    elsewhere = {key: rows[1:].copy() for key, rows in elsewhere.items()}
    elsewhere["blstats"][:, tables.NLE_BL_DNUM] += 1
    senses, new = Senses(1, MOVES), Senses(1, MOVES)
    senses.perceive(first, np.array([True]), 0)
    far = slice(-len(Kind) + Kind.BOULDER, None)
    seen = senses.perceive(elsewhere, np.array([False]), np.array([0])).directions[..., far]
    assert seen.equal(new.perceive(elsewhere, np.array([True]), 0).directions[..., far])


def test_every_glyph_of_a_thing_has_that_things_kind():
    names = {nlectl.glyphs.name(glyph): KINDS[glyph] for glyph in range(tables.MAX_GLYPH)}
    expected = {
        "jackal": Kind.MONSTER,
        "tame kitten": Kind.PET,
        "jackal corpse": Kind.FOOD,
        "statue of jackal": Kind.ITEM,
        "gold piece": Kind.GOLD,
        "boulder": Kind.BOULDER,
        "trap door": Kind.TRAP,
        "molten lava": Kind.LIQUID,
        "fountain": Kind.FLOOR,
        "dark part of a room": Kind.FLOOR,
        "unexplored or stone": Kind.UNSEEN,
    }
    assert {name: names[name] for name in expected} == expected


def test_turning_what_it_senses_turns_its_moves():
    *_, step = random_play(score_task(), 3, 0)
    percept, network = Senses(3, MOVES).perceive(*step), FastNetwork(MOVES, 32)
    torch.nn.init.normal_(network.move.weight)
    policy, value = network(percept)
    turned, same = network(percept._replace(directions=percept.directions.roll(2, 1)))
    assert policy.std(1).min() > 0.01
    assert turned.allclose(policy.roll(4, 1), atol=1e-4)
    assert same.allclose(value, atol=1e-4)


def test_advantages_stop_at_the_end_of_an_episode():
    rewards, discounts = torch.tensor([1.0, 2, 4]), torch.tensor([0.5, 0, 0.5])
    estimates = ppo.advantages(rewards, discounts, torch.tensor([1.0, 1, 1, 8]))
    assert estimates.tolist() == pytest.approx([0.5 + ppo.LAMBDA * 0.5, 1, 7])


def test_a_seed_decides_a_run_and_resume_goes_on_with_it(command):
    weights = []
    for seed in (2, 1, 1):
        command(f"train {TINY} --total_steps 40 --seed {seed}")
        weights.append(Checkpoint.load(SAVED).tensors["direction.weight"])
    assert not weights[0].equal(weights[1])
    assert weights[1].equal(weights[2])
    assert "keeps its --preset" in command("train --savedir runs --resume --preset nle", 2)
    assert "takes no --alpha" in command("train --savedir runs --resume --alpha 0.5", 2)
    command("train --savedir runs --resume --total_steps 60 --learning_rate 0")
    after = Checkpoint.load(SAVED)
    assert (after.steps, after.settings.entropy_cost) == (60, 0.005)
    assert after.tensors["direction.weight"].equal(weights[2])
    assert after.tensors["value.bias/exp_avg_sq"].all()
    assert np.loadtxt(LATEST / runs.LOG)[:, 0].tolist() == [20, 40, 60]


def test_a_resumed_runs_flags_are_judged_beside_its_own_settings(command):
    command(f"train {TINY} --total_steps 20")
    line = "train --savedir runs --resume --total_steps 40"
    assert "is over 100,000" in command(f"{line} --batch_size 2048 --unroll_length 50", 2)
    assert command(f"{line} --batch_size 2048 --json")["steps"] == 40


def test_a_signal_saves_it():
    def watch(status):
        if status.steps == 64:
            signal.raise_signal(signal.SIGTERM)

    start = Checkpoint(Settings.of({"preset": "fast", "num_actors": 2}), None)
    assert training.train(start, Path("runs"), watch).steps == Checkpoint.load(SAVED).steps == 64


@pytest.mark.parametrize("task", ["challenge", "skill --des room.des", "sokoban1a"])
def test_it_takes_any_tasks_actions(command, task):
    command(f"train {TINY} --total_steps 60 --env {task}")
    assert len(command("eval --savedir runs --episodes 2 --greedy --json")["episodes"]) == 2


@pytest.mark.parametrize("name", NOT_FAST)
def test_a_flag_of_nles_agent_alone_is_refused_by_name(command, name):
    value = {"use_lstm": "", "reward_clipping": "none"}.get(name, 1)
    assert f"--preset fast takes no --{name}" in command(f"train {TINY} --{name} {value}", 2)
    assert not Path("runs").exists()


def test_nles_agent_still_stores_only_what_format_1_had(command):
    def document(path):
        with safetensors.safe_open(path, "pt") as file:
            return json.loads(file.metadata()["nlectl"])

    command("train --savedir runs --total_steps 1 --hidden_size 2 --unroll_length 1")
    new, old = document(SAVED), document(FORMATS / "agent-1" / runs.CHECKPOINT)
    assert (new["format"], new["settings"].keys()) == (1, old["settings"].keys())
    command(f"train {TINY} --total_steps 1")
    assert document(SAVED)["format"] == 2


def test_the_sample_of_format_2_plays_as_it_did_and_trains_on(command):
    expected = json.loads((FORMATS / "agent-2/outputs.json").read_text())
    assert sample_policies() == pytest.approx(expected, abs=1e-4)
    shutil.copytree(FORMATS / "agent-2", LATEST)
    line = "eval --savedir runs --max_episode_steps 60 --json"
    many = command(f"{line} --episodes 35")["episodes"]
    assert command(f"{line} --episodes 2 --seed 33")["episodes"] == many[33:]
    assert command("train --savedir runs --resume --total_steps 5121 --json")["steps"] == 5632
