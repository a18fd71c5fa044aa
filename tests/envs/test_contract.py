"""One contract for every kind of task. A new kind gets a row in KINDS."""

import copy
import dataclasses
import json
import pickle

import gymnasium
import numpy as np
import pytest
from game_folders import Witness, assert_served, witness_plain
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from rooms import NAVIGATION, SKILL, busy_room
from sample_tasks import Strayers, Wanderer
from vector_traces import assert_same, sync

import nlectl
from nlectl.core.task import Task, Verdict
from nlectl.envs import CrashWarning, NetHackScore, NetHackVectorEnv, StepStatus
from nlectl.levels import GroupedRewardManager, MiniHackNavigation, SequentialRewardManager

X = nlectl.tables.NLE_BL_X
LIMIT = 30
ANOTHER_GAME = {"format": 1, "seed": 1, "character": "sam", "wizard": False}


class Hooks(Task):
    """It chooses settings, overrules the verdict and replaces the penalty."""

    has_hooks, keys, chosen_settings = True, ("blstats",), ("character",)

    def __init__(self, goal):
        super().__init__(goal)
        self.starts = {}

    def choose_settings(self, seeds, settings):
        for row in settings:
            character = ("val-hum-law-fem", "sam-hum-law-mal")[seeds[row].core % 2]
            settings[row] = dataclasses.replace(settings[row], character=character)

    def begin(self, rows, batch):
        self.starts |= {row: batch.arrays["blstats"].item(row, X) for row in rows}

    def judge(self, step):
        for row in step.rows:
            moved = step.games[row].observation["blstats"][X] - self.starts[row]
            if abs(moved) >= 3:
                step.verdicts[row] = Verdict.SUCCEEDED if moved > 0 else Verdict.FAILED

    def pay(self, step):
        own = (step.statuses == StepStatus.TASK_SUCCESSFUL) - 0.5
        step.rewards += np.where(step.stepped, own - step.penalties, 0)

    def get_state(self, row):
        return self.starts.get(row)

    def set_state(self, row, state):
        self.starts[row] = state


class Hooked(NetHackScore):
    def _make_task(self, arguments):
        return Hooks(self.task_spec.goal)


class OwnLevel(MiniHackNavigation):
    """As MiniHack's users write theirs."""

    def __init__(self, lose, **arguments):
        super().__init__(des_file=busy_room(), reward_lose=lose, **arguments)


def sees_the_sink(env, before, action, after):
    return 0.125 * env.screen_contains("sink") + action / 1024 + after[4][X] - before[4][X]


def manager(kind=nlectl.RewardManager, function=None):
    made = kind()
    made.add_location_event("sink", reward=2)
    made.add_message_event(["apple"], reward=4)
    if function:
        made.add_custom_reward_fn(function)
    return made


def grouped():
    made = GroupedRewardManager()
    made.add_reward_manager(manager(SequentialRewardManager), terminal_sufficient=True)
    made.add_reward_manager(manager(function=sees_the_sink))
    return made


nlectl.envs.register("Wanderer-v0", Wanderer, kwargs={"target": 9})
nlectl.envs.register("BatchStrayers-v0", Strayers)
nlectl.envs.register("Hooked-v0", Hooked)
nlectl.envs.register("OwnLevel-v0", OwnLevel, kwargs={"lose": -5})

LEVEL_ENDINGS = {"limit", "death", "success"}
#: Each kind's id and arguments, and the endings that random actions must reach.
KINDS = {
    "score": (
        "nlectl/NetHackScore-v0",
        {"penalty_mode": "linear", "penalty_time": -1},
        {"limit"},
    ),
    "exploration": ("nlectl/NetHackScout-v0", {"seeds": range(5)}, {"limit"}),
    "no progress": (
        "nlectl/NetHackChallenge-v0",
        {"no_progress_timeout": 12},
        {"limit", "no progress"},
    ),
    "crash": (
        "nlectl/NetHackScore-v0",
        {
            "wizard": True,
            "actions": "#pa\ry",
            "allow_all_modes": True,
            "allow_all_yn_questions": True,
        },
        {"limit", "crash"},
    ),
    "custom task": ("Wanderer-v0", {"penalty_step": -0.25}, {"limit", "success"}),
    "batch task": ("BatchStrayers-v0", {"actions": "hjklyubns"}, {"limit", "success", "failure"}),
    "starts": (
        "nlectl/NetHackScout-v0",
        {"starts": [nlectl.Start(3, "val", ["apple"], 5), {**ANOTHER_GAME, "keys": "6a6a6c"}]},
        {"limit"},
    ),
    "all hooks": ("Hooked-v0", {}, {"limit", "success", "failure"}),
    "level": (NAVIGATION, {"reward_win": 5, "reward_lose": -3}, LEVEL_ENDINGS),
    "level subclass": ("OwnLevel-v0", {}, LEVEL_ENDINGS),
    "events": (NAVIGATION, {"reward_manager": manager()}, LEVEL_ENDINGS),
    "functions": (SKILL, {"reward_manager": grouped(), "actions": "hjklyubn"}, LEVEL_ENDINGS),
}

