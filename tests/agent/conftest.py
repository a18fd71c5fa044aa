import json
import sys
from pathlib import Path

import pytest

import nlectl
from nlectl import cli


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in this process, in an empty folder. Gives its JSON, its output or its error."""
    monkeypatch.chdir(tmp_path)
    level = nlectl.LevelGenerator(w=5, h=5)
    level.add_goal_pos()
    Path("room.des").write_text(level.get_des())

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["nlectl", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        out, err = capsys.readouterr()
        assert (stopped.value.code or 0) == status, err
        return err if status else json.loads(out) if "--json" in line else out

    return call
