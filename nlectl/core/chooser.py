"""The first step of every episode: choose its seed, its start and its settings."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from nlectl.batch.game_batch import Commands, GameBatch
from nlectl.core import starts
from nlectl.core.arguments import check_choice
from nlectl.core.seeding import Pool, SeedStream
from nlectl.core.starts import NO_START, NO_STARTS, Drawn, StartSet
from nlectl.core.task import Task
from nlectl.engine.block import check_accepted
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Settings, check_settings, check_snapshot_fits, with_start
from nlectl.engine.snapshot import Snapshot
from nlectl.engine.start import Start
from nlectl.errors import LevelError, SettingsError

_LEVEL_TRIES = 100


class ResetOptions(NamedTuple):
    #: As in nle, a wizkit stays for later resets.
    wizkit: tuple[str, ...] | None = None
    #: By slot, for this reset alone.
    starts: Mapping[int, Drawn] = {}


class Chooser:
    def __init__(self, batch: GameBatch, task: Task, seeds: Any, keys: Sequence[int]) -> None:
        #: Those that must have their usual meanings in a game that is given as a start.
        self.action_keys = keys
        self._batch, self._task, count = batch, task, len(batch.games)
        self.pool = seeds if isinstance(seeds, Pool) else Pool(seeds)
        self.streams, self.start_sets = [SeedStream()] * count, [NO_STARTS] * count
        #: Whether any episode has had a start, or may have one.
        self.has_starts = False
        #: The start that each slot last drew.
        self.drawn = [NO_START] * count
        self.bad_level: LevelError | None = None
        #: A slot's own settings, while its game has those of a start.
        self._set_aside: dict[int, Settings] = {}
        #: The starts that were last given and cannot change, by their ids, each as it was checked.
        self._known: dict[int, tuple[Any, Start | Snapshot]] = {}

    def settings(self, index: int) -> Settings:
        return self._set_aside.get(index) or self._batch.games[index].settings

    def seed(self, index: int, seed: int) -> None:
        """The next reset plays `seed`, if `seeds=` allows it, and later ones follow from it."""
        self.streams[index] = SeedStream.starting_at(seed, self.pool)

    def set_next_seeds(self, index: int, seeds: Seeds, *, replace: bool = True) -> None:
        """For one reset, whatever `seeds=` allows."""
        if replace or not self.streams[index].next_seeds:
            self.streams[index] = self.streams[index]._replace(next_seeds=seeds)

    def set_starts(self, given: Any, weights: Any, indices: Iterable[int]) -> None:
        listed = [] if given is None else starts.as_list(given)
        if given is not None and not listed:
            raise SettingsError("the list of starts is empty", "For ordinary episodes, give None.")
        chosen = StartSet(self._checked(listed), weights)
        self.has_starts |= given is not None
        for index in indices:
            self.start_sets[index] = chosen

    def _checked(self, listed: list[Any]) -> list[Start | Snapshot]:
        """Checking a snapshot takes a restore, which a list that has grown must not pay again."""
        known = {id(each): self._known[id(each)] for each in listed if id(each) in self._known}
        new = [each for each in listed if id(each) not in known]
        checked = starts.check_starts(new, self._batch.games[0], self.settings(0), self.action_keys)
        known |= {id(each): (each, start) for each, start in zip(new, checked, strict=True)}
        self._known = {
            key: pair for key, pair in known.items() if not isinstance(pair[0], _CHANGEABLE)
        }
        return [known[id(each)][1] for each in listed]

    def check_options(self, options: Mapping[str, Any] | None) -> ResetOptions:
        if not options:
            return _NO_OPTIONS
        for name in options:
            check_choice("reset option", name, ["start", "wizkit_items"])
        wizkit, own = options.get("wizkit_items"), self.settings(0)
        if wizkit is not None:
            wizkit = check_settings(wizard=own.wizard, wizkit=wizkit).wizkit
            check_accepted(dataclasses.replace(own, wizkit=wizkit))
        count, start = len(self.streams), options.get("start")
        listed = [start] * count if starts.is_one(start) else starts.as_list(start)
        if len(listed) != count:
            hint = "To draw from several, use set_starts."
            raise SettingsError(f"there are {len(listed)} starts for {count} environments", hint)
        given = {index: each for index, each in enumerate(listed) if each is not None}
        checked = starts.check_starts(
            list(given.values()), self._batch.games[0], own, self.action_keys
        )
        self.has_starts |= bool(given)
        return ResetOptions(wizkit, {i: Drawn(-1, s) for i, s in zip(given, checked, strict=True)})

    def choose(
        self, indices: Sequence[int], commands: Commands, options: ResetOptions | None = None
    ) -> None:
        """Gives each of these slots the command that begins its next episode."""
        wizkit, given = options or _NO_OPTIONS
        seeds, chosen = {}, {}
        for index in indices:
            seeds[index], self.streams[index] = self.streams[index].draw(self.pool)
            if self.has_starts:
                self.drawn[index] = given.get(index) or self._draw_start(index, seeds[index])
            if not isinstance(self.drawn[index].start, Snapshot):
                chosen[index] = self.settings(index)
        try:
            self._task.choose_settings({index: seeds[index] for index in chosen}, chosen)
        except LevelError as error:
            for index in seeds.keys() - (error.envs or seeds):  # only a bad seed is used up
                self.set_next_seeds(index, seeds[index])
            raise
        for index, each in seeds.items():
            settings = chosen.get(index) or self.settings(index)
            if wizkit is not None:
                settings = dataclasses.replace(settings, wizkit=wizkit)
            commands[index] = self._prepare(index, each, settings)

    def choose_late(
        self, indices: Sequence[int], commands: Commands, options: ResetOptions | None = None
    ) -> None:
        """Other games have been played, whose results an error would lose. So a bad level is
        passed over, and kept in `bad_level` for the next step to raise.
        """
        first = None
        for tries in itertools.count(1):
            try:
                self.choose(indices, commands, options)
                break
            except LevelError as error:
                if not error.envs or tries == _LEVEL_TRIES:
                    raise
                first = first or error
        self.bad_level = self.bad_level or first

    def _draw_start(self, index: int, seeds: Seeds) -> Drawn:
        if not (start_set := self.start_sets[index]).starts:
            return NO_START
        return start_set.draw(self.streams[index].fraction(seeds, self.pool))

    def _prepare(self, index: int, seeds: Seeds, settings: Settings) -> int:
        number, start = self.drawn[index]
        if start is None:
            self._set_aside.pop(index, None)
            return self._batch.prepare_episode(index, seeds, settings)
        self._set_aside[index] = settings
        if isinstance(start, Start):
            return self._batch.prepare_episode(index, seeds, with_start(settings, start), number)
        self._task.skip_choice(index)
        return self._batch.prepare_episode(index, seeds, start, number)

    def check_restore(self, index: int, game: Snapshot, has_start: bool) -> None:
        own = self.settings(index)
        if not has_start:
            check_snapshot_fits(game.settings, own, "wizkit", *self._task.chosen_settings)
        elif game.settings.wizard:
            starts.check_immortal_allowed(own)

    def prepare_restore(self, index: int, has_start: bool) -> None:
        if has_start:
            self._set_aside[index], self.has_starts = self.settings(index), True
        else:
            self._set_aside.pop(index, None)


_CHANGEABLE = (Mapping, str, os.PathLike)
_NO_OPTIONS = ResetOptions()
