"""No command writes over its input, its other outputs, or a file that no flag named."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from corpus import DATA
from running import COMMAND

import nlectl
from nlectl import cli
from nlectl.outputs import Outputs

PANIC = DATA / "reproducers/panic.json"
ROOM = Path(__file__).parents[2] / "docs/room.des"
RECORDING = DATA / "formats/recording-1/game.ttyrec3.bz2"


@pytest.fixture(autouse=True)
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in this process, in an empty folder. Gives its JSON or its error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))

    def call(line, status=0):
        monkeypatch.setattr(sys, "argv", ["nlectl", *line.split()])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        out, err = capsys.readouterr()
        assert (stopped.value.code or 0) == status, err
        return json.loads(out) if "--json" in line else err

    handlers = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGHUP)}
    yield call
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.mark.parametrize("spelling", ["in.png", "./here/in.png", "link.png", "hard.png"])
@pytest.mark.parametrize(
    ("source", "line"),
    [
        (PANIC, "env-report --attach in.png --output"),
        (ROOM, "wizlevelport --des in.png --png"),
        (RECORDING, "replay in.png --export"),
    ],
)
def test_an_input_is_never_the_output(command, source, line, spelling):
    shutil.copy(source, "in.png")
    Path("here").symlink_to(".")
    Path("link.png").symlink_to("in.png")
    os.link("in.png", "hard.png")
    assert "the same file as the input in.png" in command(f"{line} {spelling}", 2)
    assert Path("in.png").read_bytes() == source.read_bytes()


def test_a_redirected_stream_counts_as_its_file():
    shutil.copy(RECORDING, "in.png")
    with Path("in.png").open("rb") as recording:
        line = [*COMMAND, "replay", "-", "--export", "in.png"]
        assert subprocess.run(line, stdin=recording, check=False).returncode == 2
    with Path("in.png").open("ab") as log:
        line = [*COMMAND, "env-report", "--output", "in.png"]
        assert subprocess.run(line, stdout=log, check=False).returncode == 2
    assert Path("in.png").read_bytes() == RECORDING.read_bytes()


def test_a_report_to_stdout_is_added_to_the_log():
    Path("log").write_text("before\n")
    with Path("log").open("a") as log:
        subprocess.run([*COMMAND, "env-report", "--output", "/dev/stdout"], stdout=log, check=True)
    before, _, report = Path("log").read_text().partition("\n")
    assert (before, nlectl.__version__ in report) == ("before", True)


@pytest.mark.parametrize("save", ["w.ttyrec3.bz2", "here/w.xlogfile", "link"])
def test_a_save_is_never_the_recording(command, save):
    Path("here").symlink_to(".")
    Path("link").symlink_to("w.ttyrec3.bz2")
    error = command(f"play --random --save {save} --record w.ttyrec3.bz2", 2)
    assert f"the same file as the output {save}" in error
    assert {path.name for path in Path().iterdir()} == {"here", "link"}


def test_repro_keeps_edited_files_and_its_own_input(command):
    panic = nlectl.load_reproducer(PANIC)
    longer = json.dumps({**panic, "keys": "1b" + panic["keys"]})
    mine = {"r.json": longer, "r.min.json": longer, "r.nle.py": "# edited"}
    for name, text in mine.items():
        Path(name).write_text(text)
    for name in ("r.json", "r.min.json"):
        assert command(f"repro {name} --minimize --json", 3)["minimized"] == "r-2.min.json"
    assert nlectl.load_reproducer("r-2.min.json")["keys"] == panic["keys"]
    assert command("repro r.json --against nle --json", 3)["script"] == "r-2.nle.py"
    assert {name: Path(name).read_text() for name in mine} == mine


def test_stress_keeps_a_file_that_has_a_finding_s_name(command):
    line = "stress --levels 12,35 --trials 30 --stack-size 16000 --jobs 1 --output . --json"
    first = Path(command(line, 3)["findings"][0]["reproducer"])
    found = first.read_text()
    first.write_text("mine")
    second = Path(command(line, 3)["findings"][0]["reproducer"])
    assert (first.read_text(), second.read_text()) == ("mine", found)


def test_a_run_replaces_only_what_it_wrote_and_nobody_has_edited():
    def write(outputs, text):
        return outputs.write_unnamed(Path(), "a", ".json", text.encode()).name

    def files():
        return {path.name: path.read_text() for path in Path().iterdir()}

    first, second = Outputs(), Outputs()
    assert [write(first, text) for text in ("long", "short")] == ["a.json", "a.json"]
    assert [write(second, text) for text in ("long", "short")] == ["a-2.json", "a.json"]
    assert files() == {"a.json": "short"}
    Path("a.json").write_text("edits")
    Path("a-2.json").symlink_to("nowhere")
    assert write(first, "least") == "a-3.json"
    assert (Path("a.json").read_text(), Path("nowhere").exists()) == ("edits", False)
