"""What all the commands have in common."""

import json
import os
import re
import signal
import subprocess
import time

import pytest
from corpus import DATA
from running import COMMAND, run, run_json
from terminals import Program
from ttyrecs import SAMPLES, counting

import nlectl
from nlectl.cli import app

COMMANDS = [[], *([command.name] for command in app.registered_commands)]
each_command = pytest.mark.parametrize("command", COMMANDS, ids=" ".join)


@each_command
def test_help_has_an_example_and_loads_nothing_heavy(command):
    done = run(*command, "--help", PYTHONPROFILEIMPORTTIME=1)
    assert "Example: nlectl " in done.stdout
    assert "\x1b" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"cffi", "docker", "gymnasium", "numpy", "torch"}


@each_command
def test_an_unknown_flag_is_bad_usage(command):
    done = run(*command, "--nonsense", expect=2)
    assert done.stdout == ""
    advice = " ".join(["nlectl", *command, "--help"])
    assert re.fullmatch(f"error: .*--nonsense.*\nSee `{advice}`.\n", done.stderr)


def test_no_command_gives_the_help():
    assert run().stdout == run("--help").stdout


def test_version():
    assert run("--version").stdout == f"nlectl {nlectl.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "word"),
    [("wiz", "wizlevelport"), ("stress --lev", "--levels"), ("repro --profile u", "ubsan")],
)
def test_the_shell_completes(typed, word):
    line = {"COMP_WORDS": f"nlectl {typed}", "COMP_CWORD": len(typed.split())}
    assert run(_NLECTL_COMPLETE="complete_bash", **line).stdout.split() == [word]


def test_installing_the_completion_shows_no_escape_codes(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("_TYPER_COMPLETE_TEST_DISABLE_SHELL_DETECTION", "1")
    with Program("--install-completion", "bash") as program:
        assert program.finish() == 0
    assert program.output.startswith(b"bash completion installed in")


def test_an_error_does_not_steer_the_terminal():
    assert r"no\x1b[2Jfile" in run("repro", "no\x1b[2Jfile", expect=1).stderr


def test_names_and_paths_do_not_steer_the_terminal(tmp_path):
    level, folder = DATA / "escapes-in-names.des", tmp_path / "a\x1b[2J\r\x9bb"
    done = run("play", "--random", "--des", level, "--seed", 1, "--record", folder)
    assert r"called Bob\x1b[41m\x1b]0;TITLE\x07" in done.stdout
    assert r"a\x1b[2J\r\x9bb" in done.stderr
    (game,) = folder.glob("*.bz2")
    game.write_bytes(game.read_bytes()[:-3])
    done = run("replay", game, "--export", folder / "game.cast")
    assert r"a\x1b[2J\r\x9bb" in done.stdout
    assert re.search(r"warning: .*a\\x1b\[2J", done.stderr)


def test_nothing_steers_the_terminal_beside_a_progress_bar(tmp_path):
    (tmp_path / "bar.py").write_text(
        "import sys\n"
        "from nlectl.cli.process import handle_signals_and_errors\n"
        "from nlectl.progress import progress_bar\n"
        "with handle_signals_and_errors(), progress_bar(['log\\033[41m']) as progress:\n"
        "    progress('stage\\033[41m', 0, 1)\n"
        "    print('note\\033[41m', file=sys.stderr)\n"
    )
    with Program("run", tmp_path / "bar.py") as program:
        assert program.finish() == 0
    assert b"\033[?25l" in program.output  # the bar's own sequences pass
    for text in (b"log", b"stage", b"note"):
        assert text + rb"\x1b[41m" in program.output


def with_redirection(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@each_command
def test_a_closed_stdout_is_an_error(command):
    done = with_redirection(">&-", *command)
    assert done.returncode == 1
    assert done.stderr == "error: cannot write the output: standard output is closed\n"


def test_a_closed_stdin_is_empty_and_a_closed_stderr_leaves_the_output_alone():
    done = with_redirection("<&- 2>&-", "replay", "-", "--info", "--json")
    assert (done.returncode, json.loads(done.stdout)["output_records"]) == (0, 0)


def test_a_symbol_that_the_locale_lacks_is_no_error():
    game = SAMPLES / "servers" / "ibm.ttyrec"
    assert "???" in run("replay", game, PYTHONIOENCODING="ascii").stdout


def test_no_color_overrules_a_terminal():
    terminal = {"FORCE_COLOR": 1, "TERM": "xterm"}
    assert "\x1b[" in run("wizlevelport", 2, **terminal, NO_COLOR="").stdout
    assert "\x1b" not in run("wizlevelport", 2, **terminal, NO_COLOR=1).stdout


def test_a_terminated_command_leaves_no_half_written_file(tmp_path):
    (tmp_path / "game").write_bytes(counting(90_000, gap=1))
    command = [*COMMAND, "replay", "game", "--export", "game.gif"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while not list(tmp_path.glob(".*.tmp")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["game"]


def test_a_reader_that_goes_away_gets_no_traceback(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "wizlevelport", "2", "--seed", "1"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writing)
    assert done.stderr == ""


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_cannot_be_written_is_an_error(monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    command = ["sh", "-c", '"$@" --version > /dev/full', "sh", *COMMAND]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert re.fullmatch("error: .*No space left on device\n", done.stderr)


def test_under_nlectl_run_the_real_nle_is_still_the_one_compared(tmp_path):
    under_run = ("run", "-m", "nlectl")
    segfault = DATA / "reproducers" / "previous-message-at-prompt.json"
    replay = ("repro", segfault, "--against", "nle", "--output", tmp_path)
    assert run_json(*under_run, *replay, expect=3)["kind"] == "fault"
    (memory,) = run_json(*under_run, "bench", "--only", "memory", "--envs", 2)["measurements"]
    assert memory["nle"] > 2 << 20  # it loads a copy of its library for each game
