"""Recordings made to order, and nle's reading of them."""

import struct
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).with_name("data") / "recordings"


def sample(name):
    return SAMPLES / f"{name}.ttyrec3.bz2"


def record(data, channel=0, time=1.0):
    """With no channel, it is of version 1."""
    header = struct.pack("<iii", int(time), round(time % 1 * 1e6), len(data))
    return header + (b"" if channel is None else bytes([channel])) + data


def counting(frames, gap=0.0, first=0):
    """Version 3. Frame N shows "count N", has the score 10 N, and follows a key j."""
    return b"".join(
        (record(b"j", 1, 1 + n * gap) if n else b"")
        + record((b"\033[2J" if n % 100 == 0 else b"") + b"\033[Hcount %d." % n, 0, 1 + n * gap)
        + record(struct.pack("<i", 10 * n), 2, 1 + n * gap)
        for n in range(first, first + frames)
    )


def nle_arrays(path, version, rows=24, columns=80, most=3000):
    from nle.dataset import Converter

    arrays = {
        "tty_chars": np.zeros((most, rows, columns), np.uint8),
        "tty_colors": np.zeros((most, rows, columns), np.int8),
        "tty_cursor": np.zeros((most, 2), np.int16),
        "timestamps": np.zeros(most, np.int64),
        "keypresses": np.zeros(most, np.uint8),
        "scores": np.zeros(most, np.int32),
    }
    converter = Converter(rows, columns, version)
    converter.load_ttyrec(str(path))
    count = most - converter.convert(*arrays.values())
    assert count < most
    return {key: array[:count] for key, array in arrays.items()}
