import random

import pytest

from nlectl import SettingsError
from nlectl.diagnostics.backtrace import Frame
from nlectl.stress.plan import Shard, parse_duration
from nlectl.stress.triage import classify_crash, fold


def stack(names):
    return [(name, "nethack/src/x.c", 1) for name in names]


def folded(names):
    return [(call.function, call.repeats) for call in fold([Frame(*f) for f in stack(names)])]


def test_recursion_and_cycles_are_folded():
    assert folded("r" + "w" * 72 + "m") == [("r", 1), ("w", 72), ("m", 1)]
    assert folded("abababm") == [("a", 3), ("b", 3), ("m", 1)]


def test_folding_loses_no_call():
    rng = random.Random(1)
    for _ in range(500):
        names = rng.choices("abc", k=rng.randint(0, 30))
        assert sorted(name for name, n in folded(names) for _ in range(n)) == sorted(names)


def test_signatures():
    assert classify_crash("stack-overflow", "", [stack("rwwwm")]).signature == "stack-overflow in w"
    assert classify_crash("hang", "", [stack("aLm"), stack("cbLm")]).signature == "hang in L"
    in_libc = [("free", "native/game/libc/heap.c", 1), *stack("fm")]
    assert classify_crash("fault", "", [in_libc]).signature == "fault in f"
    assert classify_crash("panic", "bad 12 at 0x1f", []).signature == "panic: bad N at N"
    assert classify_crash("panic", "dead (55aa644e27f0)", []).signature == "panic: dead (N)"


def test_shards_and_durations():
    assert Shard.parse(" 4 / 4") == Shard.parse("0/4")
    assert [parse_duration(text) for text in ("90", "1.5 M", "2h")] == [90, 90, 7200]
    for text in "5/4", "0/0", "1", "-1/2":
        with pytest.raises(SettingsError):
            Shard.parse(text)
    for text in "0", "nan", "inf", "-1", "3 weeks", "":
        with pytest.raises(SettingsError):
            parse_duration(text)
