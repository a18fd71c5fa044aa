"""Small levels for the tests of custom levels and rewards."""

import nlectl

NAVIGATION = "nlectl/MiniHack-Navigation-Custom-v0"
SKILL = "nlectl/MiniHack-Skill-Custom-v0"


def room(w=5, h=5, **arguments):
    """An empty room, with the hero in its top left corner."""
    level = nlectl.LevelGenerator(w=w, h=h, **arguments)
    level.set_start_pos((0, 0))
    return level


def busy_room():
    level = room(4, 4)
    level.add_sink((1, 1))
    level.add_object("apple", "%", (2, 0))
    level.add_terrain((0, 3), "L")
    level.add_stair_down((3, 3))
    return level
