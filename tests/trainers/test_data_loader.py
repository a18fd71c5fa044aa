"""The lines in docs/datasets.md, in PyTorch's own DataLoader."""

import re
import subprocess
import sys
from collections import Counter

from game_folders import opened, record_games
from trainer_checks import DOCS

PROGRAM = """
import sys, torch, nlectl
data, rank, world_size = nlectl.Dataset("games", progress=False), int(sys.argv[1]), 2
{lines}
if __name__ == "__main__":
    torch.multiprocessing.set_start_method(sys.argv[2])
    for batch in loader:
        assert batch["tty_chars"].shape == (32, 80, 24, 80)
        print(*batch["gameids"][batch["valid"]].tolist())
"""


def test_ranks_and_workers_share_out_each_frame_once(tmp_path):
    record_games(tmp_path / "games", range(5, 100, 7), save_keys=True)
    (lines,) = re.findall(r"(?ms)^```py\n(.*?)^```", (DOCS / "datasets.md").read_text("utf-8"))
    (tmp_path / "load.py").write_text(PROGRAM.format(lines=lines.replace("workers=4", "workers=2")))
    served = Counter()
    for rank, method in enumerate(("fork", "spawn")):
        command = [sys.executable, "load.py", str(rank), method]
        served.update(map(int, subprocess.check_output(command, cwd=tmp_path).split()))
    assert served == {game["gameid"]: game["frames"] for game in opened(tmp_path / "games").games()}
