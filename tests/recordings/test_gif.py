import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from nlectl.recordings.gif import write_gif
from nlectl.screen.picture import PALETTE


def assert_pillow_reads(*pictures):
    file = io.BytesIO()
    write_gif(((picture, 7) for picture in pictures), PALETTE, file)
    with Image.open(file) as gif:
        assert gif.info["loop"] == 0
        frames = [(f.info["duration"], f.convert("RGB")) for f in ImageSequence.Iterator(gif)]
    for picture, (duration, frame) in zip(pictures, frames, strict=True):
        assert duration == 70
        assert np.array_equal(frame, PALETTE[picture])


@pytest.mark.parametrize("colors", [1, 2, 16, 256])
def test_frames_of_any_noise_are_read_back(colors):
    random = np.random.default_rng(colors)
    first = random.integers(colors, size=(200, 300), dtype=np.uint8)
    second = first.copy()
    second[50:70, 3:290] = random.integers(colors, size=(20, 287))
    assert_pillow_reads(first, second, second, first)


def test_the_pixels_may_end_where_a_code_grows_or_the_table_is_full():
    noise = np.random.default_rng(0).integers(256, size=(1, 4100), dtype=np.uint8)
    for length in (*range(1, 4), *range(250, 262), *range(760, 785), *range(3900, 4000)):
        assert_pillow_reads(noise[:, :length])
