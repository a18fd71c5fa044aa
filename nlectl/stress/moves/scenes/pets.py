"""Pets and steeds, and fights between monsters."""

from nlectl.stress.moves import wishes
from nlectl.stress.moves.hero import Hero, Scene
from nlectl.stress.moves.scenes import circumstances, dungeon, fights

_SCAVENGERS = "rock mole, xorn, rust monster, gelatinous cube, purple worm, dwarf, stone giant"


def set_pet_on_monster(hero: Hero) -> None:
    hero.create("tame " + wishes.monster(hero.rng))
    fights.foe(hero)
    if hero.chance(0.5):
        hero.gain("conflict")
    hero.pass_turns(hero.rng.randint(3, 10))


def feed(hero: Hero) -> None:
    hero.create("tame " + hero.monster("dog, cat, pony, ghoul", 0.7))
    for _ in range(2):
        food = hero.wish_of("%") if hero.chance(0.5) else hero.wish(wishes.remains(hero.rng))
        hero.do("throw", food, direction=hero.towards("pet"))
    hero.wait(8)
    hero.do("chat", direction=hero.towards("pet"))


def leave_for_scavenger(hero: Hero) -> None:
    for _ in range(2):
        hero.drop(wishes.anything(hero.rng))
    hero.create(hero.one_of("tame, hostile, peaceful") + " " + hero.one_of(_SCAVENGERS))
    for _ in range(3):
        hero.step_aside()
    hero.wait(10)


def lead_on_leash(hero: Hero) -> None:
    leash = hero.wish_any("leash")
    hero.do(
        "apply",
        leash,
        direction=hero.create(
            "tame " + hero.one_of("dog, sleeping cat, lichen, red mold, rock mole")
        ),
    )
    direction = hero.open_direction()
    for _ in range(hero.rng.choice((0, 7))):
        hero.step(direction)
    hero.rng.choice((dungeon.visit, dungeon.take_stairs, dungeon.change_level))(hero)


def ride(hero: Hero) -> None:
    circumstances.maybe(hero)
    steed = hero.monster("pony, horse, warhorse", 0.7)
    direction = hero.create(f"{hero.one_of('tame, tame, tame, peaceful')} {steed}")
    hero.do("apply", hero.wish_any("saddle"), direction=direction)
    hero.do_any("ride, ride, ride, loot", 2, direction=hero.towards("pet"))
    hero.do_any("kick, kick, ride, jump, pickup, sit, chat, down, zap", 3)


def joust(hero: Hero) -> None:
    circumstances.mount(hero)
    hero.wield("lance")
    fights.foe(hero)
    hero.attack(6)


SCENES: dict[Scene, float] = {
    set_pet_on_monster: 3.5,
    feed: 0.8,
    leave_for_scavenger: 0.6,
    lead_on_leash: 0.5,
    ride: 0.7,
    joust: 0.3,
}
