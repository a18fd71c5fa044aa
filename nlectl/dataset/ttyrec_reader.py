"""A game's frames from its ttyrecs."""

import os
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from nlectl.dataset.index import StoredGame
from nlectl.dataset.listing import why_unread
from nlectl.errors import RecordingError
from nlectl.recordings.decoder import Arrays, Batch, Channel, Converter
from nlectl.recordings.reader import Reader

#: So much of a file is read before any of it is served, so that a damaged one is skipped whole.
READ_AHEAD = 2 << 20

_BZIP2_END, _CHECKSUM_BITS = 0x177245385090, 32
_SKIPPED_AT_ONCE = 1 << 12


class TtyrecReader:
    """A `GameReader`."""

    def __init__(self, game: StoredGame, root: str, terminal_size: tuple[int, int]) -> None:
        self.problems: dict[str, str] = {}
        self._size, self._converter = terminal_size, Converter(*terminal_size, True)
        self._stretches = _stretches(game, root, self.problems)
        self._batch: Batch | None = None
        self._place, self._has_keys, self._begins_episode = 0, True, False

    def read(self, arrays: Arrays) -> int:
        room, count = len(arrays["done"]), 0
        while count < room and (batch := self._next_records()):
            self._converter.fill({key: array[count:] for key, array in arrays.items()})
            self._place = self._converter.convert(batch, self._place)
            if self._begins_episode and self._converter.count:
                arrays["done"][count], self._begins_episode = True, False
            count += self._converter.count
        return count

    def _next_records(self) -> Batch | None:
        while not self._batch or self._place == len(self._batch.records):
            if not (stretch := next(self._stretches, None)):
                return None
            (self._batch, has_keys, begins_episode), self._place = stretch, 0
            if begins_episode or has_keys != self._has_keys:
                self._converter, self._has_keys = Converter(*self._size, has_keys), has_keys
            self._begins_episode |= begins_episode
        return self._batch

    def skip(self, count: int) -> None:
        while count and (read := self.read({"done": np.empty(min(count, _SKIPPED_AT_ONCE), bool)})):
            count -= read

    def close(self) -> None:
        self._stretches.close()


def count_frames(game: StoredGame, root: str, problems: dict[str, str]) -> int:
    """As many as a `TtyrecReader` would give."""
    return sum(
        int(np.count_nonzero(batch.records["channel"] == (Channel.KEY if has_keys else 0)))
        for batch, has_keys, _ in _stretches(game, root, problems)
    )


def _stretches(
    game: StoredGame, root: str, problems: dict[str, str]
) -> Generator[tuple[Batch, bool, bool], None, None]:
    """Records, whether their file has keys, and whether they begin a further episode in it.

    nle adds the episodes that it was not asked to record to the last file that it was. In one
    episode a key follows each score, so output after a score begins the next.
    """
    for name in game.ttyrecs:
        try:
            with closing(Reader(path := Path(root, name))) as reader:
                last = -1
                for batch in _sound_batches(reader, path):
                    channels = batch.records["channel"]
                    after_score = np.concatenate(([last], channels[:-1])) == Channel.SCORE
                    starts = np.flatnonzero(after_score & (channels == Channel.OUTPUT)).tolist()
                    for number, records in enumerate(np.split(batch.records, starts)):
                        if number and game.is_described:
                            return
                        yield Batch(batch.data, records), reader.has_channels, bool(number)
                    last = channels[-1]
        except RecordingError as error:
            problems[name] = why_unread(error, path)


def _sound_batches(reader: Reader, path: Path) -> Iterator[Batch]:
    """Raises at the start if damage can be seen from there, and else when it is met."""
    batches = (batch for batch in reader if len(batch.records))
    ahead, size = deque[Batch](), 0
    while size < READ_AHEAD and (batch := next(batches, None)):
        ahead.append(batch)
        size += len(batch.data)
    if reader.damage:
        raise RecordingError(f"is damaged: {reader.damage}")
    if size >= READ_AHEAD and _is_cut_bzip2(path):
        raise RecordingError("is damaged: its bzip2 data is cut off")
    while ahead:
        yield ahead.popleft()
    yield from batches
    if reader.damage:
        raise RecordingError(f"is damaged, and was served up to there: {reader.damage}")


def _is_cut_bzip2(path: Path) -> bool:
    """A whole stream ends in a mark, a checksum and up to seven bits."""
    try:
        with path.open("rb") as file:
            if file.read(3) != b"BZh":
                return False
            file.seek(-11, os.SEEK_END)
            ending = int.from_bytes(file.read(), "big") >> _CHECKSUM_BITS
    except OSError:
        return False
    return all((ending >> bits) % (1 << 48) != _BZIP2_END for bits in range(8))
