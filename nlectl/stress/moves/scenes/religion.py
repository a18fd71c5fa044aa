"""Prayer and sacrifice."""

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves.hero import Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday, residents

_ALIGNMENTS = ("chaotic", "neutral", "lawful")  # blstats counts them from -1
_TELLING_VICTIMS = """human, elf, dwarf, gnome, orc, white unicorn, gray unicorn, black unicorn,
    jabberwock, cockatrice, wraith"""


def _raise_own_altar(hero: Hero) -> None:
    hero.wish(f"{_ALIGNMENTS[hero.view.status('ALIGN') + 1]} altar")


def _offer(hero: Hero, monster: str) -> None:
    hero.do("offer", hero.wish(f"{monster} corpse"), agree=True)


def sacrifice(hero: Hero) -> None:
    hero.wish(hero.one_of("lawful altar, neutral altar, chaotic altar, unaligned altar"))
    if hero.chance(0.5):
        hero.do("pray", agree=hero.chance(0.5) or None)
    for _ in range(hero.rng.randint(1, 4)):
        _offer(hero, hero.monster(_TELLING_VICTIMS, 0.6))


def pray_in_trouble(hero: Hero) -> None:
    circumstances.maybe(hero, 1)
    if hero.chance(0.3):
        hero.wish(hero.one_of("cursed loadstone, cursed luckstone, 3 potions of water"))
    if hero.chance(0.3):
        _raise_own_altar(hero)
        hero.drop(hero.one_of("2 potions of water, unholy water, cursed apple"))
    hero.do("pray", agree=True)


def anger_god(hero: Hero) -> None:
    circumstances.wear_good(hero)
    if hero.chance(0.3):
        circumstances.get_engulfed(hero)
    for _ in range(8):
        hero.do("pray", agree=None)


def earn_favour(hero: Hero) -> None:
    """The greatest boons need luck, which sacrifices give, and piety, which the leader restores."""
    hero.wish(hero.one_of("long sword, rusty cursed dagger, blessed luckstone, cursed helmet"))
    everyday.use(hero, hero.newest)
    _raise_own_altar(hero)
    _offer_many(hero)
    residents.meet_leader(hero)
    hero.go_to(Level(1))
    if hero.chance(0.3):
        hero.do("levelchange", line="20")
    for _ in range(8):
        hero.do("pray", agree=True)


def _offer_many(hero: Hero) -> None:
    """One wish gives every corpse, because each wish delays the next prayer."""
    corpses = hero.wish("14 jabberwock corpses")
    for _ in range(14):
        hero.do("offer", corpses, agree=True)


SCENES: dict[Scene, float] = {
    sacrifice: 1.2,
    pray_in_trouble: 1.2,
    anger_god: 0.2,
    earn_favour: 0.4,
}
