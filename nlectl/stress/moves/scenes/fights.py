"""Monsters: the hero against them, and they against the hero."""

from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import DOWN, FOES, SELF, UP, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday, items, upkeep

_ODD_WEAPONS = """cockatrice corpse, cockatrice egg, 3 eggs, cream pie, mirror, expensive camera,
    clove of garlic, potion of acid, heavy iron ball, wet towel, silver saber, 5 poisoned darts,
    bow, boomerang, lance, blinding venom, acid venom, unicorn horn, rubber hose,
    glob of green slime"""
_MISSILES = {
    "bow": "9 arrows, 9 poisoned arrows, 9 silver arrows",
    "elven bow": "9 elven arrows",
    "yumi": "9 ya",
    "crossbow": "9 crossbow bolts",
    "sling": "9 flint stones, 9 rubies",
    "aklys": "9 daggers, 9 shuriken, 3 boomerangs, 3 spears",
    "Mjollnir": "9 darts",
}
_PECULIAR_FOES = """black pudding, shade, vampire lord, long worm, werewolf, gremlin, iron golem,
    disenchanter, rust monster, green slime, cockatrice, gas spore, floating eye, acid blob, Death,
    Pestilence, Famine, Wizard of Yendor, master mind flayer, leprechaun, giant eel, chameleon,
    quantum mechanic, nurse, monkey, xan, troll, Medusa, Demogorgon, clay golem, tengu, paper golem,
    wood golem, wraith, stalker"""
_SOLDIERS = "soldier, sergeant, hill orc, gnome lord, Elvenking, ogre king, stone giant"
_MONSTER_GEAR = """lizard corpse, wand of fire, cockatrice corpse, 3 cockatrice eggs, bullwhip,
    unicorn horn, bugle, wand of digging, wand of teleportation, cursed scroll of teleportation,
    scroll of earth, halberd, Hawaiian shirt, cloak of protection, amulet of life saving,
    lit oil lamp, 3 cream pies, Magicbane, Vorpal Blade, Stormbringer, Tsurugi of Muramasa,
    potion of polymorph"""
#: Forms whose touch kills slowly, with what a monster can save itself by.
_CURES = {
    "cockatrice": "lizard corpse, potion of acid, tin of lizard meat, acid blob corpse",
    "green slime": "wand of fire, scroll of fire, fire horn",
}
#: Monsters, with the items that do something special to them.
_WEAKNESSES = {
    "iron golem, gremlin": "potion of water, wand of cancellation, wand of light",
    "clay golem, chameleon, werejackal": "wand of cancellation, Magicbane, wand of polymorph",
    "paper golem, straw golem, green slime": "wand of fire, Fire Brand, lit potion of oil",
    "werewolf, vampire, shade": "holy water, unholy water, silver saber, clove of garlic, mirror",
    "long worm, black pudding": "wand of polymorph, wand of teleportation, axe, Vorpal Blade",
    "Death, Pestilence, Famine": "wand of death, potion of healing, potion of sickness",
    "floating eye, Medusa, umber hulk": "mirror, expensive camera, cream pie",
    "cockatrice, stone golem": "3 eggs, cockatrice egg, potion of acid, wand of digging",
    "jabberwock, troll, ochre jelly": "Vorpal Blade, Tsurugi of Muramasa, Trollsbane, Magicbane",
    "hill orc, newt": "9 poisoned darts, Sunsword, Stormbringer, Cleaver, Magicbane",
}


def foe(hero: Hero) -> int:
    return hero.create("hostile " + hero.monster(_PECULIAR_FOES, 0.25))


def meet(hero: Hero) -> None:
    direction = hero.create(wishes.creature(hero.rng))
    hero.do_any("chat, chat, chat, kick, throw, search", 2, direction=direction)
    everyday.improvise(hero, 4, direction)
    hero.attack(hero.rng.randint(0, 4))


def be_attacked(hero: Hero) -> None:
    circumstances.maybe(hero)
    foe(hero)
    if hero.chance(0.3):  # out of reach, for missiles, breath and spells
        direction = hero.opposite(hero.towards("monster"))
        for _ in range(3):
            hero.step(direction)
    hero.pass_turns(hero.rng.randint(2, 8))
    hero.attack(4)


def fight_with_weapon(hero: Hero) -> None:
    weapon = hero.wish_any(_ODD_WEAPONS) if hero.chance(0.6) else hero.wish_of("))!(%")
    hero.do("wield", weapon)
    if hero.chance(0.15):
        hero.do("swap")
        hero.wield("silver dagger, short sword, katana")
        hero.do("twoweapon")
    circumstances.maybe(hero, 0.2)
    foe(hero)
    hero.attack(6)


def shoot(hero: Hero) -> None:
    launcher = hero.rng.choice(list(_MISSILES))
    weapon = hero.wield(launcher)
    hero.do("quiver", hero.wish(hero.one_of(_MISSILES[launcher])))
    circumstances.maybe(hero)
    foe(hero)
    hero.do_any("fire, fire, fire, throw", 4, weapon)


