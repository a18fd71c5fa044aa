"""Small levels for the tests of custom levels and rewards."""

import nlectl

NAVIGATION = "nlectl/MiniHack-Navigation-Custom-v0"
SKILL = "nlectl/MiniHack-Skill-Custom-v0"


def room(w=5, h=5, **arguments):
    """An empty room, with the hero in its top left corner."""
    level = nlectl.LevelGenerator(w=w, h=h, **arguments)
    level.set_start_pos((0, 0))
    return level
