"""Traps, with the hero, a monster or an object in them."""

from nlectl.stress.moves import wishes
from nlectl.stress.moves.hero import DOWN, SELF, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday

_VULNERABLE = "iron golem, paper golem, wood golem, straw golem, gremlin, soldier, lich"
_DISARMABLE = "squeaky board, dart trap, arrow trap, bear trap trap, land mine trap, web"
_WANDS = "opening, locking, striking, digging, cold, fire, teleportation, probing, cancellation"


def lay_hazard(hero: Hero) -> None:
    """Under the hero."""
    hero.wish(wishes.trap(hero.rng) if hero.chance(0.8) else hero.one_of("pool, lava, iron bars"))


def spring(hero: Hero) -> None:
    circumstances.maybe(hero, 0.6)
    if hero.chance(0.1):
        hero.become(hero.one_of(_VULNERABLE))
    lay_hazard(hero)
    for _ in range(hero.rng.randint(1, 3)):
        hero.step(hero.step_aside())
    if hero.chance(0.3):
        hero.zap(_WANDS, DOWN)
    hero.do_any("sit, down, down, up, pickup, jump, untrap, search")
    everyday.improvise(hero, 2)


def disarm(hero: Hero) -> None:
    hero.wish(hero.one_of(_DISARMABLE) if hero.chance(0.6) else wishes.trap(hero.rng))
    back = hero.step_aside()
    if hero.chance(0.3):
        hero.wish(hero.one_of("can of grease, potion of oil"))
    circumstances.maybe(hero, 0.2)
    hero.do_any("untrap, untrap, untrap, untrap, seetrap", 4, direction=back, agree=True)
    everyday.improvise(hero, 2, back)


def catch_pet(hero: Hero) -> None:
    """A pet that the hero displaces lands on the square that the hero leaves."""
    lay_hazard(hero)
    direction = hero.create("tame " + hero.monster(_VULNERABLE, 0.3))
    hero.step(direction)
    back = hero.opposite(direction)
    if hero.chance(0.3):
        hero.zap(_WANDS, back)
    hero.do_any("untrap, untrap, search", 3, direction=back, agree=True)


def lure_monsters(hero: Hero) -> None:
    for _ in range(2):
        hero.create("hostile " + wishes.monster(hero.rng))
    for _ in range(3):
        lay_hazard(hero)
        hero.step_aside()
    hero.pass_turns(3)


def send_object_into(hero: Hero) -> None:
    """Push, kick or throw an object towards a trap, water or a monster."""
    direction = hero.open_direction()
    if hero.chance(0.8):
        lay_hazard(hero)
    hero.step(direction)
    is_boulder = hero.chance(0.5)
    hero.drop("boulder" if is_boulder else wishes.anything(hero.rng))
    if hero.chance(0.3):
        hero.create(wishes.creature(hero.rng))
    hero.step(direction)
    circumstances.maybe(hero, 0.2)
    back = hero.opposite(direction)
    for _ in range(2):
        if is_boulder:
            hero.step(back)
        else:
            hero.do_any("kick, kick, kick, throw", direction=back)


def drop_into(hero: Hero) -> None:
    lay_hazard(hero)
    for _ in range(3):
        hero.drop(wishes.anything(hero.rng))
    hero.step(hero.step_aside())


def free_self(hero: Hero) -> None:
    circumstances.maybe(hero)
    hero.wish(hero.one_of("bear trap trap, web, pit, trap door, hole"))
    hero.zap("locking, locking, striking, opening", hero.rng.choice((DOWN, SELF)))
    hero.zap("opening", hero.rng.choice((DOWN, SELF)))


def free_monster(hero: Hero) -> None:
    hero.wish(hero.one_of("bear trap trap, web, pit, spiked pit"))
    direction = hero.create("tame " + hero.monster("pony, dog, cockatrice, rock mole", 0.6))
    hero.step(direction)
    back = hero.opposite(direction)
    if hero.chance(0.4):
        hero.zap("opening, opening, locking", back)
    hero.do_any("untrap, untrap, untrap, ride, search", 5, direction=back, agree=True)


def recoil(hero: Hero) -> None:
    """A levitating hero who throws something flies the other way."""
    direction = hero.open_direction()
    circumstances.maybe(hero, 0.3)
    hero.gain("levitating")
    lay_hazard(hero)
    hero.step(direction)
    hero.do("throw", hero.wish(hero.one_of("mace, heavy iron ball")), direction=direction)
    hero.do_any("kick, throw", 2)


def descend_on_purpose(hero: Hero) -> None:
    circumstances.maybe(hero, 0.6)
    hero.wish(hero.one_of("trap door, hole, pit"))
    hero.do("wizmap")
    hero.do_any("down, down, down, drop, sit", 2)


SCENES: dict[Scene, float] = {
    spring: 4,
    disarm: 1,
    catch_pet: 2.5,
    lure_monsters: 1,
    send_object_into: 2,
    drop_into: 0.7,
    free_self: 0.4,
    free_monster: 0.5,
    recoil: 0.5,
    descend_on_purpose: 0.4,
}
