"""Reads functions, inlined calls and line numbers from the DWARF 4 that our compiler writes.

This runs in every build, and pyelftools takes many times as long and reads no Mach-O.
"""

import posixpath
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

_INLINED_CALL, _SUBPROGRAM = 0x1D, 0x2E
_NAME, _LINE_PROGRAM, _LOW_PC, _HIGH_PC, _LANGUAGE = 0x03, 0x10, 0x11, 0x12, 0x13
_ORIGIN, _RANGES, _CALL_FILE, _CALL_LINE = 0x31, 0x55, 0x58, 0x59
_C_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D)

_EXPRESSION, _BLOCK = 0x18, 0x0A
_LEB128_FORMS = (0x0D, 0x0F)
_FORM_SIZES = {0x01: 8, 0x05: 2, 0x06: 4, 0x07: 8, 0x0B: 1, 0x0C: 1, 0x0E: 4, 0x13: 4, 0x17: 4}
_FORM_SIZES[0x19] = 0  # a flag that is true by being there
_NEW_BASE = (1 << 64) - 1


@dataclass(frozen=True, eq=False)
class Scope:
    """A function's code, or a copy of it that was inlined at a line of its `caller`."""

    function: str
    ranges: list[tuple[int, int]]
    caller: "Scope | None"
    call_file: str
    call_line: int


@dataclass(frozen=True)
class Unit:
    scopes: list[Scope]  # a caller comes before what was inlined into it
    lines: dict[int, tuple[str, int]]  # the file and line from each address on


def read_units(sections: Mapping[str, bytes]) -> Iterator[Unit]:
    """`sections` are named "info", "abbrev", "line", "str" and "ranges"."""
    start = 0
    while start < len(sections["info"]):
        length, version = struct.unpack_from("<IH", sections["info"], start)
        if version == 4 and (unit := _read_unit(sections, start, start + 4 + length)):
            yield unit
        start += 4 + length


def _read_unit(sections: Mapping[str, bytes], start: int, end: int) -> Unit | None:
    entries = _entries(sections, start, end)
    root = next(entries)[3]
    if root.get(_LANGUAGE) not in _C_LANGUAGES:
        return None
    files, lines = _line_program(sections["line"], root[_LINE_PROGRAM])
    code = [entry for entry in entries if entry[2] in (_SUBPROGRAM, _INLINED_CALL)]
    by_offset = {offset: values for offset, _, _, values in code}

    scopes: list[Scope] = []
    enclosing: list[tuple[int, Scope]] = []
    for _, depth, _, values in code:
        while enclosing and enclosing[-1][0] >= depth:
            enclosing.pop()
        name_at = by_offset[values[_ORIGIN]][_NAME] if _ORIGIN in values else values.get(_NAME, 0)
        scope = Scope(
            function=_string(sections["str"], name_at)[0],
            ranges=_ranges(values, sections, root.get(_LOW_PC, 0)),
            caller=enclosing[-1][1] if enclosing else None,
            call_file=files[values.get(_CALL_FILE, 0)],
            call_line=values.get(_CALL_LINE, 0),
        )
        enclosing.append((depth, scope))
        scopes.append(scope)
    return Unit(scopes, lines)


def _entries(
    sections: Mapping[str, bytes], start: int, end: int
) -> Iterator[tuple[int, int, int, dict[int, int]]]:
    """Each entry's offset in the unit, depth, tag and numeric attributes."""
    data = sections["info"]
    shapes = _abbreviations(sections["abbrev"], struct.unpack_from("<I", data, start + 6)[0])
    position, depth = start + 11, 0
    while position < end:
        offset = position - start
        code, position = _unsigned(data, position)
        if not code:
            depth -= 1
            continue
        tag, has_children, attributes = shapes[code]
        values = {}
        for name, form in attributes:
            if form in _LEB128_FORMS:
                values[name], position = _unsigned(data, position)
            elif form == _EXPRESSION:
                position = sum(_unsigned(data, position))
            elif form == _BLOCK:
                position += 1 + data[position]
            else:
                after = position + _FORM_SIZES[form]
                values[name], position = int.from_bytes(data[position:after], "little"), after
        yield offset, depth, tag, values
        depth += has_children


def _abbreviations(data: bytes, position: int) -> dict[int, Any]:
    shapes = {}
    while data[position]:
        code, position = _unsigned(data, position)
        tag, position = _unsigned(data, position)
        has_children, position, attributes = data[position], position + 1, []
        while data[position]:
            name, position = _unsigned(data, position)
            form, position = _unsigned(data, position)
            attributes.append((name, form))
        shapes[code], position = (tag, has_children, attributes), position + 2
    return shapes


def _ranges(
    values: Mapping[int, int], sections: Mapping[str, bytes], base: int
) -> list[tuple[int, int]]:
    if _LOW_PC in values:
        return [(values[_LOW_PC], values[_LOW_PC] + values[_HIGH_PC])]
    found = []
    if _RANGES in values:
        for position in range(values[_RANGES], len(sections["ranges"]), 16):
            low, high = struct.unpack_from("<QQ", sections["ranges"], position)
            if low == _NEW_BASE:
                base = high
            elif low or high:
                found.append((base + low, base + high))
            else:
                break
    return found


def _line_program(data: bytes, start: int) -> tuple[list[str], dict[int, tuple[str, int]]]:
    length, _, header_size, _, _, _, line_base, line_range, first_special = struct.unpack_from(
        "<IHIBBBbBB", data, start
    )
    operand_counts = data[start + 15 : start + 15 + first_special]
    files = _file_names(data, start + 15 + first_special)
    rows = {}
    position, end = start + 10 + header_size, start + 4 + length
    address, file, line = 0, 1, 1
    while position < end:
        opcode = data[position]
        position += 1
        if opcode >= first_special:
            advance, step = divmod(opcode - first_special, line_range)
            address += advance
            line += line_base + step
            rows[address] = files[file], line
        elif opcode == 0:  # extended
            size, position = _unsigned(data, position)
            if data[position] == 1:  # end of sequence
                address, file, line = 0, 1, 1
            elif data[position] == 2:  # set address
                address = int.from_bytes(data[position + 1 : position + size], "little")
            position += size
        elif opcode == 1:  # copy
            rows[address] = files[file], line
        elif opcode == 8:  # add the advance of the last special opcode
            address += (255 - first_special) // line_range
        elif operand_counts[opcode]:
            operand, after = _unsigned(data, position)
            if opcode == 2:  # advance the address
                address += operand
            elif opcode == 3:  # advance the line, by a signed number
                line += operand - (data[after - 1] >> 6 << 7 * (after - position))
            elif opcode == 4:  # set the file
                file = operand
            position = after
    return files, rows


def _file_names(data: bytes, position: int) -> list[str]:
    folders, files = [""], [""]
    while data[position]:
        folder, position = _string(data, position)
        folders.append(folder)
    position += 1
    while data[position]:
        name, position = _string(data, position)
        index, position = _unsigned(data, position)
        files.append(posixpath.normpath(posixpath.join(folders[index], name)))
        position += 2  # no time and no size
    return files


def _string(data: bytes, position: int) -> tuple[str, int]:
    end = data.index(0, position)
    return data[position:end].decode(), end + 1


def _unsigned(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while data[position] & 0x80:
        value |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return value | data[position] << shift, position + 1
