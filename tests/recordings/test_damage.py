"""Cuts, tails of zeros and flipped bits, at seeded random places."""

import bz2
import gzip
import lzma
import os
import random
import re
import threading
import zlib
from contextlib import closing, suppress
from itertools import accumulate, takewhile
from operator import eq

import pytest
from running import run
from ttyrecs import counting, record

from nlectl import RecordingError
from nlectl.recordings import CutRecordingWarning, compression, iter_records, read_info
from nlectl.recordings.reader import Reader

BLOCK_MAGIC, END_MAGIC = "314159265359", "177245385090"
PLAIN = counting(300, gap=0.37)
STREAMS = {
    "gzip": (lambda data: gzip.compress(data, mtime=1), lambda: zlib.decompressobj(31)),
    "xz": (lambda data: lzma.compress(data, preset=1), lzma.LZMADecompressor),
}


@pytest.fixture(params=["file", "pipe"])
def read(request, tmp_path, monkeypatch):
    """Gives the bytes of the records that are read from some content, and the warning."""
    monkeypatch.setattr(compression, "_SLICE_SIZE", 700)  # so that damage falls in any slice
    path = tmp_path / "recording"
    if request.param == "pipe":
        os.mkfifo(path)

    def write(content):
        with suppress(BrokenPipeError):
            path.write_bytes(content)

    def read(content):
        writer = threading.Thread(target=write, args=[content])
        writer.start()
        if request.param == "file":
            writer.join()
        try:
            with closing(Reader(path)) as reader:
                return b"".join(batch.data for batch in reader), reader.warning
        except RecordingError as error:
            return None, str(error)
        finally:
            writer.join()

    return read


def whole_records(data):
    end = 0
    while (following := end + 13 + int.from_bytes(data[end + 8 : end + 12], "little")) <= len(data):
        end = following
    return data[:end]


def flipped(content, bit):
    damaged = bytearray(content)
    damaged[bit // 8] ^= 0x80 >> bit % 8
    return bytes(damaged)


def bits_of(data):
    return f"{int.from_bytes(data, 'big'):0{8 * len(data)}b}"


def bzip2_of_blocks(parts):
    """One stream with a block for each part, and the bit at which each block ends."""
    blocks, checksum = [], 0
    for part in parts:
        bits = bits_of(bz2.compress(part, 1))
        blocks.append(bits[32 : bits.rindex(bits_of(bytes.fromhex(END_MAGIC)))])
        checksum = (checksum << 1 & 0xFFFFFFFF | checksum >> 31) ^ int(blocks[-1][48:80], 2)
    bits = "".join([bits_of(b"BZh1"), *blocks, bits_of(bytes.fromhex(END_MAGIC))])
    bits += f"{checksum:032b}" + "0" * (-len(bits) % 8)
    ends = [32 + size for size in accumulate(map(len, blocks))]
    return int(bits, 2).to_bytes(len(bits) // 8, "big"), ends


def test_bzip2_gives_exactly_the_blocks_before_the_damage(read):
    rng = random.Random(1)
    parts = [PLAIN[start : start + 2000] for start in range(0, len(PLAIN), 2000)]
    content, ends = bzip2_of_blocks(parts)
    assert bz2.decompress(content) == PLAIN
    assert read(content) == (PLAIN, None)
    near_ends = [end + offset for end in ends for offset in (-9, -1, 0, 7, 8, 47, 50)]
    for bit in near_ends + rng.sample(range(80, 8 * len(content) - 8), 30):
        cut = content[: bit // 8]
        for damaged in (cut, cut.ljust(len(content), b"\0"), flipped(content, bit)):
            same = sum(takewhile(bool, map(eq, bits_of(content), bits_of(damaged))))
            data, warning = read(damaged)
            if warning is None:  # a block has bits that mean nothing
                assert data == bz2.decompress(damaged) == PLAIN
                continue
            intact = b"".join(part for part, end in zip(parts, ends, strict=True) if end <= same)
            assert (data or b"") == whole_records(intact)
            assert re.search(r"bzip2 data is .* byte \d", warning)


def test_no_byte_of_a_large_block_is_given_before_its_checksum(read):
    first, second = counting(10), record(b"large" * 18_000 + b" " * 900_000) * 2
    content = bz2.compress(first) + flipped(bz2.compress(second), 8 * 11)
    assert read(content)[0] == first


@pytest.mark.parametrize("name", STREAMS)
def test_a_cut_stream_gives_all_that_it_holds(read, name):
    rng, (compress, decompressor) = random.Random(2), STREAMS[name]
    first, second = compress(PLAIN), compress(PLAIN)
    for size in [*range(1, 12), *rng.sample(range(12, len(second) - 12), 40)]:
        cut = second[:size]
        held = whole_records(decompressor().decompress(cut.rstrip(b"\0")))
        for tail in (b"", bytes(5000)):
            data, warning = read(first + cut + tail)
            assert data == PLAIN + held == (PLAIN * 2)[: len(data)]
            assert f"cut off at byte {len(first + cut.rstrip(bytes(1))):,}" in warning
            assert read(cut + tail)[0] == held


@pytest.mark.parametrize("name", STREAMS)
def test_a_flip_in_a_stream_loses_nothing_before_it_and_is_owned_up_to(read, name):
    rng, (compress, decompressor) = random.Random(3), STREAMS[name]
    stream = compress(PLAIN)
    for bit in [*rng.sample(range(80, 8 * len(stream)), 60), 8 * len(stream) - 400]:
        data, warning = read(stream + flipped(stream, bit))
        assert data.startswith(PLAIN + whole_records(decompressor().decompress(stream[: bit // 8])))
        assert warning or data == PLAIN * 2
        if not (PLAIN * 2).startswith(data):
            assert f"from byte {len(PLAIN):,} on have passed no checksum" in warning


@pytest.mark.parametrize("compress", [bytes, bz2.compress, gzip.compress, lzma.compress])
def test_zeros_after_the_end_are_no_records(read, compress):
    data, warning = read(compress(PLAIN) + bytes(13 * 12 * 50))
    assert data == PLAIN
    assert "zeros" in warning


def test_a_length_past_the_limit_loses_nothing_before_it(read):
    data, warning = read(PLAIN + flipped(record(b"x"), 8 * 11 + 1))
    assert data == PLAIN
    assert "past the limit" in warning


def test_a_file_of_zeros_is_a_recording_that_never_reached_the_disk(tmp_path):
    (tmp_path / "game.ttyrec3.bz2").write_bytes(bytes(4096))
    assert "only zeros" in read_info(tmp_path / "game.ttyrec3.bz2").warning


def test_a_damaged_game_of_our_own_loses_only_its_last_block(tmp_path):
    path = tmp_path / "game.ttyrec3.bz2"
    run("play", "--random", "--seed", 3, "--record", path)
    content = path.read_bytes()
    last_block = content.rindex(bytes.fromhex(BLOCK_MAGIC), 0, len(content) - 50)
    whole = list(iter_records(path))
    decompressor = bz2.BZ2Decompressor()
    size = len(decompressor.decompress(content[:last_block]))
    size += sum(map(len, iter(lambda: decompressor.decompress(b""), b"")))
    for damaged in (flipped(content, 8 * len(content) - 400), content[:-50] + bytes(50)):
        path.write_bytes(damaged)
        with pytest.warns(CutRecordingWarning, match=f"at byte {size:,}"):
            records = list(iter_records(path))
        assert records == whole[: len(records)] != []
