"""nle's raw game, on nlectl's."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from nlectl.compat import fast_step, interface
from nlectl.compat.log_files import LogFiles
from nlectl.compat.session import Session, check_seeding
from nlectl.defaults import DEFAULT_CHARACTER, DEFAULT_OPTIONS
from nlectl.engine import observations
from nlectl.engine.options import choose_settings
from nlectl.errors import SettingsError, StateError
from nlectl.loader import library
from nlectl.screen import tiles

from .._pynethack.nethack import game_end_types

__all__ = [
    "BLSTATS_SHAPE", "DUNGEON_SHAPE", "INTERNAL_SHAPE", "INV_SIZE", "MESSAGE_SHAPE",
    "NETHACKOPTIONS", "OBSERVATION_DESC", "PROGRAM_STATE_SHAPE", "TILE_RENDER_SHAPE", "TILE_SHAPE",
    "TTYREC_VERSION", "Nethack", "tty_render",
]  # fmt: skip

Frame = tuple[NDArray[Any], ...]
Image = NDArray[np.uint8]

HACKDIR = str(Path(__file__).parents[1] / "nethackdir")
NETHACKOPTIONS = DEFAULT_OPTIONS
TTYREC_VERSION = 3
_ENDINGS = {int(ending): ending for ending in game_end_types}  # calling the class is slow

OBSERVATION_DESC: dict[str, dict[str, Any]] = {
    key: {"shape": shape, "dtype": dtype.type}
    for key, (shape, dtype) in observations.layouts().items()
    if key in observations.OBSERVATION_KEYS
}
OBSERVATION_DESC["blstats"]["shape"] = (interface.blstats_size(),)
DUNGEON_SHAPE = OBSERVATION_DESC["glyphs"]["shape"]
BLSTATS_SHAPE = OBSERVATION_DESC["blstats"]["shape"]
MESSAGE_SHAPE = OBSERVATION_DESC["message"]["shape"]
PROGRAM_STATE_SHAPE = OBSERVATION_DESC["program_state"]["shape"]
INTERNAL_SHAPE = OBSERVATION_DESC["internal"]["shape"]
MISC_SHAPE = OBSERVATION_DESC["misc"]["shape"]
INV_SIZE = OBSERVATION_DESC["inv_glyphs"]["shape"]
INV_STRS_SHAPE = OBSERVATION_DESC["inv_strs"]["shape"]
SCREEN_DESCRIPTIONS_SHAPE = OBSERVATION_DESC["screen_descriptions"]["shape"]
TERMINAL_SHAPE = OBSERVATION_DESC["tty_chars"]["shape"]
TILE_SHAPE = (tiles.TILE_SIZE, tiles.TILE_SIZE, 3)
TILE_RENDER_SHAPE = (*(tiles.TILE_SIZE * squares for squares in DUNGEON_SHAPE), 3)


def tty_render(chars: NDArray[Any], colors: NDArray[Any], cursor: Any = None) -> str:
    """A screen in nle's escape sequences, with the cursor's cell underlined."""
    cells = [
        [f"\033[{hue >> 3 & 1};3{hue & ~8}m{code:c}" for code, hue in zip(*row, strict=True)]
        for row in zip(chars.tolist(), colors.tolist(), strict=True)
    ]
    y, x = (-1, -1) if cursor is None else cursor
    if 0 <= y < len(cells) and 0 <= x < len(cells[y]):
        cells[y][x] = f"\033[4m{cells[y][x]}\033[0m"
    return "".join("\n" + "".join(row) for row in cells) + "\033[0m"


@fast_step.stock
class Nethack:
    """`fix_moon_phase` has no effect: the moon always follows from the seed."""

    def __init__(
        self,
        observation_keys: Iterable[str] = tuple(OBSERVATION_DESC),
        playername: str = f"Agent-{DEFAULT_CHARACTER}",
        ttyrec: str | None = f"nle.ttyrec{TTYREC_VERSION}.bz2",
        options: Iterable[str] | None = None,
        copy: bool = False,
        wizard: bool = False,
        hackdir: str | os.PathLike[str] = HACKDIR,
        spawn_monsters: bool = True,
        scoreprefix: str | None = "",
        fix_moon_phase: bool = False,
    ) -> None:
        if not Path(hackdir, "nhdat").exists():
            library().read("nhdat")  # says so if it is the cache that has gone
            raise FileNotFoundError(f"there is no nhdat in {hackdir}")
        keys = list(observation_keys)
        self._obs_buffers = observations.allocate(keys)
        for array in self._obs_buffers.values():
            array.flags.writeable = True
        self._obs = tuple(self._obs_buffers[k][: OBSERVATION_DESC[k]["shape"][0]] for k in keys)
        self._is_old = interface.current() == interface.OLD
        self._copy, self._wizard, self._ttyrec = copy, wizard, ttyrec
        self._tiles: Image | None = None

        given = list(NETHACKOPTIONS if options is None else options)
        character = playername.partition("-")[2]
        chosen = {option.partition(":")[0] for option in given}
        left_to_chance = ("race", "gender", "align") if character == "@" else ()
        self.options = [
            *given,
            f"name:{playername}",
            *(f"{part}:random" for part in left_to_chance if part not in chosen),
            *(["playmode:debug"] if wizard else []),
        ]
        # NetHack reads the character from the name, but in wizard mode it replaces the name.
        settings = choose_settings(
            character=character if wizard else None,
            options=self.options,
            wizard=wizard,
            spawn_monsters=spawn_monsters,
        )
        log_files = LogFiles(ttyrec, scoreprefix and f"{scoreprefix}xlogfile")
        self._pynethack = Session(settings, self._obs_buffers, Path(hackdir), log_files)

    @property
    def _vardir(self) -> str:
        return self._pynethack.folder

    def _step_return(self) -> Frame:
        return tuple(array.copy() for array in self._obs) if self._copy else self._obs

    def reset(
        self,
        new_ttyrec: str | None = None,
        options: Mapping[str, Any] | None = None,
        wizkit_items: Iterable[str] | None = None,  # as nle 0.9 has it
    ) -> Frame:
        kit = (options or {}).get("wizkit_items", wizkit_items)
        if kit is not None:
            if not self._wizard:  # nle's tests compare the whole message
                raise SettingsError("Set wizard=True to use the wizkit option.")
            self._pynethack.set_wizkit(kit)
        self._pynethack.reset(new_ttyrec)
        self._ttyrec = new_ttyrec or self._ttyrec
        return self._step_return()

    def step(self, action: int) -> tuple[Frame, bool]:
        done = self._pynethack.step(action)
        return self._step_return(), done

    def close(self) -> None:
        self._pynethack.close()

    def in_normal_game(self) -> bool:
        return self._pynethack.in_normal_game()

    def how_done(self) -> Any:
        return _ENDINGS[self._pynethack.how_done()]

    def set_initial_seeds(
        self, core: int, disp: int, reseed: bool = False, lgen: int | None = None
    ) -> None:
        """For the next reset alone."""
        self._pynethack.next_seeding = check_seeding(core, disp, reseed, lgen)

    def set_current_seeds(
        self,
        core: int | None = None,
        disp: int | None = None,
        reseed: bool | None = False,
        lgen: int | None = None,
    ) -> None:
        if (core, disp, reseed, lgen) != (None,) * 4:
            self._pynethack.set_seeds(core, disp, reseed, lgen)

    def get_current_seeds(self) -> tuple[Any, ...]:
        return tuple(self._pynethack.get_seeds())[: 3 if self._is_old else 4]

    def setup_tiles(self, tile_paths: Iterable[str] | None = None) -> bool:
        if tile_paths is None:
            texts: Iterable[bytes] = tiles.stock_tile_texts()
        else:
            texts = (Path(path).read_bytes() for path in tile_paths)
        try:
            self._tiles = tiles.parse_tiles(texts)
            self._pictures = tiles.pictures_by_glyph(self._tiles)
        except (OSError, ValueError, IndexError) as error:
            self._tiles = None
            raise StateError(f"cannot read the tiles: {error}") from error
        return True

    def _loaded_tiles(self) -> Image:
        if self._tiles is None:
            raise StateError("there are no tiles yet", "Call setup_tiles() first.")
        return self._tiles

    def get_tileset(self, buffer: Image) -> None:
        """Lay the tiles out in order, as many as fit."""
        loaded = self._loaded_tiles()
        rows, columns = (length // tiles.TILE_SIZE for length in buffer.shape[:2])
        if rows * columns > len(loaded):
            raise StateError(
                f"the buffer holds {rows * columns} tiles, and there are {len(loaded)}"
            )
        numbers = np.arange(rows * columns, dtype=np.int16).reshape(rows, columns)
        sheet = tiles.draw_tiles(numbers, loaded)
        buffer[: sheet.shape[0], : sheet.shape[1]] = sheet

    def draw_frame(self, buffer: Image) -> None:
        self._loaded_tiles()
        if buffer.shape != TILE_RENDER_SHAPE or "glyphs" not in self._obs_buffers:
            raise SettingsError(f"draw_frame needs glyphs, and a buffer of {TILE_RENDER_SHAPE}")
        buffer[:] = tiles.draw_tiles(self._obs_buffers["glyphs"], self._pictures)

    def __reduce__(self) -> NoReturn:
        raise TypeError("nle's games cannot be pickled or copied; nlectl's own can")
