"""Which interface a program gets, on each release of gym and of Gymnasium."""

import os
import subprocess
import sys

import pytest
from old_programs.releases import run_text, with_releases
from reference import frozen_environment

#: How many values a step gives tells the interfaces apart.
SIZE = """
def size(env):
    env.reset()
    return len(env.step(0))
"""
CLASS = "from nle.env.tasks import NetHackScore\n"


@pytest.mark.parametrize(
    ("imports", "size"),
    [
        ("import gym\n" + CLASS, 4),
        (CLASS + "import gym", 4),
        (CLASS + "def later():\n    from gym import spaces", 4),
        ("import uses_gymnasium\n" + CLASS + "import gym", 4),
        ("from only_nle import NetHackScore\nimport gym.spaces", 4),
        ("import uses_gym\n" + CLASS, 4),
        ("import uses_gym\n" + CLASS + "import gymnasium as gym", 5),
        ("try:\n    import gymnasium as gym\nexcept ImportError:\n    import gym\n" + CLASS, 5),
        ("import posing\nimport gym\n" + CLASS, 5),
        (CLASS, 5),
        ("from arena.own import NetHackScore\nimport gymnasium", 5),
    ],
)
def test_a_class_follows_the_imports_in_any_order(tmp_path, imports, size):
    for name, text in {"uses_gym": "import gym", "uses_gymnasium": "import gymnasium"}.items():
        (tmp_path / f"{name}.py").write_text(text)
    (tmp_path / "posing.py").write_text("import gymnasium, sys; sys.modules['gym'] = gymnasium")
    (tmp_path / "arena").mkdir()
    (tmp_path / "arena/gym.py").write_text("Arena = None")
    (tmp_path / "arena/own.py").write_text(f"from .gym import Arena\n{CLASS}")
    (tmp_path / "only_nle.py").write_text(CLASS)
    text = f"{imports}\n{SIZE}\nimport nle\nprint(size(NetHackScore()), nle.__version__)"
    assert run_text(tmp_path, text) == f"{size} {'0.9.1' if size == 4 else '1.3.0'}\n"


@pytest.mark.parametrize(("flag", "other", "size"), [("0.9", "gymnasium", 4), ("1.3", "gym", 5)])
def test_the_flag_outranks_the_imports(tmp_path, flag, other, size):
    text = f"import {other}\n{CLASS}{SIZE}print(size(NetHackScore()))"
    assert run_text(tmp_path, text, flags=["--nle", flag]) == f"{size}\n"


def test_the_installed_nle_decides_for_a_program_that_shows_nothing(tmp_path):
    (tmp_path / "nle").mkdir()
    (tmp_path / "nle/__init__.py").touch()
    (tmp_path / "nle/version.py").write_text("__version__ = '0.9.0+fork'")
    assert run_text(tmp_path, f"{CLASS}{SIZE}print(size(NetHackScore()))") == "4\n"


@pytest.mark.parametrize("order", [("gym", "gymnasium"), ("gymnasium", "gym")])
def test_each_package_makes_its_own_kind_in_one_process(tmp_path, order):
    text = f"""
import nle, gym, gymnasium
{SIZE}
for package in ({", ".join(order)}):
    env = package.make("NetHackScore-v0")
    kinds = [kind.__name__ for kind in (gym, gymnasium) if isinstance(env, kind.Env)]
    assert isinstance(env.observation_space, package.spaces.Dict)
    print(*kinds, size(env), len(env.get_seeds()))
"""
    lines = {"gym": "gym 4 3", "gymnasium": "gymnasium 5 4"}
    assert run_text(tmp_path, text).splitlines() == [lines[name] for name in order]


@pytest.mark.parametrize(("flag", "package", "size"), [("1.3", "gym", 4), ("0.9", "gymnasium", 5)])
def test_make_gives_its_own_kind_whatever_the_flag(tmp_path, flag, package, size):
    text = f"import nle, {package}\n{SIZE}print(size({package}.make('NetHackScore-v0')))"
    assert run_text(tmp_path, text, flags=["--nle", flag]) == f"{size}\n"


def test_a_spec_gives_its_own_kind_in_a_child_that_would_choose_that_too(tmp_path):
    text = """
import gym, gymnasium, nle
if __name__ == "__main__":
    gym.make("NetHackScore-v0")
    envs = gymnasium.make_vec("NetHackScore-v0", 1, "async", {"context": "spawn"})
    print(envs.reset()[0]["blstats"].shape)
    envs.close()
"""
    assert run_text(tmp_path, text, "gymnasium-1.0") == "(1, 27)\n"


def test_a_programs_own_gym_is_not_the_package(tmp_path):
    (tmp_path / "gym.py").touch()
    assert run_text(tmp_path, f"import gym\n{CLASS}{SIZE}print(size(NetHackScore()))") == "5\n"


def test_a_program_that_shows_nothing_is_told_of_the_flag(tmp_path):
    (tmp_path / "nle").mkdir()  # hides any that is installed
    (tmp_path / "nle/__init__.py").touch()
    text = f"import warnings\nwarnings.showwarning = lambda text, *_: print(text)\n{CLASS}"
    assert "`nlectl run --nle 0.9`" in run_text(tmp_path, text)


def test_minihack_decides_and_says_so_if_it_is_overruled(tmp_path):
    text = f"""
import gymnasium
from nle.env.tasks import TASK_ACTIONS
from minihack.envs.room import MiniHackRoom5x5
{SIZE}
try:
    print(size(MiniHackRoom5x5()))
except ValueError as error:
    print(error)
"""
    assert run_text(tmp_path, text, "minihack-0.1.6") == "4\n"
    overruled = run_text(tmp_path, text, "minihack-0.1.6", flags=["--nle", "1.3"])
    assert "Use `nlectl run --nle 0.9.1`" in overruled


