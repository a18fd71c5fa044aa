"""Getting about the dungeon by teleport."""

from nlectl.portable.navigation.level_names import SPECIAL_LEVELS, Level, parse_levels
from nlectl.stress.moves.hero import DOWN, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday

#: No teleport leads back from these, so they are chosen less often.
PLANES = parse_levels("earth, air, fire, water, astral")
_NUMBERED = parse_levels("1-45, 1-25, mines, quest")
_SPECIAL = tuple(Level(name=name) for name in SPECIAL_LEVELS if Level(name=name) not in PLANES)
_TYPED_LEVELS = "*, oracle, medusa, castle, gehennom, the valley level, mines, sokoban, x, 99, 3"


def change_level(hero: Hero) -> None:
    hero.go_to(hero.rng.choice(hero.rng.choices((_NUMBERED, _SPECIAL, PLANES), (10, 10, 1))[0]))


def teleport_by_name(hero: Hero) -> None:
    if hero.levels is None:
        hero.do("wizlevelport", line=hero.one_of(_TYPED_LEVELS))


def visit(hero: Hero) -> None:
    hero.do("wizmap")
    if hero.chance(0.4):
        hero.gain("monster detection")
    if square := hero.find(hero.rng.choice(everyday.SIGHTS)):
        hero.rng.choice((hero.jump_to, hero.jump_beside))(square)
        hero.do_any("pickup, chat, kick, down, up, sit, loot, open, pay, search, therecmdmenu", 2)
        everyday.walk(hero)


def take_stairs(hero: Hero) -> None:
    hero.do("wizmap")
    way = hero.one_of("up, down, down")
    if stairs := hero.find(f"staircase {way}, ladder {way}"):
        hero.jump_to(stairs)
    circumstances.maybe(hero, 0.5)
    if hero.chance(0.3):
        hero.do_any("drop, throw", direction=DOWN)
    hero.do(way)


def enter_portal(hero: Hero) -> None:
    hero.do("wizmap")
    if portal := hero.find("magic portal, level teleporter, trap door, hole"):
        hero.jump_to(portal)


SCENES: dict[Scene, float] = {
    change_level: 2,
    teleport_by_name: 0.2,
    visit: 3,
    take_stairs: 1,
    enter_portal: 0.4,
}
