"""Commands that take no time, such as looking, naming and help. They need no wizard mode."""

from nlectl.stress.moves.hero import Hero, Scene

#: The help's other topics show how the game was built, which differs from nle.
_HELP_TOPICS = """Long description, List of game commands, Concise history, Info on a character,
    Info on what a given key, Longer explanation, extended commands, Full list of keyboard,
    menu control keys, license, wizard-mode commands"""
_AGAIN = b"\x01"


def ask(hero: Hero) -> None:
    hero.do_any(
        """attributes, attributes, attributes, glance, glance, whatis, whatis, whatis, call, call,
        look, inventory, inventtype, inventtype, known, knownclass, conduct, overview, annotate,
        terrain, seeall, seeamulet, seearmor, seegold, seerings, seespells, seetools, seetrap,
        seeweapon, whatdoes, herecmdmenu, therecmdmenu, redraw, autopickup, ?"""
    )


def look_at(hero: Hero) -> None:
    square = hero.find(hero.one_of("monster, monster, object, trap"))
    if hero.chance(0.3):
        hero.do("call", entries=(b"monster",), target=square)
    else:
        hero.do("glance", target=square or hero.view.position())


def read_help(hero: Hero) -> None:
    hero.do("help", entries=(hero.one_of(_HELP_TOPICS).encode(),))


def use_prefix(hero: Hero) -> None:
    """A count, the prefix that asks for a menu, or the key that repeats a command."""
    key = bytes([hero.rng.choice(b",e<>_\x14\x0f\xec\xef\xf4.stf" + hero.directions)])
    if hero.chance(0.3):
        hero.repeat(hero.rng.randint(2, 12), key)
    else:
        hero.send(hero.rng.choice((b"m" + key, b"m" + key, b"F" + key, _AGAIN)))


def use_disabled_command(hero: Hero) -> None:
    hero.do_any("options, save, history, prevmsg, exploremode, no such command", agree=False)


def debug(hero: Hero) -> None:
    hero.do_any(
        """wizidentify, wizidentify, wizidentify, wizdetect, wizwhere, wizsmell, wizmap, vanquished,
        vanquished, seenv, vision, wmode, wizbury, wizrumorcheck"""
    )


SCENES: dict[Scene, float] = {
    ask: 6,
    look_at: 1,
    read_help: 0.15,
    use_prefix: 1.5,
    use_disabled_command: 0.05,
    debug: 1,
}
