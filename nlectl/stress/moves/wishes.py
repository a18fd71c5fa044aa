"""Draws what to type at a line prompt: wishes, monsters, terrain and plain words."""

from collections.abc import Callable
from random import Random

from nlectl import tables
from nlectl.stress.moves import vocabulary
from nlectl.stress.moves.vocabulary import phrases

#: The classes with more behaviour for each object are drawn more often.
_CLASSES = '))[[[=="((((((%%!!!???++///*`0_.$'
_STACKING_CLASSES = ")%!?*"
_BLESSINGS = ("", "", "", "blessed ", "blessed ", "cursed ", "cursed ", "uncursed ")
_ENCHANTMENTS = ("+1 ", "+2 ", "+3 ", "+5 ", "+7 ", "+12 ", "-1 ", "-4 ", "+0 ")
_QUALITIES = phrases(
    """greased, fixed, rustproof, fireproof, corrodeproof, rotproof, rusty, very rusty, burnt,
    thoroughly corroded, very rotted, thoroughly burnt, poisoned, lit, burning, unlit, diluted,
    partly eaten, historic, empty, locked, unlocked, broken, trapped, untrapped, wet, moist, holy,
    unholy, blank, unlabeled, an, the"""
)
_SUFFIXES = (" named x", " called y", " (0)", " (1:3)", " (7:1)", " (20)", " (lit)", " labeled z")
_REMAINS = (
    *("{} corpse", "{} corpse", "{} corpse", "tin of {} meat", "{} egg"),
    *("statue of a {}", "figurine of a {}"),
)
_OTHER_SPELLINGS = phrases(
    """holy water, unholy water, tin of spinach, empty tin, pickled tin of newt meat, 500 gold,
    70000 zorkmids, pair of boots, pair of gloves, set of gray dragon scales, red dragon scale mail,
    bag, lamp, candle, horn, shield, hat, helm, cloak, shirt, dragon scales, sword, venom,
    gray stone, grey stone, ring, wand, potion, scroll, spellbook, amulet, gem, tool, armor, weapon,
    food, nothing, fruit, 3 fruits, glob of gray ooze, glob of black pudding,
    2 globs of green slime, pickaxe, very heavy iron ball, worthless red glass, glass, blue gem,
    paperback, novel named Mort, wakizashi, ninja-to, gunyoki, sake, tee shirt, can opener,
    bear trap, land mine, 2 eucalyptus leaves, 2 knives, 3 cloves of garlic, 4 fortune cookies,
    2 lumps of royal jelly, scroll of mail, ?, /, [, blank paper, scroll labeled KIRJE,
    cheap plastic imitation of the Amulet of Yendor, orange, ya, no such thing, *, help, polearm,
    hammer, large glob of brown pudding, very large glob, 2 pairs of lenses, scroll labelled KIRJE,
    grey spellbook, uncursed holy water, amulet versus poison, ruby stone, red glass, dwarven cloak,
    elvish boots, spellbook of food detection, scroll of detect food, potion of detect monsters,
    potion of gain abilities, aluminium wand, shield called reflection, wet towel, locked chest,
    broken box, helmet"""
)
_LIGHT_TOOLS = phrases(
    """bullwhip, mirror, stethoscope, expensive camera, leash, towel, skeleton key, lock pick,
    credit card, pick-axe, grappling hook, unicorn horn, magic whistle, tin whistle, magic flute,
    fire horn, frost horn, drum of earthquake, bugle, can of grease, tinning kit, magic marker,
    oil lamp, wax candle, blindfold, sack, bag of tricks, touchstone, aklys, boomerang"""
)
TERRAIN = phrases(
    """fountain, fountain, magic fountain, throne, throne, sink, sink, altar, lawful altar,
    neutral altar, chaotic altar, unaligned altar, grave, tree, iron bars, pool, moat, lava"""
)
_ATTITUDES = ("", "", "hostile ", "hostile ", "tame ", "peaceful ")
_STATES = ("sleeping ", "invisible ", "hidden ", "saddled ", "female ", "male ")
_WORDS = phrases(
    """x, x, Elbereth, Elbereth, Sting, Orcrist, Excalibur, a, 1, ?, *, , none, Izchak, Croesus,
    a text that is long enough to fill a name and to blunt whatever is used to engrave it"""
)


