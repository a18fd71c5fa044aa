"""Buying, selling, stealing and damage."""

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves import wishes
from nlectl.stress.moves.hero import DOWN, FLOOR, Hero, Scene
from nlectl.stress.moves.scenes import (
    circumstances,
    everyday,
    forms,
    items,
    magic,
    pets,
    residents,
    tools,
    traps,
)
from nlectl.stress.moves.view import Square, distance

_KEEPER = "shopkeeper"
_SHOP_SIZE = 5
_DOORS = "open door, closed door, doorway"
_TROUBLES = (
    *(magic.zap_objects, magic.cast_at_objects, magic.revive, items.dip, tools.open_box, tools.dig),
    *(tools.use_invocation_item, traps.send_object_into, forms.tunnel, pets.leave_for_scavenger),
)


def _near_keeper(hero: Hero, kind: str, reach: int = _SHOP_SIZE) -> Square | None:
    keepers = hero.view.squares(_KEEPER)
    if not keepers:
        return None
    keeper = min(keepers, key=lambda square: distance(square, hero.view.position()))
    squares = [square for square in hero.view.squares(kind) if distance(square, keeper) <= reach]
    return hero.rng.choice(squares) if squares else None


def enter(hero: Hero) -> bool:
    here = hero.view.position()
    if any(distance(here, keeper) <= 2 for keeper in hero.view.squares(_KEEPER)):
        return True
    level = Level(name="minetown") if hero.chance(0.6) else Level(hero.rng.randint(2, 5))
    return hero.seek(_KEEPER, level)


def _take(hero: Hero) -> bytes:
    """Pick up some of the stock, and return a new item's letter."""
    before = hero.view.inventory()
    if hero.view.neighbours("object"):
        hero.step(hero.towards("object"))
    elif square := _near_keeper(hero, "object", 2):
        hero.jump_to(square)
    hero.do("pickup", agree=True)
    return bytes(letter for letter in hero.view.inventory() if letter not in before)[:1]


def _take_chosen(hero: Hero) -> bytes:
    """Sell anything and take it back, so that any kind of object can be unpaid."""
    draw = hero.rng.choice((wishes.anything, wishes.stack))
    item = hero.wish(draw(hero.rng))
    hero.do("drop", item, agree=True)
    hero.do("pickup", entries=(b"",), agree=True)
    return item


def _use_unpaid(hero: Hero) -> None:
    item = hero.rng.choice((_take, _take_chosen))(hero)
    roll = hero.rng.random()
    if roll < 0.5:
        everyday.use(hero, item)
    elif roll < 0.7:
        everyday.handle_stacks(hero, item)
    else:
        hero.do_any(everyday.ITEM_COMMANDS, items=item)


def _sell(hero: Hero) -> None:
    hero.do("drop", hero.wish(wishes.anything(hero.rng)) if hero.chance(0.6) else hero.item())


def _trade_globs(hero: Hero) -> None:
    for _ in range(3):
        hero.drop("glob of gray ooze")
        if hero.chance(0.5):
            hero.do("pickup")


def _bag_goods(hero: Hero) -> None:
    _take(hero)
    bag = hero.wish_any(items.CONTAINERS)
    hero.do("apply", bag, entries=(b"put something in", b"All types", b""))
    hero.do_any("drop, drop, pickup, tip, loot, throw, inventory, apply", 3, bag)


def _pay(hero: Hero) -> None:
    if hero.chance(0.6):
        residents.fill_purse(hero)
    if hero.chance(0.3):
        hero.do("drop", b"$", count=hero.rng.choice((0, 5)))
    hero.do("pay")


def _ask(hero: Hero) -> None:
    hero.send(hero.rng.choice((b"Iu", b"Ix", b"$", b"i", b":")))
    hero.do("chat", direction=hero.towards(_KEEPER))


def _damage(hero: Hero) -> None:
    direction = hero.rng.choice((DOWN, hero.towards("wall, open door"), hero.towards("object")))
    if hero.chance(0.7):
        hero.zap(
            "digging, digging, striking, fire, polymorph, cancellation, teleportation", direction
        )
    else:
        hero.do_any("apply, apply, kick, throw", 2, hero.obtain("pick-axe"), direction=direction)
    hero.wait(20)


def _work_from_outside(hero: Hero) -> None:
    if not (door := _near_keeper(hero, _DOORS, 3)):
        return
    hero.jump_beside(door)
    direction = hero.towards(_DOORS)
    hero.do_any(
        "close, throw, kick, kick", 3, hero.wish_any("pick-axe, 900 gold, egg"), direction=direction
    )
    hero.step(direction)
    hero.step(direction)


def _steal(hero: Hero) -> None:
    _take(hero)
    if square := hero.find(FLOOR):
        hero.jump_to(square)
    hero.pass_turns(2)
    hero.seek(_KEEPER, None)


def _assault(hero: Hero) -> None:
    direction = hero.towards(_KEEPER)
    if hero.chance(0.5):
        hero.zap(
            "death, teleportation, polymorph, sleep, make invisible, undead turning", direction
        )
    else:
        hero.do("kick", direction=direction, agree=True)


def _make_trouble(hero: Hero) -> None:
    """Nearly anything that breaks or changes an object has a price in a shop."""
    hero.rng.choice(_TROUBLES)(hero)


def _improvise(hero: Hero) -> None:
    everyday.improvise(hero, 6)


def _come_back(hero: Hero) -> None:
    if not (door := _near_keeper(hero, _DOORS, 3)):
        return
    hero.jump_to(door)
    hero.step_aside()
    hero.rng.choice((circumstances.mount, circumstances.impair, _fetch_pick, _pay))(hero)
    hero.jump_to(door)
    hero.do_any("throw, chat, pay, search", 2, hero.newest, direction=hero.towards(_KEEPER))


def _fetch_pick(hero: Hero) -> None:
    hero.wish(hero.one_of("pick-axe, dwarvish mattock"))


_DEALINGS: dict[Scene, float] = {
    _use_unpaid: 6,
    _sell: 3,
    _trade_globs: 0.5,
    _bag_goods: 2,
    _pay: 3,
    _ask: 2,
    _damage: 2,
    _work_from_outside: 1,
    _steal: 1,
    _assault: 1,
    _make_trouble: 5,
    _improvise: 2,
    _come_back: 1.5,
}


def shop(hero: Hero) -> None:
    circumstances.maybe(hero, 0.2)
    if not enter(hero):
        return
    for dealing in hero.rng.choices(list(_DEALINGS), list(_DEALINGS.values()), k=3):
        dealing(hero)
    circumstances.maybe(hero, 0.2)
    hero.rng.choice((_pay, _pay, _ask))(hero)


SCENES: dict[Scene, float] = {shop: 4}
