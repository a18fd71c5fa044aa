"""`--against nle` on a fork: nle 0.8.1's own build, linked again with bugs in two of its files."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from running import path_with, run, run_json

PYTHON = os.environ.get("NLECTL_TEST_PYTHON", "")
ENVIRONMENT = Path(PYTHON).parent.parent
BUILDS = list(ENVIRONMENT.glob("build/*/nle*/build/*/compile_commands.json")) if PYTHON else []
BUGS = Path(__file__).with_name("planted_bugs.c")
#: For each file, the function at whose start a statement goes.
EDITS = {
    "mkmaze.c": ("walkfrom", "planted_in_maze();"),
    "teleport.c": ("level_tele", 'if (planted("teleport")) return;'),
}
ON_THE_FORK = ("--against", "nle", "--python", PYTHON)
A_MAZE = ("stress", "--levels", 40, "--trials", 1, "--seed", 1, *ON_THE_FORK)

pytestmark = pytest.mark.skipif(not BUILDS, reason="needs NLECTL_TEST_PYTHON from make-old-python")


def build_fork(folder, *flags):
    (installed,) = ENVIRONMENT.glob("lib/python3.7/site-packages/nle")
    shutil.copytree(installed, folder / "nle")
    (folder / "src").mkdir()
    shutil.copy(BUGS, folder / "src")
    build, objects = BUILDS[0].parent, []
    for entry in json.loads(BUILDS[0].read_text()):
        *command, _, output, _, source = shlex.split(entry["command"])
        if "/nethack.dir/" not in output:
            continue
        if edit := EDITS.get(Path(source).name):
            text = Path(source).read_text()
            text = re.sub(rf"(?m)^{edit[0]}\([^{{]*{{", rf"\g<0> {edit[1]}", text)
            source = folder / "src" / Path(source).name
            source.write_text(f'#include "{BUGS.name}"\n{text}')
            output = source.with_suffix(".o")
            subprocess.run([*command, "-O1", *flags, "-w", "-o", output, "-c", source], check=True)
        objects.append(build / output)
    libraries = [*build.glob("third_party/*/libfcontext.a"), "-lm", "-lbz2"]
    subprocess.run(["c++", "-shared", "-o", library_of(folder), *objects, *libraries], check=True)
    return folder


def library_of(fork):
    return fork / "nle" / "libnethack.so"


@pytest.fixture(scope="module")
def fork(tmp_path_factory):
    return build_fork(tmp_path_factory.mktemp("fork"), "-gdwarf-5")


def find(fork, bug):
    (finding,) = run_json(*A_MAZE, expect=3, PLANTED=bug, PYTHONPATH=path_with(fork))["findings"]
    assert finding["reproduced"]
    return finding


def place_of(bug):
    lines = BUGS.read_text().splitlines()
    (line,) = (n for n, text in enumerate(lines, 1) if text.endswith(f"/* {bug} */"))
    return f"nethack/src/{BUGS.name}", line


def innermost_place(finding):
    return finding["backtrace"][0]["file"], finding["backtrace"][0]["line"]


@pytest.mark.parametrize(
    ("bug", "function"),
    [("static", "static_helper"), ("inlined", "inlined_helper"), ("overrun", "overrun")],
)
def test_a_fault_deep_in_a_recursion_is_a_fault_with_its_line(fork, bug, function):
    finding = find(fork, bug)
    assert (finding["kind"], finding["signature"]) == ("fault", f"fault in {function}")
    assert innermost_place(finding) == place_of(bug)
    recursion = max(finding["backtrace"], key=lambda call: call["repeats"])
    assert (recursion["function"], recursion["repeats"] > 30) == ("walkfrom", True)
    source = (fork / recursion["file"].removeprefix("nethack/")).read_text().splitlines()
    assert "walkfrom(" in source[recursion["line"] - 1]


def test_dwarf_4_gives_the_same_line(tmp_path):
    finding = find(build_fork(tmp_path, "-gdwarf-4"), "inlined")
    assert finding["signature"] == "fault in inlined_helper"
    assert innermost_place(finding) == place_of("inlined")


@pytest.mark.parametrize(
    ("arguments", "function"),
    [
        (["--strip-debug"], "static_helper"),
        (["--strip-all"], "walkfrom"),
        (["--update-section", f".debug_info={BUGS}"], "static_helper"),  # damaged
    ],
)
def test_a_library_with_less_information_names_what_it_can(fork, tmp_path, arguments, function):
    shutil.copytree(fork / "nle", tmp_path / "nle")
    subprocess.run(["objcopy", *arguments, library_of(tmp_path)], check=True)
    finding = find(tmp_path, "static")
    assert finding["signature"] == f"fault in {function}"
    assert innermost_place(finding) == ("libnethack", 0)


def test_a_few_large_frames_are_a_stack_overflow(fork):
    finding = find(fork, "recursion")
    assert finding["signature"] == "stack-overflow in descend"
    assert finding["backtrace"][0]["repeats"] < 8


def test_a_teleport_that_does_nothing_is_missed_and_not_blamed_on_the_user(fork):
    command = ("stress", "--levels", "10,mines:8", "--trials", 2, *ON_THE_FORK, "--json")
    broken = {"PLANTED": "teleport", "PYTHONPATH": path_with(fork)}
    done = run(*command, expect=1, **broken)
    result = json.loads(done.stdout)
    assert [(row["reached"], row["missed"]) for row in result["levels"]] == [(0, 2), (0, 2)]
    assert "passwd" not in done.stdout + done.stderr
    again = ("repro", result["missed"][0]["reproducer"], *ON_THE_FORK)
    assert run_json(*again, expect=3, **broken)["kind"] == "missed"
