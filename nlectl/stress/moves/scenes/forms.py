"""What a polymorphed hero can do."""

from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import Hero, Scene
from nlectl.stress.moves.scenes import circumstances, fights, items
from nlectl.stress.moves.vocabulary import phrases

_GIFTED = """giant spider, giant spider, pyrolisk, umber hulk, red dragon, cobra, wood nymph,
    trapper, large mimic, rock piercer, werewolf, gremlin, white unicorn, master mind flayer,
    shrieker, vampire lord, queen bee, floating eye, giant eel, garter snake"""
#: Attackers, with the victims to whom something special happens.
_RIVALS = {
    "purple worm, trapper": "gas spore, green slime, cockatrice, wraith, chameleon, nurse, Death",
    "rust monster, gray ooze": "iron golem, soldier",
    "brown pudding": "wood golem, leather golem",
    "fire ant, fire vortex, hell hound": "paper golem, straw golem, green slime",
    "gremlin": "clay golem, werewolf",
    "leprechaun, wood nymph, succubus": "leprechaun, soldier, wood nymph, cockatrice",
    "mind flayer": "cockatrice, Medusa, green slime, Famine, soldier, human zombie",
    "cockatrice, Medusa": "flesh golem, acid blob, soldier",
    "green slime": "red dragon, fire giant, vampire",
    "owlbear, rope golem, python": "shade, vampire, lichen",
    "Famine": "cockatrice, large mimic",
    "energy vortex, abbot, Angel": "gnomish wizard, dwarf",
}
_FIGHTERS = "wood nymph, succubus, master mind flayer, yellow light, owlbear, green slime, kraken"


def use_gift(hero: Hero) -> None:
    hero.become(hero.monster(_GIFTED, 0.6))
    circumstances.maybe(hero)
    for _ in range(2):
        roll = hero.rng.random()
        if roll < 0.35:
            hero.wish(wishes.trap(hero.rng) if roll < 0.25 else hero.rng.choice(wishes.TERRAIN))
        elif roll < 0.8:
            hero.create(hero.monster("floating eye, Medusa", 0.2))
        hero.do("monster")
        hero.do_any("monster, sit, attributes, kick, up, down, chat, search, pickup")


def fight(hero: Hero) -> None:
    peculiar = hero.rng.choice((vocabulary.monsters_that("engl"), phrases(_FIGHTERS)))
    hero.become(hero.rng.choice(peculiar) if hero.chance(0.35) else wishes.monster(hero.rng))
    if hero.chance(0.2):
        hero.wear("silver ring, blessed leather gloves, blessed helmet")
    for _ in range(2):
        fights.foe(hero)
        hero.attack(4)


def eat_object(hero: Hero) -> None:
    hero.become(hero.one_of("xorn, xorn, rock mole, rust monster, gelatinous cube"))
    for _ in range(4):
        item = (
            hero.wish_of('====""/)[($?') if hero.chance(0.85) else hero.wish("fixed poisoned dart")
        )
        if hero.chance(0.2):
            hero.do_any("wield, quiver, puton", items=item)
        hero.do("eat", item, agree=True)


def tunnel(hero: Hero) -> None:
    hero.become(
        hero.one_of("rock mole, umber hulk, rust monster, xorn, black pudding, stone giant")
    )
    if hero.chance(0.5):
        hero.wish(hero.one_of("boulder, iron bars, tree"))
        hero.step_aside()
    direction = hero.towards("wall, boulder, iron bars, tree, closed door, unexplored or stone")
    for _ in range(12):
        hero.step(direction)


def burst_armor(hero: Hero) -> None:
    items.dress(hero)
    circumstances.maybe(hero, 0.5)
    circumstances.change_form(hero)
    hero.do_any("wear, puton, takeoff, remove, wield, takeoffall", 3)


def match_rivals(hero: Hero) -> None:
    """The hero is the attacker, the victim or a bystander."""
    attacker, victim = map(hero.one_of, hero.rng.choice(list(_RIVALS.items())))
    part = hero.rng.choice(("attacker", "victim", "bystander"))
    if part == "bystander":
        hero.create(f"tame {attacker}")
        hero.create(f"hostile {victim}")
        hero.gain("conflict")
    else:
        hero.become(attacker if part == "attacker" else victim)
        hero.create("hostile " + (victim if part == "attacker" else attacker))
    if part == "attacker":
        hero.attack(8)
    else:
        hero.pass_turns(8)


SCENES: dict[Scene, float] = {
    use_gift: 2.5,
    fight: 4,
    eat_object: 0.8,
    tunnel: 0.5,
    burst_armor: 0.8,
    match_rivals: 2,
}
