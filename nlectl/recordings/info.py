"""What a recording holds."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

from nlectl.recordings.decoder import Channel
from nlectl.recordings.reader import Reader, RecordingPath
from nlectl.recordings.timeline import END, new_emulator


@dataclass(frozen=True)
class Info:
    version: int
    output_records: int
    keys: int
    #: The last score record's; None before version 3.
    final_score: int | None
    truncated: bool
    #: Where and why it ends early, if it does.
    warning: str | None
    #: Seconds since 1970.
    started: float
    seconds: float
    rows: int
    columns: int


def read_info(path: RecordingPath) -> Info:
    """Read a recording through, in constant memory."""
    with closing(Reader(path)) as reader:
        return summarize(reader)


def summarize(reader: Reader) -> Info:
    emulator = new_emulator(reader)
    keys = 0
    times: list[int] = []
    for batch in reader:
        emulator.take(batch, 0, END, stop_at_clear=False)
        keys += int(np.count_nonzero(batch.records["channel"] == Channel.KEY))
        timed = batch.records["time"][batch.records["time"] > 0]
        if len(timed):
            times = [times[0] if times else int(timed[0]), int(timed[-1])]
    view = emulator.view
    first, last = times or (0, 0)
    return Info(
        version=3 if view.has_score else reader.version,
        output_records=view.frame + 1,
        keys=keys,
        final_score=view.score if view.has_score else None,
        truncated=bool(reader.damage),
        warning=reader.warning,
        started=first / 1e6,
        seconds=max(0, last - first) / 1e6,
        rows=view.rows,
        columns=view.columns,
    )
