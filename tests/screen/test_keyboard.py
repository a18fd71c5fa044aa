import random

import pytest

from nlectl.screen.keyboard import decode, key_name, may_be_incomplete


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        (b"a\x04\r", [97, 4, 13]),
        (b"\033[A\033OB\033[1;2C\033[5~", ["up", "down", "shift-right", "page-up"]),
        (b"\033p\xc3\xb0\xf0", [0xF0] * 3),
        (b"\033\033\033[D\033", [27, 27, "left", 27]),
        (b"\033[15~\033OP\033[<0;1;1M\xe2\x82\xacx", [120]),
    ],
)
def test_decode(typed, keys):
    assert decode(typed) == keys


def test_any_bytes_give_keys_and_cuts_are_noticed():
    rng = random.Random(1)
    for _ in range(2000):
        typed = bytes(rng.choices(b"\033\033[O1;~Aq\xc3\xb0\xed\xa0\xf4\xff", k=8))
        assert all(isinstance(key, str) or 0 <= key < 256 for key in decode(typed))
    assert all(may_be_incomplete(b"\033[1;2C"[:cut]) for cut in range(1, 6))
    assert not may_be_incomplete(b"\033[1;2C")


def test_key_name():
    assert list(map(key_name, b"j\x04\xf0 \x7f\x9b")) == ["j", "^D", "M-p", "space", "^?", "M-^["]
