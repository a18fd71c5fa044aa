"""Puts the hero in a state in which many commands take another course."""

from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import DOWN, Hero, Scene
from nlectl.stress.moves.scenes import everyday

_IMPAIRMENTS = """blinded, blinded, blinded, deafness, hallucinating, hallucinating, confused,
    confused, stunned, deafness, fumbling, slippery fingers, wounded legs, levitating, levitating,
    flying, invisible, pass thru walls, water walking, conflict, polymorph control,
    teleport control"""
_AFFLICTIONS = """petrifying, becoming slime, strangling, fatally sick, vomiting, sleepy,
    teleporting, polymorphing, voracious hunger"""
_CURSED_GEAR = """blindfold, towel, levitation boots, fumble boots, gauntlets of fumbling,
    ring of levitation, helm of opposite alignment, dunce cap, amulet of strangulation, robe,
    amulet of restful sleep, ring of hunger, leather gloves, plate mail, small shield, lenses"""
_GOOD_GEAR = """amulet of life saving, amulet of reflection, amulet of magical breathing,
    amulet of unchanging, amulet of ESP, ring of free action, ring of polymorph control,
    ring of teleport control, ring of slow digestion, ring of warning, oilskin cloak, jumping boots,
    cloak of displacement, cloak of magic resistance, water walking boots, gauntlets of power,
    shield of reflection, silver dragon scale mail, greased helmet, iron shoes, kicking boots"""
_STEEDS = "pony, warhorse, warhorse, ki-rin, red dragon, white unicorn, plains centaur, jabberwock"


def impair(hero: Hero) -> None:
    hero.gain(hero.one_of(_IMPAIRMENTS))


def afflict(hero: Hero) -> None:
    hero.gain(hero.one_of(_AFFLICTIONS))


def gain_any_intrinsics(hero: Hero) -> None:
    hero.do("wizintrinsic")


def wear_cursed(hero: Hero) -> None:
    hero.wear("cursed " + hero.one_of(_CURSED_GEAR))


def wear_good(hero: Hero) -> None:
    hero.wear(_GOOD_GEAR)


def wield_awkward(hero: Hero) -> None:
    hero.wield("cursed two-handed sword, cursed dagger, cockatrice corpse, cursed pick-axe")


def punish(hero: Hero) -> None:
    hero.do("read", hero.wish("scroll of punishment"))


def mount(hero: Hero) -> None:
    direction = hero.create(f"tame saddled {hero.one_of(_STEEDS)}")
    hero.do("ride", direction=direction, agree=True)


def get_engulfed(hero: Hero) -> None:
    hero.create("hostile " + hero.rng.choice(vocabulary.monsters_that("engl")))
    hero.pass_turns(2)


def get_held(hero: Hero) -> None:
    hero.create("hostile " + hero.one_of("owlbear, large mimic, lichen, python, rope golem"))
    hero.pass_turns(2)


def get_trapped(hero: Hero) -> None:
    hero.wish(hero.one_of("pit, spiked pit, web, bear trap trap, lava"))
    hero.step(hero.step_aside())
    if hero.saw(b"lava") and hero.chance(0.5):  # which then sets around the hero
        hero.zap("cold", DOWN)


def dive(hero: Hero) -> None:
    hero.wear("amulet of magical breathing")
    hero.wish("pool")
    hero.step(hero.step_aside())


def change_form(hero: Hero) -> None:
    hero.become(wishes.monster(hero.rng))


def bury_ball(hero: Hero) -> None:
    punish(hero)
    hero.step_aside()
    hero.do("wizbury")


def catch_lycanthropy(hero: Hero) -> None:
    hero.do("eat", hero.wish("wererat corpse"), agree=True)


def hide(hero: Hero) -> None:
    hero.become(hero.one_of("large mimic, trapper, lurker above, rock piercer, cave spider"))
    hero.do("monster")


_STATES: dict[Scene, float] = {
    impair: 5,
    afflict: 0.7,
    gain_any_intrinsics: 1,
    wear_cursed: 1,
    wear_good: 1.5,
    wield_awkward: 0.4,
    punish: 0.8,
    mount: 1.5,
    get_engulfed: 1,
    get_held: 0.3,
    get_trapped: 1.5,
    dive: 0.5,
    change_form: 2,
    bury_ball: 0.25,
    catch_lycanthropy: 0.15,
    hide: 0.3,
}


def maybe(hero: Hero, probability: float = 0.3) -> None:
    if hero.chance(probability):
        hero.rng.choices(list(_STATES), list(_STATES.values()))[0](hero)


def struggle(hero: Hero) -> None:
    """Enter a state or two, and try many commands in it."""
    if hero.chance(0.2):
        hero.wear("jumping boots")
    maybe(hero, 1)
    maybe(hero, 0.4)
    everyday.improvise(hero, hero.rng.choice((0, 4, 10)))
    for _ in range(hero.rng.randint(0, 2)):
        everyday.walk(hero)


SCENES: dict[Scene, float] = {struggle: 16}
