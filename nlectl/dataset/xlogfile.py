"""NetHack's log of finished games: a line of `field=value` pairs for each."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

#: The fields that NetHack 3.6 writes, in its order. It writes those of `BITS` in hex.
FIELDS = tuple(
    "version points deathdnum deathlev maxlvl hp maxhp deaths deathdate birthdate uid role race "
    "gender align name death conduct turns achieve realtime starttime endtime gender0 align0 "
    "flags".split()
)
TEXTS = frozenset("version role race gender align name death gender0 align0".split())
BITS = frozenset(("conduct", "achieve", "flags"))

_LINE_LIMIT = 1 << 16

Entry = dict[str, str]


def parse_entry(line: str, separator: str | None = None) -> Entry:
    """NetHack 3.4 has colons between the pairs. What the hero was doing is added to `death`."""
    line = line.strip()
    separator = separator or ("\t" if "\t" in line else ":")
    pairs = (pair.partition("=") for pair in line.split(separator))
    entry = {field: value for field, is_pair, value in pairs if is_pair}
    if "while" in entry and "death" in entry:
        entry["death"] += f" while {entry.pop('while')}"
    return entry


def read_entries(path: str | os.PathLike[str], encoding: str = "utf-8-sig") -> Iterator[Entry]:
    """A line without any pair is passed over."""
    with Path(path).open(encoding=encoding, errors="replace") as file:
        yield from filter(None, map(parse_entry, iter(partial(file.readline, _LINE_LIMIT), "")))


def typed(entry: Entry, field: str) -> str | int | None:
    """None if the entry lacks the field, or has no 64-bit number where one belongs."""
    value = entry.get(field)
    if value is None or field in TEXTS:
        return value
    try:
        number = int(value, 16 if field in BITS else 10)
    except ValueError:
        return None
    return number if number.bit_length() < 64 else None
