"""A folder of stored games."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nlectl.dataset.batches import Batches
from nlectl.dataset.index import FIELDS, Index, Parameters
from nlectl.dataset.request import GAME_SIZE, TERMINAL_KEYS, Request
from nlectl.dataset.selection import Selection
from nlectl.engine.checks import check_number
from nlectl.engine.reproducer import Reproducer
from nlectl.engine.views import Views
from nlectl.errors import RecordingError, SettingsError
from nlectl.progress import Progress, progress_bar, silently
from nlectl.recordings.flusher import flush_all
from nlectl.streams import escape

_WHY_BARE = "A ttyrec holds only the screen. Anything else needs the game's seed and keys."


class Dataset:
    """The games in a folder and those within it. docs/datasets.md describes it."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        where: str | None = None,
        parameters: Parameters = (),
        *,
        progress: bool = True,
    ) -> None:
        """`where` is an SQL condition on the games' fields, and `parameters` fill its `?`s."""
        if not isinstance(folder, str | os.PathLike) or not os.fspath(folder):
            raise SettingsError(f"a dataset is a folder's path, not {folder!r:.60}")
        if not isinstance(where, str | None):
            raise SettingsError(f"where is an SQL condition, as text, not {where!r:.60}")
        self.folder, self._shows_progress = (
            Path(os.path.realpath(Path(folder).expanduser())),
            progress,
        )
        flush_all()  # this process may be recording into it
        self._index = index = Index(str(self.folder))
        with self._progress() as report:
            index.update(report)
        self.selection = Selection(index, where and where.strip(), parameters)
        problems = index.problems()
        if not len(self) and not problems and not index.select(None, ()):
            raise RecordingError(
                f"{self.folder} holds no ttyrec, reproducer or key log",
                "If the games came in a zip or tar file, unpack it first.",
            )
        self.selection.skip(problems)

    def _progress(self) -> AbstractContextManager[Progress]:
        return progress_bar() if self._shows_progress else nullcontext(silently)

    def __len__(self) -> int:
        return len(self.gameids)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} games in {escape(str(self.folder))}>"

    @property
    def gameids(self) -> NDArray[np.int32]:
        return self.selection.gameids

    @property
    def index_path(self) -> Path:
        """It is only a cache, and may be deleted while no dataset of this folder is in use."""
        return self._index.path

    @property
    def skipped(self) -> dict[str, str]:
        """Each file or game that has been passed over so far, and why."""
        return dict(self.selection.skipped)

    def games(self) -> Iterator[dict[str, Any]]:
        """Each game's fields, which are those that `where` can name."""
        with self._index.reading() as database:
            for place in range(len(self)):
                if game := self._fields(database, place):
                    yield game

    def game(self, gameid: int) -> dict[str, Any]:
        """One game's fields."""
        with self._index.reading() as database:
            if not (game := self._fields(database, self._place_of(gameid))):
                raise RecordingError(f"game {gameid} is no longer in {self.folder}")
            return game

    def _fields(self, database: Any, place: int) -> dict[str, Any] | None:
        query = f"SELECT {', '.join(FIELDS[1:])} FROM games WHERE identity = ?"
        rows = database.execute(query, [int(self.selection.identities[place])]).fetchall()
        return (
            dict(zip(FIELDS, (int(self.gameids[place]), *rows[0]), strict=True)) if rows else None
        )

    def reproducer(self, gameid: int) -> Reproducer:
        """For `nlectl.iter_frames`, `nlectl.Game.from_reproducer` or a start."""
        identity = int(self.selection.identities[self._place_of(gameid)])
        with self._index.reading() as database:
            game = self._index.game(database, identity)
        if not game or not game.record:
            raise RecordingError(f"game {gameid} has no reproducer", _WHY_BARE)
        return game.record.unpack()

    def _place_of(self, gameid: int) -> int:
        number = check_number("a gameid", gameid, 1, np.iinfo(np.int32).max)
        place = int(self.gameids.searchsorted(np.int32(number)))
        if place == len(self) or self.gameids[place] != number:
            raise SettingsError(f"this dataset has no game {number}")
        return place

    def batches(
        self,
        batch_size: int = 32,
        seq_length: int = 80,
        keys: Iterable[str] = TERMINAL_KEYS,
        *,
        shuffle: bool = False,
        seed: int | None = None,
        loop: bool = False,
        shard: tuple[int, int] = (0, 1),
        num_threads: int | None = None,
        agent_steps: bool = False,
        final_observations: bool = False,
        terminal_size: tuple[int, int] = GAME_SIZE,
        obs_crop_h: int = 9,
        obs_crop_w: int = 9,
        obs_crop_pad: int = 0,
        reveal: bool = False,
        hide_identities: bool = False,
    ) -> Batches:
        """Dicts of [batch_size, seq_length, ...] arrays. Each row goes on from the last batch."""
        request = Request(
            keys,
            agent_steps=bool(agent_steps),
            final_observations=bool(final_observations),
            terminal_size=terminal_size,
            crop_size=(obs_crop_h, obs_crop_w),
            crop_pad=obs_crop_pad,
            views=Views.checked(reveal, hide_identities),
        )
        batches = Batches(
            self.selection,
            request,
            batch_size,
            seq_length,
            shuffle=shuffle,
            seed=seed,
            loop=loop,
            shard=shard,
            num_threads=num_threads,
        )
        self._check_sources(request)
        if request.needs_keys:
            with self._progress() as report:
                self._index.check_records(self.selection.identities.tolist(), report)
        return batches

    def _check_sources(self, request: Request) -> None:
        if wanted := request.needs_keys:
            is_bare = "NOT has_keys AND record_name = ''"  # else its reproducer is only damaged
            self._refuse(
                is_bare, f"{wanted} cannot be had from a bare ttyrec", _WHY_BARE, "has_keys"
            )
        if wanted := request.needs_ttyrec:
            why = "Keys alone hold no times, and play on a terminal of 24 by 80."
            self._refuse("NOT has_ttyrec", f"{wanted} needs a ttyrec", why, "has_ttyrec")
        if request.agent_steps and len(self) and not len(self._among("steps IS NOT NULL")):
            raise SettingsError(
                "none of these games holds an agent's steps",
                "Only an environment's recordings do, from save_keys or save_ttyrec_every.",
            )

    def _refuse(self, condition: str, problem: str, why: str, remedy: str) -> None:
        if len(gameids := self._among(condition)):
            example = escape(self.game(gameids[0])["path"])
            raise SettingsError(
                f"{problem}, which rules out {len(gameids):,} of these {len(self):,} games, "
                f"such as {example}",
                f'{why} To leave those games out, add where="{remedy}".',
            )

    def _among(self, condition: str) -> NDArray[np.int32]:
        found = np.array([identity for _, identity in self._index.select(condition, ())], np.int64)
        return self.gameids[np.isin(self.selection.identities, found)]
