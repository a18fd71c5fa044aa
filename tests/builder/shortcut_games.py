"""Plays where the release profile's shortcuts could go wrong, and prints each game's checksum.

`python shortcut_games.py FIRST_SEED COUNT` must print the same on the release and the debug build.
"""

import random
import sys
import zlib
from itertools import chain

import nlectl

KEYS = (("glyphs", "blstats", "message"), nlectl.OBSERVATION_KEYS)
OPTIONS = (
    nlectl.DEFAULT_OPTIONS,
    ("nolegacy",),
    ("time", "showscore", "hitpointbar", "pettype:horse"),
    ("time", "statushilites:3", "hilite_status:hitpoints/changed/red", "symset:DECgraphics"),
    ("showexp", "hilite_status:experience-level/>50%/green", "statuslines:3"),
)
WISHES = (
    *("3 potions of hallucination", "2 potions of blindness", "3 potions of levitation"),
    *("2 scrolls of amnesia", "500 gold pieces", "3 tripe rations", "4 tins", "loadstone"),
)
#: Naming so many items overwrites every name that the game may be holding.
KIT = (
    *("3 daggers", "sack", "leash", "2 eggs", "slime mold", "lizard corpse", "Sting", "towel"),
    *("rusty corroded axe", "figurine of a newt", "2 rubies", "wand of fire", "ring of conflict"),
)
LISTS = ("/M", "/m", "/O", "\\", "i", "#enhance\rn", "#terrain\rb\x1b", "#terrain\rc\x1b", "\x12")
FORMS = ("raven", "gnome lord", "gelatinous cube", "vampire lord", "human")
PLACES = "oracle minetown bigroom rogue castle knox valley soko1 questhome 2 3 5 8".split()

#: Games from this seed on are crowded with what could stand in a monster's way, or in the light's.
FIRST_CROWDED = 1000
CROWD = (
    *("jackal", "long worm", "grid bug", "vampire", "dwarf", "purple worm", "shrieker", "ogre"),
    *("Famine", "giant eel", "white unicorn", "stone giant", "gray ooze", "small mimic"),
    *("tame xorn", "tame invisible wolf", "tame red dragon", "tame pony", "stalker", "fire vortex"),
)
LITTER = (
    *("boulder", "scroll of scare monster", "clove of garlic", "tripe ration", "lit oil lamp"),
    *("pit", "web", "pool", "altar", "iron bars", "tree", "lava"),
)


def crowd(rng):
    for _ in range(3):
        yield f"\x07{rng.choice(CROWD)}\r\x1b\x1b"
        yield f"\x17{rng.choice(LITTER)}\r\x1b\x1b"
        yield rng.choice(["", "DA\r\x1b", "E- Elbereth\r"])
        yield from (f"\x1b{key}" for key in rng.choices("hjklubnsc", k=12))


def events(rng, game):
    """Each event is some keys."""
    yield from rng.choices("hjklyubnHJKLYUBNs,", k=25)
    yield "\x1b#overview\r   "
    yield LISTS[game.checksum % len(LISTS)] + "   \x1b"
    yield rng.choice(
        [
            f"\x17{rng.choice(WISHES)}\r\x1b{rng.choice('qrde')}?{rng.choice('klmnop')}\r",
            f"#polyself\r{rng.choice(FORMS)}\r",
            f"#levelchange\r{rng.randint(1, 30)}\r",
            f"\x07{rng.choice(['large mimic', 'leprechaun', 'tame dog', 'yellow light'])}\r",
            "#terrain\ra\x1b",
            "\x06",
        ]
    )
    yield "\x1b" * 3
    if rng.random() < 0.4 and not game.done:
        try:
            game.teleport(rng.choice(PLACES))
        except nlectl.LevelError:
            yield "\x1b"


def play(seed):
    rng, checksum = random.Random(seed), 0
    kit = KIT if seed % 3 == 0 else ()
    game = nlectl.Game("@", KEYS[seed % 2], OPTIONS[seed % len(OPTIONS)], wizard=True, wizkit=kit)
    game.reset(seed)
    for _ in range(12):
        played = chain(crowd(rng) if seed >= FIRST_CROWDED else (), events(rng, game))
        for key in (key for keys in played for key in keys.encode()):
            if game.done:
                return checksum
            for array in game.step(key).values():
                checksum = zlib.crc32(array, checksum)
    return checksum


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try:
            print(seed, play(seed))
        except nlectl.GameCrashed as crash:
            print(seed, crash.kind, len(crash.reproducer["keys"]))
