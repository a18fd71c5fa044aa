"""The docs' examples run, and their commands and links are real."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import typer.main

from nlectl.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "CHANGELOG.md"]
#: The pages whose console blocks are sessions to be played, and their environment with an old nle.
TRANSCRIPTS = [ROOT / "docs/against-nle.md", ROOT / "docs/reports.md"]
OLD_ENVIRONMENT = "~/envs/old"


#: The shell examples that are not run here, each with the reason. All others are.
NOT_RUN = {
    r"^make |^pip |^\. ": "CI itself begins so",
    r"^docker |nlectl build .*--(target|profile)": "minutes of compiling: tests/builder has them",
    r"^gdb ": "it needs a person: tests/builder/test_profiles.py drives gdb",
    r"nlectl (train|eval)|nle\.agent|nle_data/": "minutes of training: tests/agent trains briefly",
    r"^nlectl (bench|stress --levels all)": "minutes long by design",
    r"--corpus |^genhtml ": "minutes long too: tests/stress/test_guided.py has short campaigns",
    r"^nlectl play (?!--random)": "it needs a person: tests/play types the keys",
    r"--source ~|\$library": "it needs the reader's own source: tests/builder builds one",
    r"--python ~": "it needs the reader's old environment",
    r"--against nle": "a hang takes nle ten seconds: tests/stress has that one",
}


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def shell_commands(page):
    return "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()


def cheap_commands(page):
    return [line for line in shell_commands(page) if not re.search("|".join(NOT_RUN), line)]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


# tests/trainers runs that page's programs, which need the trainers.
@each([page for page in PAGES if blocks(page, "python") and page.name != "trainers.md"])
def test_a_pages_examples_run_in_order(page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    command = [sys.executable, "examples.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


def readers_environment(folder):
    """`folder` becomes the reader's clone."""
    shutil.copytree(ROOT / "docs", folder / "docs")
    return os.environ | {
        "PATH": f"{sysconfig.get_path('scripts')}{os.pathsep}{os.environ['PATH']}",
        "DOCKER_HOST": f"unix://{folder}/none",
        "XDG_DATA_HOME": str(folder),
    }


@each([page for page in PAGES if cheap_commands(page)])
def test_a_pages_commands_run_in_order(page, tmp_path):
    environment = readers_environment(tmp_path)
    for line in cheap_commands(page):
        command = ["bash", "-o", "pipefail", "-c", line]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False
        )
        crashes = re.search("^nlectl repro|--stack-size", line)
        assert done.returncode == (3 if crashes else 0), f"{line}\n{done.stderr}"


@each(TRANSCRIPTS)
def test_a_pages_transcripts_are_true(page, tmp_path):
    """A command prints the lines below it, among others. It succeeds, unless `echo $?` follows."""
    if not (python := os.environ.get("NLECTL_TEST_PYTHON")):
        pytest.skip("NLECTL_TEST_PYTHON is not set: see .ci/make-old-python")
    environment = readers_environment(tmp_path)
    text = "".join(blocks(page, "console"))
    steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", text)
    assert steps
    for line, shown, code in steps:
        line = line.replace(OLD_ENVIRONMENT, shlex.quote(str(Path(python).parent.parent)))  # noqa: PLW2901
        status, output = run_at_a_keyboard(line, cwd=tmp_path, env=environment)
        assert status == int(code or 0), f"{line}\n{output}"
        printed = iter(output.splitlines())
        for claim in shown.splitlines():
            pattern = re.compile(" +".join(map(re.escape, claim.split())).replace(r"\.\.\.", ".*"))
            assert any(pattern.fullmatch(p.strip()) for p in printed), f"{line}\n{claim}\n{output}"


def run_at_a_keyboard(line, **arguments):
    """The shell's own `$?`, and all output. nle-ttyplay needs a terminal as its input."""
    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal) as stdin:  # noqa: PTH123
        done = subprocess.run(
            ["bash", "-c", f"{line}; exit $?"],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
            **arguments,
        )
    return done.returncode, done.stdout.decode("utf-8", "replace")


@each(PAGES)
def test_every_command_and_flag_exists(page):
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"(?m)^nlectl ([^|>\n]*)", "\n".join(shell_commands(page))):
        name, *words = shlex.split(line, comments=True)
        assert name in commands or name.startswith("-"), line
        if name in commands and name != "run":  # whose flags are another program's
            known = {flag for p in commands[name].params for flag in (*p.opts, *p.secondary_opts)}
            assert {w.partition("=")[0] for w in words if w.startswith("--")} <= known, line


@each(PAGES)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


@each([ROOT / "docs/architecture.md", ROOT / "docs/CONTRIBUTING.md"])
def test_every_file_that_a_guide_names_exists(page):
    named = re.findall(r"`((?:nlectl|native|tests|docs)/[\w./]*)`", page.read_text("utf-8"))
    assert len(named) > 10
    assert [name for name in named if not (ROOT / name).exists()] == []
