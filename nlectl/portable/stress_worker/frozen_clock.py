"""Stops the clock in a copy of nle's library, with no compiler and nothing to preload.

nle loads its library anew in each reset and reads the clock at once, so the file has to be edited.
"""

from __future__ import annotations

import struct

from nlectl.errors import SettingsError

CLOCK = 1_700_000_000

_X86_64_ELF = (b"\x7fELF\x02\x01", b"\x3e\x00")
_FROZEN_TIME = b"".join(
    [
        b"\xb8" + struct.pack("<I", CLOCK),  # mov eax, CLOCK
        b"\x48\x85\xff",  # test rdi, rdi
        b"\x74\x03",  # jz past the next instruction
        b"\x48\x89\x07",  # mov [rdi], rax
        b"\xc3",  # ret
    ]
)
_UNUSED_FUNCTION = b"sys_random_seed"  # a game that is given its seeds never calls it
_SECTION = struct.Struct("<4xI8xQQQI20x")  # type, address, offset, size, linked section
_SYMBOL = struct.Struct("<IBBHQQ")  # name, type, visibility, section, address, size
_DYNAMIC_SYMBOLS, _HIDDEN = 11, 2


def with_frozen_clock(library: bytes) -> bytes:
    """The library gets a `time` of its own, in the place of a function that it does not need."""
    if (library[:6], library[18:20]) != _X86_64_ELF:
        raise SettingsError(
            "only nle for x86-64 Linux can be compared with: elsewhere it plays other games"
        )
    table, count = struct.unpack_from("<Q12xH", library, 40)
    sections = [_SECTION.unpack_from(library, table + i * _SECTION.size) for i in range(count)]
    places = {}
    for kind, _, start, size, link in sections:
        for place in range(start, start + size, _SYMBOL.size) if kind == _DYNAMIC_SYMBOLS else ():
            name = sections[link][2] + _SYMBOL.unpack_from(library, place)[0]
            places[library[name : library.index(b"\0", name)]] = place
    if not places.keys() >= {b"time", _UNUSED_FUNCTION}:
        raise SettingsError("cannot stop this nle's clock: its library lacks a usual symbol")

    edited = bytearray(library)
    _, kind, _, section, address, size = _SYMBOL.unpack_from(library, places[_UNUSED_FUNCTION])
    code = address - sections[section][1] + sections[section][2]
    edited[code : code + len(_FROZEN_TIME)] = _FROZEN_TIME
    name = _SYMBOL.unpack_from(library, places[b"time"])[0]
    _SYMBOL.pack_into(edited, places[b"time"], name, kind, _HIDDEN, section, address, size)
    return bytes(edited)
