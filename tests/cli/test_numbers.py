"""Every numeric flag, given numbers that nothing expects."""

import inspect
import signal
import sys
import typing

import pytest
from corpus import DATA
from ttyrecs import sample

from nlectl import cli

HUGE = 10**23
INTEGERS = (HUGE, -HUGE, 10**400)
FLOATS = ("nan", "inf", "-inf", "1e308", "1e-320")
#: The rest of a quick command line. `train` stops at the checkpoint that is not there.
REST = {
    "stress": ["--trials", 1],
    "wizlevelport": [2],
    "play": ["--random"],
    "replay": [sample("own"), "--start", 200, "--export", "out.gif"],
    "train": ["--savedir", "none", "--resume"],
    "eval": ["--savedir", DATA / "formats/agent-1", "--episodes", 1, "--max_episode_steps", 1],
    "bench": ["--only", "resets", "--rounds", 1, "--scale", 0.001],
}


def numeric_flags(command):
    for name, parameter in inspect.signature(command.callback).parameters.items():
        kind = typing.get_args(parameter.annotation)[0]
        for number, values in ((int, INTEGERS), (float, FLOATS)):
            if kind in (number, number | None):
                flag = "--" + name.replace("_", "-")
                marks = [pytest.mark.torch] if command.name in ("train", "eval") else []
                yield pytest.param(command.name, flag, values, marks=marks, id=command.name + flag)


COMMANDS = [command for command in cli.app.registered_commands if command.name != "reset-stress"]
FLAGS = [case for command in COMMANDS for case in numeric_flags(command)]
NUMBERS_IN_TEXT = [
    ("stress", "--levels", ["9" * 5000, f"1-{HUGE}", f"mines:{HUGE}"]),
    ("stress", "--duration", [HUGE, "nan"]),
    ("stress", "--shard", [f"1/{HUGE}", "0/0"]),
    ("replay", "--size", [f"{HUGE}x24", "999999999x999999999"]),
]


@pytest.mark.parametrize(("command", "flag", "values"), FLAGS + NUMBERS_IN_TEXT)
def test_it_works_or_is_refused(command, flag, values, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda number, handler: signal.SIG_DFL)
    for value in values:
        line = ["nlectl", command, *REST[command], flag, value]
        monkeypatch.setattr(sys, "argv", list(map(str, line)))
        with pytest.raises(SystemExit) as stop:
            cli.main()
        said = capsys.readouterr().err
        assert bool(stop.value.code) == ("error: " in said), value
        assert "No such option" not in said


def test_the_flags_are_found():
    assert {case.values[0] for case in FLAGS} == set(REST)
