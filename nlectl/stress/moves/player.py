"""Chooses the scenes of a trial."""

from collections.abc import Sequence
from itertools import accumulate
from random import Random

from nlectl.portable.navigation.level_names import Level
from nlectl.stress.moves.hero import Hero, Scene
from nlectl.stress.moves.scenes import (
    circumstances,
    dungeon,
    endings,
    everyday,
    fights,
    forms,
    interface,
    items,
    magic,
    pets,
    religion,
    residents,
    shops,
    terrain,
    tools,
    traps,
    upkeep,
)
from nlectl.stress.moves.view import Playable

_WIZARD_SUBJECTS = (
    *(circumstances, dungeon, endings, fights, forms, items, magic),
    *(pets, religion, residents, shops, terrain, tools, traps, upkeep),
)
#: Each scene's weight.
SCENES = everyday.SCENES | interface.SCENES
WIZARD_SCENES = SCENES | {
    scene: weight for subject in _WIZARD_SUBJECTS for scene, weight in subject.SCENES.items()
}
#: Some trials draw on a few scenes only, which then meet each other far more often.
_FEW_SCENES_CHANCE, _FEW_SCENES = 0.4, 4


class Player:
    """Plays moves that depend only on the game and on the `rng` given to `begin`.

    Its level teleports go only to `levels`, unless that is None.
    """

    def __init__(self, game: Playable, levels: Sequence[Level] | None) -> None:
        self._hero = Hero(game, levels)
        self._scenes: list[Scene] = []
        self._cumulative_weights: list[float] = []

    def begin(self, rng: Random, is_new_game: bool) -> None:
        """Begin a trial, in a game that was just reset or restored."""
        hero = self._hero
        hero.begin(rng)
        weights = WIZARD_SCENES if hero.game.settings.wizard else SCENES
        self._scenes, self._cumulative_weights = list(weights), list(accumulate(weights.values()))
        if rng.random() < _FEW_SCENES_CHANCE:
            self._scenes = self._draw(_FEW_SCENES)
            self._cumulative_weights = list(range(1, _FEW_SCENES + 1))
        hero.send(b"")
        if is_new_game and hero.game.settings.wizard:
            upkeep.open_game(hero)

    def move(self) -> None:
        """Play one command or one short scene, which presses at least one key."""
        hero = self._hero
        upkeep.recover(hero)
        commands = hero.commands
        self._draw(1)[0](hero)
        if hero.commands == commands:  # the scene found nothing to do here
            hero.send(b"s")

    def _draw(self, count: int) -> list[Scene]:
        return self._hero.rng.choices(self._scenes, cum_weights=self._cumulative_weights, k=count)
