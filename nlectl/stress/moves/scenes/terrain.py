"""Fountains, sinks, thrones, graves, water and drawbridges."""

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves import wishes
from nlectl.stress.moves.hero import DOWN, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday
from nlectl.stress.moves.view import STEPS

#: Each piece of furniture, with the commands that do the most with it.
_FURNITURE = {
    "fountain": "quaff, dip",
    "magic fountain": "quaff",
    "sink": "quaff",
    "throne": "sit, sit, loot",
}
_BRIDGES = "raised drawbridge, lowered drawbridge"


def use_furniture(hero: Hero) -> None:
    name = hero.rng.choice(list(_FURNITURE))
    item = (
        hero.wish(hero.one_of("long sword, cursed dagger, 900 gold")) if hero.chance(0.4) else b""
    )
    circumstances.maybe(hero)
    for _ in range(2):
        hero.wish(name)
        hero.do_any(_FURNITURE[name], 4, item, agree=True)


def drop_rings_in_sink(hero: Hero) -> None:
    hero.wish("sink")
    circumstances.maybe(hero, 0.2)
    for _ in range(3):
        hero.drop(wishes.of_class(hero.rng, "="))


def use_terrain(hero: Hero) -> None:
    circumstances.maybe(hero)
    hero.wish(hero.rng.choice(wishes.TERRAIN))
    hero.do_any("quaff, dip, sit, drop, engrave, loot, look, herecmdmenu, throw", 2, agree=True)
    back = hero.step_aside()
    for _ in range(hero.rng.randint(0, 6)):
        hero.do("kick", direction=back)
    everyday.improvise(hero, 2, back)
    hero.step(back)


def damage_terrain(hero: Hero) -> None:
    hero.wish(hero.rng.choice((*wishes.TERRAIN, "grave", "grave", "pool", wishes.trap(hero.rng))))
    direction = DOWN if hero.chance(0.5) else hero.step_aside()
    if hero.chance(0.5):
        hero.zap("digging, digging, cold, fire, striking, lightning", direction)
        return
    tool = hero.obtain(hero.one_of("pick-axe, pick-axe, axe, drum of earthquake"))
    for _ in range(2):
        hero.do("apply", tool, direction=direction, agree=True)
    hero.do_any("down, down, sit")


def freeze_water(hero: Hero) -> None:
    hero.wish(hero.one_of("pool, moat, lava"))
    back = hero.step_aside()
    hero.zap("cold", back)
    hero.step(back)
    hero.drop(hero.one_of("troll corpse, boulder, newt corpse, land mine"))
    if hero.chance(0.5):
        hero.zap("fire, fire, digging", DOWN if hero.chance(0.5) else hero.step_aside())
    hero.wait(60)


def work_drawbridge(hero: Hero) -> None:
    """The castle's bridge spans the moat to the west of its gate."""
    if not hero.find(_BRIDGES):
        hero.go_to(Level(name="castle"))
        hero.do("wizmap")
    if not (bridge := hero.find(_BRIDGES)):
        return
    gate, y = bridge[0] + (not hero.find("raised drawbridge")), bridge[1]
    east, west = (hero.directions[STEPS.index((dx, 0))] for dx in (1, -1))
    hero.jump_to((gate - 2, y))
    if hero.view.position() != (gate - 2, y):  # no teleport leads in from the maze
        hero.jump_to((gate - 7, y + 2))
        for step in ((1, 0), (1, -1), (1, -1), (1, 0), (1, 0)):
            hero.step(hero.directions[STEPS.index(step)])
    if hero.chance(0.25):
        instrument = hero.obtain("bugle")
        for _ in range(3):
            hero.do("apply", instrument, agree=False)
    opening, locking = hero.zap("opening", east), hero.wish("wand of locking")
    for wand in (locking, opening, locking):
        offset = hero.rng.choice((-2, -2, -1, 0, 1, 1))
        hero.jump_to((gate + offset, y))
        for _ in range(hero.rng.randint(0, 3)):
            hero.create(wishes.creature(hero.rng))
        direction = east if offset < -1 else west if offset > 0 else DOWN
        if hero.chance(0.2):
            hero.zap("striking, striking, digging, cold", direction)
        else:
            hero.do("zap", wand, direction=direction)


def give_to_throne(hero: Hero) -> None:
    """Looting while confused gives gold away."""
    hero.drop("chest")
    hero.step_aside()
    hero.wish("throne")
    hero.wish("900 gold")
    hero.gain("confused")
    hero.do_any("loot", 5)


SCENES: dict[Scene, float] = {
    use_furniture: 1.5,
    drop_rings_in_sink: 0.5,
    use_terrain: 2,
    damage_terrain: 1.5,
    freeze_water: 0.4,
    work_drawbridge: 0.8,
    give_to_throne: 0.08,
}
