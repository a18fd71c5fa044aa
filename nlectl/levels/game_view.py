"""What a reward function can ask about one game: MiniHack's helper methods, and ours."""

from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from nlectl import tables
from nlectl.defaults import DEFAULT_ENV_KEYS
from nlectl.engine.game import Game
from nlectl.engine.observations import text
from nlectl.envs.nethack import NetHack
from nlectl.errors import SettingsError, StateError
from nlectl.levels import places
from nlectl.levels.game_events import GameEvent, from_native

#: What MiniHack gives to a reward function, in the order of its tuple.
REWARD_KEYS = (*DEFAULT_ENV_KEYS, "program_state", "internal")

_DIRECTION_KEYS = (*b"ykuh", None, *b"lbjn")

Seen = Mapping[Any, NDArray[Any]] | None


class Frame(dict[Any, NDArray[Any]]):
    """Observations by name or, for functions written for MiniHack, by their place in its tuple."""

    def __missing__(self, key: Any) -> NDArray[Any]:
        if isinstance(key, int):
            return self[REWARD_KEYS[key]]
        raise KeyError(f"{key!r} is not among reward_keys")


def frame_of(game: Game, keys: Sequence[str]) -> Frame:
    """A game computes an observation only from the first time that something asks for it."""
    if not all(map(game.observation.__contains__, keys)):
        game.observe_too(keys)
    return Frame({key: game.observation[key] for key in keys})


class GameView(NetHack):
    """Each helper looks at the game as it is now, unless it is given an `observation`."""

    # MiniHack's reward functions find their way in its tuple by these.
    _observation_keys, _original_observation_keys = REWARD_KEYS, DEFAULT_ENV_KEYS
    _glyph_index, _blstats_index, _message_index = 0, 4, 5
    _scr_descr_index, _program_state_index, _internal_index = 10, 14, 15

    @property
    def messages(self) -> list[str]:
        """Every page of messages of the last step."""
        return self.nlectl_core.batch.messages(self.nlectl_slot)

    @property
    def game_events(self) -> tuple[GameEvent, ...]:
        """What the hero ate, wielded, put on and killed in the last step."""
        return tuple(map(from_native, self.nlectl_core.batch.events(self.nlectl_slot)))

    @property
    def position(self) -> tuple[int, int] | None:
        """The hero's (x, y) on the level's own map. None once the hero has left the level."""
        x, y, is_first_level = self._place().item()[:3]
        return (x, y) if is_first_level else None

    @property
    def underfoot(self) -> tuple[str, ...]:
        """The terrain and trap under the hero, and what has lain there during the last step."""
        return places.names_at(self._place())

    @property
    def at_prompt(self) -> bool:
        """Whether the next key goes to a question, a menu or a --More--."""
        return any(self._read("misc", None).tolist())

    @property
    def last_observation(self) -> Frame:
        """All of MiniHack's observations, as arrays that the next step rewrites."""
        return frame_of(self.game, REWARD_KEYS)

    def key_in_inventory(self, name: str) -> str | None:
        """The letter of the first item whose description holds `name`."""
        items = zip(self._read("inv_letters", None), self._read("inv_strs", None), strict=True)
        return next((chr(letter) for letter, item in items if letter and name in text(item)), None)

    def get_screen_description(self, x: int, y: int, observation: Seen = None) -> str:
        """What is shown at (x, y) of the screen, as `blstats` counts them. Empty off its edge."""
        squares = self._read("screen_descriptions", observation)
        is_inside = 0 <= y < squares.shape[0] and 0 <= x < squares.shape[1]
        return text(squares[y, x]) if is_inside else ""

    def get_neighbor_descriptions(self, observation: Seen = None) -> list[str]:
        """Of the nine squares around and under the hero, row by row."""
        stats = self._read("blstats", observation)
        x, y = stats[tables.NLE_BL_X], stats[tables.NLE_BL_Y]
        around = [(x + right, y + down) for down in (-1, 0, 1) for right in (-1, 0, 1)]
        return [self.get_screen_description(*square, observation) for square in around]

    def get_object_direction(self, name: str, observation: Seen = None) -> int | None:
        """The key that moves towards the first neighbour whose description holds `name`."""
        neighbours = zip(_DIRECTION_KEYS, self.get_neighbor_descriptions(observation), strict=True)
        return next((key for key, description in neighbours if name in description), None)

    def screen_contains(self, name: str, observation: Seen = None) -> bool:
        """Whether any square's description holds `name`."""
        squares = self._read("screen_descriptions", observation)
        described = np.ascontiguousarray(squares[squares[:, :, 0] != 0])
        return any(name in text(each) for each in set(described.view("S80").ravel().tolist()))

    def get_neighbor_wiki_pages(self, observation: Seen = None) -> NoReturn:
        refuse_wiki()

    def get_screen_wiki_page(self, x: int, y: int, observation: Seen = None) -> NoReturn:
        refuse_wiki()

    def _place(self) -> Any:
        place = self.nlectl_core.batch.places[self.nlectl_slot]
        if not place["terrain"]:
            raise StateError("the episode has not begun", "Reset it.")
        return place

    def _read(self, key: str, observation: Seen) -> NDArray[Any]:
        if observation is None:
            return frame_of(self.game, [key])[key]
        if key not in observation:
            raise SettingsError(f"the observation has no {key}", "Leave the observation out.")
        return observation[key]


def refuse_wiki() -> NoReturn:
    raise SettingsError(
        "nlectl has no copy of the NetHack wiki, so use_wiki and the wiki look-ups are not offered",
        "Look up get_screen_description's text in a copy of your own.",
    )
