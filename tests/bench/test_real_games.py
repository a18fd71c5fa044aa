"""The bot's games are the same on both engines, whatever the clock says."""

from pathlib import Path

import pytest
from reference import needs_the_wheel

from nlectl.bench import real_games

pytest.importorskip("nle")
pytestmark = needs_the_wheel


def test_both_engines_show_the_same_game_after_a_second_reset():
    record = real_games.bot_games()[1]  # it meets shopkeepers, whose names come from the clock
    (reset, step), (nle_reset, nle_step) = real_games.on_nlectl(record), real_games.on_nle(record)
    keys = bytes.fromhex(record["keys"])[:-1]
    for played in (keys[:500], keys):
        reset(), nle_reset()
        for key in played:
            ours, (theirs, _) = step(key).values(), nle_step(key)
            assert [each.tobytes() for each in ours] == [each.tobytes() for each in theirs]


def test_the_parts_add_up_to_the_games_and_then_begin_again():
    pressed = []

    def engine(record):
        pressed.append(keys := bytearray())
        return keys.clear, keys.append

    run = real_games.in_parts(engine)
    counts = [run() for _ in range(real_games.PARTS)]
    assert [keys.hex() for keys in pressed] == [game["keys"] for game in real_games.bot_games()]
    assert sum(counts) == sum(map(len, pressed))
    assert run() == counts[0] == sum(map(len, pressed))


def test_the_program_for_any_release_runs(capsys):
    path = Path(real_games.__file__)
    source = path.read_text().replace("scale: float = 1", "scale: float = 0.01")
    exec(source, {"__name__": "__main__", "__file__": str(path)})
    assert "steps/s on nlectl" in capsys.readouterr().out
