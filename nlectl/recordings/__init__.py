"""Recordings in the ttyrec formats, and as keys alone. docs/recordings.md describes them."""

from nlectl.recordings.arrays import iter_arrays, read_arrays
from nlectl.recordings.decoder import Channel
from nlectl.recordings.info import Info, read_info
from nlectl.recordings.key_log_reader import iter_reproducers
from nlectl.recordings.reader import CutRecordingWarning, Record, iter_records

__all__ = [
    "Channel",
    "CutRecordingWarning",
    "Info",
    "Record",
    "iter_arrays",
    "iter_records",
    "iter_reproducers",
    "read_arrays",
    "read_info",
]
