"""What all the commands have in common."""

import os
import subprocess
import sys

import pytest

import nlectl
from nlectl.cli import app

COMMANDS = [command.name for command in app.registered_commands]


def run(*arguments, python=(), **environment):
    command = [sys.executable, *python, "-m", "nlectl", *arguments]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_loads_nothing_heavy(command):
    done = run(command, "--help", python=("-X", "importtime"))
    assert done.returncode == 0
    assert "Example" in done.stdout
    assert "\x1b" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"cffi", "docker", "gymnasium", "numpy", "torch"}


@pytest.mark.parametrize("command", COMMANDS)
def test_an_unknown_flag_is_bad_usage(command):
    done = run(command, "--nonsense")
    assert (done.returncode, done.stdout) == (2, "")
    assert "--nonsense" in done.stderr


def test_version():
    assert run("--version").stdout == f"nlectl {nlectl.__version__}\n"


def test_the_shell_completes_a_command():
    done = run(_NLECTL_COMPLETE="complete_bash", COMP_WORDS="nlectl wiz", COMP_CWORD="1")
    assert done.stdout.split() == ["wizlevelport"]


def test_a_reader_that_goes_away_gets_no_traceback(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "nlectl", "wizlevelport", "2", "--seed", "1"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert done.stderr == ""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_output_that_cannot_be_written_is_an_error(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    command = ["sh", "-c", '"$0" -m nlectl --version > /dev/full', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr == "error: cannot write the output: No space left on device\n"
