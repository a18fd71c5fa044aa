"""A folder of Boxoban's puzzles that the user has."""

import codecs
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest
from named_tasks import PUZZLES, puzzle_file

import nlectl
from nlectl.boxoban.puzzles import Puzzles

pytestmark = pytest.mark.filterwarnings("ignore:.* puzzles that were published")
HARD = "nlectl/MiniHack-Boxoban-Hard-v0"
TEXT = puzzle_file().encode()


def folder_with(root, *files):
    (root / "hard").mkdir(parents=True)
    for number, content in enumerate(files):
        (root / f"hard/{number:03}.txt").write_bytes(content)
    return root


def first_frames(folder):
    env = gymnasium.make(HARD, levels_dir=folder)
    return [env.reset(seed=seed)[0]["chars"].tobytes() for seed in range(12)]


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace(b"\n", b"\r\n"),
        TEXT.replace(b"\n", b"\r"),
        codecs.BOM_UTF8 + TEXT,
        TEXT.rstrip(),
        TEXT.replace(b"\n", b" \t\n"),
    ],
    ids=["CRLF", "CR", "BOM", "no last newline", "trailing blanks"],
)
def test_another_editors_copy_gives_the_same_levels(content, tmp_path):
    edited = folder_with(tmp_path / "edited", content)
    (edited / "hard/._000.txt").write_bytes(b"\0\5what macOS adds")
    assert first_frames(edited) == first_frames(folder_with(tmp_path / "plain", TEXT))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is not 1 to 1,000 puzzles"),
        (TEXT.decode().encode("utf-16"), "it is not 1 to 1,000 puzzles"),
        (puzzle_file(PUZZLES * 334).encode(), "it is not 1 to 1,000 puzzles"),
        (TEXT[:-7], "the puzzle '2' is not a rectangle"),
        (TEXT[:-12], "the puzzle '2' has no wall all around it"),
        (TEXT + b";", "the puzzle '' is not a rectangle"),
        (TEXT.replace(b"#@$", b"#\xff$"), "the puzzle '0' has the character"),
        (TEXT.replace(b"#@$", b"#@ "), "a goal for each box"),
        (TEXT.replace(b"#@$", b"# $"), "does not have one player"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(content, cause, tmp_path):
    with pytest.raises(nlectl.LevelError, match=f"hard/000.txt is damaged: .*{cause}"):
        first_frames(folder_with(tmp_path, content))


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(nlectl.LevelError, match=r"cannot read the puzzles in .*hard: No such"):
        gymnasium.make(HARD, levels_dir=tmp_path)
    with pytest.raises(nlectl.LevelError, match=r"hard has no \.txt file"):
        gymnasium.make(HARD, levels_dir=folder_with(tmp_path))


def test_missing_puzzles_are_warned_of(tmp_path):
    with pytest.warns(UserWarning, match="does not hold the 3,332 puzzles"):
        gymnasium.make(HARD, levels_dir=folder_with(tmp_path / "one file", TEXT))
    env = gymnasium.make(HARD, levels_dir=folder_with(tmp_path / "short files", *[TEXT] * 4))
    with pytest.warns(UserWarning, match="does not hold the 3,332 puzzles"):
        env.reset()


def test_a_short_files_puzzles_are_no_likelier(tmp_path):
    files = puzzle_file(PUZZLES[:1] * 900).encode(), puzzle_file(PUZZLES[1:2] * 100).encode()
    puzzles, rng = Puzzles("hard", folder_with(tmp_path, *files)), np.random.default_rng(0)
    heights = Counter(len(puzzles.draw(rng)) for _ in range(500))
    assert 30 < heights[6] < 70


def test_a_pickle_finds_a_relative_folder_again(tmp_path, monkeypatch):
    monkeypatch.chdir(folder_with(tmp_path, TEXT))
    env = gymnasium.make(HARD, levels_dir=".")
    monkeypatch.chdir("hard")
    twin = pickle.loads(pickle.dumps(env))
    assert np.array_equal(twin.reset(seed=1)[0]["chars"], env.reset(seed=1)[0]["chars"])
