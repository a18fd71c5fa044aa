"""--des on play, wizlevelport and stress."""

import pytest
from rooms import room
from running import run, run_json
from terminals import Program


@pytest.fixture
def des(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    level = room(5, 2)
    level.add_fountain((1, 0))
    level.add_stair_down((3, 0))
    (tmp_path / "my level.des").write_text(level.get_des())
    return tmp_path / "my level.des"


def test_wizlevelport_shows_the_level(des):
    shown = run_json("wizlevelport", "--des", des)
    assert shown["depth"] == 1
    assert "@{.>." in "".join(shown["screen"])


def test_a_saved_task_goes_on_without_its_file(des):
    with Program("play", "--des", des, "--env", "navigation", "--seed", 1) as program:
        program.expect("@{.>.")
        program.type("ll")
        program.expect("<{@>.")
        program.type("\003")
        assert program.finish() == 130
    des.unlink()
    with Program("play", "--resume") as program:
        program.expect("<{@>.")
        program.type("l")
        program.expect("return 1")


def test_play_the_raw_game(des):
    with Program("play", "--des", des) as program:
        program.expect("@{.>.")


def test_stress_finds_a_mistake_and_its_reproducer_needs_no_file(des):
    nowhere_to_start = "BRANCH:(0,0,0,0),(0,0,0,0)"
    clean = run_json("stress", "--des", des, "--trials", 20, "--keys", 20, "--jobs", 1)
    assert clean["trials"] == 20
    des.write_text(
        des.read_text().replace(
            "BRANCH:(0,0,0,0),(1,1,1,1)", f"TERRAIN:(0,0),'T'\n{nowhere_to_start}"
        )
    )
    [finding] = run_json("stress", "--des", des, "--trials", 5, "--jobs", 1, expect=3)["findings"]
    des.unlink()
    again = run_json("repro", finding["reproducer"], expect=3)
    assert again["signature"] == finding["signature"]


@pytest.mark.parametrize("command", [["play", "--random"], ["wizlevelport"], ["stress"]])
def test_a_mistake_is_a_usage_error(command, des):
    des.write_text(des.read_text() + 'MONSTER:"jakal",random\n')
    done = run(*command, "--des", des.name, expect=2)
    assert 'my level.des, line 14: unknown monster "jakal"' in done.stderr


def test_a_level_is_named_after_its_file_which_is_then_no_output(tmp_path):
    text = "".join(room(w, 1).get_des().replace("mylevel", f"w{w}") for w in (3, 7))
    (path := tmp_path / "two.des").write_text(text)
    assert "@......" in run("wizlevelport", "--des", f"{path}:w7").stdout
    run("wizlevelport", "--des", f"{path}:w7", "--png", path, expect=2)
    assert path.read_text() == text
