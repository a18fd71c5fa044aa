"""Turns addresses in nle's library into functions, files and lines, as far as the library allows.

A wheel names only its exported functions, a build from source names them all, and a build with -g
has DWARF. That comes from the user's compiler, so `builder.dwarf`, which knows only ours, won't do.
"""

import io
import posixpath
import re
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from elftools.dwarf.ranges import BaseAddressEntry
from elftools.elf.elffile import ELFFile

from nlectl.diagnostics.backtrace import Frame

_NO_SOURCE = "libnethack"
_SOURCE_FOLDER = re.compile(r"(.*)/(?:src|sys/\w+|win/\w+|third_party/.+)")
_SCOPES = ("DW_TAG_subprogram", "DW_TAG_inlined_subroutine", "DW_TAG_lexical_block")

_lock = threading.Lock()  # pyelftools reads through one file position


def symbolize(library: str, stack: Sequence[Sequence[Any]]) -> list[Frame]:
    """`stack` holds an offset in the library and the exported symbol there, for each call."""
    with _lock:
        return [frame for offset, symbol in stack for frame in _frames(library, offset, symbol)]


@cache
def _frames(path: str, offset: int | None, exported: str | None) -> list[Frame]:
    if offset is None:
        return [Frame(exported or "", "libc", 0)]
    function, frames = _source_name(exported) if exported else "", []
    try:
        library = _library(path)
        function = function or library.function_at(offset)
        frames = library.frames_at(offset, function)
    except Exception:  # Mach-O, or tables that pyelftools cannot read: the crash still counts
        pass
    return frames or [Frame(function or f"+{offset:#x}", _NO_SOURCE, 0)]


@cache
def _library(path: str) -> "_Library":
    return _Library(ELFFile(io.BytesIO(Path(path).read_bytes())))


class _Library:
    def __init__(self, elf: Any) -> None:
        self._elf = elf
        self._dwarf = elf.get_dwarf_info() if elf.has_section(".debug_info") else None
        self._units: dict[int, _Unit] = {}

    @cached_property
    def _functions(self) -> list[tuple[int, int, str]]:
        table = self._elf.get_section_by_name(".symtab")
        return sorted(
            (symbol["st_value"], symbol["st_size"], symbol.name)
            for symbol in (table.iter_symbols() if table else ())
            if symbol["st_info"]["type"] == "STT_FUNC"
        )

    @cached_property
    def _unit_ranges(self) -> list[tuple[range, Any]]:
        units = self._dwarf.iter_CUs() if self._dwarf else ()
        return [(span, unit) for unit in units for span in _ranges(unit.get_top_DIE())]

    def function_at(self, address: int) -> str:
        index = bisect_right(self._functions, address, key=lambda function: function[0])
        start, size, name = self._functions[index - 1] if index else (0, 0, "")
        return _source_name(name) if address < start + size else ""

    def frames_at(self, address: int, function: str) -> list[Frame]:
        unit = next((unit for span, unit in self._unit_ranges if address in span), None)
        if unit is None:
            return []
        if unit.cu_offset not in self._units:
            self._units[unit.cu_offset] = _Unit(unit)
        return self._units[unit.cu_offset].frames_at(address, function)


class _Unit:
    """The debugging information of one source file."""

    def __init__(self, unit: Any) -> None:
        self._top = unit.get_top_DIE()
        program = unit.dwarfinfo.line_program_for_CU(unit)
        self._files = _file_names(self._top, program)
        states = [entry.state for entry in program.get_entries() if entry.state]
        # Of the rows at one address the last counts, unless it only ends the code before.
        self._rows = sorted(states, key=lambda row: (row.address, not row.end_sequence))

    def frames_at(self, address: int, function: str) -> list[Frame]:
        """Innermost first, with a frame for each call that was inlined into `function`."""
        row = self._rows[bisect_right(self._rows, address, key=lambda row: row.address) - 1]
        frames, file, line = [], row.file, row.line
        for scope in reversed(list(_scopes_at(self._top, address))):
            if scope.tag == "DW_TAG_inlined_subroutine":
                frames.append(Frame(_function_name(scope), self._files[file], line))
                file, line = _value(scope, "call_file", 0), _value(scope, "call_line", 0)
            elif scope.tag == "DW_TAG_subprogram":
                function = function or _function_name(scope)
        return [*frames, Frame(function or f"+{address:#x}", self._files[file], line)]


def _scopes_at(parent: Any, address: int) -> Iterator[Any]:
    """The function, blocks and inlined calls that hold the address, outermost first."""
    for child in parent.iter_children():
        if child.tag == "DW_TAG_namespace":
            yield from _scopes_at(child, address)
        elif child.tag in _SCOPES and any(address in span for span in _ranges(child)):
            yield child
            yield from _scopes_at(child, address)
            return


def _ranges(entry: Any) -> Iterator[range]:
    if high := entry.attributes.get("DW_AT_high_pc"):
        low = _value(entry, "low_pc")
        yield range(low, high.value if high.form.startswith("DW_FORM_addr") else low + high.value)
    elif (offset := _value(entry, "ranges")) is not None:
        base = _value(entry.cu.get_top_DIE(), "low_pc", 0)
        for item in entry.dwarfinfo.range_lists().get_range_list_at_offset(offset, entry.cu):
            if isinstance(item, BaseAddressEntry):
                base = item.base_address
            else:
                start = 0 if item.is_absolute else base
                yield range(start + item.begin_offset, start + item.end_offset)


def _function_name(entry: Any) -> str:
    for link in ("DW_AT_abstract_origin", "DW_AT_specification"):
        if link in entry.attributes:
            return _function_name(entry.get_DIE_from_attribute(link))
    symbol = _text(_value(entry, "linkage_name", b""))
    return _source_name(symbol) if re.match(r"_ZN\d", symbol) else _text(_value(entry, "name", b""))


def _file_names(top: Any, program: Any) -> list[str]:
    """By their numbers. nle's own are named as in nlectl's backtraces, without the build's path."""
    built_in = _text(_value(top, "comp_dir", b""))
    before_first = [] if program["version"] >= 5 else [""]  # DWARF 4 counts from 1
    folders = [*before_first, *map(_text, program["include_directory"])]
    source = posixpath.dirname(posixpath.normpath(posixpath.join(built_in, _function_name(top))))
    root = (match[1] if (match := _SOURCE_FOLDER.fullmatch(source)) else source) + "/"
    paths = (
        posixpath.normpath(posixpath.join(built_in, folders[file.dir_index], _text(file.name)))
        for file in program["file_entry"]
    )
    return before_first + [
        f"nethack/{path.removeprefix(root)}"
        if path.startswith(root)
        else f"include/{posixpath.basename(path)}"
        for path in paths
    ]


def _source_name(symbol: str) -> str:
    """gcc names its copies of f as f.part.0, and C++ spells a::bc as _ZN1a2bcE."""
    symbol = symbol.partition(".")[0]
    parts, length = [], re.match(r"_ZN(\d+)", symbol)
    while length:
        end = length.end() + int(length[1])
        parts.append(symbol[length.end() : end])
        length = re.compile(r"(\d+)").match(symbol, end)
    return "::".join(parts) or symbol


def _value(entry: Any, attribute: str, default: Any = None) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return found.value if found else default


def _text(name: bytes) -> str:
    return name.decode("utf-8", "replace")
