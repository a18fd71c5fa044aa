"""One `Game`, used as nle uses its own: the caller's arrays, and seeds that last one reset."""

import dataclasses
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from nlectl.compat.game_folder import GameFolder
from nlectl.compat.log_files import LogFiles
from nlectl.engine.block import check_accepted
from nlectl.engine.game import Game
from nlectl.engine.history import Seeds
from nlectl.engine.observations import Observation, check_keys, layouts
from nlectl.engine.settings import Settings, check_settings
from nlectl.errors import NlectlError, SettingsError, StateError
from nlectl.loader import library
from nlectl.recordings.episode_files import EpisodeFiles
from nlectl.recordings.recorder import Recorder

_STATUS_BITS = 0xFF  # of a summary


class SeedError(NlectlError, TypeError):
    """nle raises TypeError, and no ValueError, for a seed that it cannot take."""


class Seeding(NamedTuple):
    core: int
    disp: int
    reseed: bool  # only reported: no game seeds new random numbers by itself
    lgen: int | None


def draw_seed() -> int:
    return secrets.randbits(63)


def check_seeding(core: Any, disp: Any, reseed: Any, lgen: Any) -> Seeding:
    try:
        seeds = Seeds(core, disp)
    except SettingsError as error:
        raise SeedError(error.message) from None
    with suppress(SettingsError):  # nle ignores a level seed that is not a number
        seeds = Seeds(core, disp, lgen)
    return Seeding(seeds.core, seeds.disp, bool(reseed), seeds.lgen)


class Session:
    def __init__(
        self, settings: Settings, arrays: Observation, hackdir: Path, log_files: LogFiles
    ) -> None:
        self._c = c = library().c
        self._press, self._out_of_play = c.nlectl_step_stand_in, c.NLECTL_OUT_OF_PLAY
        self._ending_shift = c.NLECTL_ENDING_SHIFT
        #: The library's summary of the game, which is 0 while play goes on.
        self.summary: int = self._out_of_play
        self.log_files = log_files
        self._recorder: Recorder | None = None
        self._next_files = [EpisodeFiles()]  # in a list, so that the recorder need not hold `self`
        self.next_seeding: Seeding | None = None
        self._seeding: Seeding | None = None
        self._settings = settings
        self._folder = GameFolder(hackdir)
        self.set_buffers(**arrays)

    def set_buffers(self, **arrays: NDArray[Any] | None) -> None:
        """Choose the arrays to write into. An observation without one is not computed."""
        if self._seeding:
            raise StateError("set_buffers called after reset()")
        self.arrays: Observation = {k: a for k, a in arrays.items() if a is not None}
        for key in check_keys(self.arrays):
            array, (shape, dtype) = self.arrays[key], layouts()[key]
            if (array.shape, array.dtype) != (shape, dtype) or not array.flags.carray:
                raise SettingsError(f"{key} needs a contiguous {dtype} array of shape {shape}")
        self.game = Game.writing_to(self._settings, self.arrays)
        self._block = self.game.block
        self._log_line = self._c.nlectl_serve_stand_in(self._block)

    @property
    def folder(self) -> str:
        return str(self._folder.show(has_xlogfile=not self.log_files.xlogfile))

    def set_wizkit(self, items: Iterable[str]) -> None:
        kit = check_settings(wizard=True, wizkit=items).wizkit
        check_accepted(settings := dataclasses.replace(self._settings, wizkit=kit))
        self._settings = settings

    def reset(self, ttyrec: str | os.PathLike[str] | None = None) -> None:
        _ = self.game.block  # raises if it is closed
        self._load_data()
        next_files = self._next_files
        next_files[0] = files = self.log_files.next_episode(ttyrec)
        if not self._recorder and (files.ttyrec or files.xlogfile):
            self._recorder = Recorder([self.game], lambda game, episode: next_files[0])
        seeding = self.next_seeding or Seeding(draw_seed(), draw_seed(), True, None)
        self._seeding, self.next_seeding = seeding, None
        try:
            self.game.reset(Seeds(seeding.core, seeding.disp, seeding.lgen))
        finally:
            self.summary = self._c.nlectl_summary(self._block)
        self._after_run()

    def _load_data(self) -> None:
        # By path alone, so that a game goes on after the cache is deleted.
        is_stock = self._folder.nhdat.resolve() == (library().artifact.folder / "nhdat").resolve()
        files = () if is_stock else (("nhdat", self._folder.nhdat.read_bytes()),)
        if files != self._settings.data_files:
            self._settings = dataclasses.replace(self._settings, data_files=files)
        self.game.use_settings(self._settings)

    def step(self, key: int, answers: int = 0) -> bool:
        """Returns whether the game is over. `answers` is an `nlectl_answers`."""
        try:
            summary = self._press(self._block, key, answers)
        except (TypeError, OverflowError):
            summary = self._c.NLECTL_BAD_KEY
        if not summary and not self._recorder:
            self.summary = summary
            return False
        if summary & _STATUS_BITS > self._c.NLECTL_CRASHED:
            self._refuse(key, summary & _STATUS_BITS)
        self.summary = summary
        return self._after_run()

    def _refuse(self, key: int, status: int) -> None:
        if self._block:
            self._require_reset("step")
        if status == self._c.NLECTL_BAD_KEY:
            self.game.step(key)  # which says what is wrong with the key, or that it is closed
        self.game.raise_for(status)

    def _after_run(self) -> bool:
        if self._recorder:
            self._recorder.check()
        if status := self.summary & _STATUS_BITS:
            self.game.raise_for(status)
            self._log_ending()
        return bool(status)

    def _log_ending(self) -> None:
        line = library().ffi.string(self._log_line).partition(b"\n")[0]
        if line and not self.log_files.xlogfile:
            self._folder.log(line + self.log_files.ttyrec_field + b"\n")

    def done(self) -> bool:
        return self.game.done

    def in_normal_game(self) -> bool:
        return not self.summary & self._out_of_play

    def how_done(self) -> int:
        """One of `tables.constants("ending")`. It is 0, or DIED, until the hero's fate is set."""
        return int(self.summary >> self._ending_shift)

    def get_seeds(self) -> Seeding:
        return self._require_reset("get_seed")

    def set_seeds(self, core: Any, disp: Any, reseed: Any, lgen: Any) -> None:
        """New random numbers from here on. None keeps a seed's value."""
        now = self._require_reset("set_seed")
        given = {"core": core, "disp": disp, "reseed": reseed}
        changed = {name: value for name, value in given.items() if value is not None}
        new = check_seeding(*now._replace(**changed, lgen=lgen))
        if not self.game.done:
            self.game.reseed(Seeds(new.core, new.disp, new.lgen))
        self._seeding = new._replace(lgen=now.lgen or 0) if new.lgen is None else new

    def _require_reset(self, action: str) -> Seeding:
        if not self._seeding:
            raise StateError(f"{action} called without reset()") from None
        return self._seeding

    def close(self) -> None:
        try:
            if self._recorder:
                self._recorder.close()
        finally:
            self.game.close()
            self._block = None
            self._folder.close()
