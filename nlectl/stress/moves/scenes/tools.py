"""Tools that need something to be used on."""

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import DOWN, FOES, SELF, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday
from nlectl.stress.moves.view import distance

_AIMED = "bullwhip, bullwhip, mirror, mirror, stethoscope, expensive camera, leash, saddle, lance"
_SUBJECTS = """Medusa, floating eye, umber hulk, wood nymph, succubus, vampire, gremlin, soldier,
    hill orc, large mimic, cockatrice, white unicorn, stalker, hidden garter snake, watchman"""
#: Each tool, with the items that it is used on.
_PAIRS = {
    "tinning kit": "troll corpse, cockatrice corpse, newt corpse, Death corpse, wraith corpse",
    "touchstone": "ruby, worthless red glass, gold ring, 9 gold, wax candle, towel, mace, oak wand",
    "flint": "diamond, iron ring, leather gloves, potion of water",
    "can of grease": "helmet, dagger, cloak",
    "tin opener": "tin, tin of spinach",
}
_KEYS = "skeleton key, lock pick, credit card, Master Key of Thievery"
_INSTRUMENTS = """wooden flute, magic flute, tooled horn, frost horn, fire horn, wooden harp,
    magic harp, bugle, leather drum, drum of earthquake, drum of earthquake, bell, tin whistle"""


def aim_at_monster(hero: Hero) -> None:
    tool = hero.wish_any(_AIMED)
    circumstances.maybe(hero)
    subject = hero.one_of(_SUBJECTS) if hero.chance(0.6) else wishes.creature(hero.rng)
    hero.create(subject)
    for _ in range(4):
        hero.do("apply", tool, direction=hero.towards("monster") if hero.chance(0.8) else 0)


def aim_at_floor(hero: Hero) -> None:
    tool = hero.wish_any("bullwhip, stethoscope, stethoscope, mirror, expensive camera, pick-axe")
    hero.drop(wishes.remains(hero.rng))
    if hero.chance(0.3):
        hero.wish(wishes.trap(hero.rng))
    circumstances.maybe(hero)
    for _ in range(2):
        hero.do("apply", tool, direction=hero.rng.choice((DOWN, DOWN, SELF, 0)))


def reach(hero: Hero) -> None:
    """Weapons that strike two squares away."""
    tool = hero.wield("grappling hook, grappling hook, halberd, lance")
    if hero.chance(0.3):
        hero.do("enhance", agree=True, entries=(b"flail",) * 2)
    if hero.chance(0.5):
        hero.drop(wishes.anything(hero.rng))
    direction = hero.create("sleeping " + hero.monster("newt, lichen", 0.3))
    hero.step(hero.opposite(direction))
    near = [s for s in hero.view.squares(FOES) if distance(s, hero.view.position()) == 2]
    for _ in range(3):
        hero.do("apply", tool, target=near[0] if near and hero.chance(0.8) else None)


def use_on_item(hero: Hero) -> None:
    name = hero.rng.choice(list(_PAIRS))
    tool = hero.wish_any(name)
    for _ in range(2):
        hero.do("apply", tool + hero.wish_any(_PAIRS[name]))


def use_repeatedly(hero: Hero) -> None:
    tool = hero.wish_any(
        """crystal ball, crystal ball, magic lamp, bag of tricks, horn of plenty, unicorn horn,
        towel, magic whistle, cream pie, eucalyptus leaf, land mine, beartrap"""
    )
    circumstances.maybe(hero, 0.5)
    for _ in range(4):
        hero.do_any("apply, apply, apply, apply, rub, tip, wipe", items=tool)


def write(hero: Hero) -> None:
    marker = hero.obtain("magic marker")
    kind, symbol = hero.rng.choice((("scroll", "?"), ("spellbook", "+")))
    paper = hero.wish_any(f"blank {kind}")
    name = hero.rng.choice(
        vocabulary.objects(symbol) if hero.chance(0.8) else vocabulary.appearances()
    )
    hero.do("apply", marker + paper, line=name)


