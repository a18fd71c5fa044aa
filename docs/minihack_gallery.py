"""Draws one level of each family of MiniHack's tasks: python docs/minihack_gallery.py FILE.png"""

import sys

import gymnasium
import numpy as np

import nlectl
from nlectl.screen.picture import save_png, to_picture
from nlectl.screen.tiles import draw_tiles

WIDTH, GAP, WHITE = 1660, 20, 15
SHOWN = """Room-Ultimate-15x15-v0 KeyRoom-S15-v0 MazeWalk-15x15-v0 HideNSeek-Big-v0 Sokoban2a-v1
    Corridor-R5-v0 Labyrinth-Big-v0 MultiRoom-N6-Monster-v0 LavaCrossingS11N5-v0 Boxoban-Hard-v0
    ExploreMaze-Easy-v0 Memento-F4-v0 River-MonsterLava-v0 CorridorBattle-v0 WoD-Hard-Full-v0
    LavaCross-Full-v0 Quest-Medium-v0 Freeze-Wand-Full-v0 LockedDoor-v0 Levitate-Boots-Full-v0
    Eat-Distr-v0""".split()


def panel(name: str) -> np.ndarray:
    """The whole map, which a wizard can reveal, under the family's name."""
    with gymnasium.make(f"nlectl/MiniHack-{name}", wizard=True) as env:
        env.reset(seed=3)
        env.unwrapped.game.step(nlectl.actions.WizardCommand.WIZMAP)
        shown = env.unwrapped.game.observation
        rows, columns = np.nonzero(shown["chars"] != ord(" "))
        box = np.s_[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        level = draw_tiles(shown["glyphs"][box])
    text = np.frombuffer(env.unwrapped.named.family.encode(), np.uint8)[None]
    return join([to_picture(text, np.full(text.shape, WHITE, np.int8)), level], 0, 4)


def join(pictures: list[np.ndarray], axis: int, gap: int) -> np.ndarray:
    across = max(picture.shape[1 - axis] for picture in pictures)
    padded = []
    for picture in pictures:
        margins = [(0, gap), (0, across - picture.shape[1 - axis])]
        padded.append(np.pad(picture, [*margins[:: -1 if axis else 1], (0, 0)]))
    return np.concatenate(padded, axis)


shelves: list[list[np.ndarray]] = []
for picture in sorted(map(panel, SHOWN), key=len, reverse=True):
    room = WIDTH - picture.shape[1]
    fitting = [s for s in shelves if sum(each.shape[1] + GAP for each in s) <= room]
    if fitting:
        fitting[0].append(picture)
    else:
        shelves.append([picture])
sheet = join([join(shelf, 1, GAP) for shelf in shelves], 0, GAP)
save_png(np.pad(sheet, [(GAP, 0), (GAP, 0), (0, 0)]), sys.argv[1])