def anything(rng: Random) -> str:
    """A wish for any object."""
    roll = rng.random()
    if roll < 0.12:
        return decorated(rng, remains(rng))
    if roll < 0.18:
        return decorated(rng, rng.choice(vocabulary.artifacts()))
    if roll < 0.23:
        spelling = rng.choice(_OTHER_SPELLINGS)
        return spelling if roll < 0.21 else decorated(rng, spelling)
    if roll < 0.24:
        return rng.choice(vocabulary.appearances())
    return of_class(rng, rng.choice(_CLASSES))


def of_class(rng: Random, classes: str) -> str:
    is_stack = classes in _STACKING_CLASSES and rng.random() < 0.4
    wish = decorated(rng, rng.choice(vocabulary.objects(classes)))
    return f"{rng.choice((2, 3, 5, 20))} {wish}" if is_stack else wish


def kit(rng: Random) -> list[str]:
    """Light things that can be used again and again. A wizkit gives them without a key."""
    wands = [f"{wand} (40)" for wand in rng.sample(vocabulary.objects("/"), 6)]
    tools = rng.sample(_LIGHT_TOOLS, 7)
    stacks = [f"4 {rng.choice(vocabulary.objects(symbol))}" for symbol in "!??)"]
    return [rng.choice(_BLESSINGS) + wish for wish in (*wands, *tools, *stacks)]


def stack(rng: Random) -> str:
    """A wish for several objects of one kind."""
    name = rng.choice(vocabulary.objects(rng.choice(_STACKING_CLASSES + "!!(")))
    return f"{rng.randint(2, 7)} {rng.choice(_BLESSINGS)}{name}"


def decorated(rng: Random, name: str) -> str:
    quality = rng.choice(_QUALITIES) + " " if rng.random() < 0.15 else ""
    enchantment = rng.choice(_ENCHANTMENTS) if rng.random() < 0.12 else ""
    suffix = rng.choice(_SUFFIXES) if rng.random() < 0.06 else ""
    return f"{rng.choice(_BLESSINGS)}{quality}{enchantment}{name}{suffix}"


def remains(rng: Random) -> str:
    return rng.choice(_REMAINS).format(monster(rng))


def monster(rng: Random) -> str:
    if rng.random() < 0.25:
        return rng.choice(vocabulary.monsters())
    return rng.choice(rng.choice(vocabulary.monsters_by_trait()))


def monster_class(rng: Random) -> str:
    row = rng.choice(tables.monster_classes()[1:])
    return row.symbol if rng.random() < 0.8 else row.explanation


def creature(rng: Random) -> str:
    """A monster for #wizgenesis, with its attitude."""
    state = rng.choice(_STATES) if rng.random() < 0.15 else ""
    return rng.choice(_ATTITUDES) + state + (monster if rng.random() < 0.97 else monster_class)(rng)


def trap(rng: Random) -> str:
    name = rng.choice(vocabulary.traps())
    if name == "magic portal" and rng.random() < 0.95:  # it leads nowhere, which is a known panic
        name = "trap door"
    return f"{name} trap" if name in ("bear trap", "land mine") else name  # else it is the object


def word(rng: Random) -> str:
    return rng.choice(_WORDS)


def any_of(*draws: Callable[[Random], str]) -> Callable[[Random], str]:
    return lambda rng: rng.choice(draws)(rng)


def amount(rng: Random) -> str:
    return str(rng.choice((0, 1, 50, 300, 500, 3000, 7000, 13000, 20000, 100000, -1)))


def level_number(rng: Random) -> str:
    return str(rng.randint(1, 30))


def tune(rng: Random) -> str:
    return "".join(rng.choices("ABCDEFG", k=rng.choice((1, 5, 5, 5, 7))))


def categories(rng: Random) -> str:
    """Which items a command applies to, where the option `menustyle` is traditional."""
    return "".join(rng.sample('aaAmiuBUCX:$)[="(%!?+/* ', rng.randint(1, 3)))


def own_name(rng: Random) -> str:
    return rng.choice(("x", "x", "x", "Agent", "Croesus", ""))