def test_a_child_that_only_unpickles_gets_its_parents_interface(tmp_path):
    child = f"import pickle, sys\n{SIZE}print(size(pickle.load(sys.stdin.buffer)()), flush=True)"
    text = f"""
import gym, pickle, subprocess, sys
{CLASS}
for start in ("", "import gymnasium\\n"):
    command = [sys.executable, "-c", start + {child!r}]
    subprocess.run(command, input=pickle.dumps(NetHackScore), check=True)
"""
    assert run_text(tmp_path, text) == "4\n5\n"


@pytest.mark.parametrize("release", [["gym-0.19"], ["gym-0.21"], [], ["gym-0.24"], ["gym-0.26"]])
def test_each_gym(tmp_path, release):
    if release == ["gym-0.21"] and sys.version_info >= (3, 12):
        pytest.skip("gym 0.21 cannot be imported on this Python")
    text = """
import nle, gym
env = gym.make("NetHack-v0", wizard=True, max_episode_steps=50).unwrapped
print(env.seed(1, 2), b"meatball" in env.reset(wizkit_items=["meatball"])["inv_strs"].tobytes())
env = gym.make("NetHackScore-v0")
assert env.observation_space.contains(env.reset())
_, reward, done, info = env.step(0)
print(reward, done, info["end_status"].name, len(env.unwrapped.render("ansi").splitlines()))
"""
    assert run_text(tmp_path, text, *release) == "(1, 2, False) True\n-0.01 False RUNNING 21\n"


@pytest.mark.parametrize(
    ("package", "release"), [("gym", []), ("gymnasium", []), ("gymnasium", ["gymnasium-1.0"])]
)
def test_a_vector_of_new_processes(tmp_path, package, release):
    text = f"""
import {package} as gym, nle
if __name__ == "__main__":
    make = lambda: gym.make("NetHackScore-v0")
    envs = gym.vector.AsyncVectorEnv([make], context="spawn")
    envs.reset()
    print(*envs.step([0])[1])
    envs.close()
"""
    assert run_text(tmp_path, text, *release) == "-0.01\n"


@pytest.mark.parametrize(("version", "size"), [("0.7.2", 25), ("0.7", 26), ("0.9.0", 27)])
def test_earlier_versions_have_fewer_numbers(tmp_path, version, size):
    text = """
import gym
from nle import nethack
env = gym.make("NetHackScore-v0")
env.reset()
stats, raw = env.step(22)[0]["blstats"], nethack.Nethack(["blstats"], ttyrec=None).reset()[0]
shapes = {stats.shape, raw.shape, env.observation_space["blstats"].shape, nethack.BLSTATS_SHAPE}
print(shapes, nethack.NLE_BLSTATS_SIZE, stats[nethack.NLE_BL_DLEVEL])
"""
    assert run_text(tmp_path, text, flags=["--nle", version]) == f"{{({size},)}} {size} 1\n"


@pytest.mark.parametrize("release", [[], ["gymnasium-1.0"]])
def test_our_own_environments_ask_for_a_newer_gymnasium(tmp_path, release):
    text = "import gymnasium, nlectl; print(nlectl.Game().reset(1)['blstats'][12])\n"
    text += "gymnasium.make('nlectl/NetHackScore-v0')"
    environment = os.environ | with_releases(*release)
    for arguments, shown in (
        (["-c", text], "1\n"),
        (["-m", "nlectl", "play", "--random", "--env", "eat"], ""),
    ):
        done = subprocess.run(
            [sys.executable, *arguments],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert (done.returncode, done.stdout) == (1, shown)
        assert "own environments need Gymnasium 1.1 or later" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(
    "NLECTL_TEST_PYTHON" not in os.environ,
    reason="NLECTL_TEST_PYTHON is not set: see .ci/make-old-python",
)
def test_beside_a_real_nle_of_that_time(tmp_path):
    """The seeds are some whose moon is ordinary, as is that of the frozen clock."""
    text = """
import gym, random, zlib
from nle import nethack
from nle.env import tasks

calls = []
class Watched(tasks.NetHackStaircase):
    def _check_abort(self, observation):
        calls.append("abort")
        return super()._check_abort(observation)
    def _is_episode_end(self, observation):
        calls.append("end")
        return super()._is_episode_end(observation)

keys = ("glyphs", "blstats", "inv_letters", "tty_cursor")
for kind, arguments in [
    (tasks.NetHackScore, {"max_episode_steps": 300, "archivefile": None}),
    (tasks.NetHackChallenge, {"no_progress_timeout": 20}),
    (Watched, {"max_episode_steps": 5}),
]:
    for seed in (1, 2, 4):
        env, rng = kind(observation_keys=keys, **arguments), random.Random(seed)
        [game] = [value for value in vars(env).values() if isinstance(value, nethack.Nethack)]
        nethack.Nethack.set_initial_seeds(game, seed, seed, False)
        seen, done = env.reset(), False
        while not done:
            print([zlib.crc32(seen[key].tobytes()) for key in keys])
            seen, reward, done, info = env.step(int(rng.random() * len(env._actions)))
            print(reward, done, int(info["end_status"]), info["is_ascended"])
print(calls)
"""
    ours = run_text(tmp_path, text, flags=["--nle", "0.8.1"])
    command = [os.environ["NLECTL_TEST_PYTHON"], "-I", "program.py"]
    theirs = subprocess.check_output(command, cwd=tmp_path, env=frozen_environment(), text=True)
    assert ours.splitlines() == theirs.splitlines()
