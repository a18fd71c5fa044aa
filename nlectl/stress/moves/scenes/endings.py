"""The invocation, ascension, and the other ways in which a game ends."""

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves import vocabulary, wishes
from nlectl.stress.moves.hero import SELF, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, shops

_AMULET, _CANDELABRUM, _BELL, _BOOK = vocabulary.INVOCATION_ITEMS
_KILLERS = "vampire lord, wraith, human mummy, cockatrice, green slime, ghoul, Death, minotaur"


def invoke(hero: Hero) -> None:
    if hero.levels is None:
        hero.go_to(Level(name="sanctum"))
        hero.go_to(Level(max(hero.view.status("DEPTH") - 1, 1)))
    hero.do("wizmap")
    if not (square := hero.find("vibrating square")):
        return
    candelabrum, bell, book = (
        hero.obtain(name, "blessed ") for name in (_CANDELABRUM, _BELL, _BOOK)
    )
    hero.do("apply", hero.wish("7 candles"), agree=True)
    hero.jump_to(square)
    for command, item in (("apply", candelabrum), ("apply", bell), ("read", book), ("down", b"")):
        if hero.chance(0.95):
            hero.do(command, item, agree=True)


def carry_amulet(hero: Hero) -> None:
    hero.obtain(_AMULET)
    hero.do("wizmap")
    if stairs := hero.find("staircase up"):
        hero.jump_to(stairs)
    hero.do("up", ends_game=True)


def ascend(hero: Hero) -> None:
    _collect_valuables(hero)
    hero.go_to(Level(name=hero.one_of("astral, astral, sanctum")))
    hero.do("wizmap")
    if altar := hero.find("altar"):
        hero.jump_to(altar)
        amulet = hero.obtain(
            _AMULET if hero.chance(0.7) else "cheap plastic imitation of the " + _AMULET
        )
        hero.do("offer", amulet, ends_game=True)


def _collect_valuables(hero: Hero) -> None:
    """For the score and the disclosure."""
    for _ in range(hero.rng.randint(0, 3)):
        hero.wish(
            hero.one_of("3 rubies, 2 worthless red glass, amulet of ESP, Sting, chest, 99 gold")
        )


def leave_dungeon(hero: Hero) -> None:
    _collect_valuables(hero)
    circumstances.maybe(hero, 0.5)
    if hero.levels is None:
        hero.do("wizlevelport", line=hero.one_of("0, -1, -5, -9, -10"), ends_game=True)


def die(hero: Hero) -> None:
    if hero.chance(0.4):
        shops.shop(hero)
    circumstances.maybe(hero, 0.5)
    if hero.chance(0.3):
        hero.do("zap", hero.wish("wand of death"), direction=SELF, ends_game=True)
    hero.do("levelchange", line="1")
    hero.create("hostile " + hero.monster(_KILLERS, 0.6))
    for _ in range(10):
        hero.send(b"s", ends_game=True)


def show_build_and_quit(hero: Hero) -> None:
    """These commands show addresses and details of the build, which differ from nle's."""
    circumstances.maybe(hero)
    hero.wish(
        hero.one_of("lit candle, troll corpse") if hero.chance(0.5) else wishes.anything(hero.rng)
    )
    if hero.chance(0.3):
        topic = hero.one_of("About NetHack, List of game options, Support")
        hero.do("help", entries=(topic.encode(),))
    else:
        hero.do_any("version, versionshort, timeout, stats, lightsources")
    hero.do("quit", ends_game=True)


SCENES: dict[Scene, float] = {
    invoke: 0.12,
    carry_amulet: 0.08,
    ascend: 0.08,
    leave_dungeon: 0.06,
    die: 0.2,
    show_build_and_quit: 0.1,
}
