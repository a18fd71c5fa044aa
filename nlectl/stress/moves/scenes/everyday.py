"""Commands that use what is at hand, and so need no wizard mode."""

from nlectl.stress.moves.hero import Hero, Scene
from nlectl.stress.moves.vocabulary import phrases

#: The commands that suit each class of objects.
_USES = {
    ")": "wield, wield, throw, apply, quiver",
    "[": "wear",
    "=": "puton",
    '"': "puton",
    "(": "apply",
    "%": "eat",
    "!": "quaff, quaff, quaff, throw",
    "?": "read",
    "+": "read",
    "/": "zap, zap, zap, zap, zap, zap, zap, zap, engrave, engrave, apply",
    "*": "throw, apply, rub",
}
ITEM_COMMANDS = """apply, apply, wield, quiver, throw, drop, dip, eat, read, engrave, invoke, rub,
    tip, adjust, name, takeoff, remove, wear, puton, quaff, zap"""
_HANDLING = """apply, apply, apply, wield, wield, wield, quiver, quiver, quiver, swap, throw, fire,
    drop, pickup, adjust, name, dip, twoweapon, use"""
_HANDLING_COMMANDS = 7
_ABILITIES = """cast, cast, cast, enhance, jump, jump, monster, turn, sit, wipe, twoweapon, swap,
    teleport, ride, untrap, force, chat, pay, offer, kick, kick, open, close, loot, fire, throw,
    wait, up, down, pickup, look, engrave, wear, takeoff, attributes"""
SIGHTS = (
    *("monster", "monster", "object", "object", "trap", "closed door, open door"),
    "staircase up, staircase down, ladder up, ladder down",
    "altar, grave, opulent throne, sink, fountain",
    "water, ice, molten lava, tree, iron bars, lowered drawbridge, raised drawbridge",
)
_CONTROL = 0x1F  # the mask that makes a letter's control key


def use(hero: Hero, item: bytes, direction: int = 0) -> None:
    """Use an item as it is meant to be used."""
    if item:
        commands = _USES.get(hero.view.class_of(item[0]), "throw, wield, drop")
        hero.do_any(commands, items=item, direction=direction)


def use_carried(hero: Hero) -> None:
    use(hero, hero.newest if hero.chance(0.3) else hero.item())


def misuse(hero: Hero) -> None:
    item = hero.newest if hero.chance(0.4) else hero.item()
    hero.do_any(ITEM_COMMANDS, items=item if hero.chance(0.6) else b"")


def manage_pack(hero: Hero) -> None:
    hero.do_any("pickup, pickup, pickup, droptype, takeoffall, takeoff, remove, loot, tip, look")


def handle_stacks(hero: Hero, item: bytes = b"") -> None:
    """A few commands, again and again, on the stacks of one kind as they split and merge."""
    item = item or hero.item(")%!?*(")
    glyph = hero.view.glyph_of(item[0]) if item else -1
    commands = hero.rng.sample(phrases(_HANDLING), _HANDLING_COMMANDS)
    for _ in range(hero.rng.choice((12, 24, 36))):
        if not (stacks := hero.view.items_like(glyph)):
            return
        chosen, command = bytes(hero.rng.choices(stacks, k=2)), hero.rng.choice(commands)
        if command == "use":
            use(hero, chosen[:1])
        elif command == "name":
            hero.do(command, chosen[:1], entries=(b"particular object",))
        else:
            may_split = command in ("quiver", "drop", "adjust") and hero.chance(0.4)
            hero.do(command, chosen, count=hero.rng.randint(1, 2) if may_split else 0)


def use_ability(hero: Hero) -> None:
    hero.do_any(_ABILITIES)


def attack(hero: Hero) -> None:
    hero.attack(hero.rng.randint(1, 5))


def walk(hero: Hero) -> None:
    direction = hero.rng.choice(hero.directions)
    if hero.chance(0.15):
        hero.send(hero.rng.choice((bytes([direction]).upper(), bytes([direction & _CONTROL]))))
    for _ in range(hero.rng.randint(1, 4)):
        hero.step(
            direction, hero.rng.choice((b"", b"", b"", b"", b"", b"G", b"g", b"m", b"F", b"M"))
        )


def travel(hero: Hero) -> None:
    hero.do("travel", target=hero.find(hero.rng.choice(SIGHTS)))
    if hero.chance(0.3):
        hero.do_any("pickup, pickup, down, down, up, quaff, sit, dip, open, kick")


def pray(hero: Hero) -> None:
    hero.do("pray", agree=hero.chance(0.6) or None)


def wait(hero: Hero) -> None:
    hero.wait(hero.rng.choice((3, 10, 10, 30, 30, 100)))


def improvise(hero: Hero, times: int, direction: int = 0) -> None:
    """Use what the hero carries, which takes far fewer keys than a wish."""
    for _ in range(times):
        item = hero.item("/(" if hero.chance(0.6) else "")
        if item and hero.chance(0.7):
            use(hero, item, direction)
        else:
            hero.do_any(_ABILITIES, direction=direction)


SCENES: dict[Scene, float] = {
    use_carried: 8,
    misuse: 8,
    manage_pack: 5,
    handle_stacks: 1,
    use_ability: 8,
    attack: 5,
    walk: 7,
    travel: 2,
    pray: 0.7,
    wait: 3,
}