pytestmark = pytest.mark.filterwarnings("ignore::nlectl.envs.CrashWarning")


@pytest.fixture(params=KINDS)
def kind(request):
    task, arguments, endings = KINDS[request.param]
    arguments = {"max_episode_steps": LIMIT, **arguments}
    if task in (NAVIGATION, SKILL):
        arguments["des_file"] = busy_room()
    arguments["observation_keys"] = ("blstats", "chars_crop")
    return task, arguments, endings


def play(env, steps, seed=0):
    """Each step's results, and each reset's."""
    results = []
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=steps):
        results.append(env.step(action))
        if any(results[-1][2:4]):
            results.append(env.reset())
    return results


def begun(task, arguments, seed=3):
    env = gymnasium.make(task, **arguments)
    env.reset(seed=seed)
    play(env, 40, seed)
    return env


@pytest.mark.parametrize("mode", AutoresetMode)
def test_plain_equals_vector(kind, mode):
    task, arguments, _ = kind
    native = gymnasium.make_vec(task, 4, autoreset_mode=mode, messages=True, **arguments)
    assert isinstance(native, NetHackVectorEnv)
    assert assert_same(native, sync(task, 4, mode, **arguments), 130)[1] > 3


def repickled(thing):
    return pickle.loads(pickle.dumps(thing))


def restored(task, arguments, state):
    env = gymnasium.make(task, **arguments)
    nlectl.restore(env, state)
    return env


def test_snapshot_restore_deepcopy_and_pickle_change_nothing(kind):
    task, arguments, _ = kind
    env, untouched = begun(task, arguments), begun(task, arguments)
    state = nlectl.snapshot(env)
    copies = [copy.deepcopy(env), repickled(env), env]
    copies += [restored(task, arguments, each) for each in (state, repickled(state))]
    record, expected = untouched.unwrapped.reproducer(), play(untouched, 100)
    nlectl.restore(untouched, state)
    for each in (*copies, untouched):
        assert each.unwrapped.reproducer() == record
        assert data_equivalence(play(each, 100), expected, exact=True)


def test_a_vectors_snapshots_change_nothing(kind):
    task, arguments, _ = kind
    envs, fresh = (gymnasium.make_vec(task, 3, **arguments) for _ in range(2))
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(100, 3))
    envs.reset(seed=0)
    for row in actions[:LIMIT]:  # so that some episodes have just ended
        envs.step(row)
    states = envs.snapshot()
    expected = [envs.step(row) for row in actions]
    for each, given in [(envs, states), (fresh, repickled(states))]:
        each.restore(given)
        assert data_equivalence([each.step(row) for row in actions], expected, exact=True)


def test_one_snapshot_leaves_each_environment_its_own_seeds(kind):
    task, arguments, _ = kind
    envs, untouched = (gymnasium.make_vec(task, 4, **arguments) for _ in range(2))
    for each in (envs, untouched):
        each.reset(seed=0)
    envs.restore(envs.snapshot(1)[0])
    assert envs.reset()[1]["seed"].tolist() == untouched.reset()[1]["seed"].tolist()


#: For each ending: `end_status`, `terminated`, `truncated`, and the key that only it has in `info`.
ENDINGS = {
    "limit": (StepStatus.RUNNING, False, True, None),
    "no progress": (StepStatus.ABORTED, False, True, None),
    "crash": (StepStatus.ABORTED, False, True, "reproducer"),
    "death": (StepStatus.DEATH, True, False, "death"),
    "failure": (StepStatus.DEATH, True, False, None),
    "success": (StepStatus.TASK_SUCCESSFUL, True, False, None),
}


def test_every_ending_has_one_status(kind):
    task, arguments, expected = kind
    env, seen, steps = gymnasium.make(task, **arguments), set(), 0
    names = {signs: name for name, signs in ENDINGS.items()}
    env.reset(seed=0)
    for action in np.random.default_rng(0).integers(env.action_space.n, size=6000):
        _, _, terminated, truncated, info = env.step(action)
        steps += 1
        if not terminated and not truncated:
            assert info["end_status"] == StepStatus.RUNNING
            continue
        (extra,) = info.keys() & {"death", "reproducer"} or [None]
        assert truncated or steps < LIMIT
        seen.add(names[info["end_status"], terminated, truncated and not terminated, extra])
        record = json.loads(json.dumps(env.unwrapped.reproducer()))
        assert (record["end_status"], record.get("death")) == (
            info["end_status"],
            info.get("death"),
        )
        assert (record["task"], len(record["actions"]) // 2) == (
            task.removeprefix("nlectl/"),
            steps,
        )
        env.reset()
        steps = 0
    assert seen >= expected


