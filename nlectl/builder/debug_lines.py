"""Makes an artifact's line table (see `artifacts.line_table`) from the compiler's DWARF."""

import json
import struct
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from elftools.elf.elffile import ELFFile

from nlectl.artifacts.line_table import FORMAT
from nlectl.builder import dwarf
from nlectl.builder.mach_o import MachO
from nlectl.errors import BuildError

_SECTIONS = ("info", "abbrev", "line", "str", "ranges")

#: An address, and the scope, file and line from there on. No scope means no code of ours.
_Row = tuple[int, dwarf.Scope | None, str, int]


def from_elf(library: Path) -> bytes:
    with library.open("rb") as file:
        found = {section.name: section for section in ELFFile(file).iter_sections()}
        sections = {
            name: section.data() if (section := found.get(f".debug_{name}")) else b""
            for name in _SECTIONS
        }
    code_start = found[".text"]["sh_addr"]  # what the linker dropped lies at address 0
    return _encode(row for row in _rows(sections) if row[0] >= code_start)


def from_mach_o(library: Path, objects: Sequence[Path]) -> bytes:
    """A dylib holds no DWARF, so each function's lines move from its object to its symbol."""
    linked = defaultdict(list)
    for address, name in MachO(library.read_bytes()).functions():
        linked[name].append(address)

    def moved_rows(path: Path) -> Iterator[_Row]:
        file = MachO(path.read_bytes())
        functions = file.functions()
        if not functions:
            return
        # Static functions may share a name. The linker keeps them in the objects' order.
        shifts = [linked[name].pop(0) - address for address, name in functions]
        starts = [address for address, _ in functions]
        sections = {name: file.section(f"__debug_{name}") for name in _SECTIONS}
        for address, scope, source, line in _rows(sections):
            owner = bisect_right(starts, address) if scope else bisect_left(starts, address)
            yield address + shifts[owner - 1], scope, source, line

    try:
        return _encode([row for path in objects for row in moved_rows(path)])
    except IndexError as error:
        raise BuildError(f"the linker left a function out of {library.name}") from error


def _rows(sections: dict[str, bytes]) -> Iterator[_Row]:
    for unit in dwarf.read_units(sections):
        edges = {edge for scope in unit.scopes for span in scope.ranges for edge in span}
        addresses = sorted(edges | unit.lines.keys())
        innermost: list[dwarf.Scope | None] = [None] * len(addresses)
        for scope in unit.scopes:
            for low, high in scope.ranges:
                first, last = bisect_left(addresses, low), bisect_left(addresses, high)
                innermost[first:last] = [scope] * (last - first)
        place = "", 0
        for address, owner in zip(addresses, innermost, strict=True):
            place = unit.lines.get(address, place)
            yield address, owner, *place


def _encode(rows: Iterable[_Row]) -> bytes:
    names: dict[str, int] = {}
    places = {(0, 0, 0, 0): 0}
    inlined_at: dict[dwarf.Scope, int] = {}

    def number(scope: dwarf.Scope | None, file: str, line: int) -> int:
        if not scope:
            return 0
        if scope not in inlined_at:
            inlined_at[scope] = number(scope.caller, scope.call_file, scope.call_line)
        function = names.setdefault(scope.function, len(names))
        place = function, names.setdefault(file, len(names)), line, inlined_at[scope]
        return places.setdefault(place, len(places))

    starts = {0: 0}
    for address, scope, file, line in rows:
        if scope or address not in starts:  # one function may begin where another ends
            starts[address] = number(scope, file, line)
    changes: list[tuple[int, int]] = []
    for address in sorted(starts):
        if not changes or changes[-1][1] != starts[address]:
            changes.append((address, starts[address]))
    numbers = [n for column in (*zip(*changes, strict=True), *places) for n in column]
    header = {"format": FORMAT, "rows": len(changes), "names": list(names)}
    return json.dumps(header).encode() + b"\n" + struct.pack(f"<{len(numbers)}I", *numbers)
