"""Wishing for items and using them."""

from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday

CONTAINERS = "chest, large box, ice box, sack, bag of holding, oilskin sack"
_DIPPED = """unicorn horn, amethyst, oil lamp, magic lamp, 5 darts, poisoned arrow, towel,
    lichen corpse, rusty long sword, cursed dagger, blessed dagger, scroll of light, sack,
    spellbook of light, lit potion of oil, 9 potions of healing, potion of water, brass lantern"""
_DIPPED_INTO = """holy water, unholy water, potion of water, potion of oil, potion of polymorph,
    potion of sickness, potion of acid, lit potion of oil, potion of booze, potion of healing,
    potion of gain level, potion of speed, 3 potions of fruit juice, potion of enlightenment"""
_DIPPED_PAIRS = (
    *(("unicorn horn", f"2 potions of {name}") for name in ("sickness", "blindness", "confusion")),
    *((name, "potion of oil") for name in ("oil lamp", "lit oil lamp", "corroded dagger")),
    ("amethyst", "potion of booze"),
    ("lichen corpse", "potion of acid"),
    ("potion of acid", "potion of water"),
)
_TIMED = """lit tallow candle, 3 lit wax candles, lit oil lamp, lit brass lantern,
    lit potion of oil, {} egg, 3 {} eggs, cursed figurine of a {}, cursed figurine of a {},
    troll corpse, {} corpse, Death corpse"""
_ARMOR_SLOTS = (
    *("T-shirt, Hawaiian shirt", "plate mail, leather armor, red dragon scales"),
    *("robe, mummy wrapping, elven cloak", "helmet, fedora, cornuthaum", "leather gloves"),
    *("low boots, speed boots", "small shield"),
)


def wish_and_use(hero: Hero) -> None:
    item = hero.wish(wishes.anything(hero.rng))
    for _ in range(hero.rng.choice((1, 1, 2, 3))):
        if not item or item not in hero.view.inventory():
            return
        if hero.chance(0.8):
            everyday.use(hero, item)
        else:
            hero.do_any(everyday.ITEM_COMMANDS, items=item)


def wish_for_stack(hero: Hero) -> None:
    everyday.handle_stacks(hero, hero.wish(wishes.stack(hero.rng)))


def try_on(hero: Hero) -> None:
    item = hero.wish_of('[[=="')
    hero.do("wear", item)
    hero.do_any("attributes, search, wizidentify, wear, sit")
    hero.do_any("takeoff, remove, takeoffall", items=item)


def dress(hero: Hero) -> None:
    for slot in _ARMOR_SLOTS:
        if hero.chance(0.4):
            hero.do("wear", hero.wish_any(slot))
    for _ in range(hero.rng.randint(0, 2)):
        hero.do("puton", hero.wish_of('=="'))


def eat(hero: Hero) -> None:
    circumstances.maybe(hero, 0.15)
    food = hero.one_of("{} corpse, {} corpse, blessed tin of {} meat, {} egg")
    hero.do("eat", hero.wish(food.format(wishes.monster(hero.rng))), agree=True)


def eat_warily(hero: Hero) -> None:
    hero.do("read", hero.wish("blessed scroll of food detection"))
    hero.do("eat", hero.wish(wishes.remains(hero.rng)) if hero.chance(0.7) else hero.wish_of("%"))


def overeat(hero: Hero) -> None:
    food = hero.wish(hero.one_of("5 food rations, 5 lembas wafers, 3 huge chunks of meat"))
    for _ in range(4):
        hero.do("eat", food)


def fill_container(hero: Hero) -> None:
    box = hero.wish_any(CONTAINERS)
    if hero.chance(0.6):
        hero.wish_any(
            "bag of tricks, wand of cancellation, 3 potions of oil, egg, troll corpse, 99 gold"
        )
    hero.do("apply", box, entries=(b"put something in", b"All types", b""))
    hero.do_any("drop, drop, drop, throw, tip, apply", items=box)
    hero.do_any("loot, loot, force, untrap, tip, pickup, apply", 3)


def dip(hero: Hero) -> None:
    item = hero.wish(hero.one_of(_DIPPED)) if hero.chance(0.5) else hero.wish_of("!!!)[")
    potion = hero.wish(hero.one_of(_DIPPED_INTO)) if hero.chance(0.6) else hero.wish_of("!")
    hero.do("dip", item + potion, agree=False)


def use_artifact(hero: Hero) -> None:
    item = hero.wish(wishes.decorated(hero.rng, hero.rng.choice(vocabulary.artifacts())))
    hero.do_any("wield, wield, wield, wear, apply", items=item)
    circumstances.maybe(hero, 0.2)
    for _ in range(hero.rng.randint(0, 2)):
        hero.do("invoke", item)
    hero.create("hostile " + wishes.monster(hero.rng))
    hero.attack(6)
    hero.do_any("throw, drop, down, knownclass, untrap", items=item)


def engrave(hero: Hero) -> None:
    circumstances.maybe(hero)
    for _ in range(2):
        stylus = (
            hero.wish_of("///*)=")
            if hero.chance(0.6)
            else hero.wish_any("towel, magic marker (2), athame")
        )
        hero.do("engrave", stylus if hero.chance(0.8) else b"-")
    hero.do("look")


def let_time_pass(hero: Hero) -> None:
    """Long enough for lights to burn down, eggs to hatch, and corpses to rot or revive."""
    for _ in range(4):
        item = hero.wish(hero.one_of(_TIMED).format(wishes.monster(hero.rng)))
        if hero.chance(0.4):
            hero.do("drop", item)
    if hero.chance(0.1):
        hero.do("wizbury")
    hero.wear("ring of slow digestion")
    hero.wield("+99 katana")
    end = hero.view.status("TIME") + hero.rng.choice((450, 450, 1600))
    for _ in range(20):
        if hero.view.status("TIME") < end:
            hero.wait(400)
            hero.attack(3)


def dip_pair(hero: Hero) -> None:
    item, potion = (hero.wish(each) for each in hero.rng.choice(_DIPPED_PAIRS))
    hero.do("dip", item + potion, agree=False)


SCENES: dict[Scene, float] = {
    wish_and_use: 16,
    wish_for_stack: 5,
    try_on: 2,
    dress: 0.5,
    eat: 3,
    eat_warily: 0.4,
    overeat: 0.2,
    fill_container: 1.5,
    dip: 2.5,
    use_artifact: 2,
    engrave: 1,
    let_time_pass: 0.2,
    dip_pair: 0.4,
}