def throw_at_monster(hero: Hero) -> None:
    item = hero.wish_any(_ODD_WEAPONS) if hero.chance(0.3) else hero.wish_of("!!!%%)*$(")
    circumstances.maybe(hero, 0.2)
    direction = foe(hero) if hero.chance(0.5) else hero.create(wishes.creature(hero.rng))
    hero.do("throw", item, direction=direction if hero.chance(0.85) else UP)


def offer_valuables(hero: Hero) -> None:
    taker, gift = hero.rng.choice(
        (
            ("white unicorn, gray unicorn, black unicorn", "3 rubies, 3 worthless red glass"),
            ("soldier, captain, watchman, leprechaun, aligned priest, guard", "50 gold, 9000 gold"),
        )
    )
    item = hero.wish(hero.one_of(gift))
    hero.do_any("wizidentify, call, search", items=item, entries=(b"type of an object",))
    hero.do("throw", item, direction=hero.create(hero.one_of(taker)))


def arm_monster(hero: Hero) -> None:
    """Leave items in a monster's way, and then give it cause to use them."""
    for _ in range(hero.rng.randint(1, 2)):
        hero.drop(_monster_gear(hero))
    direction = hero.opposite(hero.create("hostile " + hero.monster(_SOLDIERS, 0.7)))
    for _ in range(2):
        hero.step(direction)
    hero.pass_turns(3)
    _provoke(hero)


def be_seduced(hero: Hero) -> None:
    items.dress(hero)
    if hero.chance(0.4):
        hero.wish(hero.one_of("ring of adornment, 900 gold"))
    seducer = hero.one_of("succubus, incubus, succubus, incubus, water nymph, monkey, nurse")
    for _ in range(2):
        hero.do("chat", direction=hero.create(seducer))
        hero.pass_turns(3)


def converse(hero: Hero) -> None:
    name = hero.monster("vampire, vampire lord, werewolf, nurse, gnome, Death, succubus", 0.3)
    if hero.chance(0.3):
        hero.become(hero.monster(name, 0.6))
    circumstances.maybe(hero, 0.2)
    direction = hero.create(f"{hero.one_of('tame, peaceful, hostile')} {name}")
    hero.do_any("chat", 3, direction=direction)


def arm_thief(hero: Hero) -> None:
    upkeep.drop_everything(hero)
    form = hero.rng.choice(list(_CURES)) if hero.chance(0.5) else None
    hero.wish(hero.one_of(_CURES[form]) if form else _monster_gear(hero))
    hero.create("hostile wood nymph")
    hero.pass_turns(4)
    if form:
        hero.become(form)
    if not hero.seek("wood nymph", None):
        return
    if form:
        hero.attack(8)
    else:
        _provoke(hero)


def _monster_gear(hero: Hero) -> str:
    roll = hero.rng.random()
    if roll < 0.2:
        return hero.rng.choice(vocabulary.artifacts())
    if roll < 0.6:
        return hero.one_of(_MONSTER_GEAR)
    return wishes.of_class(hero.rng, hero.rng.choice('///!!!???[)("'))


def _provoke(hero: Hero) -> None:
    roll = hero.rng.random()
    if roll < 0.35:
        hero.become(hero.one_of("cockatrice, green slime"))
    elif roll < 0.5:
        hero.zap("polymorph", hero.towards(FOES))
    elif roll < 0.6:
        hero.create("tame " + wishes.monster(hero.rng))
    hero.pass_turns(2)
    hero.attack(6)
    hero.pass_turns(3)


def rob_the_slain(hero: Hero) -> None:
    hero.wield("+99 katana")
    name = hero.monster("quantum mechanic, quantum mechanic, troll, soldier", 0.6)
    for _ in range(4):
        direction = hero.create(name)
        hero.step(direction, b"F")
        hero.step(direction)
        hero.do_any("loot, loot, tip, pickup", agree=True)
    everyday.improvise(hero, 3, DOWN)


def exploit_weakness(hero: Hero) -> None:
    victims, means = hero.rng.choice(list(_WEAKNESSES.items()))
    item, victim = hero.wish(hero.one_of(means)), hero.one_of(victims)
    if hero.chance(0.3):
        hero.become(victim)
        everyday.use(hero, item, SELF)
        return
    direction = hero.create(victim)
    if hero.view.class_of(item[0] if item else 0) in "/(":
        everyday.use(hero, item, direction)
    else:
        hero.do_any("throw, wield", items=item, direction=direction)
    hero.attack(3)


SCENES: dict[Scene, float] = {
    meet: 5,
    be_attacked: 4,
    fight_with_weapon: 3,
    shoot: 0.8,
    throw_at_monster: 2.5,
    offer_valuables: 0.4,
    arm_monster: 2,
    be_seduced: 0.5,
    converse: 0.8,
    arm_thief: 1,
    rob_the_slain: 0.5,
    exploit_weakness: 1.5,
}