def test_the_constructors_limit_is_the_wrappers(kind):
    task, arguments, _ = kind
    wrapped = gymnasium.make(task, **arguments)
    bare = type(wrapped.unwrapped)(**{**wrapped.spec.kwargs, "max_episode_steps": LIMIT})
    assert data_equivalence(bare.reset(seed=1), wrapped.reset(seed=1))
    ours, theirs = (
        [(*step[1:-1], step[-1]["end_status"]) for step in play(env, 200)]
        for env in (bare, wrapped)
    )
    assert ours == theirs


def test_a_recording_has_the_episodes_record_beside_it(kind, tmp_path):
    task, arguments, _ = kind
    env = gymnasium.make(task, save_ttyrec_every=1, savedir=tmp_path, **arguments)
    env.reset(seed=1)
    rng = np.random.default_rng(0)
    while not any(env.step(rng.integers(env.action_space.n))[2:4]):
        pass
    record = env.unwrapped.reproducer()
    env.close()
    (path,) = tmp_path.glob("*.json")
    assert nlectl.load_reproducer(path) == record
    keys = enumerate(bytes.fromhex(record["keys"]))
    assert (
        bytes(k for at, k in keys if at not in record["automatic_keys"]).hex() == record["actions"]
    )


@pytest.mark.parametrize("how", ["save_keys", "save_ttyrec_every"])
def test_a_dataset_gives_the_steps_that_were_played(kind, how, tmp_path):
    task, arguments, _ = kind
    with gymnasium.make(task, savedir=tmp_path, **{how: 1}, **arguments) as env:
        actions = np.random.default_rng(0).integers(env.action_space.n, size=250)
        episodes = witness_plain(env, actions)
    assert_served(tmp_path, episodes)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_a_dataset_gives_the_steps_that_a_vector_played(kind, mode, tmp_path):
    task, arguments, _ = kind
    arguments = {"autoreset_mode": mode, "save_keys": True, "savedir": tmp_path, **arguments}
    envs = gymnasium.make_vec(task, 3, **arguments)

    def row(observations, index):
        return {key: rows[index] for key, rows in observations.items()}

    observations, ended = envs.reset(seed=0)[0], np.zeros(3, bool)
    episodes = list(running := [Witness(row(observations, index)) for index in range(3)])
    for actions in np.random.default_rng(0).integers(envs.single_action_space.n, size=(90, 3)):
        observations, *results, info = envs.step(actions)
        begins = ended if mode is AutoresetMode.NEXT_STEP else np.zeros(3, bool)
        ended = results[1] | results[2]
        for index in np.flatnonzero(~begins):
            is_final = ended[index] and mode is AutoresetMode.SAME_STEP
            seen = info["final_obs"][index] if is_final else row(observations, index)
            running[index].add(actions[index], seen, *(each[index] for each in results))
        if mode is AutoresetMode.DISABLED and ended.any():
            observations = envs.reset(options={"reset_mask": ended})[0]
        for index in np.flatnonzero(begins if mode is AutoresetMode.NEXT_STEP else ended):
            running[index] = Witness(row(observations, index))
            episodes.append(running[index])
    envs.close()
    assert_served(tmp_path, episodes)


def test_each_game_takes_its_settings_at_its_own_reset_and_stays_the_same_object():
    envs = gymnasium.make_vec("Hooked-v0", 2)
    games = [member.game for member in envs.members]
    envs.reset(seed=[0, 1])
    assert [game.settings.character[:3] for game in games] == ["val", "sam"]
    envs.reset(seed=[1, 0], options={"reset_mask": np.array([True, False])})
    assert [game.settings.character[:3] for game in games] == ["sam", "sam"]
    assert games == [member.game for member in envs.members]


def test_a_crash_in_a_task_with_hooks_says_how_it_ended():
    _, arguments, _ = KINDS["crash"]
    env = Wanderer(**arguments)
    env.reset(seed=1)
    with pytest.warns(CrashWarning):
        _, reward, _, truncated, info = [env.step(key) for key in "#pa\ry"][-1]
    assert (reward, truncated) == (0, True)
    assert info["reproducer"] == {**env.reproducer(), "kind": "panic"}
