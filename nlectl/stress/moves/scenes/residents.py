"""Those who have a post: priests, the Oracle, vault guards, the watch and the quest's people."""

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves import vocabulary
from nlectl.stress.moves.hero import DOWN, Hero, Scene
from nlectl.stress.moves.scenes import circumstances, everyday
from nlectl.stress.moves.view import Square

_QUEST_ARTIFACTS = {
    "arc": "Orb of Detection",
    "bar": "Heart of Ahriman",
    "cav": "Sceptre of Might",
    "hea": "Staff of Aesculapius",
    "kni": "Magic Mirror of Merlin",
    "mon": "Eyes of the Overworld",
    "pri": "Mitre of Holiness",
    "ran": "Longbow of Diana",
    "rog": "Master Key of Thievery",
    "sam": "Tsurugi of Muramasa",
    "tou": "Platinum Yendorian Express Card",
    "val": "Orb of Fate",
    "wiz": "Eye of the Aethiopica",
}
_PRIESTS = "aligned priest, high priest"
#: From the upper left corner of a vault, which is two squares wide and high, to its other walls.
_VAULT_WALLS = ((1, 0), (2, 0), (3, 0), (0, 1), (0, 2), (0, 3), (3, 1), (3, 2), (3, 3), (1, 3))


def fill_purse(hero: Hero) -> bytes:
    return hero.wish(hero.one_of("30, 900, 30000, 30000") + " gold")


def _sounding_like(monster: str) -> str:
    return ",".join(vocabulary.monsters_sounding_like(monster))


def _chat(hero: Hero, monsters: str, times: int) -> None:
    for _ in range(times):
        hero.do("chat", direction=hero.towards(monsters))


def visit_temple(hero: Hero) -> None:
    if not hero.seek(_PRIESTS, Level(name=hero.one_of("minetown, minetown, valley, sanctum"))):
        return
    if hero.chance(0.8):
        fill_purse(hero)
    circumstances.maybe(hero, 0.2)
    _chat(hero, _PRIESTS, 3)
    if hero.chance(0.3):
        hero.do("apply", hero.obtain("stethoscope"), direction=hero.towards(_PRIESTS))
    if hero.chance(0.4):
        hero.attack(3, _PRIESTS)
        _chat(hero, _PRIESTS, 1)
    elif altar := hero.find("altar"):
        hero.jump_to(altar)
        hero.do_any("offer, offer, pray", 2, hero.wish("jabberwock corpse"), agree=True)


def consult_oracle(hero: Hero) -> None:
    if hero.seek("Oracle", Level(name="oracle")):
        fill_purse(hero)
        _chat(hero, "Oracle", 4)


def meet_leader(hero: Hero) -> bool:
    leaders = _sounding_like("Norn")
    if not hero.seek(leaders, Level(name="questhome")):
        return False
    hero.do("chat", direction=hero.towards(leaders), agree=hero.chance(0.85))
    return True


def go_on_quest(hero: Hero) -> None:
    meet_leader(hero)
    nemeses = _sounding_like("Lord Surtur")
    if hero.chance(0.6) and hero.seek(nemeses, Level(name="questgoal")):
        _chat(hero, nemeses, 2)
        hero.wield("+99 katana")
        hero.attack(4, nemeses)
    role = hero.game.settings.character.partition("-")[0]
    artifact = hero.wish(_QUEST_ARTIFACTS.get(role, "nothing"))
    if meet_leader(hero):
        hero.do_any("chat, throw, kick", 2, artifact, direction=hero.towards("monster"))


def meet_demon(hero: Hero) -> None:
    fill_purse(hero)
    name, level = hero.rng.choice((("Asmodeus", "asmodeus"), ("Baalzebub", "baalzebub")))
    if hero.seek(name, Level(name=level)):
        _chat(hero, name, 2)
        hero.pass_turns(4)


def provoke_wizard(hero: Hero) -> None:
    for name in hero.rng.sample(vocabulary.INVOCATION_ITEMS, 2):
        hero.do_any("puton, wield, search", items=hero.obtain(name))
    direction = hero.create("Wizard of Yendor")
    hero.pass_turns(hero.rng.randint(0, 8))
    hero.zap("death", direction)
    for _ in range(3):
        hero.wait(90)
        hero.attack(2)


def annoy_watch(hero: Hero) -> None:
    if not hero.seek("watchman, watch captain", Level(name="minetown")):
        return
    if hero.chance(0.5):
        hero.wish("fountain")
        hero.do_any("quaff, dip", 5, agree=True)
    else:
        tool = hero.obtain("pick-axe")
        for _ in range(3):
            hero.do("apply", tool, direction=hero.towards("wall, closed door, tree"))


def _find_vault(hero: Hero) -> Square | None:
    hero.do("wizmap")
    listed = hero.view.squares("wall")
    walls = set(listed)
    for x, y in listed:
        if (x + 1, y + 1) not in walls and all((x + i, y + j) in walls for i, j in _VAULT_WALLS):
            return x + 1, y + 1
    return None


def rob_vault(hero: Hero) -> None:
    if not (vault := _find_vault(hero)):
        hero.go_to(Level(hero.rng.randint(2, 14)))
        if not (vault := _find_vault(hero)):
            return
    hero.jump_to(vault)
    hero.wait(20)
    circumstances.maybe(hero, 0.4)
    for _ in range(4):
        if not hero.find("guard"):
            hero.wait(10)
    if hero.chance(0.8):
        hero.do_any("drop, drop, drop, throw", items=b"$")
    for _ in range(hero.rng.choice((5, 25))):
        _follow_guard(hero)


def _follow_guard(hero: Hero) -> None:
    roll, guard = hero.rng.random(), hero.find("guard")
    if roll < 0.02:
        hero.zap("digging, teleportation, death", hero.rng.choice((DOWN, 0, 0)))
    elif roll < 0.03:
        hero.do("quit", ends_game=True)
    elif roll < 0.07:
        hero.drop("50 gold")
    elif roll < 0.12:
        everyday.improvise(hero, 1)
    elif guard and not hero.view.neighbours("guard"):
        hero.do("travel", target=guard)
    else:
        hero.pass_turns(1)


SCENES: dict[Scene, float] = {
    visit_temple: 0.6,
    consult_oracle: 0.15,
    go_on_quest: 0.4,
    meet_demon: 0.15,
    provoke_wizard: 0.2,
    annoy_watch: 0.2,
    rob_vault: 0.8,
}
