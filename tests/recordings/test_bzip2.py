"""Our decoder, beside libbz2."""

import bz2
import random

import pytest

from nlectl.recordings.bzip2 import Bzip2Decompressor


def decode(content, piece_size, most=1 << 16):
    """What it gives, and whether it reaches the stream's end without an error."""
    decoder, output = Bzip2Decompressor(), bytearray()
    for start in range(0, len(content), piece_size):
        data = content[start : start + piece_size]
        try:
            while not decoder.eof and (made := decoder.decompress(data, max_length=most)):
                assert len(made) <= most
                output += made
                data = b""
        except OSError:
            break
        if decoder.eof:
            return bytes(output), decoder.unused_data + content[start + piece_size :]
    return bytes(output), None


def made_up(rng, size):
    """Runs of every length, skewed and even bytes, and texts that repeat themselves."""
    weights = [rng.random() ** rng.choice([1, 30]) for _ in range(256)]
    kinds = [
        lambda: rng.randbytes(size),
        lambda: bytes(rng.choices(range(256), weights, k=size)),
        lambda: b"".join(bytes([rng.randrange(3)]) * rng.choice(RUNS) for _ in range(size // 99)),
        lambda: rng.randbytes(rng.choice([1, 2, 3, 256, 512])) * (size // 256 + 1),
    ]
    return rng.choice(kinds)()


RUNS = (1, 2, 3, 4, 5, 8, 254, 255, 256, 259, 260, 600)


def test_it_gives_what_was_compressed_however_that_arrives():
    rng = random.Random(0)
    for size in [*range(40), *(rng.randrange(3000) for _ in range(150)), 250_000, 250_000]:
        plain = made_up(rng, size)
        content = bz2.compress(plain, rng.choice([1, 9]))
        piece_size = rng.choice([1, 7, 5000] if size < 3000 else [999, 1 << 20])
        assert decode(content + b"next", piece_size, rng.choice([99, 1 << 20])) == (plain, b"next")


@pytest.mark.parametrize("unit", [b"\0", b"ab", bytes(range(256)) + b"!"])
def test_the_largest_blocks(unit):
    plain = unit * (60_000_000 if len(unit) == 1 else 1_000_000 // len(unit))
    assert decode(bz2.compress(plain), 1 << 15, 1 << 22) == (plain, b"")


def test_damage_never_passes_unless_libbz2_passes_it_too():
    rng, refused = random.Random(1), 0
    for _ in range(2000):
        content = bytearray(bz2.compress(plain := made_up(rng, rng.randrange(100, 600)), 1))
        for _ in range(rng.randrange(1, 4)):
            content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
        output, rest = decode(bytes(content), rng.choice([16, 9999]))
        assert output in (plain, b"")
        if rest is None:
            refused += 1
        else:
            assert bz2.decompress(content) == output
    assert refused > 1900
