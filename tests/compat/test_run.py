"""The command, and which processes get the stand-in."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from compat.running import HERE, nlectl_run, output_of
from named_tasks import boxoban_folder

from nlectl.loader import library

WHICH = "import nle, sys; print('ours' if 'nlectl' in sys.modules else 'theirs')"
SOLVE_A_ROOM = """
import gymnasium, minihack
env = gymnasium.make("MiniHack-Room-5x5-v0")
env.reset()
print([env.step(5)[1] for _ in range(4)])
"""


def program(folder, text, name="program.py"):
    (folder / name).write_text(text)
    return folder / name


def test_what_is_checked_inside_a_run(tmp_path):
    files = sorted((HERE / "under_run").glob("*.py"))
    output_of(nlectl_run("-m", "pytest", "-p", "no:cacheprovider", *files, cwd=tmp_path))


@pytest.mark.parametrize("how", [["program.py"], ["-m", "program"]])
def test_arguments_input_and_exit_code_are_the_programs(tmp_path, how):
    program(tmp_path, "import sys; print(__name__, sys.argv[1:], input()); sys.exit(7)")
    arguments = ["--help", "-m", "a b", "--", "$HOME", ""]
    done = nlectl_run(*how, *arguments, cwd=tmp_path, input="typed\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, f"__main__ {arguments} typed\n", "")


def test_signals_reach_the_program(tmp_path):
    waits = program(tmp_path, "import os; print(os.getpid(), flush=True); input()")
    command = [sys.executable, "-m", "nlectl", "run", waits]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == -signal.SIGTERM


def test_a_missing_program_is_named(tmp_path):
    done = nlectl_run("trian.py", cwd=tmp_path)
    assert (done.returncode, "'trian.py'" in done.stderr) == (2, True)
    assert "Traceback" not in done.stderr


def test_the_real_nle_is_shadowed_only_under_run():
    alone = [sys.executable, "-c", "import nlectl, nle; print(nle._pynethack.__file__)"]
    assert subprocess.check_output(alone, text=True).endswith(".so\n")


def test_children_get_it_even_beside_a_checkout_of_nle(tmp_path):
    (tmp_path / "nle").mkdir()
    program(tmp_path, "raise SystemExit('the checkout')", "nle/__init__.py")
    program(tmp_path, WHICH, "which.py")
    script = '"$0" which.py; cd /; "$0" -c "$1"; "$0" -m nlectl run "$0" -c "$1"'
    done = nlectl_run("sh", "-c", script, sys.executable, WHICH, cwd=tmp_path)
    assert output_of(done).split() == ["ours"] * 3


def test_importing_it_loads_nothing_heavy_and_the_users_start_up_still_runs(tmp_path):
    program(tmp_path, "MINE = 'mine'", "sitecustomize.py")
    text = """
import sys, nle, sitecustomize
print(sitecustomize.MINE, {"gymnasium", "numpy", "cffi"} & set(sys.modules))
import gymnasium
print(gymnasium.spec("NetHackScore-v0").entry_point, gymnasium.spec("nlectl/NetHack-v0").name)
"""
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    done = nlectl_run(program(tmp_path, text), env={"PYTHONPATH": path})
    assert output_of(done) == "mine set()\nnle.env.tasks:NetHackScore NetHack\n"


def test_minihack_runs_without_nle_and_without_pkg_resources(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if entry.name.split("-")[0] not in ("nle", "pkg_resources", "setuptools"):
            (packages / entry.name).symlink_to(entry)
    python = tmp_path / "env/bin/python"
    for module in ("nle", "pkg_resources"):
        missing = subprocess.run(
            [python, "-c", f"import {module}"], capture_output=True, check=False
        )
        assert b"ModuleNotFoundError" in missing.stderr
    text = f"""{SOLVE_A_ROOM}