def play_music(hero: Hero) -> None:
    instrument = hero.wish_any(_INSTRUMENTS)
    hero.create(hero.one_of("soldier, wood nymph, cobra, sleeping dog, hidden rock piercer"))
    circumstances.maybe(hero)
    for _ in range(2):
        hero.do("apply", instrument, agree=hero.chance(0.8))


def open_box(hero: Hero) -> None:
    circumstances.maybe(hero, 0.2)
    hero.drop(hero.one_of("trapped chest, trapped large box, locked chest, locked trapped box"))
    key = hero.wish_any(_KEYS) if hero.chance(0.6) else hero.wield("dagger, mace, long sword")
    for _ in range(4):
        command = hero.one_of("apply, apply, loot, loot, untrap, force")
        hero.do(command, key, direction=SELF, agree=True)
    hero.do("kick", direction=hero.step_aside())


def work_on_door(hero: Hero) -> None:
    doors = "closed door, open door"
    hero.do("wizmap")
    if not (door := hero.find(doors)):
        return
    hero.jump_beside(door)
    direction = hero.towards(doors)
    everyday.improvise(hero, 1, direction)
    tool = hero.wish_any(f"{_KEYS}, {_KEYS}, axe, pick-axe")
    for _ in range(5):
        if hero.chance(0.2):
            hero.zap("locking, locking, opening, striking, digging, fire, cold", direction)
        else:
            command = hero.one_of("apply, apply, apply, open, close, close, kick, untrap")
            hero.do(command, tool, direction=direction, agree=True)


def dig(hero: Hero) -> None:
    tool = hero.wish_any("pick-axe, pick-axe, dwarvish mattock, axe")
    circumstances.maybe(hero)
    obstacle = hero.towards("wall, tree, boulder, closed door, iron bars, unexplored or stone")
    direction = hero.rng.choice((obstacle, obstacle, DOWN, 0))
    for _ in range(3):
        hero.do("apply", tool, direction=direction)


def use_invocation_item(hero: Hero) -> None:
    item = hero.obtain(
        hero.rng.choice(vocabulary.INVOCATION_ITEMS[1:]), hero.one_of("cursed, blessed") + " "
    )
    if hero.chance(0.5):
        hero.do(
            "apply",
            hero.wish(hero.one_of("candle, 3 candles, 7 candles, 9 lit candles")),
            agree=True,
        )
    circumstances.maybe(hero)
    for _ in range(3):
        everyday.use(hero, item)


def examine_disguised(hero: Hero) -> None:
    hero.create(hero.one_of("large mimic, hidden large mimic, hidden rock piercer, hidden trapper"))
    tool = hero.obtain("stethoscope") if hero.chance(0.4) else hero.wish_of("/")
    for direction in hero.directions:
        everyday.use(hero, tool, direction)


def dig_on_plane_of_earth(hero: Hero) -> None:
    hero.go_to(Level(name="earth"))
    tool, direction = hero.wish_any("pick-axe"), hero.rng.choice(hero.directions)
    for _ in range(10):
        hero.do("apply", tool, direction=direction)
        hero.step(direction)


def unlock_mimic(hero: Hero) -> None:
    """A mimic that is created in a doorway poses as a door."""
    hero.do("wizmap")
    if doorway := hero.find("doorway"):
        hero.jump_beside(doorway)
    for _ in range(4):
        hero.create("small mimic")
    key = hero.wish_any(_KEYS)
    hero.do_any(
        "apply, apply, open, close, kick, untrap", 3, key, direction=hero.towards("closed door")
    )


def spring_box_traps(hero: Hero) -> None:
    circumstances.maybe(hero)
    for _ in range(4):
        hero.do("apply", hero.wish("unlocked trapped box"))
        hero.do("drop", hero.newest)


SCENES: dict[Scene, float] = {
    aim_at_monster: 2.5,
    aim_at_floor: 1.2,
    reach: 0.7,
    use_on_item: 0.8,
    use_repeatedly: 1.5,
    write: 0.5,
    play_music: 1,
    open_box: 1.2,
    work_on_door: 1.2,
    dig: 1.5,
    use_invocation_item: 0.6,
    examine_disguised: 0.3,
    dig_on_plane_of_earth: 0.06,
    unlock_mimic: 0.15,
    spring_box_traps: 0.3,
}
