"""Spells, wands and scrolls, aimed at the hero, at monsters and at objects."""

from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import DOWN, SELF, UP, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday

_OBJECT_WANDS = """polymorph, polymorph, polymorph, cancellation, undead turning, undead turning,
    striking, teleportation, opening, locking, probing, fire, make invisible"""
_STONE_OBJECTS = """statue of a {}, figurine of a {}, statue of a stone golem, boulder, 5 rocks,
    ruby, marble wand, granite ring, +3 long sword, +2 ring of protection"""
#: Each scroll, with the classes of the items that it works on, and those that it treats apart.
_TARGETED_SCROLLS = {
    "charging": (
        "//((=",
        "oil lamp, brass lantern, magic marker, crystal ball, wand of wishing, bag of tricks",
    ),
    "enchant weapon": (")", "worm tooth, 2 crysknives, +7 long sword, Magicbane, tin opener"),
    "enchant armor": ("[", "+5 elven cloak, +9 helmet, red dragon scales, rusty plate mail"),
    "destroy armor": ("[", "fixed helmet, robe, T-shirt"),
    "remove curse": (")[=", "loadstone, leash, sling"),
}
_SKILLED_SPELLS = {
    b"attack spells": "fireball, cone of cold",
    b"escape spells": "jumping, teleport away, levitation",
    b"divination spells": "clairvoyance, detect treasure, detect monsters",
    b"clerical spells": "create familiar, protection, remove curse, turn undead",
}
_CLEVER = 18


def learn(hero: Hero, spell: str) -> tuple[bytes]:
    """Returns the spell's entry in the menu."""
    if hero.view.status("INT") < _CLEVER and hero.chance(0.7):
        hero.do("takeoffall", entries=(b"All", b""))
        hero.wear("+15 helm of brilliance")
    book = hero.wish(f"blessed spellbook of {spell}")
    for _ in range(3):
        hero.do("read", book, agree=True)
        if not hero.saw(b"stop studying"):
            break
        hero.attack(3)
    return (spell.encode(),)


def cast_new_spell(hero: Hero) -> None:
    entry = learn(hero, hero.rng.choice(vocabulary.objects("+")).partition(" of ")[2])
    if hero.chance(0.5):
        hero.create(wishes.creature(hero.rng))
    for _ in range(3):
        hero.do("cast", entries=entry)


def cast_as_expert(hero: Hero) -> None:
    school, spells = hero.rng.choice(list(_SKILLED_SPELLS.items()))
    hero.do("enhance", agree=True, entries=(school,) * 3)
    entry = learn(hero, hero.one_of(spells))
    circumstances.maybe(hero)
    for _ in range(3):
        hero.do("cast", entries=entry)


def cast_at_objects(hero: Hero) -> None:
    entry = learn(hero, hero.one_of("stone to flesh, stone to flesh, drain life"))
    for _ in range(3):
        item = hero.wish(hero.one_of(_STONE_OBJECTS).format(wishes.monster(hero.rng)))
        is_dropped = hero.chance(0.7)
        hero.do("drop" if is_dropped else "wield", item)
        hero.do("cast", entries=entry, direction=DOWN if is_dropped else SELF)


def zap_objects(hero: Hero) -> None:
    for _ in range(hero.rng.randint(1, 3)):
        draw = hero.rng.choice((wishes.anything, wishes.anything, wishes.remains, wishes.stack))
        hero.drop(draw(hero.rng))
    direction = DOWN if hero.chance(0.6) else hero.step_aside()
    wand = hero.zap(_OBJECT_WANDS, direction)
    for _ in range(hero.rng.randint(0, 3)):
        hero.do("zap", wand, direction=direction)


def zap_around(hero: Hero) -> None:
    circumstances.maybe(hero, 0.6)
    wand = hero.wish_of("/")
    for direction in hero.rng.sample((UP, DOWN, SELF, 0), 3):
        hero.do("zap", wand, direction=direction)
    if hero.chance(0.3):
        hero.do("apply", wand, agree=True)


def zap_monster(hero: Hero) -> None:
    wand = hero.wish_of("/")
    for _ in range(2):
        hero.do("zap", wand, direction=hero.create(wishes.creature(hero.rng)))


def revive(hero: Hero) -> None:
    direction = hero.create(wishes.creature(hero.rng))
    hero.zap("death", direction)
    if hero.chance(0.4):
        hero.step(direction)
        hero.do("pickup")
        direction = SELF
    everyday.improvise(hero, 1, direction)
    hero.zap("undead turning", direction)


def read_or_quaff(hero: Hero) -> None:
    circumstances.maybe(hero, 0.5)
    if hero.chance(0.3):
        hero.gain("confused")
    everyday.use(hero, hero.wish_of("???!!+"))


def read_on_item(hero: Hero) -> None:
    name = hero.rng.choice(("charging", "charging", "enchant weapon", *_TARGETED_SCROLLS))
    classes, favourites = _TARGETED_SCROLLS[name]
    item = hero.wish_any(favourites) if hero.chance(0.6) else hero.wish_of(classes)
    hero.do("wear" if hero.view.class_of(item[0] if item else 0) in "[=" else "wield", item)
    scrolls = hero.wish("4 " + wishes.decorated(hero.rng, f"scrolls of {name}"))
    if hero.chance(0.3):
        hero.gain(hero.one_of("confused, confused, blinded"))
    for _ in range(hero.rng.randint(1, 4)):
        hero.do("read", scrolls + item)


def genocide(hero: Hero) -> None:
    victim = wishes.monster(hero.rng)
    if hero.chance(0.3):
        hero.become(victim)
    scrolls = hero.wish("2 " + wishes.decorated(hero.rng, "scrolls of genocide"))
    line = hero.rng.choice((victim, victim, victim, "@", "*", None))
    for _ in range(2):
        hero.do("read", scrolls, line=line)
    hero.do_any("polyself, wizgenesis, vanquished, conduct", line=victim)


def petrify_and_restore(hero: Hero) -> None:
    entry = learn(hero, "stone to flesh")
    direction = hero.create(hero.monster("stone golem, soldier", 0.4))
    hero.do("throw", hero.wish("cockatrice egg"), direction=direction)
    for _ in range(2):
        hero.do("cast", entries=entry, direction=direction)


SCENES: dict[Scene, float] = {
    cast_new_spell: 2.5,
    cast_as_expert: 0.5,
    cast_at_objects: 0.6,
    zap_objects: 2.5,
    zap_around: 2.5,
    zap_monster: 2.5,
    revive: 0.5,
    read_or_quaff: 4,
    read_on_item: 1.5,
    genocide: 0.4,
    petrify_and_restore: 0.2,
}
