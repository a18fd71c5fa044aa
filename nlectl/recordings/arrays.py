"""A recording as the arrays of nle's data sets."""

from collections.abc import Iterator

import numpy as np

from nlectl.errors import RecordingError, SettingsError
from nlectl.recordings.decoder import Arrays, Channel, Converter, screen_limit
from nlectl.recordings.reader import Reader, RecordingPath, batches_with_warning

#: The most bytes of screens that are held at once.
MEMORY_LIMIT = 4 << 30


def iter_arrays(
    path: RecordingPath, length: int = 256, *, rows: int = 24, columns: int = 80
) -> Iterator[Arrays]:
    """`read_arrays`, `length` frames at a time. The last part may be shorter."""
    most_frames = _most_frames(rows, columns)
    if not 1 <= length <= most_frames:
        raise SettingsError(f"length is a number of frames from 1 to {most_frames:,}, not {length}")
    reader = Reader(path)
    converter = Converter(rows, columns, reader.has_channels)
    converter.begin(length)
    for batch in batches_with_warning(reader):
        place = 0
        while place < len(batch.records):
            place = converter.convert(batch, place)
            if converter.count == length:
                yield converter.arrays()
                converter.begin(length)
    if converter.count:
        yield converter.arrays()


def read_arrays(path: RecordingPath, *, rows: int = 24, columns: int = 80) -> Arrays:
    """`tty_chars`, `tty_colors`, `tty_cursor`, `timestamps`, `keypresses` and `scores`.

    There is a frame for each key: what the player saw when pressing it. In version 1, which has
    no keys, there is one for each record.
    """
    most_frames = _most_frames(rows, columns)
    reader = Reader(path)
    marks_a_frame = Channel.KEY if reader.has_channels else Channel.OUTPUT
    batches, frames, size = [], 0, 0
    for batch in batches_with_warning(reader):
        batches.append(batch)
        frames += int(np.count_nonzero(batch.records["channel"] == marks_a_frame))
        size += len(batch.data) + batch.records.nbytes
        if frames > most_frames or size > MEMORY_LIMIT:
            raise RecordingError(
                f"the arrays of {reader.name} would pass the limit of {MEMORY_LIMIT >> 30} GiB",
                "Read it in parts, with iter_arrays.",
            )
    converter = Converter(rows, columns, reader.has_channels)
    converter.begin(frames)
    for batch in batches:
        converter.convert(batch, 0)
    return converter.arrays()


def check_size(rows: int, columns: int) -> None:
    most_rows, most_columns = screen_limit()
    if not (2 <= rows <= most_rows and 2 <= columns <= most_columns):
        raise SettingsError(
            f"a screen has 2 to {most_columns} columns and 2 to {most_rows} rows, "
            f"not {columns} and {rows}"
        )


def _most_frames(rows: int, columns: int) -> int:
    check_size(rows, columns)
    return MEMORY_LIMIT // (2 * rows * columns)
