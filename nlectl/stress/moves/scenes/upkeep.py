"""Keeps the hero able to play: experienced, fed, unburdened and not surrounded."""

from nlectl.stress.moves.hero import FLOOR, Hero, Scene
from nlectl.stress.moves.scenes import dungeon

_STRESSED, _WEAK = 2, 3  # in blstats' encumbrance and hunger
_FULL_PACK, _CROWD = 45, 3


def open_game(hero: Hero) -> None:
    if hero.chance(0.85):
        hero.do("levelchange", line=hero.one_of("30, 30, 30, 20, 14"))
    if hero.chance(0.3):
        advance_skills(hero)
    if hero.levels is None and hero.chance(0.5):
        dungeon.change_level(hero)


def recover(hero: Hero) -> None:
    """Often undo what would make most commands fail."""
    view = hero.view
    is_laden = view.status("CAP") >= _STRESSED or len(view.inventory()) > _FULL_PACK
    if is_laden and hero.chance(0.5):
        drop_everything(hero)
    if not hero.game.settings.wizard:
        return
    if hero.saw(b"you don't die") or len(view.neighbours("monster")) >= _CROWD:
        if hero.chance(0.6):
            flee(hero)
    elif view.status("HD") and hero.chance(0.15):
        hero.become("human")
    elif view.status("HUNGER") >= _WEAK and hero.chance(0.3):
        hero.do("pray", agree=True)


def drop_everything(hero: Hero) -> None:
    hero.do("droptype", entries=(b"All types", b""), line="a", agree=True)


def flee(hero: Hero) -> None:
    if hero.view.status("XP") < 10:
        hero.do("levelchange", line="30")
    if hero.chance(0.4) and (square := hero.find(FLOOR)):
        hero.jump_to(square)
    elif hero.levels is None and hero.chance(0.5):
        hero.do("wizlevelport", line=str(hero.rng.randint(1, 12)))
    else:
        hero.do("wizmakemap")


def advance_skills(hero: Hero) -> None:
    hero.do("enhance", agree=True)


def change_experience(hero: Hero) -> None:
    hero.do("levelchange")


SCENES: dict[Scene, float] = {advance_skills: 0.3, change_experience: 0.3}
