"""A task decides what an episode pays and when it is over. The core holds one for all its games."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.batch.game_batch import GameBatch
from nlectl.engine.history import Seeds
from nlectl.engine.settings import Settings
from nlectl.errors import SettingsError
from nlectl.tasks import Goal


class Verdict(IntEnum):
    """As `nlectl_verdict`."""

    UNDECIDED, FAILED, SUCCEEDED = range(3)


class Step:
    """The step that is being played, as the hooks see it. Each array has a row for each game."""

    def __init__(self, batch: GameBatch) -> None:
        self.batch, outcomes = batch, batch.outcomes
        self.games = batch.games
        #: Each action's index, or `NO_INDEX`.
        self.actions = np.zeros(len(outcomes), np.intp)
        #: A mask of the games that take part, and their indices. A game that is reset in this step
        #: does not, nor from `judge` on does one that has crashed.
        self.stepped, self.rows = np.ones(len(outcomes), bool), list(range(len(outcomes)))
        self.verdicts, self.statuses = outcomes["verdict"], outcomes["end_status"]
        #: The penalty is a part of the reward.
        self.penalties, self.rewards = outcomes["penalty"], outcomes["reward"]
        #: For a task that `judges_each_key`: whether earlier keys of this step have been judged.
        self.continues = False

    def select(self, mask: Any) -> None:
        self.stepped[:] = mask
        self.rows = self.stepped.nonzero()[0].tolist()


class Task:
    """As it is, the library plays its goal alone. A subclass adds hooks in Python."""

    #: Whether the core calls `prepare`, `judge` and `pay`, in that order, at each step.
    has_hooks = False
    #: Whether a step of several keys calls the first two around each key, or only once.
    judges_each_key = False
    #: The observations that the task reads, and those that it may add during an episode.
    keys: tuple[str, ...] = ()
    optional_keys: tuple[str, ...] = ()
    #: Whether it reads each step's messages, what is on the hero's square, and what the hero did.
    reads_messages = reads_place = reads_events = False
    #: The settings that `choose_settings` may change, and so that a snapshot brings with it.
    chosen_settings: tuple[str, ...] = ()

    def __init__(self, goal: Goal) -> None:
        self._goal = goal

    def close(self) -> None:
        """The environment is closed."""

    def labels(self) -> Mapping[str, NDArray[np.int64]]:
        """Entries for `info` that say what each game's episode is, such as its level."""
        return {}

    def goal(self, row: int) -> Goal:
        return self._goal

    def use_level(self, des_file: Any, rows: Iterable[int]) -> None:
        """These games play this level from their next reset on."""
        raise SettingsError("only a task that plays a custom level can be given another")

    def choose_settings(self, seeds: Mapping[int, Seeds], settings: dict[int, Settings]) -> None:
        """Change any of the `settings` of the rows that are about to begin an episode.

        No game has been touched yet, so this may raise.
        """

    def skip_choice(self, row: int) -> None:
        """The row's next episode goes on from a snapshot, and has that game's settings."""

    def begin(self, rows: Sequence[int], batch: GameBatch) -> None:
        """These games have begun an episode."""

    def prepare(self, step: Step) -> None:
        """The actions are about to be played."""

    def judge(self, step: Step) -> None:
        """Change any of the `verdicts`, which are the goal's so far."""

    def pay(self, step: Step) -> None:
        """Change any of the `rewards`. The `statuses` are final."""

    def get_state(self, row: int) -> Any:
        """A copy of what the task keeps about this game, which pickles."""

    def check_state(self, row: int, state: Any) -> None:
        """Raise if `set_state` could not take this."""

    def set_state(self, row: int, state: Any) -> None:
        """Go back to what `get_state` gave, and leave that unchanged."""