import importlib.metadata, pkg_resources
print(importlib.metadata.version("nle"), pkg_resources.get_distribution("nle").version)
print(pkg_resources.resource_string("nle", "nethackdir/nhdat")[:3])
"""
    done = nlectl_run(program(tmp_path, text), python=python)
    assert output_of(done) == "[0.0, 0.0, 0.0, 1.0]\n1.3.0 1.3.0\nb'  1'\n"


@pytest.mark.parametrize("cache", ["with a space", "program.py/cache"])
def test_minihack_gets_its_level_whatever_the_cache(tmp_path, cache):
    places = {"NLECTL_CACHE_DIR": tmp_path / cache}
    places |= {"NLECTL_LIBRARY": library().artifact.folder, "TMPDIR": tmp_path}
    done = nlectl_run(program(tmp_path, SOLVE_A_ROOM), env=places)
    assert output_of(done) == "[0.0, 0.0, 0.0, 1.0]\n"


def test_temporary_folders_do_not_pile_up(tmp_path):
    places = {"NLECTL_CACHE_DIR": tmp_path / "with a space", "TMPDIR": tmp_path}
    home, artifact = tmp_path / f"nlectl-run-{os.getuid()}", library().artifact.folder
    copy = shutil.copytree(artifact, tmp_path / "copy")
    output_of(nlectl_run("true", env=places | {"NLECTL_LIBRARY": copy}))
    (first,) = home.iterdir()
    shutil.rmtree(copy)
    places["NLECTL_LIBRARY"] = artifact
    for _ in range(2):
        output_of(nlectl_run("true", env=places))
    assert list(tmp_path.glob("nlectl-run-*")) == [home]
    (kept,) = home.iterdir()
    assert kept != first
    home.chmod(0o777)  # where others can write, they could plant code
    assert "only you can write to" in nlectl_run("true", env=places).stderr


def test_a_python_without_nlectl_is_told_so(tmp_path):
    script = 'PYTHONPATH=${PYTHONPATH%%:*} "$0" -S -c "import nle"'
    done = nlectl_run("sh", "-c", script, sys.executable, cwd=tmp_path)
    assert "ImportError: under `nlectl run`, nle needs nlectl" in done.stderr


def fork_of_nle(folder, files):
    for name, text in ({"__init__.py": "raise SystemExit('the fork')"} | files).items():
        (path := folder / "nle" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def test_a_module_that_only_a_fork_has_comes_from_the_fork(tmp_path):
    files = {
        "words/__init__.py": "",
        "words/wrapper.py": "from nle.env import NLE",
        "env/extra.py": "from .tasks import NetHackScore",
        "env/tasks.py": "raise SystemExit('the fork')",
    }
    fork_of_nle(tmp_path, files)
    text = """
from nle.env import extra
from nle.words.wrapper import NLE
print(issubclass(extra.NetHackScore, NLE), hasattr(extra.NetHackScore, "_nlectl_task"))
"""
    assert output_of(nlectl_run(program(tmp_path, text), cwd=tmp_path)) == "True True\n"


def test_what_neither_has_is_named(tmp_path):
    fork_of_nle(tmp_path, {})
    text = """
import importlib.util
print(importlib.util.find_spec("nle.words"))
for line in "import nle.words.wrapper", "from nle.nethack import FIXED", "import nle.scripts.play":
    try:
        exec(line)
    except ModuleNotFoundError as error:
        print(error)
"""
    found, *errors = output_of(nlectl_run(program(tmp_path, text), cwd=tmp_path)).splitlines()
    assert found == "None"
    for name, error in zip(["words", "nethack.FIXED", "scripts"], errors, strict=True):
        assert f"stand-in for nle has no nle.{name}, and neither has {tmp_path}/nle." in error
    assert "nlectl play" in errors[-1]


def test_the_challenge_takes_seeds_with_the_flag_or_beside_a_fork_that_does(tmp_path):
    text = """
from nle.env.tasks import NetHackChallenge
env = NetHackChallenge()
env.seed(3, 4)
env.reset()
print(env.get_seeds())
"""
    seeds = program(tmp_path, text)
    assert "`nlectl run --seed-challenge` allows them" in nlectl_run(seeds).stderr
    assert output_of(nlectl_run("--seed-challenge", seeds)) == "(3, 4, False, None)\n"
    fork_of_nle(tmp_path, {"env/tasks.py": "class NetHackChallenge: ..."})
    assert output_of(nlectl_run(seeds)) == "(3, 4, False, None)\n"


@pytest.mark.parametrize("version", ["0.4", "0", "gym", ""])
def test_a_version_that_nle_never_had_is_refused(version):
    done = nlectl_run("--nle", version, "true")
    assert (done.returncode, "such as 0.7.3 or 0.9" in done.stderr) == (2, True)


def test_the_old_interface_names_the_package_that_it_needs(tmp_path):
    text = "import sys; sys.modules['gym'] = None\nfrom nle.env import NLE"
    assert "needs the package gym" in nlectl_run("--nle", "0.9", program(tmp_path, text)).stderr


def test_boxoban_draws_its_puzzle_from_a_seed_or_from_none(tmp_path):
    text = """
import gymnasium, minihack, random
random.seed(0)
for part in "Unfiltered", "Medium", "Hard":
    env = gymnasium.make(f"MiniHack-Boxoban-{part}-v0")
    def puzzles(seeds):
        return len({(env.reset(seed=seed)[0]["chars"] == ord("#")).tobytes() for seed in seeds})
    print(puzzles([5] * 3), puzzles([None] * 6) > 1, puzzles(range(6)) > 1, len(env.step(0)))
"""
    done = nlectl_run(program(tmp_path, text), env={"NLECTL_BOXOBAN_DIR": boxoban_folder()})
    assert output_of(done) == "1 True True 5\n" * 3
