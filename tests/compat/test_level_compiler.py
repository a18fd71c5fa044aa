"""minihack runs lev_comp itself and ignores its errors, so it plays whatever has been written."""

import random
import subprocess
from importlib.util import find_spec
from pathlib import Path

from reference import needs_the_wheel

from nlectl.loader import library

LEVEL = """\
MAZE: "mylevel",' '
FLAGS:premapped
GEOMETRY:center,center
MAP
.......
.......
ENDMAP
REGION:(0,0,6,1),lit,"ordinary"
$places = selection:fillrect (1,0,5,1)
OBJECT:('%',"apple"),rndcoord($places),uncursed
IF [50%] {
    MONSTER:('d',"jackal"),(5,1),hostile
}
STAIR:(6,1),down
"""


def written_by(program, text, folder):
    (folder / "level.des").write_text(text)
    (level := folder / "mylevel.lev").unlink(missing_ok=True)
    done = subprocess.run([program, "level.des"], cwd=folder, capture_output=True, check=False)
    return done.returncode, level.stat().st_size if level.exists() else None


@needs_the_wheel
def test_a_stray_word_leaves_the_level_that_nles_compiler_leaves(tmp_path):
    theirs = Path(find_spec("nle").origin).with_name("nethackdir") / "lev_comp"
    rng = random.Random(0)
    words = [" oops ", ")", "}", ",", "7"]
    texts = [LEVEL[:place] + rng.choice(words) + LEVEL[place:] for place in range(len(LEVEL))]
    texts.append(LEVEL + "# a comment that ends the file")
    expected = [written_by(theirs, text, tmp_path) for text in texts]
    assert sum(bool(code and size) for code, size in expected) > 10
    ours = library().program("lev_comp")
    assert [written_by(ours, text, tmp_path) for text in texts] == expected
